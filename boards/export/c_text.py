"""Pieces of C. They are written for a core called ``onn``, and ``named`` gives the real name."""

import re
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from pllonn.bus import pack_bits
from pllonn.types import Bits

_ITEMS_IN_A_LINE = 16


def named(text: str, name: str) -> str:
    prefixes = {"onn_": f"{name}_", "ONN_": f"{name.upper()}_"}
    return re.sub(r"\b(onn|ONN)_", lambda found: prefixes[found[0]], text)


def defines(values: Mapping[str, int]) -> str:
    return "\n".join(f"#define ONN_{name.upper()} {value}u" for name, value in values.items())


def numbers(values: ArrayLike, indent: int = 0) -> str:
    """An initialiser. C has no empty arrays, so it has at least a 0."""
    items = list(map(str, np.ravel(values).tolist() or [0]))
    lines = [
        ", ".join(items[first : first + _ITEMS_IN_A_LINE])
        for first in range(0, len(items), _ITEMS_IN_A_LINE)
    ]
    margin = "\n" + " " * indent
    return f"{{{margin}    " + f",{margin}    ".join(lines) + f"{margin}}}"


def bit_words(bits: Bits) -> str:
    """An initialiser of 32-bit words."""
    return "{" + ", ".join(f"{word:#x}u" for word in pack_bits(bits)) + "}"
