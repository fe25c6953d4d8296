"""Which columns of a logger's, an oscilloscope's or a spreadsheet's table are channels."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pllonn.errors import InputError
from pllonn.files.opening import Line, read_lines
from pllonn.files.tables.cells import to_number
from pllonn.files.tables.sheets import Sheet
from pllonn.types import FilePath

_TIME = re.compile(
    r"(t|[nuµμm]?s|(?i:time|timestamp|date|datetime|elapsed|seconds?|secs?|millis|micros|x-axis))"
    r"([ _.]*[(\[/#].*|[ _.]+[^\W\d]+)?"
)
_COUNTER = re.compile(r"(?i)(index|sample|frame|sequence)[ _.]*(#|no\.?|number|index)?")
_TOTAL = re.compile(r'(?i)\s*"?(grand )?totals?:?"?(\s*([,;|\t]|$)| +[-+.\d])')


@dataclass(frozen=True)
class Columns:
    """The parts that a table's columns play. They are counted from 0.

    Attributes:
        channels: The columns of samples.
        labels: The columns of times, counters and text.
        time: The label that best says when a frame was taken.
        steady: Nothing says so, but the first channel rises as times do.
    """

    channels: tuple[int, ...]
    labels: tuple[int, ...]
    time: int | None
    steady: bool


def open_sheet(path: FilePath) -> Sheet:
    return Sheet(path, _signal_lines(path))


def _signal_lines(path: FilePath) -> Iterator[Line]:
    """Leave out the row of totals with which a spreadsheet may end."""
    held = None
    for line in read_lines(path):
        if line[1] == '""':
            # So pandas writes NaN in a lone column. Skipping it would shift every later sample.
            raise InputError(f"{path}: line {line[0]}: has no value")
        if held and not line[1].strip(" \t,;|"):
            continue
        if held:
            yield held
        if not (held := line if line[0] > 1 and _TOTAL.match(line[1]) else None):
            yield line


def may_be_numbered(sheet: Sheet) -> bool:
    """Whether the first row may be data, or the numbers with which pandas heads its columns."""
    form = sheet.find_form(doubt=False)
    first, *others = (cells for _, cells in sheet.head[form.start :])
    # pandas writes every float with a point, so whole numbers above them stand out.
    floats = all(re.search("[.,e]", cell) for cells in others for cell in cells)
    return form.numbered and sheet.separator != " " and (floats or first[:2] == ["0", "1"])


def find_columns(sheet: Sheet, header: bool | None) -> Columns:
    """Judge a table by its first rows. This settles ``sheet.form``."""
    if header is None and may_be_numbered(sheet):
        sheet.refuse_numbered(always=True)
    form = sheet.find_form(header)
    top, *body = (cells for _, cells in sheet.head[form.start :])
    # Beside a heading of times, the other headings may be numbers.
    pairs = zip(top, body[0], strict=False) if body and header is not False else ()
    if any(is_time_heading(name) and re.search(r"\d", cell) for name, cell in pairs):
        form = sheet.find_form(header, known=lambda cells: cells is top)
    else:
        body.insert(0, top)

    def headed(pattern: re.Pattern[str]) -> list[int]:
        # `T` heads times in the first column and temperatures elsewhere.
        rows = [[row[0].lower(), *row[1:]] for row in (form.names, form.units) if row]
        places = {i for row in rows for i, cell in enumerate(row) if pattern.fullmatch(cell)}
        return [i for i in sorted(places) if i in form.text or _goes_one_way(_steps(body, i))]

    times, counters = headed(_TIME), headed(_COUNTER)
    channels = [i for i in form.numeric if i not in times + counters or form.width == 1]
    if not channels:
        raise InputError(f"{sheet.path}: has no column of plain numbers, besides any times")
    labels = [i for i in range(form.width) if i not in channels]
    time = next((i for i in (*times, *form.index, *counters, *labels) if i in labels), None)
    rising = [_rises_steadily(_steps(body, i)) for i in channels[:2]]
    steady = rising == [True, False] and not channels[0] and not times
    return Columns(tuple(channels), tuple(labels), time, steady)


def is_time_heading(name: str) -> bool:
    """Whether this heads a column of times, as ``t``, ``Time (s)`` and ``time_ms`` do."""
    return bool(_TIME.fullmatch(name.lower()))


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
