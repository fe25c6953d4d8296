"""Tables whose rows are two nodes, by name or number, and an optional weight."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from pllonn.design import MAX_NEURONS
from pllonn.errors import InputError
from pllonn.files.graphs.columns import edge_columns, node_columns
from pllonn.files.tables.cells import is_number, to_number
from pllonn.files.tables.sheets import Block, Columns, Sheet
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
        rows: A list's columns as they were read.
    """

    entries: Any
    labels: Sequence[Hashable] = ()
    notes: tuple[str, ...] = ()
    source: str = ""
    rows: Block | None = None


def is_index(cell: str) -> bool:
    value = to_number(cell)
    return value is not None and value >= 0 and value.is_integer()


def is_mirrored(entries: Sparse) -> bool:
    """Whether every pair of different nodes is listed both ways, with the same weight."""
    if not ((entries.row < entries.col).any() and (entries.row > entries.col).any()):
        return False
    matrix = sparse.csr_array(entries)
    return not (matrix != matrix.T).nnz


def as_entries(sheet: Sheet, block: Block, ends: NDArray, nodes: int) -> Sparse:
    """The pairs of these (rows, 2) ``ends``, with any weights in a block's third column."""
    weights = (
        block.numbers[:, 2].astype(float) if block.numbers.shape[1] > 2 else np.ones(len(ends))
    )
    if (heavy := abs(weights) > MAX_WEIGHT).any():
        raise sheet.error(block.lines[heavy.argmax()], f"a weight is beyond ±{MAX_WEIGHT:g}")
    return sparse.coo_array((weights, (ends[:, 0], ends[:, 1])), (nodes, nodes))


def read_edges(
    sheet: Sheet, header: bool | None, columns: Columns = (), texts: Columns = ()
) -> Contents:
    """Read a sheet whose form has been found.

    ``columns`` are those of the two nodes, the weight and any further numbers, if the caller has
    chosen them. They and the ``texts`` are kept in ``rows``.
    """
    columns, notes = (columns, ()) if columns else edge_columns(sheet)
    places: dict[str, int] = defaultdict(count().__next__)

    def numbered(block: Block) -> Block:
        names = chain.from_iterable(zip(*block.texts[:2], strict=True))
        ends = np.fromiter(map(places.__getitem__, names), float).reshape(-1, 2)
        if len(places) > 2 * MAX_NEURONS:  # 7 and 7.0 are one node.
            raise sheet.error(block.lines[-1], f"there may be up to {MAX_NEURONS:,} nodes")
        return Block(block.lines, np.hstack([ends, block.numbers]), block.texts[2:])

    block = sheet.join(map(numbered, sheet.blocks(columns[2:], [*columns[:2], *texts])), MAX_EDGES)
    ends = block.numbers[:, :2].astype(np.int32)
    uses = dict(zip(places, np.bincount(ends.ravel()).tolist(), strict=True))
    words = [name for name in places if not is_index(name)]
    if header is None:
        _refuse_doubtful_heading(sheet, uses, set(words))
    # A mistyped number must not pass for a new node, nor an edge for a comment.
    for name in words:
        if not name or is_number(name) or len(words) == uses[name] == 1 < len(uses) - 1:
            fault = f"{name[:40]!r} is not a node's number" if name else "a node is missing"
            raise sheet.error(block.lines[(ends == places[name]).argmax() // 2], fault)
    unspaced = [line for line, text in sheet.comments.items() if re.match(r"\s*#\S", text)]
    if unspaced and any(name.startswith("#") for name in words):
        raise InputError(
            f"{sheet.path}: line {unspaced[0]} may be a comment or an edge; "
            "put quotes around names that begin with #, and a space after a comment's #"
        )
    names: list[Any] = [unicodedata.normalize("NFC", name) for name in places]
    if not words:
        names = [int(name if name.isdecimal() else to_number(name) or 0) for name in names]
    labels = list(dict.fromkeys(names)) if words else _numbering(sorted(set(names)))
    if len(labels) > MAX_NEURONS:
        raise InputError(f"{sheet.path}: has {len(labels):,} nodes; the limit is {MAX_NEURONS:,}")
    index = {label: place for place, label in enumerate(labels)}
    ends = np.array([index[name] for name in names], np.int32)[ends]
    entries = as_entries(sheet, block, ends, len(labels))
    return Contents(entries, labels, notes + _near_twins(map(str, labels)), "list", block)


def _numbering(used: list[int]) -> Sequence[int]:
    """Gaps in a count from 0 or 1 are isolated nodes; scattered numbers are only names."""
    counted = used[-1] <= min(2 * len(used) + 8, MAX_NEURONS - 1)
    return range(min(used[0], 1), used[-1] + 1) if counted else used


def _refuse_doubtful_heading(sheet: Sheet, uses: dict[str, int], words: set[str]) -> None:
    """Where nodes have names, a heading and an edge can look alike."""
    form, spaced = sheet.form, sheet.separator == " "
    for line, cells in sheet.head[: form.start]:
        weighed = len(cells) == 3 and is_number(cells[2])
        if len(cells) == form.width == 2:
            doubtful = words.intersection(cells) and cells[0].lower() != "source"
        else:
            like_edge = sum(cell in uses for cell in cells[:2]) + weighed * (1 if spaced else 2) > 1
            doubtful = like_edge and not node_columns(cells)
        if doubtful and cells[0] and not form.index:
            raise sheet.error(line, _EDGE_OR_HEADING)
        long = spaced and len(cells) > form.width == 2 + is_index(cells[-1])
        if long and words & {cells[0], cells[1 - form.width]}:
            raise sheet.error(line, "put quotes around a name with spaces, or # before a title")
    if form.width == 2 < len(words) and not form.names and [*uses.values()][:2] == [1, 1]:
        raise sheet.error(sheet.head[form.start][0], _EDGE_OR_HEADING)


def _near_twins(names: Iterable[str]) -> tuple[str, ...]:
    spellings: dict[str, str] = {}
    for name in names:
        plain = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        if (other := spellings.setdefault(plain, name)) != name:
            return (f"names that barely differ, as {other!r} and {name!r} do, are separate nodes",)
    return ()
