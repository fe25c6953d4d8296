"""Signals in CSV files: a row for each frame and a column for each channel."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path

from pllonn.atomic import replacing
from pllonn.errors import InputError
from pllonn.files.opening import read_lines
from pllonn.files.signals import (
    MAX_COLUMNS,
    NUMBER,
    PIECE_FRAMES,
    Layout,
    Pass,
    Piece,
    find_channel,
    known_passes,
)
from pllonn.files.signals.columns import Columns, find_columns, open_sheet
from pllonn.files.table_output import as_text
from pllonn.files.tables.cells import to_number
from pllonn.files.tables.sheets import Sheet
from pllonn.orthogonal.algebra import channel_count, default_weights
from pllonn.types import FilePath

_TWO_NUMBERS = re.compile(r"\s*-?\d+(\.\S*,|,-|,\d*\.)")
_PADDING = re.compile(r"padding \d+")
_PASS = re.compile(rf" ?\[weights((?: {NUMBER})+) padding (\d\d?)\]")


def read_signal_table(
    path: FilePath, wanted: Sequence[str], header: bool | None
) -> tuple[Layout, Iterator[Piece]]:
    """Columns of times, counters and text are not channels, and are kept as labels."""
    sheet = open_sheet(path)
    if sheet.form.width > MAX_COLUMNS:
        raise InputError(f"{path}: has over {MAX_COLUMNS} columns; a signal runs down the columns")
    columns = find_columns(sheet, header)
    if "2" not in wanted:
        _refuse_split_decimals(sheet)
    headings = [_PASS.sub("", name) for name in sheet.form.names or [""] * sheet.form.width]
    chosen = _choose(path, columns, headings, wanted)
    labels, time = [column for column in columns.labels if column not in chosen], columns.time
    if columns.steady and 0 not in chosen:
        labels, time = [0, *labels], 0

    names = sheet.form.names and tuple(headings[column] for column in chosen)
    if wanted and not names:
        names = tuple(f"channel {columns.channels.index(column) + 1}" for column in chosen)
    layout = Layout(
        len(chosen),
        _count_lines(path),
        names,
        labels=tuple(headings[column] for column in labels),
        time=labels.index(time) if time is not None and time in labels else None,
        passes=_passes(sheet, names or (), all_channels=chosen == columns.channels),
    )
    blocks = sheet.blocks(chosen, labels, PIECE_FRAMES)
    return layout, (Piece(block.numbers, _labels(block.texts)) for block in blocks)


def _refuse_split_decimals(sheet: Sheet) -> None:
    """A recording may start with a long silence of ``0,0``, so the rest of the file has a say."""
    try:
        sheet.refuse_split_decimals("give --columns 1,2")
    except InputError:
        lines = read_lines(sheet.path) if Path(sheet.path).is_file() else ()
        if not any(_TWO_NUMBERS.match(text) for line, text in lines if line > sheet.head[-1][0]):
            raise


def _passes(sheet: Sheet, names: Sequence[str], *, all_channels: bool) -> tuple[Pass, ...]:
    record = _PASS.findall("".join([*(sheet.form.names or ()), sheet.comments.get(1, "")]))
    weights = [tuple(map(float, text.split())) for text, _ in record]
    passes = [Pass(int(padding), each) for (_, padding), each in zip(record, weights, strict=True)]
    padding = len(list(takewhile(_PADDING.fullmatch, reversed(names[1:])))) * all_channels
    if passes and all_channels:
        return (*passes[:-1], Pass(padding, weights[-1]))
    return (Pass(padding, weights[-1] if weights else None),) if padding or weights else ()


def _choose(
    path: FilePath, columns: Columns, headings: list[str], wanted: Sequence[str]
) -> tuple[int, ...]:
    channels = columns.channels
    if columns.steady and not wanted:
        others = ",".join(str(number + 1) for number in range(1, len(channels)))
        raise InputError(
            f"{path}: the first column rises steadily, so it may hold times or samples; "
            f"give --columns {others} if it is times, or else --columns 1,{others}"
        )
    # Its name makes a channel of any column, such as temperatures headed `T`.
    named = channels + columns.labels
    names = [headings[column] for column in named] if any(headings) else []
    return tuple(named[find_channel(path, names, len(channels), w)] for w in wanted) or channels


def _count_lines(path: FilePath) -> int:
    if not Path(path).is_file():
        return 0  # A pipe can be read only once.
    with Path(path).open("rb") as file:
        return sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 20), b""))


def _labels(columns: list[list[str]]) -> list[tuple[str, ...]]:
    """Times stay text: a float would round away the nanoseconds of a timestamp."""

    def text(cell: str) -> str:
        return cell.replace(",", ".") if "," in cell and to_number(cell) is not None else cell

    return list(zip(*(map(text, column) for column in columns), strict=True))


def _record(passes: tuple[Pass, ...]) -> str:
    """The default weights go without saying."""
    made = [(each.weights or (), each.padding) for each in known_passes(passes)]
    if all(weights == tuple(default_weights(channel_count(len(weights)))) for weights, _ in made):
        return ""
    return "".join(
        f" [weights {' '.join(str(w).removesuffix('.0') for w in weights)} padding {padding}]"
        for weights, padding in made
    )


def write_signal_table(path: FilePath, layout: Layout, pieces: Iterable[Piece]) -> None:
    """Labels come first. Padding is recorded in the header, so a padded signal always has one.

    The weights follow the last heading, where they outlast a spreadsheet, or stand in a comment.
    """
    header, record = None, _record(layout.passes)
    if layout.names or layout.padding:
        given = [layout.name(channel) for channel in range(layout.channels - layout.padding)]
        header = list(layout.labels)
        # What was padding in the input has become a channel like any other.
        header += [f"{name} filtered" if _PADDING.fullmatch(name) else name for name in given]
        header += [f"padding {number + 1}" for number in range(layout.padding)]
        header[-1] += record
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        if header:
            writer.writerow(map(as_text, header))
        elif record:
            file.write(f"#{record}\n")
        for piece in pieces:
            # Samples need no guard against formulas, which would take longer than filtering them.
            form = ",".join(["%r" if piece.wide else "%.7g"] * layout.channels)
            lines = (form % tuple(frame) for frame in piece.samples.tolist())
            if piece.labels:
                rows = zip(piece.labels, lines, strict=True)
                writer.writerows([*map(as_text, labels), *line.split(",")] for labels, line in rows)
            else:
                file.writelines(f"{line}\n" for line in lines)
