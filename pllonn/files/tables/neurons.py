"""Tables with a value for each neuron, or each pair, and the order that their names give."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pllonn.errors import InputError
from pllonn.files.tables.cells import Cells, is_count, to_number
from pllonn.files.tables.sheets import Columns, Sheet
from pllonn.types import FilePath

MAX_CELLS = 80_000_000
# Headings for the column of neurons. Of several, the earliest here counts.
_WORDS = ("neuron", "node", "oscillator", "osc", "pll", "name", "net", "pin", "id", "index")
_NEURON = re.compile(rf"(?i)({'|'.join(_WORDS)})s?[ _]?(id|no\.?|number|index|name|#)?")


@dataclass(frozen=True)
class Table:
    """A file's numbers, any names of their columns and rows, and its columns of text."""

    values: NDArray[np.float64]
    header: Cells
    labels: Cells
    texts: dict[int, Cells]

    def in_neuron_order(self, path: FilePath, *, matrix: bool) -> NDArray:
        """The values of a row, a column or a ``matrix``, sorted by the numbers in their names."""
        down = neuron_order(path, self.labels) if matrix or self.values.shape[1] == 1 else []
        across = neuron_order(path, self.header)
        if matrix and not (down and across) and (order := down or across) != sorted(order):
            raise InputError(f"{path}: its neurons are out of order: number both rows and columns")
        return self.values[down or slice(None)][:, across or slice(None)]


def read_table(sheet: Sheet, fits: Callable[[tuple], bool], columns: Columns = ()) -> Table:
    """Read these ``columns``, or all, of a sheet whose form has been found.

    ``fits`` says whether values of some shape are of use. A row or a column that numbers the
    neurons becomes their names, if it is headed so or is in the way.
    """
    form, path = sheet.form, sheet.path
    if not (numeric := [k for k in form.numeric if k in columns or not columns]):
        raise InputError(f"{path}: has no rows of numbers")
    words = [*form.text, *form.index[-1:]]
    block = sheet.join(sheet.blocks(numeric, words), MAX_CELLS // (form.width + 8))
    values = block.numbers.astype(float, copy=False)
    texts = {k: cells for k, cells in zip(words, block.texts, strict=True) if any(cells)}
    header = [form.names[k] for k in numeric] if form.names else []
    named = neuron_column([form.names[k] for k in texts] if form.names else [])
    place, labels = list(texts.items())[named or 0] if texts else (None, [])
    # An index that counts says nothing, unless the columns have its numbers in another order.
    shuffled = labels != header and set(labels) == set(header)
    if place in form.index and is_count([*map(to_number, labels)]) and not shuffled:
        labels = []

    (rows, width), named = values.shape, neuron_column(header)
    spare = not fits(values.shape) and fits((rows, width - 1))
    suspects = [named] if named is not None else range(spare * (2 if width == 2 else 1))
    column = next((k for k in suspects if _numbers(values[:, k])), None)
    heads = fits((rows - 1, width)) and (form.numbered or (column is None and _numbers(values[0])))
    if heads and fits(values.shape):
        sheet.refuse_numbered(always=width > 2)
    if heads and not fits(values.shape):
        values, header, labels = values[1:], [f"{k:.0f}" for k in values[0]], labels[1:]
    elif column is not None:
        if width == 1:
            raise InputError(f"{path}: numbers the neurons, but has no column of values")
        values, labels = np.delete(values, column, 1), [f"{k:.0f}" for k in values[:, column]]
        del header[column : column + 1]
    elif named is not None and width == 2:
        raise InputError(f"{path}: {header[named]!r} must number every neuron once, from 0 or 1")
    places = {name: k for k, name in enumerate(header)}
    if labels != header and sorted(labels) == sorted(places):
        values, header = values[:, [places[name] for name in labels]], labels
    return Table(values, header, labels, texts)


def _numbers(values: NDArray) -> bool:
    """Whether these number the neurons, in any order."""
    return len(values) > 1 and is_count(np.sort(values))


def neuron_column(names: Sequence[str]) -> int | None:
    """Which of these headings says that its column names the neurons."""
    found = [(match[1], k) for k, name in enumerate(names) if (match := _NEURON.fullmatch(name))]
    return min(((_WORDS.index(word.lower()), k) for word, k in found), default=(0, None))[1]


def neuron_order(path: FilePath, names: Cells) -> list[int]:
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
