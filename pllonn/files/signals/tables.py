"""Signals in CSV files: a row for each frame and a column for each channel."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, takewhile
from pathlib import Path

from pllonn.errors import InputError
from pllonn.files.atomic import replacing
from pllonn.files.signals import PIECE_FRAMES, Layout, Pass, Piece, find_channel
from pllonn.files.signals.columns import Columns, Row, find_columns, read_numbers, without_total
from pllonn.files.table_output import as_text
from pllonn.files.tables import FilePath, read_rows, to_number

MAX_COLUMNS = 1024
# Rows by which the form of a table is judged.
HEAD_ROWS = 1000
_PADDING = re.compile(r"padding \d+")


def read_signal_table(path: FilePath, wanted: Sequence[str]) -> tuple[Layout, Iterator[Piece]]:
    """Columns of times, counters and text are not channels, and are kept as labels."""
    rows = _narrow_rows(path)
    head = list(islice(rows, HEAD_ROWS))
    columns = find_columns(path, head)
    chosen = _choose(path, columns, wanted)
    labels, time = [column for column in columns.labels if column not in chosen], columns.time
    headings = columns.header or ("",) * columns.width
    if columns.steady and 0 not in chosen:
        labels, time = [0, *labels], 0

    names = columns.header and tuple(headings[column] for column in chosen)
    if wanted and not names:
        names = tuple(f"channel {columns.channels.index(column) + 1}" for column in chosen)
    padding = len(list(takewhile(_PADDING.fullmatch, reversed((names or ())[1:]))))
    layout = Layout(
        len(chosen),
        _count_lines(path),
        names,
        labels=tuple(headings[column] for column in labels),
        time=labels.index(time) if time is not None and time in labels else None,
        passes=(Pass(padding),) if padding and chosen == columns.channels else (),
    )
    body = chain(head[columns.start :], rows)
    pieces = (
        Piece(read_numbers(path, part, chosen, columns.width), _labels(part, labels))
        for part in iter(lambda: list(islice(body, PIECE_FRAMES)), [])
    )
    return layout, pieces


def _narrow_rows(path: FilePath) -> Iterator[Row]:
    for line, fields in without_total(read_rows(path)):
        if len(fields) > MAX_COLUMNS:
            raise InputError(
                f"{path}: line {line} has over {MAX_COLUMNS} values; a signal runs down the columns"
            )
        yield line, fields


def _choose(path: FilePath, columns: Columns, wanted: Sequence[str]) -> tuple[int, ...]:
    channels = columns.channels
    if columns.steady and not wanted:
        others = ",".join(str(number + 1) for number in range(1, len(channels)))
        raise InputError(
            f"{path}: the first column rises steadily, so it may hold times or samples; "
            f"give --columns {others} if it is times, or else --columns 1,{others}"
        )
    # Its name makes a channel of any column, such as temperatures headed `T`.
    named = channels + columns.labels
    names = [columns.header[column] for column in named] if columns.header else []
    return tuple(named[find_channel(path, names, len(channels), w)] for w in wanted) or channels


def _count_lines(path: FilePath) -> int:
    if not Path(path).is_file():
        return 0  # A pipe can be read only once.
    with Path(path).open("rb") as file:
        return sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 20), b""))


def _labels(rows: list[Row], columns: list[int]) -> list[tuple[str, ...]]:
    """Times stay text: a float would round away the nanoseconds of a timestamp."""

    def text(cell: str) -> str:
        return cell.replace(",", ".") if "," in cell and to_number(cell) is not None else cell

    cells = ([text(row[i]) if i < len(row) else "" for _, row in rows] for i in columns)
    return list(zip(*cells, strict=True))


def write_signal_table(path: FilePath, layout: Layout, pieces: Iterable[Piece]) -> None:
    """Labels come first. Padding is recorded in the header, so a padded signal always has one."""
    header = None
    if layout.names or layout.padding:
        given = [layout.name(channel) for channel in range(layout.channels - layout.padding)]
        header = list(layout.labels)
        # What was padding in the input has become a channel like any other.
        header += [f"{name} filtered" if _PADDING.fullmatch(name) else name for name in given]
        header += [f"padding {number + 1}" for number in range(layout.padding)]
    # Samples need no guard against formulas, which would take longer than filtering them.
    form = ",".join(["%.7g"] * layout.channels)
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        if header:
            writer.writerow(map(as_text, header))
        for piece in pieces:
            lines = (form % tuple(frame) for frame in piece.samples.tolist())
            if piece.labels:
                rows = zip(piece.labels, lines, strict=True)
                writer.writerows([*map(as_text, labels), *line.split(",")] for labels, line in rows)
            else:
                file.writelines(f"{line}\n" for line in lines)
