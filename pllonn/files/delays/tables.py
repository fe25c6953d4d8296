"""A table of delays as layout tools and people write it: its columns, and its unit."""

import re
from collections import defaultdict
from pathlib import Path

from pllonn.errors import InputError
from pllonn.files.delays.units import AFTER_NUMBER, UNITS, named_unit, one_unit
from pllonn.files.matrices import is_square
from pllonn.files.opening import read_lines
from pllonn.files.tables import read_table
from pllonn.files.tables.cells import to_number
from pllonn.files.tables.headers import Cells, Form
from pllonn.files.tables.neuron_order import in_neuron_order, neuron_column, without_numbering
from pllonn.files.tables.sheets import Sheet
from pllonn.types import Floats

_ENDS = ({"source", "target"}, {"from", "to"}, {"src", "dst"})
_SOURCE_CORNER = re.compile(r"(?i)(from|source|src)(\s*[\\/]\s*\w+)?")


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
            if k and cell.lower() in UNITS and _is_number(cells[k - 1]):
                self.units[k - 1].add(cell.lower())
                self.quick = False
            elif (unit := AFTER_NUMBER.search(cell)) and _is_number(cell.removesuffix(unit[0])):
                self.units[k].add(unit[1].lower())
                cells[k] = cell.removesuffix(unit[0])
        return cells


def _is_number(cell: str) -> bool:
    return to_number(cell) is not None


def _has_letters(text: str) -> bool:
    """Much quicker than looking for a unit, in the rows of a large matrix."""
    return bool(text.encode().translate(None, b"0123456789.,;eE+- \t"))


def is_usable(shape: tuple[int, ...]) -> bool:
    """Whether this is a row, a column or a square."""
    return is_square(shape) or (len(shape) == 2 and min(shape) == 1)


def read_delay_table(path: Path, header: bool | None) -> tuple[Floats, str]:
    """The delays in the order of the neurons, and their unit, which is empty if none is named."""
    sheet = _DelaySheet(path)
    kept: list[int] = []

    def choose(form: Form) -> list[int]:
        sheet.units.clear()  # Those of titles.
        kept.extend(_columns_to_keep(form))
        return kept

    table = read_table(sheet, header, lambda table: is_usable(table.values.shape), choose)
    form = sheet.form
    if any(ends <= {name.lower() for name in form.names or ()} for ends in _ENDS):
        raise InputError(f"{path}: lists wires; give their delays as a matrix of N rows of N")
    units = {unit for column in kept for unit in sheet.units[column]}
    units.update(cell.lower() for title, cells in table.texts if _is_units(title) for cell in cells)
    table = without_numbering(path, table, is_usable)
    # Two rows of two are a matrix only if no neuron has a wire to itself.
    rows, columns = table.values.shape
    if columns == 2 and (rows != 2 or table.values.diagonal().any()):
        sheet.refuse_split_decimals()

    around = sheet.comments | {line: " ".join(cells) for line, cells in sheet.head[: form.start]}
    headings = [" ".join(row[k] for k in kept) for row in (form.units, form.names) if row]
    for line, _ in sheet.head[form.start - len(headings) : form.start]:
        del around[line]
    # The nearest text above the delays counts first, and those below them last.
    lines = sorted(around, key=lambda line: (line > table.lines[0], abs(line - table.lines[0])))
    row_name = table.labels[-1:] if table.labels and len(table.labels) <= 2 else ()
    texts = [*row_name, *headings, *map(around.__getitem__, lines)]
    values = in_neuron_order(path, table, matrix=is_square(table.values.shape))
    # A corner such as "from\to" says that each row holds the wires that leave a neuron.
    reverse = form.names and _SOURCE_CORNER.fullmatch(form.names[0])
    return values.T if reverse else values, one_unit(units - {""}, path) or named_unit(texts, path)


def _is_units(heading: str) -> bool:
    return heading.lower() in ("unit", "units")


def _columns_to_keep(form: Form) -> list[int]:
    """Under a header with one column of delays: those of the neurons, the delays and the unit."""
    names = form.names or ()
    headed = [k for k, name in enumerate(names) if "delay" in name.lower()]
    delays = [k for k in headed if k in form.numeric] or [k for k in headed if k]
    neurons = neuron_column(names)
    # In the corner, the word heads a matrix.
    if len(delays) != 1 or (delays == [0] and neurons is None and len(form.numeric) > 1):
        return list(range(form.width))
    units = [k for k, name in enumerate(names) if _is_units(name)]
    first = len(form.index) if neurons is None else neurons
    return sorted({*form.index, first, *delays, *units})
