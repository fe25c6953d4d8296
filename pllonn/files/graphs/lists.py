"""Tables whose rows are two nodes, by name or number, and an optional weight."""

import unicodedata
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from pllonn.design import MAX_NEURONS
from pllonn.errors import InputError
from pllonn.files.graphs.columns import node_columns
from pllonn.files.tables.cells import to_number
from pllonn.files.tables.sheets import Block, Sheet
from pllonn.optimise.problems import MAX_WEIGHT, Sparse

MAX_EDGES = 10_000_000
_EDGE_OR_HEADING = "this may be an edge or a heading; give --header or --no-header"


@dataclass(frozen=True)
class Contents:
    """What a file holds, before it is taken for a graph or a QUBO.

    Attributes:
        entries: A list's pairs as a ``coo_array``, in order, with their directions and repeats.
        labels: The file's number or name for each node.
        notes: How the file was understood, where it might have been meant otherwise.
        source: "list", or whose size line it has: "biqmac", "orlib", "dimacs" or "qbsolv". If it
            is empty, ``entries`` is no list, but a matrix or a networkx graph.
    """

    entries: Any
    labels: Sequence[Hashable] = ()
    notes: tuple[str, ...] = ()
    source: str = ""


def is_index(cell: str) -> bool:
    value = to_number(cell)
    return value is not None and value >= 0 and value.is_integer()


def is_mirrored(entries: Sparse) -> bool:
    """Whether every pair of different nodes is listed both ways, with the same weight."""
    if not ((entries.row < entries.col).any() and (entries.row > entries.col).any()):
        return False
    matrix = sparse.csr_array(entries)
    return not (matrix != matrix.T).nnz


def gather(sheet: Sheet, parts: Iterable[tuple[Block, NDArray, NDArray]], nodes: int) -> Sparse:
    """Join the (2, rows) ends and the weights, if any, that were found in each block."""
    all_ends, all_weights, count = [np.empty((2, 0), np.int32)], [np.empty(0)], 0
    for block, ends, weights in parts:
        if (count := count + len(block.lines)) > MAX_EDGES:
            raise sheet.error(block.lines[-1], f"there may be up to {MAX_EDGES:,} edges")
        if (heavy := abs(weights) > MAX_WEIGHT).any():
            raise sheet.error(block.lines[heavy.argmax()], f"a weight is beyond ±{MAX_WEIGHT:g}")
        all_ends.append(ends.astype(np.int32))
        all_weights.append(weights.ravel() if weights.size else np.ones(len(block.lines)))
    return sparse.coo_array((np.concatenate(all_weights), np.hstack(all_ends)), (nodes, nodes))


def read_edges(sheet: Sheet, columns: Sequence[int], header: bool | None) -> Contents:
    """Read these columns of a sheet whose form has been found."""
    places: dict[str, int] = {}
    lines: list[int] = []  # Where each name first stands.

    def parts() -> Iterator[tuple[Block, NDArray, NDArray]]:
        for block in sheet.blocks(columns[2:], columns[:2]):
            if not places.keys() >= set().union(*block.texts):
                for line, *pair in zip(block.lines, *block.texts, strict=True):
                    for name in pair:
                        if name not in places:
                            places[name] = len(lines)
                            lines.append(line)
            if len(lines) > 2 * MAX_NEURONS:
                raise sheet.error(block.lines[-1], f"there may be up to {MAX_NEURONS:,} nodes")
            ends = [list(map(places.__getitem__, names)) for names in block.texts]
            yield block, np.array(ends), block.numbers

    entries = gather(sheet, parts(), 2 * MAX_NEURONS)
    uses = np.bincount(np.concatenate(entries.coords))
    if header is None:
        _refuse_doubtful_heading(sheet, places, uses)
    _refuse_damage(sheet, list(places), lines, uses)
    names: list[Hashable] = [unicodedata.normalize("NFC", name) for name in places]
    labels: Sequence[Hashable] = list(dict.fromkeys(names))
    if all(map(is_index, places)):
        numbers = [int(name if name.isdecimal() else to_number(name) or 0) for name in places]
        names, labels = list(numbers), _numbering(sorted(set(numbers)))
    if len(labels) > MAX_NEURONS:
        raise InputError(f"{sheet.path}: has {len(labels):,} nodes; the limit is {MAX_NEURONS:,}")
    index = {label: place for place, label in enumerate(labels)}
    order = np.array([index[name] for name in names], np.int32)
    entries = sparse.coo_array((entries.data, order[np.array(entries.coords)]), (len(labels),) * 2)
    return Contents(entries, labels, _near_twins(map(str, labels)), "list")


def _numbering(used: list[int]) -> Sequence[int]:
    """Gaps in a count from 0 or 1 are isolated nodes; scattered numbers are only names."""
    counted = used[-1] <= min(2 * len(used) + 8, MAX_NEURONS - 1)
    return range(min(used[0], 1), used[-1] + 1) if counted else used


def _refuse_damage(sheet: Sheet, names: list[str], lines: list[int], uses: NDArray) -> None:
    """A mistyped number must not pass for a new node, nor an edge for a comment."""
    words = [place for place, name in enumerate(names) if not is_index(name)]
    for place in words:
        if not (name := names[place]):
            raise sheet.error(lines[place], "a node is missing")
        if to_number(name) is not None or len(words) == uses[place] == 1 < len(names) - 1:
            raise sheet.error(lines[place], f"{name[:40]!r} is not a node's number")
    if any(name.startswith("#") for name in names):
        for line, text in sheet.comments.items():
            if text.strip()[:1] == "#" and text.strip()[1:2].strip():
                raise InputError(
                    f"{sheet.path}: line {line} may be a comment or an edge; "
                    "put quotes around names that begin with #, and a space after a comment's #"
                )


def _refuse_doubtful_heading(sheet: Sheet, places: dict[str, int], uses: NDArray) -> None:
    """Where nodes have names, a heading and an edge can look alike."""
    form = sheet.form
    for line, cells in sheet.head[: form.start]:
        nodes = sum(cell in places for cell in cells[:2])
        weighed = len(cells) == 3 and to_number(cells[2]) is not None
        if len(cells) == form.width == 2:
            shared = any(cell in places and not is_index(cell) for cell in cells)
            doubtful = shared and cells[0].lower() != "source"
        else:
            doubtful = nodes + weighed >= 2 or (weighed and sheet.separator != " ")
        if (
            doubtful
            and cells[0]
            and not form.index
            and (form.width == 2 or not node_columns(cells))
        ):
            raise sheet.error(line, _EDGE_OR_HEADING)
        long = sheet.separator == " " and len(cells) > form.width == 2 + is_index(cells[-1])
        if long and any(cells[k] in places and not is_index(cells[k]) for k in (0, 1 - form.width)):
            raise sheet.error(line, "put quotes around a name with spaces, or # before a title")
    bare = form.width == 2 and not form.names and sum(not is_index(name) for name in places) > 2
    if bare and (uses[:2] == 1).all():
        raise sheet.error(sheet.head[form.start][0], _EDGE_OR_HEADING)


def _near_twins(names: Iterable[str]) -> tuple[str, ...]:
    spellings: dict[str, str] = {}
    for name in names:
        plain = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        if (other := spellings.setdefault(plain, name)) != name:
            return (f"names that barely differ, as {other!r} and {name!r} do, are separate nodes",)
    return ()
