"""Where a table's data starts, and what its columns are called and hold."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pllonn.files.tables.cells import Cells, is_axis, is_count, is_number, to_number

TIME = re.compile(
    r"(t|[nuµμm]?s|(?i:time|timestamp|date|datetime|elapsed|seconds?|secs?|millis|micros|x-axis))"
    r"([ _.]*[(\[/#].*|[ _.]+[^\W\d]+)?"
)
# The heading of the column in which pandas and R number or name the rows.
_INDEX = re.compile(r"(?i)|unnamed: \d+(\.\d+)?")
_NAMES = re.compile(rf"{_INDEX.pattern}|name|label|class|digit|target|pattern|template")
_CORNER = re.compile(rf"{_NAMES.pattern}|index|id|neuron|node|sample")
_MISSING = re.compile(r"(?i)|#?n/?a|null|none|missing|unknown|tbd|\?+|#[\w/]+[!?]")
# Alone in a row, 7.2x, ~7, "about 7" and "say 7.2" are values, and "channel 7" is a heading.
_MISTYPED = re.compile(
    r"(?i)(about|approx\w*|around|circa|ca|roughly)?\W*\d(?!.*[a-z]{3})"
    r"|\w+ -?\d+[.,]\d+$|-?\d+[.,]\d+ \S+$"
)
_UNIT = re.compile(r"-*|[(\[].*[)\]]|[fpnuµμmk]?(s|V|A|W|Hz|Pa|g)|(?i:volts?|amps?|deg|rad|°.?|%)")


@dataclass(frozen=True)
class Form:
    """The form of a table. Rows and columns are counted from 0.

    Attributes:
        start: The rows of titles and headings above the data.
        width: The most cells that a row may have.
        numeric: The columns of numbers, without the index.
        names: A heading, perhaps empty, for each column, if there is a header.
        units: The same for a row of units under the header.
        index: The columns in which pandas or R numbered or named the rows.
        numbered: The first row of data is 0, 1, 2, ... or 1, 2, 3, ..., so it may be a header.
    """

    start: int
    width: int
    numeric: tuple[int, ...]
    names: tuple[str, ...] | None = None
    units: tuple[str, ...] | None = None
    index: tuple[int, ...] = ()
    numbered: bool = False

    @property
    def text(self) -> tuple[int, ...]:
        """The columns that are neither numbers nor the index."""
        return tuple(sorted(set(range(self.width)).difference(self.numeric, self.index)))


def find_form(
    rows: Sequence[Cells],
    header: bool | None,
    known: Callable[[Cells], object] | None,
    remarks: Sequence[Cells],
    spaced: bool,
    padded: bool,
) -> Form:
    """Judge a table by its first rows, which were ``padded`` if they ended in empty cells.

    ``remarks`` has the cells of any comment above each row.
    """
    shapes = [tuple(k for k, cell in enumerate(row) if is_number(cell)) for row in rows]
    counts = Counter(zip(shapes, map(len, rows), strict=True))
    usual, width = max(counts, key=lambda form: (counts[form] * len(form[0]), counts[form], form))
    start = next(k for k, row in enumerate(rows) if shapes[k] == usual and len(row) >= width)
    while start and (
        _is_damaged(rows[start - 1], usual, width, spaced)
        or ((header is False or not usual) and len(rows[start - 1]) == width)
    ):
        start -= 1
    headings = _headings(rows[:start], rows[start], usual, spaced, padded)
    named = next((k for k, row in enumerate(rows[: start + 1]) if known and known(row)), None)
    corner = _corner(rows[start]) if start + 1 < len(rows) else None
    remarked = len(remarks[start]) == width and not any(map(is_number, remarks[start]))
    asked = header and not headings and (corner is not None or not remarked)
    if header is False:
        headings = []
    elif named is not None and rows[named] not in headings:
        start, headings = named + 1, [rows[named]]
    elif asked or _heads(rows[start:], corner):
        start, headings = start + 1, [rows[start]]
    elif remarked and not headings:
        headings = [remarks[start]]

    lengths = [len(row) for row, shape in zip(rows, shapes, strict=True) if shape == usual]
    width = max([*lengths, *map(len, headings)])
    names, units = [*((*row, *[""] * width)[:width] for row in headings), None, None][:2]
    # One number is enough to make a column numeric, so that one with gaps is not lost unseen.
    # Only names in the first column may be numbers here and there.
    numeric = set().union(*shapes[start:]).intersection(range(width))
    words = [cell for cell, *_ in rows[start:] if not (is_number(cell) or _MISSING.fullmatch(cell))]
    if 2 * len(words) > len(rows) - start or (words and names and _NAMES.fullmatch(names[0])):
        numeric.discard(0)
    blank = [bool(_INDEX.fullmatch(name)) for name in names or ()]
    index = tuple(range(blank.index(False))) if False in blank else ()
    numbered = header is None and not names and corner is not None
    return Form(start, width, tuple(sorted(numeric - set(index))), names, units, index, numbered)


def _is_damaged(row: Cells, usual: tuple[int, ...], width: int, spaced: bool) -> bool:
    """A damaged first row of data must not pass for a title, or it would be lost unseen."""
    numbers = {k for k, cell in enumerate(row) if is_number(cell)}
    gaps = {k for k, cell in enumerate(row) if _MISSING.fullmatch(cell) and (cell or numbers)}
    hits = (numbers | gaps).intersection(usual)
    if len(numbers | gaps) == len(row) or (width == 1 and _MISTYPED.match(" ".join(row))):
        return True
    starts_well = 0 in numbers & hits and len(row) >= width and not spaced
    half_right = 2 * len(hits) >= len(usual) > 0 and (len(hits) > 1 or len(row) == width)
    return starts_well or half_right or len(numbers) == len(row) - 1 > 2


def _headings(
    titles: Sequence[Cells], first: Cells, usual: tuple[int, ...], spaced: bool, padded: bool
) -> list[Cells]:
    """The row of names, and the row of units if one stands under it."""
    rows, least = list(titles[-2:]), usual[-1] + 1 if usual else len(first)
    if len(rows) == 2 and len(rows[0]) >= least and 1 < len(rows[1]) <= len(rows[0]):
        units = rows[1][1 : len(first)]
        if all(map(_UNIT.fullmatch, units)) or len(set(units)) < len(units):
            return rows
    if not rows:
        return []
    names = rows[-1]
    if spaced and len(names) > len(first):
        names = re.split(r" (?![(\[])", " ".join(names))  # "(ps)" is no column.
    if len(names) == len(first) - 1 > 1 and 0 not in usual:
        names = ["", *names]  # R leaves out the corner.
    elif not names[0] and len(names) - 1 == len(first) == len(usual) and not padded:
        names = names[1:]  # A corner, but no index under it.
    # The words of a title are no header, though they may be more than the columns.
    return [names] if least <= len(names) and not (spaced and len(names) > len(first)) else []


def _corner(row: Cells) -> Cells | None:
    """The cells to the left of 0, 1, 2, ... or 1, 2, 3, ..., if that is how the row ends."""
    words = next((k for k, cell in enumerate(row) if is_number(cell)), 0)
    counted = all(map(str.isdecimal, row[words:])) and is_count(list(map(float, row[words:])))
    return row[:words] if counted and all(map(_CORNER.fullmatch, row[1:words])) else None


def _heads(rows: Sequence[Cells], corner: Cells | None) -> bool:
    """Whether the first row's corner shows that the numbers beside it are headings."""
    (first, *others), down = rows[0], [row[0] for row in rows[1:]]
    if not down or first == down[0]:
        return False
    times = [k for k, name in enumerate(rows[0][: len(rows[1])]) if TIME.fullmatch(name.lower())]
    axis = first and (0 in times or _CORNER.fullmatch(first)) and is_axis([*map(to_number, others)])
    timed = any(re.match(r".*\d" if rows[0][k][1:] else r"\W?\d", rows[1][k]) for k in times)
    if axis or (timed and len({*others}) == len(others)):
        return True  # As in t,0,0.1,0.2 or time,440,880, but not in a pattern such as T,1,0,1.
    if len(rows[0]) != len(rows[1]):
        return False
    numbers = [float(cell) for cell in rows[0] if cell.isdecimal()]
    # After a short count, as an edge's 0,1,2 is, only a usual title makes a header.
    titled = _CORNER.fullmatch(rows[0][-1]) or (len(numbers) > 7 and rows[0][-1].isidentifier())
    if len(numbers) > 2 and is_count(numbers) and titled:
        return True  # As pandas writes 0,1,2,label.
    if _CORNER.fullmatch(first):
        # Neurons may come in any order, and a matrix's nodes may have any numbers.
        numbered = is_count(sorted(numbers)) or (first, down[0]) == ("", "0")
        return bool(corner or (numbered and len(numbers) == len(others)) or {*down} <= {*others})
    over_numbers = len(others) > 1 and is_number(down[0])
    return bool(corner) and over_numbers and not _MISSING.fullmatch(first)
