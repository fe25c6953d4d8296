"""Which columns of an edge list hold the two nodes and the weight."""

import re
from collections.abc import Sequence
from string import ascii_lowercase

from pllonn.files.tables.cells import is_number
from pllonn.files.tables.sheets import Sheet

# Where a header has several names of one kind, the earliest here wins.
_SOURCES = ("source", "src", "from", "node1", "nodea", "vertex1", "tail", "u", "i", "start", "row")
_TARGETS = ("target", "dst", "to", "node2", "nodeb", "vertex2", "head", "v", "j", "end", "col")
_WEIGHTS = ("weight", "weights", "w", "coefficient", "bias", "q", "value", "cost")
_ROW_NUMBERS = ("", "id", "index", "edge", "edgeid", "key")


def _word(name: str) -> str:
    word = re.sub(r"\(.*|[\W_]", "", name.lower())
    return "col" if word == "column" else word


def _place(words: list[str], names: tuple[str, ...]) -> int | None:
    return next((words.index(name) for name in names if name in words), None)


def weight_column(names: Sequence[str]) -> int | None:
    return _place(list(map(_word, names)), _WEIGHTS)


def node_columns(names: Sequence[str]) -> tuple[int, int] | None:
    """The columns of the source and the target, if their names say so."""
    words = [re.sub(r"(?<=..)(node)?(id)?$", "", _word(name)) for name in names]
    source, target = _place(words, _SOURCES), _place(words, _TARGETS)
    # A matrix's columns a, b, c, ... include i and j.
    lettered = len(letters := "".join(words)) > 3 and letters[:26] in ascii_lowercase
    if source is None or target is None or lettered:
        return None
    return (source, target) if not any(map(is_number, names)) else None


def wire_columns(names: Sequence[str]) -> tuple[int, int] | None:
    """Likewise for a wire. Row i and column j of a matrix are the wire from j to i."""
    plain = [re.sub(r"(?i)neuron|osc(illator)?|pll", "", name) for name in names]
    ends = node_columns(plain)
    return ends[::-1] if ends and _word(plain[ends[0]]) in ("i", "row") else ends


def edge_columns(sheet: Sheet) -> tuple[tuple[int, ...], tuple[str, ...]]:
    """The columns of the two nodes and of any weight, and notes on a choice that may surprise."""
    form = sheet.form
    # A comment names the columns only if it names the nodes.
    names = form.names if form.names and (form.start or node_columns(form.names)) else ()
    line, first = sheet.head[form.start]
    named = max((k + 1 for k, name in enumerate(names) if name), default=1)
    if names and len(first) > named:
        raise sheet.error(line, f"{len(first)} values, but the heading names {named}")
    weight = weight_column(names)
    numbered = len(form.index) or int(len(names) > 2 and _word(names[0]) in _ROW_NUMBERS)
    others = [k for k in range(numbered, form.width) if k != weight]
    if not (nodes := node_columns(names)):
        columns = tuple(others) if weight is None else (*others, weight)
        if len(others) < 2 or len(columns) > 3:
            raise sheet.error(
                line,
                f"{len(first)} values, not two nodes and a weight; "
                "head the columns to read source, target and weight",
            )
        return columns, ()
    if weight is not None:
        return (*nodes, weight), ()
    spare = [k for k in others if k not in nodes]
    if len(spare) == 1 and spare[0] in form.numeric and _word(names[spare[0]]) not in _ROW_NUMBERS:
        return (*nodes, *spare), (f"the column {names[spare[0]]!r} was taken as the weight",)
    return nodes, ("no column is named weight, so every weight is 1",) if spare else ()
