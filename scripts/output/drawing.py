"""Patterns drawn in text, two rows of pixels to a line so that pixels come out square."""

import sys
from collections.abc import Mapping
from itertools import zip_longest

import numpy as np

from pllonn.types import Shape, Spins

MAX_WIDTH = 64
_HALF_BLOCKS = "·▀▄█"


def draw(pattern: Spins, shape: Shape, halves: bool) -> list[str]:
    """One pattern's lines. A long flat pattern is wrapped, and an unknown pixel is a ?."""
    width = min(shape[1], MAX_WIDTH) if shape[0] == 1 else shape[1]
    black = np.pad(pattern > 0, (0, -len(pattern) % (2 * width))).reshape(-1, width)
    if not halves:
        text = "".join(np.array(list("?#."))[pattern])
        return [text[start : start + width] for start in range(0, len(text), width)]
    return ["".join(_HALF_BLOCKS[cell] for cell in row) for row in black[::2] + 2 * black[1::2]]


def side_by_side(patterns: Mapping[str, Spins], shape: Shape) -> str:
    """Patterns in a row, each under its title."""
    has_blocks = "utf" in (sys.stdout.encoding or "utf").lower()
    # An unknown pixel takes a whole character, and the pictures beside it must match in height.
    halves = has_blocks and shape[0] > 1 and all(pattern.all() for pattern in patterns.values())
    columns = [[title, *draw(pattern, shape, halves)] for title, pattern in patterns.items()]
    widths = [max(map(len, column)) for column in columns]
    rows = zip_longest(*columns, fillvalue="")
    return "\n".join("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
