"""A table of delays as layout tools and people write it: its columns, and its unit."""

import re

from pllonn.files.delays.sheets import DelaySheet
from pllonn.files.graphs.columns import wire_columns
from pllonn.files.matrices import is_square
from pllonn.files.tables.cells import Cells
from pllonn.files.tables.neurons import neuron_column, read_table
from pllonn.files.tables.sheets import Sheet
from pllonn.types import Floats

_SOURCE_CORNER = re.compile(r"(from|source|src)(\s*[\\/]\s*\w+)?")
_ONE_NEURON = re.compile(r"(?i)neuron|osc(illator)?|pll")


def lists_wires(sheet: DelaySheet) -> bool:
    """Whether the rows of a sheet, whose form has been found, are wires."""
    form, body = sheet.form, sheet.body
    if form.names and (form.start or wire_columns(form.names)):
        # Beside a column of neurons, row and column say where each one lies.
        return bool(wire_columns(form.names)) and not any(map(_ONE_NEURON.fullmatch, form.names))
    long = 3 <= form.width <= 4 and len(body) > form.width + 1 and form.width - 1 in form.numeric
    alike = (0 in form.numeric) == (1 in form.numeric)
    shared = 0 in form.numeric or {row[0] for row in body} & {row[:2][-1] for row in body}
    return sheet.attributes is not None or bool(long and alike and shared)


def is_usable(shape: tuple[int, ...]) -> bool:
    """Whether this is a row, a column or a square."""
    return is_square(shape) or (len(shape) == 2 and min(shape) == 1)


def read_delay_table(sheet: DelaySheet) -> tuple[Floats, str]:
    """The delays in the order of the neurons, and their unit, which is empty if none is named."""
    names = [name.lower() for name in sheet.form.names or [""] * sheet.form.width]
    sheet.units.clear()  # Those of titles.
    table = read_table(sheet, is_usable, kept := _columns_to_keep(sheet, names))
    # Two rows of two are a matrix only if no neuron has a wire to itself.
    if table.values.shape[1] == 2 and (len(table.values) != 2 or table.values.diagonal().any()):
        sheet.refuse_split_decimals()
    values = table.in_neuron_order(sheet.path, matrix=is_square(table.values.shape))
    # A corner such as "from\to" says that each row holds the wires that leave a neuron.
    values = values.T if _SOURCE_CORNER.fullmatch(names[0]) else values
    return values, sheet.unit(kept, table.texts, table.labels[-1:] * (len(table.labels) <= 2))


def _columns_to_keep(sheet: Sheet, names: Cells) -> list[int]:
    """Under a header with one column of delays, only that and the neurons' are read."""
    form, neurons = sheet.form, neuron_column(names)
    headed = [k for k, name in enumerate(names) if "delay" in name]
    delays = [k for k in headed if k in form.numeric] or [k for k in headed if k]
    # In the corner, the word heads a matrix.
    if len(delays) != 1 or (delays == [0] and neurons is None and len(form.numeric) > 1):
        return list(range(form.width))
    return sorted({len(form.index) if neurons is None else neurons, *delays})
