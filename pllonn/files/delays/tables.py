"""A table of delays as layout tools and people write it: its columns, and its unit."""

import re
from collections import defaultdict
from pathlib import Path

from pllonn.errors import InputError
from pllonn.files.delays.units import AFTER_NUMBER, UNITS, named_unit, one_unit
from pllonn.files.matrices import is_square
from pllonn.files.tables.cells import Cells, is_number
from pllonn.files.tables.lines import read_lines
from pllonn.files.tables.neurons import neuron_column, read_table
from pllonn.files.tables.sheets import Sheet
from pllonn.types import Floats

_ENDS = ({"source", "target"}, {"from", "to"}, {"src", "dst"})
_SOURCE_CORNER = re.compile(r"(from|source|src)(\s*[\\/]\s*\w+)?")


class _DelaySheet(Sheet):
    """Takes units off the numbers, and keeps them in ``units`` by column."""

    def __init__(self, path: Path) -> None:
        self.units: defaultdict[int, set[str]] = defaultdict(set)
        # The space in "20 ps" parts no columns.
        lines = (
            (line, AFTER_NUMBER.sub(r"\1", text) if " " in text and _has_letters(text) else text)
            for line, text in read_lines(path)
        )
        super().__init__(path, lines)

    def split(self, text: str) -> Cells:
        cells = super().split(text)
        for k, cell in enumerate(cells if _has_letters(text) else ()):
            if (unit := AFTER_NUMBER.search(cell)) and is_number(cell.removesuffix(unit[0])):
                self.units[k].add(unit[1].lower())
                cells[k] = cell.removesuffix(unit[0])
        return cells


def _has_letters(text: str) -> bool:
    """Much quicker than looking for a unit, in the rows of a large matrix."""
    return bool(text.encode().translate(None, b"0123456789.,;eE+- \t"))


def is_usable(shape: tuple[int, ...]) -> bool:
    """Whether this is a row, a column or a square."""
    return is_square(shape) or (len(shape) == 2 and min(shape) == 1)


def read_delay_table(path: Path, header: bool | None) -> tuple[Floats, str]:
    """The delays in the order of the neurons, and their unit, which is empty if none is named."""
    sheet = _DelaySheet(path)
    form = sheet.find_form(header)
    names = [name.lower() for name in form.names or [""] * form.width]
    if any(ends <= set(names) for ends in _ENDS):
        raise InputError(f"{path}: lists wires; give their delays as a matrix of N rows of N")
    sheet.units.clear()  # Those of titles.
    table = read_table(sheet, is_usable, kept := _columns_to_keep(sheet, names))
    # Two rows of two are a matrix only if no neuron has a wire to itself.
    if table.values.shape[1] == 2 and (len(table.values) != 2 or table.values.diagonal().any()):
        sheet.refuse_split_decimals()
    values = table.in_neuron_order(path, matrix=is_square(table.values.shape))

    units = {unit for column in kept for unit in sheet.units[column]}
    for k, cells in table.texts.items():
        words = {cell.lower() for cell in cells if cell}
        if names[k] in ("unit", "units") or (k - 1 in kept and words <= UNITS):
            units |= words
    texts = [" ".join(row[k] for k in kept) for row in (form.units, form.names) if row]
    titles = {at: " ".join(row) for at, row in sheet.head[: max(0, form.start - len(texts))]}
    around, top = sheet.comments | titles, sheet.head[form.start][0]
    # The nearest text above the delays counts first, and those below them last.
    texts += [around[at] for at in sorted(around, key=lambda at: (at > top, abs(at - top)))]
    row_name = table.labels[-1:] if len(table.labels) <= 2 else []
    # A corner such as "from\to" says that each row holds the wires that leave a neuron.
    values = values.T if _SOURCE_CORNER.fullmatch(names[0]) else values
    return values, one_unit(units, path) or named_unit(row_name + texts, path)


def _columns_to_keep(sheet: Sheet, names: Cells) -> list[int]:
    """Under a header with one column of delays, only that and the neurons' are read."""
    form, neurons = sheet.form, neuron_column(names)
    headed = [k for k, name in enumerate(names) if "delay" in name]
    delays = [k for k in headed if k in form.numeric] or [k for k in headed if k]
    # In the corner, the word heads a matrix.
    if len(delays) != 1 or (delays == [0] and neurons is None and len(form.numeric) > 1):
        return list(range(form.width))
    return sorted({len(form.index) if neurons is None else neurons, *delays})
