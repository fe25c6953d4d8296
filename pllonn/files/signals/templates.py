"""Waveforms to search for, from tables and sound files."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pllonn.errors import InputError
from pllonn.files.signals import is_sound, is_table, read_signal
from pllonn.files.signals.columns import Columns, find_columns, is_time_heading, open_sheet
from pllonn.files.tables.cells import to_number
from pllonn.files.tables.sheets import Row, Sheet
from pllonn.types import FilePath

LAYOUTS = ("rows", "columns")
MAX_TEMPLATES = 256
MAX_TEMPLATE = 4096
# Room for titles and labels beside the largest templates.
_MAX_SIDE = MAX_TEMPLATE + 100
_CORNER = re.compile(r"(?i)name|template|label|id|index|sample")
_DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+|(\d+ days )?\d+:\d\d")
Waveforms = dict[str, NDArray[np.float64]]
Named = list[tuple[str, NDArray[np.float64]]]


def read_templates(
    headers: Mapping[Path, bool | None], layout: str | None = None, rate: int | None = None
) -> Waveforms:
    """Templates by name, from files given with whether each has a header, if that is known.

    Without a ``layout`` they lie along their names, or else in rows.
    Each channel of a sound file is a template, and must have the signal's ``rate`` if it has one.
    """
    templates: Waveforms = {}
    for path, header in headers.items():
        if is_table(path):
            found = _read_table(open_sheet(path), layout, header)
        else:
            found = _read_sound(path, rate) if is_sound(path) else _read_array(path, layout)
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


def _read_array(path: FilePath, layout: str | None) -> Named:
    from pllonn.files.signals.arrays import read_samples

    values = read_samples(path)
    _check_size(path, *values.shape)
    across = layout == "rows" or (not layout and values.shape[1] > 2)
    return [("", row.astype(float)) for row in (values if across else values.T)]


def _read_table(sheet: Sheet, layout: str | None, header: bool | None) -> Named:
    if layout != "columns" and not header and _are_named_and_uneven(sheet.head):
        return _without_axis(
            [
                (cells[0], sheet.numbers([(line, cells)], range(1, len(cells)))[0])
                for line, cells in _rows(sheet)
            ]
        )
    columns = find_columns(sheet, header)
    if not layout:
        sheet.refuse_split_decimals("give --layout columns")
    names, width, body = sheet.form.names, sheet.form.width, _rows(sheet)
    for line, cells in body:
        if len(cells) > width:
            raise sheet.error(line, f"has {len(cells)} values, not {width}")
    corner = body[0][1][0]
    named_rows = to_number(corner) is None
    # Three rows may well start with even steps by chance.
    unnamed = not (layout or names or named_rows) and width > 1 and len(body) > 3
    if unnamed and _is_axis(sheet.numbers(body, [0])[:, 0]):
        raise InputError(
            f"{sheet.path}: the first column rises steadily, so it may hold times or samples; "
            "head it 'time' and name the others, or else give --layout rows or columns"
        )
    if not layout and named_rows and len(body) > 2 and _DATE.match(corner):
        layout = "columns"
    if (layout or _guess_layout(sheet, columns, len(body), named_rows)) == "rows":
        # Text among a row's samples is a fault, not a column to skip.
        values = sheet.numbers(body, range(0 in columns.labels, width))
        labels = [cells[0] if named_rows else "" for _, cells in body]
        return _without_axis(list(zip(labels, values, strict=True)))
    values = sheet.numbers(body, columns.channels)
    return list(zip([names[i] if names else "" for i in columns.channels], values.T, strict=True))


def _is_axis(values: NDArray[np.float64]) -> bool:
    """Whether these rise evenly, as times and sample numbers do."""
    steps = np.diff(values)
    return len(steps) > 1 and bool(np.ptp(steps) < 0.2 * steps.mean())


def _without_axis(rows: Named) -> Named:
    """A first row such as ``name,0,1,2`` or ``t,0,0.1,0.2`` heads the others."""
    name, values = rows[0]
    heading = len(rows) > 1 and (is_time_heading(name) or _CORNER.fullmatch(name))
    return rows[1:] if heading and _is_axis(values) else rows


def _rows(sheet: Sheet) -> list[Row]:
    rows = []
    for row in sheet.rows():
        rows.append(row)
        _check_size(sheet.path, len(rows), len(row[1]))
    return rows


def _check_size(path: FilePath, *sides: int) -> None:
    if max(sides) > _MAX_SIDE or min(sides) > MAX_TEMPLATES + 100:
        raise _too_long(path)


def _are_named_and_uneven(rows: list[Row]) -> bool:
    """Whether every row is a name and three numbers or more, and not all are as long."""
    return len({len(fields) for _, fields in rows}) > 1 and all(
        len(fields) > 3 and to_number(fields[0]) is None and None not in map(to_number, fields[1:])
        for _, fields in rows
    )


def _guess_layout(sheet: Sheet, columns: Columns, rows: int, named_rows: bool) -> str:
    header, across = sheet.form.names, len(columns.channels)
    if across == 1 or (header and any(is_time_heading(header[i]) for i in columns.labels)):
        return "columns"
    if named_rows or rows == 1 or (not header and across > 2):
        return "rows"
    numbered = header and len({re.sub(r"\d+", "", header[i]) for i in columns.channels}) == 1
    if numbered and across > 2:
        raise InputError(
            f"{sheet.path}: its numbered headings may name samples or templates; "
            "say which way templates lie with --layout rows or --layout columns"
        )
    return "columns"
