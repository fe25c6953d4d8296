"""Lists that announce their size: G-set, Biq Mac, DIMACS, qbsolv and OR-Library."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from pllonn.design import MAX_NEURONS
from pllonn.errors import InputError
from pllonn.files.graphs.columns import edge_columns, node_columns
from pllonn.files.graphs.lists import MAX_EDGES, Contents, gather, is_index, is_mirrored
from pllonn.files.tables.cells import to_number
from pllonn.files.tables.sheets import Block, Row, Sheet


def read_sized(sheet: Sheet, source: str) -> Contents:
    """Read a sheet whose first row gives the numbers of nodes and of edges."""
    size = sheet.head.pop(0)
    if not sheet.head:
        return announced_edges(sheet, size, [], source)
    sheet.find_form(known=node_columns, doubt=False)
    return announced_edges(sheet, size, sheet.blocks(edge_columns(sheet)[0]), source)


def may_be_size(sheet: Sheet, listed: Contents) -> bool:
    """Without weights, a size line looks just like an edge. Only the whole list can tell."""
    line, first = sheet.head[sheet.form.start]
    if not isinstance(listed.labels[0], int):
        return False
    nodes, edges = (to_number(cell) or 0 for cell in first)
    others = np.array(listed.entries.coords)[:, 1:]
    fits = edges == others.shape[1]
    if np.array(listed.labels)[others].max(initial=0) > nodes or (edges <= nodes and not fits):
        return False
    if fits and not 0 < edges <= nodes:
        return True
    raise InputError(
        f"{sheet.path}: line {line} may be an edge, or the numbers of nodes and of edges; "
        "say which (--layout list or --layout biqmac)"
    )


def announced_size(sheet: Sheet, size: Row, parts: int = 2) -> tuple[int, int]:
    line, cells = size
    if len(cells) != parts or not all(map(is_index, cells)):
        raise InputError(f"{sheet.path}: line {line} should give the numbers of nodes and of edges")
    nodes, *edges = (int(to_number(cell) or 0) for cell in cells)
    if not 1 <= nodes <= MAX_NEURONS or sum(edges) > MAX_EDGES:
        raise sheet.error(
            line,
            f"there may be 1 to {MAX_NEURONS:,} nodes and up to {MAX_EDGES:,} edges, "
            f"not {nodes:,} and {sum(edges):,}",
        )
    return nodes, sum(edges)


def announced_edges(sheet: Sheet, size: Row, blocks: Iterable[Block], source: str) -> Contents:
    # qbsolv counts linear and quadratic terms apart.
    nodes, edges = announced_size(sheet, size, 3 if source == "qbsolv" else 2)
    first = 0 if source == "qbsolv" else None

    def parts() -> Iterator[tuple[Block, NDArray, NDArray]]:
        nonlocal first
        for block in blocks:
            ends = block.numbers[:, :2]
            # The count is from 1, unless node 0 comes before any node that only that count has.
            if first is None and (outer := ends[(ends == 0) | (ends == nodes)]).size:
                first = int(outer[0] > 0)
            low = 1 if first is None else first
            if (stray := (ends < low) | (ends >= low + nodes) | (ends != ends.round())).any():
                raise sheet.error(
                    block.lines[stray.argmax() // 2],
                    f"'{ends[stray][0]:.15g}' is not among the nodes, {low} to {low + nodes - 1}, "
                    f"that line {size[0]} announces",
                )
            yield block, ends.T, block.numbers[:, 2:]

    entries = gather(sheet, parts(), nodes + 1)
    first = 1 if first is None else first
    entries = type(entries)(
        (entries.data, (entries.row - first, entries.col - first)), (nodes,) * 2
    )
    halved = source == "dimacs" and 0 < edges == 2 * entries.nnz
    if not (entries.nnz == edges or halved or (entries.nnz == 2 * edges and is_mirrored(entries))):
        raise sheet.error(size[0], f"{edges:,} rows are announced, but {entries.nnz:,} follow")
    notes = (f"line {size[0]} announces twice as many edges as are listed",) if halved else ()
    return Contents(entries, range(first, first + nodes), notes, source)
