"""Waveforms to search for, from tables and sound files."""

import re
from collections.abc import Mapping
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pllonn.errors import InputError
from pllonn.files.signals import is_sound, is_table, read_signal
from pllonn.files.signals.arrays import read_waveforms
from pllonn.files.signals.tables import SignalSheet
from pllonn.files.tables.cells import is_axis, is_number, to_number
from pllonn.types import FilePath

LAYOUTS = ("rows", "columns")
MAX_TEMPLATES = 256
MAX_TEMPLATE = 4096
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
            found = _read_table(SignalSheet(path, header), layout)
        else:
            rows = _read_sound(path, rate) if is_sound(path) else read_waveforms(path, layout)
            found = [("", row.astype(float)) for row in rows[: MAX_TEMPLATES + 1]]
        stem = Path(path).stem
        for index, (name, samples) in enumerate(found):
            name = name or (stem if len(found) == 1 else f"{stem} {index + 1}")
            if name in templates:
                raise InputError(f"{path}: there is already a template named {name!r}")
            if len(templates) == MAX_TEMPLATES or len(samples) > MAX_TEMPLATE:
                raise InputError(
                    f"{path}: there may be at most {MAX_TEMPLATES} templates, of "
                    f"{MAX_TEMPLATE:,} samples each; the signal is the first file"
                )
            templates[name] = samples
    return templates


def _read_sound(path: FilePath, rate: int | None) -> NDArray:
    layout, pieces = read_signal(path)
    if rate not in (None, layout.rate):
        raise InputError(f"{path}: is at {layout.rate} Hz, but the signal is at {rate} Hz")
    # One piece is longer than any template.
    return np.concatenate([piece.samples for piece in islice(pieces, 2)]).T


def _read_table(sheet: SignalSheet, layout: str | None) -> Named:
    sheet.refuse_unusable()
    names, named = sheet.form.names, not is_number(sheet.body[0][0])
    if (layout or _find_layout(sheet, named)) == "columns":
        values = next(sheet.blocks(sheet.channels, rows=MAX_TEMPLATE + 1)).numbers.T
        return list(zip([names[k] if names else "" for k in sheet.channels], values, strict=True))
    templates = []
    for line, cells in islice(sheet.rows(), MAX_TEMPLATES + 1):
        # Only named rows may differ in length. Text among the samples is a fault.
        width = len(cells) if named else sheet.form.width
        samples = sheet.numbers([(line, cells)], range(0 in sheet.labels, width), width)[0]
        templates.append((cells[0] if named else "", samples))
    return templates


def _find_layout(sheet: SignalSheet, named_rows: bool) -> str:
    sheet.refuse_split_decimals("give --layout columns")
    names, across, rows = sheet.form.names, len(sheet.channels), len(sheet.body)
    first = sheet.body[0][0]
    # Above a column of names, t,0,0.1,0.2 gives the times of each row.
    axis = names and first[:1].isalpha() and is_axis([*map(to_number, names[1:])])
    if across == 1 or (sheet.times and not axis) or (rows > 2 and _DATE.match(first)):
        return "columns"
    if named_rows or rows == 1:
        return "rows"
    # Three rows may well start with even steps by chance.
    if not names and rows > 3 and is_axis(sheet.column(0)):
        raise InputError(
            f"{sheet.path}: the first column rises steadily, so it may hold times or samples; "
            "head it 'time' and name the others, or else give --layout rows or columns"
        )
    if names and across > 2 and len({re.sub(r"\d+", "", names[k]) for k in sheet.channels}) == 1:
        raise InputError(
            f"{sheet.path}: its numbered headings may name samples or templates; "
            "say which way templates lie with --layout rows or --layout columns"
        )
    return "rows" if across > 2 and not names else "columns"
