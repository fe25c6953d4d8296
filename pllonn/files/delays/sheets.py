"""A table that may hold delays, whose unit stands after its numbers or in the text around them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from pllonn.files.delays.units import AFTER_NUMBER, UNITS, named_unit, one_unit
from pllonn.files.graphs.documents import TUPLE
from pllonn.files.tables.cells import Cells, is_number
from pllonn.files.tables.lines import Line, read_lines
from pllonn.files.tables.sheets import Columns, Sheet

_DICTIONARY = re.compile(r"(?<=[\s,;|])\{.*\}\s*$")
_ATTRIBUTE = re.compile(r"(?i)'(weight|\w*delay\w*)': (?:np\.\w+\()?([^,})]+)")


class DelaySheet(Sheet):
    """Takes units off the numbers, and makes a weight and a delay of networkx's dictionaries.

    Attributes:
        units: Those that followed numbers, by column.
        attributes: The names of the delays in such dictionaries, if there were dictionaries.
    """

    def __init__(self, path: Path, lines: Iterable[Line] | None = None) -> None:
        self.units: defaultdict[int, set[str]] = defaultdict(set)
        self.attributes: set[str] | None = None
        super().__init__(path, self._plain(read_lines(path) if lines is None else lines))

    def _plain(self, lines: Iterable[Line]) -> Iterator[Line]:
        for line, text in lines:
            if _has_letters(text):
                if data := _DICTIONARY.search(text):
                    text = self._with_cells(text[: data.start()], data[0])
                text = TUPLE.sub(r'"\g<0>"', text) if text.startswith("(") else text
                # The space in "20 ps" parts no columns.
                text = AFTER_NUMBER.sub(r"\1", text) if " " in text else text
            yield line, text

    def _with_cells(self, nodes: str, dictionary: str) -> str:
        delays = {name.lower(): value for name, value in _ATTRIBUTE.findall(dictionary)}
        weight = delays.pop("weight", "1")
        self.attributes = {*(self.attributes or ()), *delays}
        return nodes + nodes[-1].join([weight, *(delays.values() or "0")])

    def split(self, text: str) -> Cells:
        cells = super().split(text)
        for k, cell in enumerate(cells if _has_letters(text) else ()):
            if (unit := AFTER_NUMBER.search(cell)) and is_number(cell.removesuffix(unit[0])):
                self.units[k].add(unit[1].lower())
                cells[k] = cell.removesuffix(unit[0])
        return cells

    def unit(self, columns: Columns, texts: Mapping[int, Cells], names: Iterable[str] = ()) -> str:
        """That of these columns, once read, or nothing. ``texts`` are the columns of words."""
        form, path = self.form, self.path
        units = {unit for column in columns for unit in self.units[column]}
        for k, cells in texts.items():
            words = {cell.lower() for cell in cells if cell}
            headed = form.names and form.names[k].lower() in ("unit", "units")
            units |= words if headed or (k - 1 in columns and words <= UNITS) else set()
        headings = [" ".join(row[k] for k in columns) for row in (form.units, form.names) if row]
        titles, first = self.head[: max(0, form.start - len(headings))], self.head[form.start][0]
        around = self.comments | {at: " ".join(row) for at, row in titles}
        # The nearest text above the delays counts first, and those below them last.
        lines = sorted(around, key=lambda line: (line > first, abs(line - first)))
        nearest = [*names, *headings, *map(around.__getitem__, lines)]
        return one_unit(units, path) or named_unit(nearest, path)


def _has_letters(text: str) -> bool:
    """Much quicker than looking for a unit, in the rows of a large matrix."""
    return bool(text.encode().translate(None, b"0123456789.,;eE+- \t"))
