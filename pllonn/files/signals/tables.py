"""Signals in the tables of loggers, oscilloscopes and spreadsheets: a row for each frame."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pllonn.errors import InputError
from pllonn.files.opening import open_bytes
from pllonn.files.signals import MAX_COLUMNS, PIECE_FRAMES, Layout, Piece, find_channel
from pllonn.files.signals.csv_output import RECORD, recorded_passes
from pllonn.files.tables.cells import is_axis, is_number, to_number
from pllonn.files.tables.headers import TIME
from pllonn.files.tables.lines import Line, read_lines
from pllonn.files.tables.sheets import Block, Columns, Sheet
from pllonn.types import FilePath

_COUNTER = re.compile(r"(?i)(index|sample|frame|sequence)[ _.]*(#|no\.?|number|index)?")
_TOTAL = re.compile(r'(?i)\s*"?(grand )?totals?:?"?(\s*([,;|\t]|$)| +[-+.\d])')
_TWO_NUMBERS = re.compile(r"\s*-?\d+(\.\S*,|,-|,\d*\.)")


class SignalSheet(Sheet):
    """A table whose columns are ``channels``, or ``labels``: ``times``, counters and text."""

    def __init__(self, path: FilePath, header: bool | None) -> None:
        super().__init__(path, _without_totals(path))
        form = self.find_form(header)
        self.times, counters = self._headed(TIME), self._headed(_COUNTER)
        counting = [*self.times, *form.index, *counters]
        self.channels = [k for k in form.numeric if k not in counting or form.width == 1]
        self.labels = [k for k in (*counting, *form.text) if k not in self.channels]
        # pandas writes every float with a point, so whole numbers above them stand out.
        floats = all(re.search("[.,e]", cell) for cells in self.body[1:] for cell in cells)
        counts = form.numbered and self.separator != " "
        self.may_be_numbered = counts and (floats or self.body[0][:2] == ["0", "1"])

    def column(self, place: int) -> NDArray[np.float64]:
        """The numbers in the first rows of a column."""
        values = np.array([to_number(row[place]) for row in self.body if row[place:]], float)
        return values[np.isfinite(values)]

    def rises_steadily(self, place: int) -> bool:
        rises = len(values := self.column(place)) >= 10 and np.diff(values).min() > 0
        return bool(rises) and (len(values) > 201 or is_axis(values))

    def _headed(self, pattern: re.Pattern[str]) -> list[int]:
        # `T` heads times in the first column and temperatures elsewhere.
        rows = [[row[0].lower(), *row[1:]] for row in (self.form.names, self.form.units) if row]
        places = {k for row in rows for k, cell in enumerate(row) if pattern.fullmatch(cell)}
        signs = {k: np.sign(np.diff(self.column(k))) for k in sorted(places)}
        # Times go one way, though a clock may wrap round at one step in six.
        steady = [k for k, each in signs.items() if 3 * abs(each.sum()) >= 2 * abs(each).sum()]
        return [k for k in signs if k in self.form.text or k in steady]

    def refuse_unusable(self) -> None:
        if self.may_be_numbered:
            self.refuse_numbered(always=True)
        if not self.channels:
            raise InputError(f"{self.path}: has no column of plain numbers, besides any times")

    def blocks(self, numbers: Columns, texts: Columns = (), rows: int = 0) -> Iterator[Block]:
        """Without times, skipping a row of empty cells would shift every later sample."""
        lines = [line for line, _ in self.head[self.form.start :]]
        top = self.head[self.form.start - 1][0] if self.form.names else lines[0]
        # In a lone column an empty line is an empty cell, unless the file is double-spaced.
        lone = self.form.width == 1 and 1 in np.diff(lines)
        for block in super().blocks(numbers, texts, rows):
            for line, text in () if self.times else self.gaps.items():
                inside = line > top if text.strip() else lone and line > lines[0]
                if text == '""' or (inside and line < block.lines[-1]):
                    raise self.error(line, "has no value; give it one, or delete the line")
            yield block


def _without_totals(path: FilePath) -> Iterator[Line]:
    """Leave out the row of totals with which a spreadsheet may end."""
    held = None
    for line in read_lines(path):
        if held and not line[1].strip(" \t,;|"):
            continue
        if held:
            yield held
        if not (held := line if line[0] > 1 and _TOTAL.match(line[1]) else None):
            yield line


def read_signal_table(
    path: FilePath, wanted: Sequence[str], header: bool | None
) -> tuple[Layout, Iterator[Piece]]:
    """Columns of times, counters and text are not channels, and are kept as labels."""
    sheet = SignalSheet(path, header)
    form, channels = sheet.form, sheet.channels
    if form.width > MAX_COLUMNS:
        raise InputError(f"{path}: has over {MAX_COLUMNS} columns; a signal runs down the columns")
    sheet.refuse_unusable()
    if "2" not in wanted:
        _refuse_split_decimals(sheet)
    rising = [sheet.rises_steadily(k) for k in channels[:2]]
    steady = rising == [True, False] and not channels[0] and not sheet.times
    if steady and not wanted:
        others = ",".join(str(number + 1) for number in range(1, len(channels)))
        raise InputError(
            f"{path}: the first column rises steadily, so it may hold times or samples; "
            f"give --columns {others} if it is times, or else --columns 1,{others}"
        )
    headings = [RECORD.sub("", name) for name in form.names or [""] * form.width]
    # Its name makes a channel of any column, such as temperatures headed `T`.
    every = channels + sorted({*sheet.labels})
    known = [headings[k] for k in every] if any(headings) else []
    chosen = [every[find_channel(path, known, len(channels), name)] for name in wanted] or channels
    ranked = [k for k in [0] * steady + sheet.labels if k not in chosen]
    labels = sorted({*ranked})
    names = tuple(headings[k] if form.names else f"channel {every.index(k) + 1}" for k in chosen)
    layout = Layout(
        len(chosen),
        _count_lines(path),
        names if form.names or wanted else None,
        labels=tuple(headings[k] for k in labels),
        time=labels.index(ranked[0]) if ranked else None,
        passes=recorded_passes(sheet, names, all_channels=chosen == channels),
    )
    return layout, map(_piece, sheet.blocks(chosen, labels, PIECE_FRAMES))


def _refuse_split_decimals(sheet: Sheet) -> None:
    """A recording may start with a long silence of ``0,0``, so the rest of the file has a say."""
    try:
        sheet.refuse_split_decimals("give --columns 1,2")
    except InputError:
        lines = read_lines(sheet.path) if Path(sheet.path).is_file() else ()
        if not any(_TWO_NUMBERS.match(text) for line, text in lines if line > sheet.head[-1][0]):
            raise


def _count_lines(path: FilePath) -> int:
    if not Path(path).is_file():
        return 0  # A pipe can be read only once.
    with open_bytes(path) as file:
        return sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 20), b""))


def _piece(block: Block) -> Piece:
    """Times stay text: a float would round away the nanoseconds of a timestamp."""
    columns = (
        [cell.replace(",", ".") if "," in cell and is_number(cell) else cell for cell in column]
        for column in block.texts
    )
    return Piece(block.numbers, list(zip(*columns, strict=True)))
