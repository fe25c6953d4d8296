"""The unit of a table of delays: after its numbers, or in the text around them."""

import math
import re
from collections.abc import Iterable
from pathlib import Path

from pllonn.errors import InputError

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
KNOWN_UNITS = "deg, rad, s, ms, us, ns, ps or fs"

AFTER_NUMBER = re.compile(rf"(?i)(?<=\d)\s?({'|'.join(sorted(UNITS))})(?!\w)")
# Units that would otherwise pass for degrees.
_FOREIGN = re.compile(
    r"(?i)delays?[ _]*(?:[(\[/]|in[ _])?\s*(?:clock[ _])?"
    r"(ticks?|cycles?|clocks|periods|turns|samples|steps|ui|%|[muµμ]m|[x×]?10\^\S+|1e-\d+)"
    r"(?![a-z])"
)


def named_unit(texts: Iterable[str], path: Path) -> str:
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


def one_unit(units: set[str], path: Path) -> str:
    if len({(SECONDS.get(unit), DEGREES.get(unit)) for unit in units}) > 1:
        raise InputError(f"{path}: has more than one unit: {', '.join(sorted(units))}; use one")
    return min(units, default="")
