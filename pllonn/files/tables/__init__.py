"""A whole table of numbers, with the names of its rows and columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pllonn.errors import InputError
from pllonn.files.tables.cells import is_count, to_number
from pllonn.files.tables.headers import Form
from pllonn.files.tables.sheets import Sheet
from pllonn.types import FilePath


@dataclass(frozen=True)
class Table:
    """The numbers of a file, without its titles.

    Attributes:
        values: (rows, columns), all finite.
        header: The name of each column of ``values``, if the file has them.
        lines: The line number of each row.
        texts: The heading and cells of each column of text, and last those of pandas' index if
            it is more than a count.
    """

    values: NDArray[np.float64]
    header: tuple[str, ...] | None
    lines: tuple[int, ...]
    texts: tuple[tuple[str, tuple[str, ...]], ...] = ()

    @property
    def labels(self) -> tuple[str, ...] | None:
        """The name of each row."""
        return self.texts[0][1] if self.texts else None


def read_table(
    source: FilePath | Sheet,
    header: bool | None = None,
    fits: Callable[[Table], object] | None = None,
    choose: Callable[[Form], Sequence[int]] | None = None,
) -> Table:
    """Read a whole table of numbers, whose rows may have names.

    A first row of 0, 1, 2, ... or 1, 2, 3, ... may be a header or data. ``fits`` says whether a
    reading is of use to the caller, which settles that unless both are. ``choose`` picks the
    columns to read.
    """
    sheet = source if isinstance(source, Sheet) else Sheet(source)
    form = sheet.find_form(header, doubt=fits is None)
    if choose:
        kept = set(choose(form))
        form = replace(form, numeric=tuple(k for k in form.numeric if k in kept))
    body = sheet.head[form.start :]
    texts = [k for k in sheet.form.text if not choose or k in kept]
    texts = [k for k in texts if any(row[k:] and row[k] for _, row in body)]
    if not form.numeric:
        raise InputError(f"{sheet.path}: has no rows of numbers")
    block = sheet.read(form.numeric, [*texts, *form.index[-1:]])
    words = [tuple(column) for column in block.texts]
    names = form.names and tuple(form.names[k] for k in form.numeric)
    index = words[-1] if form.index else ()
    # A count says nothing, unless the columns have its numbers in another order.
    shuffled = index != names and set(index) == set(names or ())
    if index and (not any(index) or (is_count(list(map(to_number, index))) and not shuffled)):
        words.pop()
    titles = [form.names[k] if form.names else "" for k in texts] + [""]
    table = Table(block.numbers, names, tuple(block.lines), tuple(zip(titles, words, strict=False)))
    if fits and form.numbered:
        names = tuple(body[0][1][k] for k in form.numeric)
        rest = tuple((column[0], column[1:]) for column in words)
        headed = Table(table.values[1:], names, table.lines[1:], rest)
        if fits(headed):
            if not fits(table):
                return headed
            sheet.refuse_numbered(always=len(names) > 2)
    return table
