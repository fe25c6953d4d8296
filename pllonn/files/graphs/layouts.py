"""Telling a table's layouts apart: a list, a list with a size line, or a matrix."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile

import numpy as np

from pllonn.errors import InputError
from pllonn.files.graphs.columns import node_columns, weight_column
from pllonn.files.graphs.counted import read_counted
from pllonn.files.graphs.documents import TUPLE
from pllonn.files.graphs.lists import Contents, is_index, read_edges
from pllonn.files.graphs.sized import read_sized
from pllonn.files.matrices import read_square
from pllonn.files.tables.cells import is_number, to_number
from pllonn.files.tables.lines import Line
from pllonn.files.tables.sheets import Sheet
from pllonn.types import FilePath

# p edge NODES EDGES, or p qubo TOPOLOGY NODES LINEAR QUADRATIC.
_PROBLEM = re.compile(r"(?i)\W*p\W+(?:(qubo)\W+\w+|[a-z]+)[\s,;|\"]+(\d+\W+\d[\d\W]*)$")
_COUNTS = re.compile(r"\d[\d\s,;.eE+]*")
_MARK = re.compile(r"[#%/{(]")
# A hash within a name, as in Unit #2, starts no comment.
_COMMENT = re.compile(r"^\s*(%|//).*|(?<=\S)\s+#\s.*|(?<=\d)\s+#(?!\d).*")
_NETWORKX_DATA = re.compile(r"\{(?:.*'weight': (?:np\.\w+\()?([^,})]+))?.*\}\s*$")


def read_layout(
    path: FilePath,
    top: list[Line],
    rest: Iterator[Line],
    layout: str | None,
    header: bool | None,
    problem: int | None,
    bits: bool,
) -> Contents:
    """Read a text file, whose first lines are in ``top``. With ``bits`` it holds a QUBO."""
    for place, (line, text) in enumerate(top):
        if found := _PROBLEM.match(text):
            body = _without_letters(_plain(chain(top[place + 1 :], rest)))
            sheet = Sheet(path, chain([(line, found[2])], body))
            sheet.head[0] = line, re.findall(r"\d+", found[2])
            return read_sized(sheet, "qbsolv" if found[1] else "dimacs")
    sheet = Sheet(path, _plain(chain(top, rest)))
    rows = list(dropwhile(lambda row: not _COUNTS.fullmatch(" ".join(row[1])), sheet.head))
    if rows and len(rows[0][1]) == 1:  # A size line is often typed with another separator.
        rows[0] = rows[0][0], re.split(r"[\s,;]+", rows[0][1][0])
    named = any(node_columns(cells) for _, cells in sheet.head[: len(sheet.head) - len(rows)])
    widths = [len(cells) for _, cells in rows]
    if layout != "list" and not named and (counted := read_counted(sheet, rows, layout, problem)):
        return counted
    edgeless = widths == [2] and rows[0][1][1] == "0"
    sized = widths[:1] == [2] and (max(widths) > 2 or edgeless) and not named
    if layout == "biqmac" or (sized and not layout):
        sheet.head = rows or sheet.head
        return read_sized(sheet, "biqmac")
    form = sheet.find_form(header, known=node_columns)
    if layout == "matrix" if layout else _holds_matrix(sheet, bits):
        table = read_square(sheet, header)
        choices = table.labels, table.header
        labels = next((names for names in choices if len(set(names)) == len(table.values)), [])
        numbered = all(map(str.isdecimal, labels))
        return Contents(table.values, list(map(int, labels)) if numbered else labels)
    sheet.refuse_numbered()
    listed = read_edges(sheet, header)
    if form.width == 2 and not (layout or named or header) and isinstance(listed.labels[0], int):
        # Without weights, a size line looks just like an edge. Only the whole list can tell.
        pairs = np.array(listed.labels)[np.array(listed.entries.coords)]
        (nodes, edges), others = pairs[:, 0], pairs[:, 1:]
        if others.max(initial=0) <= nodes and (edges > nodes or edges == others.shape[1]):
            raise InputError(
                f"{path}: line {sheet.head[form.start][0]} may be an edge, or the numbers of nodes "
                "and of edges; say which (--layout list or --layout biqmac)"
            )
    return listed


def _plain(lines: Iterable[Line]) -> Iterator[Line]:
    """Without the comments of graph files, and with networkx's tuples and dictionaries as cells."""
    for line in lines:
        if _MARK.search(text := line[1]):
            if data := _NETWORKX_DATA.search(text):
                text = text[: data.start()] + (data[1] or "1")
            text = _COMMENT.sub("", text) if _MARK.search(text) else text
            line = line[0], TUPLE.sub(r'"\g<0>"', text) if text.startswith("(") else text
        yield line


def _without_letters(lines: Iterable[Line]) -> Iterator[Line]:
    """DIMACS starts an edge with e, a comment with c and a node's weight, in no cut, with n."""
    for number, text in lines:
        if not (text := text.lstrip(' \t"')).startswith(("c", "C", "n ", "n\t")):
            yield number, text[1:].lstrip('" \t,;|') if text[:1] in "eE" else text


def _holds_matrix(sheet: Sheet, bits: bool) -> bool:
    """Whether a table is a matrix rather than a list. Refuses one that may be either."""
    form, body = sheet.form, sheet.body
    names = list(form.names or ()) if form.start else []
    both_ways = len(body) > 1 and [cells[0] for cells in body] == names[1 : len(body) + 1]
    both_ways = both_ways and len(form.numeric) >= form.width - 1
    if both_ways and not names[1].isdecimal():
        return True
    width = form.width - len(form.index)
    if node_columns(names) or (weight_column(names) is not None and len(body) != width):
        return False
    if width > 3:
        return len(form.numeric) >= 3 and len(body) <= width + 1
    headed = form.numbered and len(body) == width + 1 and sheet.separator != " "
    body = [cells[len(form.index) :] for cells in body[headed:]]
    if len(body) != width or not all(len(row) == width == sum(map(is_number, row)) for row in body):
        return False
    if width == 1 or not all(is_index(cell) for cells in body for cell in cells[:2]):
        return True
    square = np.array([[to_number(cell) for cell in cells] for cells in body])
    # A graph's matrix is symmetric or a triangle, and a QUBO's may be anything.
    both_halves = np.tril(square, -1).any() and np.triu(square, 1).any()
    usual = (bits and not both_ways) or (square == square.T).all() or not both_halves
    # pandas numbers the rows and columns of a list just as it does those of a matrix.
    if (not usual or square.trace()) if both_ways else usual:
        if headed:
            sheet.refuse_numbered(always=True)
        raise InputError(
            f"{sheet.path}: may be a {width}×{width} matrix or a list of {width} pairs; "
            "say which (--layout matrix or --layout list)"
        )
    return both_ways
