"""Patterns drawn in text, with a character or a spreadsheet's cell for each pixel."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from pllonn.errors import InputError
from pllonn.files.patterns.contents import Contents, Request
from pllonn.files.patterns.rows import MAX_VALUES, arrange, block_heights
from pllonn.files.tables.cells import COMMENT, find_separator, split_cells
from pllonn.files.tables.lines import Line

_BLACK, _WHITE, _UNKNOWN = "#1Xx*@+█■", ".0-_Oo·□ ", "?"
_DRAWN = re.compile(f"[{re.escape(_BLACK + _WHITE + _UNKNOWN)}]+")
_PUNCTUATION = re.compile(r'[,;|"\s]')
_EMPTY = re.compile(rf"{_PUNCTUATION.pattern}*$")


def is_drawing(head: list[Line]) -> bool:
    """Whether at least half of these lines, comments apart, are drawn."""
    # A row in which nothing is known may as well stand in a table.
    head = [line for line in head if set(_PUNCTUATION.sub("", line[1])) != {_UNKNOWN}] or head
    separator = find_separator([text for _, text in head])
    others = [text for _, text in head if _drawn_row(text, separator) is None]
    drawn = len(head) - len(others)
    return drawn >= max(1, sum(not (_EMPTY.match(text) or COMMENT.match(text)) for text in others))


def _drawn_row(line: str, separator: str) -> str | None:
    """A row with a character for each pixel, or ``None`` for numbers, titles and empty lines."""
    row = line.rstrip()
    if '"' in row or (separator != " " and separator in row):
        cells = split_cells(row, separator)
        if len(cells) != 1:
            numbers = set(cells) <= {"0", "1", "", _UNKNOWN} and set(cells) != {_UNKNOWN}
            if any(len(cell) > 1 for cell in cells) or numbers:
                return None
            row = "".join(cell or " " for cell in cells)
            return row if _DRAWN.fullmatch(row) else None
        row = cells[0]
    if "1" in row or "0" in row:
        # Only bare binary digits are a drawing: "1 0", "-1" and "1.0" are numbers.
        return row.strip() if re.fullmatch(r"\s*[01?]{2,}", row) else None
    return row if _DRAWN.fullmatch(row) else None


def read_drawing(path: Path, source: Iterable[Line], request: Request) -> Contents:
    lines, size = {}, 0
    for number, line in source:
        if (size := size + len(line) + 32) > MAX_VALUES:
            raise InputError(f"{path}: is too large: it may hold {MAX_VALUES:,} values")
        lines[number] = line
    separator = find_separator([*lines.values()])
    rows = {at: row for at, line in lines.items() if (row := _drawn_row(line, separator))}
    for number, line in lines.items():
        if number not in rows and _is_damaged_row(line, number - 1 in rows):
            odd = _DRAWN.sub("", _PUNCTUATION.sub("", line))[:1] or line.strip()[:40]
            raise InputError(f"{path}: line {number}: {odd!r} is neither black nor white")
    if set("".join(rows.values())) & set(_WHITE.strip()):
        rows = {number: row.replace(" ", "") for number, row in rows.items()}
    else:
        rows = _spaces_as_white(rows, lines)
    first = min(rows)
    for number, row in rows.items():
        if len(row) != len(rows[first]):
            raise InputError(
                f"{path}: line {number} has {len(row)} pixels, "
                f"but line {first} has {len(rows[first])}"
            )
    marks = np.array(list(rows.values())).view("U1").reshape(len(rows), -1)
    black, known = np.isin(marks, list(_BLACK)), marks != _UNKNOWN
    if len(used := np.unique(marks[known]).tolist()) > 1 and np.ptp(black[known] * 1) == 0:
        raise InputError(
            f"{path}: {used[0]!r} and {used[1]!r} both mean {'black' if black.any() else 'white'}; "
            "draw with '#' for black and '.' for white"
        )
    values = black if known.all() else np.where(known, black, np.float16("nan"))
    drawn = not rows[first].replace(_UNKNOWN, "0").isdigit()
    return arrange(path, values, np.array([*rows]), request, drawn=drawn)


def _is_damaged_row(line: str, follows_row: bool) -> bool:
    """Titles may stand above a drawing; anything else that is not a row is a mistake."""
    text = _PUNCTUATION.sub("", line)
    if not text or re.match(r"\s*# +\w\w", line):
        return False
    return follows_row or 2 * len("".join(_DRAWN.findall(text))) > len(text) > 2


def _spaces_as_white(rows: dict[int, str], lines: dict[int, str]) -> dict[int, str]:
    """White rows look like empty lines, and editors trim white pixels from the ends of lines."""
    width = max(map(len, rows.values()))
    lengths = {len(lines[number]) for number in rows}
    if len(lengths) == 1 and all(lines[number].rstrip() == row for number, row in rows.items()):
        width = lengths.pop()
        rows = rows | {number: "" for number, line in lines.items() if line == " " * width}
    numbers = sorted(rows)
    if not block_heights(np.array(numbers))[1]:
        between = range(numbers[0], numbers[-1] + 1)
        numbers = [at for at in between if at in rows or _EMPTY.match(lines[at])]
    return {number: rows.get(number, "").ljust(width) for number in numbers}
