"""Lists that announce their size: G-set, Biq Mac, DIMACS, qbsolv and OR-Library."""

import numpy as np

from pllonn.design import MAX_NEURONS
from pllonn.errors import InputError
from pllonn.files.graphs.columns import edge_columns, node_columns
from pllonn.files.graphs.lists import MAX_EDGES, Contents, as_entries, is_index, is_mirrored
from pllonn.files.tables.cells import to_number
from pllonn.files.tables.sheets import Block, Row, Sheet


def announced_size(sheet: Sheet, size: Row, parts: int = 2) -> tuple[int, int]:
    line, cells = size
    if len(cells) != parts or not all(map(is_index, cells)):
        raise InputError(f"{sheet.path}: line {line} should give the numbers of nodes and of edges")
    nodes, *edges = (int(to_number(cell) or 0) for cell in cells)
    if not 1 <= nodes <= MAX_NEURONS or sum(edges) > MAX_EDGES:
        limits = f"1 to {MAX_NEURONS:,} nodes and up to {MAX_EDGES:,} edges"
        raise sheet.error(line, f"there may be {limits}, not {nodes:,} and {sum(edges):,}")
    return nodes, sum(edges)


def read_sized(sheet: Sheet, source: str) -> Contents:
    """Read a sheet whose first row gives the numbers of nodes and of edges."""
    line, _ = size = sheet.head.pop(0)
    # qbsolv counts linear and quadratic terms apart.
    nodes, edges = announced_size(sheet, size, 3 if source == "qbsolv" else 2)
    block = Block(np.empty(0, np.int32), np.empty((0, 2)), [])
    if sheet.head:
        sheet.find_form(known=node_columns)
        block = sheet.join(sheet.blocks(edge_columns(sheet)[0]), MAX_EDGES)
    ends = block.numbers[:, :2]
    # The count is from 1, unless node 0 comes before any node that only that count has.
    first = int(source != "qbsolv" and ends[(ends == 0) | (ends == nodes)][:1].all())
    if (stray := (ends < first) | (ends >= first + nodes) | (ends != ends.round())).any():
        raise sheet.error(
            block.lines[stray.argmax() // 2],
            f"'{ends[stray][0]:.15g}' is not among the nodes, {first} to {first + nodes - 1}, "
            f"that line {line} announces",
        )
    entries = as_entries(sheet, block, ends.astype(np.int32) - first, nodes)
    halved = source == "dimacs" and 0 < edges == 2 * entries.nnz
    if not (entries.nnz == edges or halved or (entries.nnz == 2 * edges and is_mirrored(entries))):
        raise sheet.error(line, f"{edges:,} rows are announced, but {entries.nnz:,} follow")
    notes = (f"line {line} announces twice as many edges as are listed",) if halved else ()
    return Contents(entries, range(first, first + nodes), notes, source)
