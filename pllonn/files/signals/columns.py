"""What the columns of a logger's, an oscilloscope's or a spreadsheet's table hold."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pllonn.errors import InputError
from pllonn.files.tables import (
    FilePath,
    is_count,
    read_lines,
    read_table,
    split_fields,
    to_number,
)

Row = tuple[int, list[str]]

_TIME = re.compile(
    r"(t|[nuµμm]?s|(?i:time|timestamp|date|datetime|elapsed|seconds?|secs?|millis|micros|x-axis))"
    r"([ _.]*[(\[/#].*|[ _.]+[^\W\d]+)?"
)
_COUNTER = re.compile(r"(?i)unnamed: 0|(index|sample|frame|sequence)[ _.]*(#|no\.?|number|index)?")
_UNIT = re.compile(r"-*|[(\[].*[)\]]|[nuµμmk]?(s|V|A|W|Hz|Pa|g)|(?i:volts?|amps?|°.?|%)")
_MISSING = re.compile(r"#?n/?a|null|none|#[\w/]+[!?]", re.IGNORECASE)
_TOTAL = re.compile(r"(?i)(grand )?totals?:?")
_DECIMAL_COMMA = re.compile(r"-?(0|[1-9]\d*)(,\d+([eE][+-]?\d+)?)?")
# Nobody writes two whole numbers like this.
_SURELY_DECIMAL = re.compile(r"-0,.*|.*,0\d.*")


@dataclass(frozen=True)
class Columns:
    """The form of a table. Columns are counted from 0.

    Attributes:
        start: Rows above the first frame.
        header: A name, perhaps empty, for each column, if the table has them.
        channels: The columns of samples.
        labels: The columns of times, counters and text.
        time: The label that best says when a frame was taken.
        steady: Nothing says so, but the first channel rises as times do.
    """

    start: int
    width: int
    header: tuple[str, ...] | None
    channels: tuple[int, ...]
    labels: tuple[int, ...]
    time: int | None
    steady: bool


def without_total(rows: Iterable[Row]) -> Iterator[Row]:
    """Leave out the row of totals with which a spreadsheet may end."""
    held = None
    for count, row in enumerate(rows):
        if held:
            yield held
        held = row if count and _TOTAL.fullmatch(row[1][0]) else None
        if not held:
            yield row


def find_columns(path: FilePath, rows: Sequence[Row]) -> Columns:
    """Judge a table by its first rows."""
    shapes = [_number_places(fields) for _, fields in rows]
    weights = Counter({shape: len(shape) * count for shape, count in Counter(shapes).items()})
    if not any(weights.values()):
        raise InputError(f"{path}: has no rows of numbers" if rows else f"{path}: is empty")
    usual = weights.most_common(1)[0][0]
    start = _first_frame(rows, shapes.index(usual), usual)
    body = [fields for _, fields in rows[start:]]
    width = max(len(row[1]) for row, shape in zip(rows, shapes, strict=True) if shape == usual)
    headings = _headings(path, rows[:start], rows[start][0], usual[-1] + 1, width)
    header = headings[0] if headings else None
    width = max(width, len(header or ()))
    if not header:
        _refuse_numbered_columns(path, rows[start : start + 2])
        _refuse_split_decimals(path, rows[:start], rows[start:])

    # One number is enough to make a channel, so that a channel with gaps is not lost unseen.
    somewhere = set().union(*set(shapes[start:]))
    numeric = [i for i in range(width) if i in usual or (i and i in somewhere)]
    text = [i for i in range(width) if i not in numeric]

    def headed(pattern: re.Pattern[str]) -> list[int]:
        # `T` heads times in the first column and temperatures elsewhere. pandas' index is blank.
        cells = [[row[0].lower() or "index", *row[1:width]] for row in headings]
        places = {i for row in cells for i, cell in enumerate(row) if pattern.fullmatch(cell)}
        return [i for i in sorted(places) if i in text or _goes_one_way(_steps(body, i))]

    times, counters = headed(_TIME), headed(_COUNTER)
    channels = [i for i in numeric if i not in times + counters or width == 1]
    if not channels:
        raise InputError(f"{path}: has times, but no column of plain numbers beside them")
    labels = [i for i in range(width) if i not in channels]
    time = next((i for i in times + counters + text if i in labels), None)
    rising = [_rises_steadily(_steps(body, i)) for i in channels[:2]]
    steady = rising == [True, False] and not channels[0] and not times
    names = (*header, *[""] * width)[:width] if header else None
    return Columns(start, width, names, tuple(channels), tuple(labels), time, steady)


def is_time_heading(name: str) -> bool:
    """Whether this heads a column of times, as ``t``, ``Time (s)`` and ``time_ms`` do."""
    return bool(_TIME.fullmatch(name.lower()))


def _number_places(fields: list[str]) -> tuple[int, ...]:
    return tuple(place for place, field in enumerate(fields) if to_number(field) is not None)


def _first_frame(rows: Sequence[Row], start: int, usual: tuple[int, ...]) -> int:
    """A damaged row above the first sound one must not pass for a title and be lost."""

    def is_frame(fields: list[str]) -> bool:
        gaps = (place for place, field in enumerate(fields) if _MISSING.fullmatch(field))
        places = {*_number_places(fields), *gaps}
        return usual[0] in places or 2 * len(places.intersection(usual)) >= len(usual)

    while start and is_frame(rows[start - 1][1]):
        start -= 1
    if start + 1 == len(rows):
        return start
    # Headings may be numbers too.
    (corner, *others), below = rows[start][1], rows[start + 1][1][0]
    if not corner:
        return start + is_count(np.array([to_number(field) for field in others], float))
    return start + (is_time_heading(corner) and any(map(str.isdigit, below)))


def _headings(
    path: FilePath, titles: Sequence[Row], line: int, least: int, width: int
) -> list[list[str]]:
    """The row of names, and the row of units if one stands under it."""
    rows = [fields for _, fields in titles[-2:]]
    if not rows and Path(path).is_file():
        # numpy.savetxt writes its header as a comment.
        above = [text for _, text in takewhile(lambda pair: pair[0] < line, read_lines(path))]
        rows = [split_fields(text.lstrip("# ")) for text in above[-1:] if text.startswith("#")]
        return [row for row in rows if len(row) == width and not _number_places(row)]
    if len(rows) == 2 and len(rows[0]) >= least and 1 < len(rows[1]) <= len(rows[0]):
        units = rows[1][1:width]
        if all(map(_UNIT.fullmatch, units)) or len(set(units)) < len(units):
            return rows
    # The words of a title are no header, though they may be as many as the columns or more.
    return [
        row
        for row in rows[-1:]
        if least <= len(row) <= width or (len(row) > width and is_time_heading(row[0]))
    ]


def _refuse_numbered_columns(path: FilePath, rows: Sequence[Row]) -> None:
    """pandas heads unnamed columns 0, 1, 2, ..., which would pass for a frame."""
    line, first = rows[0]
    numbered = len(first) > 2 and first == [str(column) for column in range(len(first))]
    if numbered and any((to_number(field) or 0) % 1 for field in rows[-1][1]):
        raise InputError(
            f"{path}: line {line} may number the columns or be samples; "
            "put names in its place, or above it"
        )


def _refuse_split_decimals(path: FilePath, titles: Sequence[Row], body: Sequence[Row]) -> None:
    """A single column with decimal commas would pass for two columns of whole numbers."""
    texts = {line: ",".join(fields) for line, fields in body}
    if not all(map(_DECIMAL_COMMA.fullmatch, texts.values())):
        return
    one_name = bool(titles) and len(titles[-1][1]) == 1
    for line, text in texts.items():
        if "," in text and (one_name or _SURELY_DECIMAL.fullmatch(text)):
            raise InputError(
                f"{path}: line {line}: {text} may be one number or two; "
                "write decimal points, or put two names above the columns"
            )


def _steps(body: list[list[str]], column: int) -> NDArray[np.float64]:
    values = np.array([to_number(row[column]) for row in body if row[column:]], float)
    return np.diff(values[np.isfinite(values)])


def _goes_one_way(steps: NDArray[np.float64]) -> bool:
    """A clock may wrap round now and then."""
    fewer, more = sorted([np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)])
    return bool(5 * fewer <= more)


def _rises_steadily(steps: NDArray[np.float64]) -> bool:
    if len(steps) < 9 or steps.min() <= 0:
        return False
    return len(steps) > 200 or bool(np.ptp(steps) < 0.2 * steps.mean())


def read_numbers(
    path: FilePath, rows: Sequence[Row], chosen: Sequence[int], width: int
) -> NDArray[np.float64]:
    """The finite numbers in these columns, (rows, chosen)."""
    for line, fields in rows:
        if len(fields) > width:
            raise InputError(f"{path}: line {line} has {len(fields)} values, not {width}")
    try:
        values = np.array([[fields[i] for i in chosen] for _, fields in rows], float)
        if np.isfinite(values).all():
            return values
    except (ValueError, IndexError):
        pass
    # There are decimal commas, or a cell is at fault.
    picked = [(line, [_cell(path, line, fields, i) for i in chosen]) for line, fields in rows]
    return read_table(path, picked).values


def _cell(path: FilePath, line: int, fields: list[str], column: int) -> str:
    if column >= len(fields) or not fields[column]:
        raise InputError(f"{path}: line {line} has no value in column {column + 1}")
    if to_number(fields[column]) is None:
        raise InputError(f"{path}: line {line}: {fields[column][:40]!r} is not a number")
    return fields[column]
