"""Waveforms to search for, from tables and sound files."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pllonn.errors import InputError
from pllonn.files.signals import is_sound, read_signal
from pllonn.files.signals.columns import (
    Columns,
    Row,
    find_columns,
    is_time_heading,
    read_numbers,
    without_total,
)
from pllonn.files.tables import FilePath, read_rows, to_number

LAYOUTS = ("rows", "columns")
MAX_TEMPLATES = 256
MAX_TEMPLATE = 4096
# Room for titles and labels beside the largest templates.
_MAX_SIDE = MAX_TEMPLATE + 100
_CORNER = re.compile(r"(?i)name|template|label|id|index|sample")
Waveforms = dict[str, NDArray[np.float64]]
Named = list[tuple[str, NDArray[np.float64]]]


def read_templates(
    paths: Iterable[FilePath], layout: str | None = None, rate: int | None = None
) -> Waveforms:
    """Templates by name. Without a ``layout`` they lie along their names, or else in rows.

    Each channel of a sound file is a template, and must have the signal's ``rate`` if it has one.
    """
    templates: Waveforms = {}
    for path in paths:
        found = _read_sound(path, rate) if is_sound(path) else _read(path, layout)
        stem = Path(path).stem
        for index, (name, samples) in enumerate(found):
            name = name or (stem if len(found) == 1 else f"{stem} {index + 1}")
            if name in templates:
                raise InputError(f"{path}: there is already a template named {name!r}")
            if len(templates) == MAX_TEMPLATES:
                raise InputError(f"{path}: there may be at most {MAX_TEMPLATES} templates")
            templates[name] = samples
    return templates


def _too_long(path: FilePath) -> InputError:
    return InputError(
        f"{path}: a template may have {MAX_TEMPLATE:,} samples; the signal is the first file"
    )


def _read_sound(path: FilePath, rate: int | None) -> Named:
    layout, pieces = read_signal(path)
    if rate not in (None, layout.rate):
        raise InputError(f"{path}: is at {layout.rate} Hz, but the signal is at {rate} Hz")
    if layout.frames > MAX_TEMPLATE:
        raise _too_long(path)
    return [("", samples) for samples in np.concatenate([piece.samples for piece in pieces]).T]


def _read(path: FilePath, layout: str | None) -> Named:
    rows = list(_few_rows(path))
    if layout != "columns" and _are_named_and_uneven(rows):
        return _without_axis(
            [
                (
                    fields[0],
                    read_numbers(path, [(line, fields)], range(1, len(fields)), len(fields))[0],
                )
                for line, fields in rows
            ]
        )
    columns = find_columns(path, rows)
    body = rows[columns.start :]
    named_rows = to_number(body[0][1][0]) is None
    if not (layout or columns.header or named_rows):
        _refuse_unnamed_times(path, columns, body)
    if (layout or _guess_layout(path, columns, len(body), named_rows)) == "rows":
        names = [fields[0] if named_rows else "" for _, fields in body]
        # Text among a row's samples is a fault, not a column to skip.
        samples = range(0 in columns.labels, columns.width)
        values = read_numbers(path, body, samples, columns.width)
        return _without_axis(list(zip(names, values, strict=True)))
    values = read_numbers(path, body, columns.channels, columns.width)
    names = [columns.header[i] if columns.header else "" for i in columns.channels]
    return list(zip(names, values.T, strict=True))


def _is_axis(values: NDArray[np.float64]) -> bool:
    """Whether these rise evenly, as times and sample numbers do."""
    steps = np.diff(values)
    return len(steps) > 1 and bool(np.ptp(steps) < 0.2 * steps.mean())


def _without_axis(rows: Named) -> Named:
    """A first row such as ``name,0,1,2`` or ``t,0,0.1,0.2`` heads the others."""
    name, values = rows[0]
    heading = len(rows) > 1 and (is_time_heading(name) or _CORNER.fullmatch(name))
    return rows[1:] if heading and _is_axis(values) else rows


def _refuse_unnamed_times(path: FilePath, columns: Columns, body: list[Row]) -> None:
    # Three rows may well start with even steps by chance.
    if (
        columns.width > 1
        and len(body) > 3
        and _is_axis(read_numbers(path, body, [0], columns.width)[:, 0])
    ):
        raise InputError(
            f"{path}: the first column rises steadily, so it may hold times or samples; "
            "head it 'time' and name the others, or else give --layout rows or columns"
        )


def _few_rows(path: FilePath) -> Iterator[Row]:
    for count, row in enumerate(without_total(read_rows(path)), 1):
        sides = count, len(row[1])
        if max(sides) > _MAX_SIDE or min(sides) > MAX_TEMPLATES + 100:
            raise _too_long(path)
        yield row


def _are_named_and_uneven(rows: list[Row]) -> bool:
    """Whether every row is a name and three numbers or more, and not all are as long."""
    return len({len(fields) for _, fields in rows}) > 1 and all(
        len(fields) > 3 and to_number(fields[0]) is None and None not in map(to_number, fields[1:])
        for _, fields in rows
    )


def _guess_layout(path: FilePath, columns: Columns, rows: int, named_rows: bool) -> str:
    header, across = columns.header, len(columns.channels)
    if across == 1 or (header and any(is_time_heading(header[i]) for i in columns.labels)):
        return "columns"
    if named_rows or rows == 1 or (not header and across > 2):
        return "rows"
    numbered = header and len({re.sub(r"\d+", "", header[i]) for i in columns.channels}) == 1
    if numbered and across > 2:
        raise InputError(
            f"{path}: its numbered headings may name samples or templates; "
            "say which way templates lie with --layout rows or --layout columns"
        )
    return "columns"
