"""Putting a table's rows and columns in the order of the neurons that they name or number."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from pllonn.errors import InputError
from pllonn.files.tables import Table
from pllonn.files.tables.cells import is_count
from pllonn.types import FilePath

# Headings for the column of neurons. Of several, the earliest here counts.
_WORDS = ("neuron", "node", "oscillator", "osc", "pll", "name", "net", "pin", "id", "index")
_NEURON = re.compile(rf"(?i)({'|'.join(_WORDS)})s?[ _]?(id|no\.?|number|index|name|#)?")


def neuron_column(names: Sequence[str]) -> int | None:
    """Which of these headings says that its column names the neurons."""
    found = [(match[1], k) for k, name in enumerate(names) if (match := _NEURON.fullmatch(name))]
    return min(((_WORDS.index(word.lower()), k) for word, k in found), default=(0, None))[1]


def without_numbering(
    path: FilePath, table: Table, fits: Callable[[tuple[int, ...]], bool]
) -> Table:
    """Make names of a row or column that numbers the neurons, if it is headed so or is in the way.

    ``fits`` says whether values of some shape are of use.
    """
    values, header = table.values, table.header
    rows, columns = values.shape
    named = neuron_column(header or ())
    spare = not fits(values.shape) and fits((rows, columns - 1))
    for column in [named] if named is not None else [0, 1][: spare * (1 + (columns == 2))]:
        if numbers := _numbering(values[:, column]):
            if columns == 1:
                raise InputError(f"{path}: numbers the neurons, but has no column of values")
            header = header and header[:column] + header[column + 1 :]
            return Table(np.delete(values, column, 1), header, table.lines, (("", numbers),))
    if header and named is not None and columns == 2:
        raise InputError(f"{path}: {header[named]!r} must number every neuron once, from 0 or 1")
    spare = not fits(values.shape) and fits((rows - 1, columns))
    if spare and (numbers := _numbering(values[0])):
        texts = tuple((title, cells[1:]) for title, cells in table.texts)
        return Table(values[1:], numbers, table.lines[1:], texts)
    if (named := neuron_column([title for title, _ in table.texts])) is not None:
        return replace(table, texts=table.texts[named:])
    return table


def _numbering(values: NDArray) -> tuple[str, ...]:
    counts = len(values) > 1 and is_count(np.sort(values))
    return tuple(f"{value:.0f}" for value in values) if counts else ()


def aligned(table: Table) -> Table:
    """Where the rows have the columns' names, put the columns in the rows' order."""
    down, place = table.labels or (), {name: k for k, name in enumerate(table.header or ())}
    if not down or down == table.header or sorted(down) != sorted(place):
        return table
    return replace(table, values=table.values[:, [place[name] for name in down]], header=down)


def in_neuron_order(path: FilePath, table: Table, *, matrix: bool) -> NDArray:
    """The values of a row, a column or a ``matrix``, sorted by the numbers in their names."""
    table = aligned(table) if matrix else table
    values = table.values
    down = _order(path, table.labels or ()) if matrix or values.shape[1] == 1 else []
    across = _order(path, table.header or ())
    if matrix and not (down and across) and (order := down or across) != sorted(order):
        raise InputError(f"{path}: its neurons are out of order: number both rows and columns")
    return values[down or slice(None)][:, across or slice(None)]


def _order(path: FilePath, names: tuple[str, ...]) -> list[int]:
    """Tools list n1, n10, n2, ...; this sorts names that number every neuron, and no others."""
    numbers = [re.findall(r"\d{1,9}", name) for name in names]
    if len({len(found) for found in numbers}) != 1:
        return []
    # In core0/n12/in, the neuron's number is the one that changes.
    changing = [order for order in np.array(numbers, dtype=float).T if np.ptp(order)]
    name, count = Counter(names).most_common(1)[0]
    if changing and count > 1:
        raise InputError(f"{path}: has {name[:40]!r} {count} times; give each neuron once")
    if len(changing) == 1 and is_count(np.sort(changing[0])):
        return np.argsort(changing[0]).tolist()
    return []
