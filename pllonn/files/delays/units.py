"""The unit of a table of delays: after its numbers, or in the text around them."""

import math
import re
from collections.abc import Iterable

import numpy as np

from pllonn.errors import InputError
from pllonn.types import FilePath, Floats
from pllonn.wire_delays import MOST_DEGREES

# Each step is a thousandth of the one before.
_PREFIXES = ("", "m milli", "u µ μ micro", "n nano", "p pico", "f femto")
SECONDS = {
    prefix + word: 1 / 1000**step
    for step, prefixes in enumerate(_PREFIXES)
    for prefix in prefixes.split(" ")
    for word in ("s", "sec", "secs", "second", "seconds")
    # "The second layout" names no unit.
    if (prefix, word) != ("", "second") and (word != "s" or len(prefix) < 2)
}
DEGREES = dict.fromkeys(("°", "º", "deg", "degree", "degrees"), 1.0)
DEGREES |= dict.fromkeys(("rad", "rads", "radian", "radians"), math.degrees(1))
UNITS = SECONDS.keys() | DEGREES.keys()
# A bare number below this, or above MOST_DEGREES, is in another unit than the one assumed for it.
FEWEST_DEGREES = 1e-3
KNOWN_UNITS = "deg, rad, s, ms, us, ns, ps or fs"

AFTER_NUMBER = re.compile(rf"(?i)(?<=\d)\s?({'|'.join(sorted(UNITS))})(?!\w)")
# Units that would otherwise pass for degrees.
_FOREIGN = re.compile(
    r"(?i)delays?[ _]*(?:[(\[/]|in[ _])?\s*(?:clock[ _])?"
    r"(ticks?|cycles?|clocks|periods|turns|samples|steps|ui|%|[muµμ]m|[x×]?10\^\S+|1e-\d+)"
    r"(?![a-z])"
)


def named_unit(texts: Iterable[str], path: FilePath) -> str:
    """The unit in the first of these texts that names one."""
    for text in texts:
        if foreign := _FOREIGN.search(text):
            raise InputError(f"{path}: {foreign[1]!r} is not a unit here; use {KNOWN_UNITS}")
        # In "a period of 1 ns" the unit is that number's, and not the table's.
        words = AFTER_NUMBER.sub("", text).lower()
        units = {word.removeprefix("delay") for word in re.findall(r"[^\W\d_]+|°", words)}
        units &= UNITS - {"s"}
        # A lone s is more likely from a name, as in s1, s2, ..., than a unit.
        units.update(re.findall(r"(?:[(\[_/]|\bin )(s)\b", words))
        if units:
            return one_unit(units, path)
    return ""


def one_unit(units: set[str], path: FilePath) -> str:
    if len({(SECONDS.get(unit), DEGREES.get(unit)) for unit in units}) > 1:
        raise InputError(f"{path}: has more than one unit: {', '.join(sorted(units))}; use one")
    return min(units, default="")


def in_degrees(values: Floats, unit: str, frequency: float | None, source: str) -> Floats:
    """Without a unit they are degrees, or seconds if the ``frequency`` is given, in hertz."""
    if not np.isfinite(values).all() or values.min(initial=0) < 0:
        raise InputError(f"{source}: delays must be finite and not negative")
    if unit in DEGREES:
        return values * DEGREES[unit]
    if unit and unit not in SECONDS:
        raise InputError(f"{source}: the unit must be {KNOWN_UNITS}, not {unit[:40]!r}")
    if frequency is None:
        if unit or 0 < values.max(initial=0) < FEWEST_DEGREES:
            raise InputError(f"{source}: delays in time need the oscillators' --frequency")
        return values
    # Rounding keeps 20 ps at 1 GHz exactly 7.2°.
    degrees = np.round(values * SECONDS[unit or "s"] * frequency * 360, 9)
    if not unit and degrees.max(initial=0) > MOST_DEGREES:
        raise InputError(
            f"{source}: with --frequency a bare number is in seconds, and {values.max():g} s is "
            f"{degrees.max() / 360:g} periods; name the unit, as in 20ps or a header delay_ps"
        )
    return degrees
