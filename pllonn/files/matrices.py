"""Weight matrices and initial phases, from tables and saved arrays."""

import math
import re

from numpy.typing import NDArray

from pllonn.errors import InputError
from pllonn.files.arrays import is_array_file, read_array
from pllonn.files.tables.cells import is_count
from pllonn.files.tables.neurons import Table, read_table
from pllonn.files.tables.sheets import Sheet
from pllonn.types import FilePath, Shape

_OTHER_UNIT = re.compile(r"(?i)(?<![a-z])(rad(ian)?|turn|cycle)s?(?![a-z])")
# In "after 100 cycles" they are no unit.
_COUNTED = re.compile(r"\d\W*[a-z]+")


def is_square(shape: tuple[int, ...]) -> bool:
    return len(shape) == 2 and shape[0] == shape[1] > 0


def read_square(sheet: Sheet, header: bool | None) -> Table:
    sheet.find_form(header)
    require_square(sheet.path, (table := read_table(sheet, is_square)).values)
    return table


def require_square(path: FilePath, matrix: NDArray) -> NDArray:
    if not is_square(matrix.shape):
        size = " by ".join(map(str, matrix.shape))
        hint = "; for an edge list, head the columns source, target and weight"
        hint *= matrix.ndim == 2 and 2 <= matrix.shape[1] <= 4
        raise InputError(f"{path}: weights must be a square matrix, not {size}{hint}")
    return matrix


def read_phases(path: FilePath, shape: Shape, probes: int, header: bool | None = None) -> NDArray:
    """(1 or probes, neurons) Degrees: a row, a column or a picture; or one for each probe."""
    neurons = math.prod(shape)
    forms = [(neurons,), (neurons, 1), shape]
    fits = (forms + [(count, *form) for count in (1, probes) for form in forms]).__contains__
    if is_array_file(path):
        phases = read_array(path, "phases")
    else:
        sheet = Sheet(path)
        start = sheet.find_form(header).start
        table = read_table(sheet, fits)
        titles = [*sheet.comments.values(), *(cells for _, cells in sheet.head[:start])]
        if unit := _OTHER_UNIT.search(_COUNTED.sub("", str(titles)) + str(table.header)):
            raise InputError(f"{path}: says {unit[0]!r} above its phases; they must be in degrees")
        column = table.values.shape == (neurons, 1) and "phase" not in str(table.header).lower()
        if column and neurons > 2 and not table.labels and is_count(table.values[:, 0]):
            raise InputError(f"{path}: numbers the neurons, but has no column of values")
        phases = table.in_neuron_order(path, matrix=False)
        if len(phases) == neurons and not fits(phases.shape):
            sheet.refuse_split_decimals("number the neurons in one of them")
    if not fits(phases.shape):
        size = " by ".join(map(str, phases.squeeze().shape or (1,)))
        raise InputError(
            f"{path}: has {size} phases; give {neurons} in a "
            "row, a column or the pattern's shape, or a row of them for each probe"
        )
    return phases.reshape(-1, neurons)
