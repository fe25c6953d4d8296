"""A network's weights from a file: a matrix, an edge list, or a graph that networkx reads."""

from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np

from pllonn.errors import InputError
from pllonn.files.arrays import is_array_file, read_array
from pllonn.files.couplings.graphs import from_graph
from pllonn.files.delays.lists import read_wires
from pllonn.files.delays.sheets import DelaySheet
from pllonn.files.edges import Couplings, from_edges, from_matrix
from pllonn.files.graphs.columns import wire_columns
from pllonn.files.graphs.documents import document_format, read_document
from pllonn.files.graphs.lists import Contents
from pllonn.files.graphs.sized import read_sized
from pllonn.files.matrices import read_square, require_square
from pllonn.files.tables.lines import read_lines
from pllonn.types import FilePath, Floats

_TOP_LINES = 50


def read_couplings(
    path: FilePath,
    frequency: float | None = None,
    *,
    header: bool | None = None,
    directed: bool | None = None,
) -> Couplings:
    """Read weights, with any delays on their edges, for ``Network.from_weights`` or ``run``.

    ``frequency``, in hertz, converts delays in time. ``directed`` says whether each row of an
    edge list is one wire, from its source to its target, or a wire each way.
    """
    if is_array_file(path):
        matrix = read_array(path, "weights", dense=False)
        return from_matrix(require_square(path, matrix if matrix.ndim else np.atleast_2d(matrix)))
    lines = read_lines(path, markup=True)
    top = list(islice(lines, _TOP_LINES))
    if name := document_format(path, "".join(text[:1000] + "\n" for _, text in top)):
        graph, notes = read_document(path, name, chain(top, lines))
        if name != "adjacency list":
            return replace(from_graph(graph, frequency), notes=notes)
        raise InputError(f"{path}: an adjacency list has no directions; save an edge list")
    sheet = DelaySheet(Path(path), chain(top, lines))
    first, *others = (cells for _, cells in sheet.head)
    if len(first) == 2 and all(map(str.isdecimal, first)) and {*map(len, others)} == {3}:
        return _of_list(path, read_sized(sheet, "biqmac"), None, bool(directed))
    form = sheet.find_form(header, known=wire_columns)
    width = form.width - len(form.index)
    # A matrix may have a row or a column more than its size, which numbers the neurons.
    long = 2 <= width <= 4 and len(sheet.body) > width + 1
    if long or wire_columns(form.names or ()) or sheet.attributes is not None:
        return _of_list(path, *read_wires(sheet, header, frequency, weighted=True), directed)
    return from_matrix(read_square(sheet, header).in_neuron_order(path, matrix=True))


def _of_list(
    path: FilePath, edges: Contents, degrees: Floats | None, directed: bool | None
) -> Couplings:
    ends, nodes, notes = np.array(edges.entries.coords, np.int64), edges.labels, list(edges.notes)
    sources, targets = ends[:, ends[0] != ends[1]]
    wires = sources * len(nodes) + targets
    both_ways = bool(np.isin(targets * len(nodes) + sources, wires).any())
    if directed is None and not (directed := both_ways):
        # A list of undirected edges usually has a first node that is nobody's target.
        if len(wires) and np.array_equal(np.unique(sources), np.unique(targets)):
            raise InputError(
                f"{path}: each row may be one wire, or a wire each way; say which "
                "(--directed or --undirected, or read_couplings(directed=...))"
            )
        notes.append("no pair is listed both ways, so each row is a wire each way (see --directed)")
    if not directed:
        wires = np.minimum(sources, targets) * len(nodes) + np.maximum(sources, targets)
    if repeats := len(wires) - len(np.unique(wires)):
        notes.append(f"{repeats:,} of the edges repeat an earlier one; their weights were added")
    try:
        couplings = from_edges(nodes, ends, edges.entries.data, degrees, directed=bool(directed))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return replace(couplings, notes=tuple(notes))
