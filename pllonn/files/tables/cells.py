"""The cells of a table's lines: what parts them, and which are numbers."""

import csv
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Cells = list[str]

# A spreadsheet's error values start as comments do, but stand in rows of data.
COMMENT = re.compile(r'\s*("?sep=|"# |#(?!N/A|[A-Z/0]{3,8}[!?]))')
_QUOTED = re.compile(r'"[^"]*"')
# A space before three digits may only group thousands.
_PARTING_SPACE = re.compile(r" (?!\d{3}\b)")


def to_number(cell: str) -> float | None:
    """A cell's value, with a decimal point or comma, or ``None`` if it is no number."""
    try:
        return None if "_" in cell else float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return {"true": 1.0, "false": 0.0}.get(cell.lower())


def is_number(cell: str) -> bool:
    return to_number(cell) is not None


def is_count(values: NDArray | Sequence[float | None]) -> bool:
    """Whether these are 0, 1, 2, ... or 1, 2, 3, ..., as rows and columns are numbered."""
    numbers = np.asarray(values, float)
    return bool(numbers.size and numbers[0] in (0, 1) and (np.diff(numbers) == 1).all())


def is_axis(values: NDArray | Sequence[float | None]) -> bool:
    """Whether these rise evenly, as times do."""
    steps = np.diff(np.asarray(values, float))
    return len(steps) > 1 and bool(np.ptp(steps) < 0.2 * steps.mean())


def split_cells(line: str, separator: str) -> Cells:
    """A line's cells, without quotes, padding or empty cells at the end."""
    if '"' in line:
        line = line.replace("\t", " ").strip() if separator == " " else line
        try:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error:
            cells = [line]
    elif separator == " ":
        return line.split()
    else:
        cells = line.split(separator)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def find_separator(lines: Sequence[str]) -> str:
    """The mark that makes most sense of the last lines. A space stands for any run of blanks."""
    lines = [_QUOTED.sub("0", line[:2000]).strip(" ") for line in [*filter(str.strip, lines)][-40:]]

    def sense(mark: str) -> tuple[int, bool, int, int]:
        rows = [split_cells(line, mark)[:16] for line in lines]
        numbers = [[is_number(cell) for cell in row if cell] for row in rows]
        parted = sum(mark in line for line in lines)
        # Names hold spaces more often than other marks.
        usual = mark != " " and 2 * parted > len(lines)
        return sum(map(all, numbers)), usual, sum(map(sum, numbers)), parted

    text = "\n".join(lines)
    marks = [mark for mark in ";\t|," if mark in text]
    if _PARTING_SPACE.search(text) or (" " in text and not {";", "\t"} & set(marks)):
        marks.append(" ")
    return max(marks, key=sense) if len(marks) > 1 else (*marks, ";")[0]
