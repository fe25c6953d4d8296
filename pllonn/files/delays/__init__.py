"""Wiring delays as users give them: a number, a range or a table, in degrees or in time."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pllonn.errors import InputError
from pllonn.files.arrays import is_array_file, read_named_array
from pllonn.files.delays.tables import is_usable, read_delay_table
from pllonn.files.delays.units import DEGREES, KNOWN_UNITS, SECONDS, named_unit
from pllonn.settings import PerNeuron, Spread
from pllonn.types import FilePath, Floats
from pllonn.wire_delays import input_delays

HERTZ = {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12}
# A bare number outside these bounds is in another unit than the one assumed for it.
FEWEST_DEGREES = 1e-3
MOST_DEGREES = 36000

_QUANTITY = re.compile(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*([^\W\d]*|°)\s*")


@dataclass(frozen=True)
class Delays:
    """Delays in degrees.

    Attributes:
        per_neuron: What the core takes, for ``Settings.delay``.
        matrix: The delay from neuron ``j`` to neuron ``i`` at ``[i, j]``, if a matrix was given.
        notes: How far ``per_neuron`` is from the matrix.
    """

    per_neuron: PerNeuron
    matrix: Floats | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def from_matrix(cls, matrix: Floats) -> "Delays":
        """Give each neuron the mean delay of the wires that reach it from the others."""
        means = input_delays(matrix)
        errors = (matrix - means[:, None])[~np.eye(len(matrix), dtype=bool)]
        note = (
            "the core takes one delay for each neuron, so each row of the delay matrix became its "
            f"mean (diagonal left out): wires are off by {np.sqrt(np.mean(errors**2)):.3g}° rms "
            f"and {np.abs(errors).max():.3g}° at most"
        )
        return cls(tuple(means.tolist()), matrix, (note,))


def parse_frequency(text: str) -> float:
    """Hertz from ``1e9``, ``1GHz`` or ``250 MHz``."""
    number, unit = _quantity(text) or (math.nan, "")
    hertz = number * HERTZ.get(unit.removesuffix("hz"), math.nan)
    if not 0 < hertz < math.inf:
        raise InputError(f"a frequency is a positive number such as 1e9 or 250MHz, not {text!r}")
    return hertz


def read_delays(
    text: FilePath, frequency: float | None = None, *, header: bool | None = None
) -> Delays:
    """Read ``7.2``, ``0..30``, ``20ps`` or the name of a table or saved array.

    A table has one delay for each neuron, or N rows of N. Numbers are in the unit that follows
    them or that a header, title or comment above them names; without one they are degrees, or
    seconds if the oscillators' ``frequency`` is given, in hertz. ``header`` says whether a
    table's first row names its columns, where that is in doubt.
    """
    if not isinstance(text, str):
        return _read_file(Path(text), frequency, header)
    ends = [_quantity(part) for part in text.split("..")]
    given = [end for end in ends if end]
    if len(given) == len(ends) <= 2 and not (given[-1][1] and Path(text).is_file()):
        # In 0..80ps the last unit serves both ends.
        degrees = [
            float(_degrees(np.array(number), unit or given[-1][1], frequency, f"delay {text}"))
            for number, unit in given
        ]
        return Delays(Spread(*degrees) if len(degrees) == 2 else degrees[0])
    if not text or not Path(text).exists():
        raise InputError(f"delay {text!r} is not a number (7.2), a range (0..30) or a file")
    return _read_file(Path(text), frequency, header)


def _quantity(text: str) -> tuple[float, str] | None:
    found = _QUANTITY.fullmatch(text.lower())
    return (float(found[1]), found[2]) if found else None


def _degrees(values: Floats, unit: str, frequency: float | None, source: str) -> Floats:
    if not np.isfinite(values).all() or values.min() < 0:
        raise InputError(f"{source}: delays must be finite and not negative")
    if unit in DEGREES:
        return values * DEGREES[unit]
    if unit and unit not in SECONDS:
        raise InputError(f"{source}: the unit must be {KNOWN_UNITS}, not {unit[:40]!r}")
    if frequency is None:
        if unit or 0 < values.max() < FEWEST_DEGREES:
            raise InputError(f"{source}: delays in time need the oscillators' --frequency")
        return values
    # Rounding keeps 20 ps at 1 GHz exactly 7.2°.
    degrees = np.round(values * SECONDS[unit or "s"] * frequency * 360, 9)
    if not unit and degrees.max() > MOST_DEGREES:
        raise InputError(
            f"{source}: with --frequency a bare number is in seconds, and {values.max():g} s is "
            f"{degrees.max() / 360:g} periods; name the unit, as in 20ps or a header delay_ps"
        )
    return degrees


def _read_file(path: Path, frequency: float | None, header: bool | None) -> Delays:
    if is_array_file(path):
        name, values = read_named_array(path, "delay")
        values, unit = np.atleast_2d(values).astype(float), named_unit([name], path)
    else:
        values, unit = read_delay_table(path, header)
    if not is_usable(values.shape):
        raise InputError(
            f"{path}: has {' rows of '.join(map(str, values.shape))} numbers; give one delay for "
            "each neuron (neuron numbers, each once, may stand before them) or N rows of N"
        )
    values = _degrees(values, unit, frequency, str(path))
    if values.size == 1:
        return Delays(float(values[0, 0]))
    if 1 in values.shape:
        return Delays(tuple(values.ravel().tolist()))
    return Delays.from_matrix(values)
