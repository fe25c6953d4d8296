"""Wiring delays as users give them: a number, a range or a table, in degrees or in time."""

import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from pllonn.design import MAX_NEURONS
from pllonn.errors import InputError, require_within
from pllonn.files.arrays import checked, is_array_file, read_named_array
from pllonn.files.delays.sheets import DelaySheet
from pllonn.files.delays.tables import is_usable, lists_wires, read_delay_table
from pllonn.files.delays.units import in_degrees, named_unit
from pllonn.files.graphs.columns import wire_columns
from pllonn.files.matrices import is_square
from pllonn.settings import Delay, Spread
from pllonn.types import FilePath
from pllonn.wire_delays import WireDelays

HERTZ = {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12}

_QUANTITY = re.compile(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*([^\W\d]*|°)\s*")


def parse_frequency(text: str) -> float:
    """Hertz from ``1e9``, ``1GHz`` or ``250 MHz``."""
    number, unit = _quantity(text) or (math.nan, "")
    hertz = number * HERTZ.get(unit.removesuffix("hz"), math.nan)
    if not 0 < hertz < math.inf:
        raise InputError(f"a frequency is a positive number such as 1e9 or 250MHz, not {text!r}")
    return hertz


def read_delays(
    text: FilePath, frequency: float | None = None, *, header: bool | None = None
) -> Delay:
    """Read ``7.2``, ``0..30``, ``20ps`` or the name of a file, as a value for ``Settings.delay``.

    A file has one delay for each neuron, N rows of N, or a row for each wire. Numbers are in the
    unit that follows them or that a header, title or comment above them names; without one they
    are degrees, or seconds if the oscillators' ``frequency`` is given, in hertz. ``header`` says
    whether a table's first row names its columns, where that is in doubt.
    """
    if not isinstance(text, str):
        return _read_file(Path(text), frequency, header)
    ends = [_quantity(part) for part in text.split("..")]
    given = [end for end in ends if end]
    if len(given) == len(ends) <= 2 and not (given[-1][1] and Path(text).is_file()):
        # In 0..80ps the last unit serves both ends.
        degrees = [
            float(in_degrees(np.array(number), unit or given[-1][1], frequency, f"delay {text}"))
            for number, unit in given
        ]
        return Spread(*degrees) if len(degrees) == 2 else degrees[0]
    if not text or not Path(text).exists():
        raise InputError(f"delay {text!r} is not a number (7.2), a range (0..30) or a file")
    return _read_file(Path(text), frequency, header)


def _quantity(text: str) -> tuple[float, str] | None:
    found = _QUANTITY.fullmatch(text.lower())
    return (float(found[1]), found[2]) if found else None


def _read_file(path: Path, frequency: float | None, header: bool | None) -> Delay:
    if is_array_file(path):
        name, values = read_named_array(path, "delay", dense=False)
        unit = named_unit([name], path)
        if hasattr(values, "nnz") and is_square(values.shape):
            return _sparse_delays(path, values, unit, frequency)
        values = np.atleast_2d(checked(path, values)).astype(float)
    else:
        sheet = DelaySheet(path)
        sheet.find_form(header, known=wire_columns)
        if lists_wires(sheet):
            from pllonn.files.delays.lists import read_delay_list

            return read_delay_list(sheet, header, frequency)
        values, unit = read_delay_table(sheet)
    if not is_usable(values.shape):
        raise InputError(
            f"{path}: has {' rows of '.join(map(str, values.shape))} numbers; give one delay for "
            "each neuron (neuron numbers, each once, may stand before them), N rows of N, or "
            "columns headed source, target and delay"
        )
    values = in_degrees(values, unit, frequency, str(path))
    if values.size == 1:
        return float(values[0, 0])
    return tuple(values.ravel().tolist()) if 1 in values.shape else WireDelays(values)


def _sparse_delays(path: Path, matrix: Any, unit: str, frequency: float | None) -> WireDelays:
    require_within(f"{path}: the number of neurons", matrix.shape[0], 2, MAX_NEURONS)
    wires = matrix.tocoo().astype(float)
    wires.data = in_degrees(wires.data, unit, frequency, str(path))
    return WireDelays(wires)
