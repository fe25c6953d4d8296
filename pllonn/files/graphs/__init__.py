"""Graphs and QUBOs from files."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from typing import TypeVar

import numpy as np
from scipy import sparse

from pllonn.errors import InputError, require_one_of
from pllonn.files.arrays import is_array_file, read_array
from pllonn.files.graphs.documents import document_format, read_document
from pllonn.files.graphs.layouts import read_layout
from pllonn.files.graphs.lists import Contents, is_mirrored
from pllonn.files.opening import suffix_of
from pllonn.files.tables.lines import read_lines
from pllonn.optimise.problems import Graph, Qubo, as_graph, as_qubo
from pllonn.types import FilePath

LAYOUTS = ("biqmac", "list", "matrix")
OFF_DIAGONALS = ("once", "twice")
# A format is told by this much of its start, and by any DIMACS comments among it.
_TOP_LINES = 50
Problem = TypeVar("Problem", Graph, Qubo)


def read_graph(
    path: FilePath,
    layout: str | None = None,
    *,
    header: bool | None = None,
    problem: int | None = None,
) -> Graph:
    """Read a graph. The options, which are the command's, settle a file that is ambiguous."""
    found = _read(path, layout, header, problem)
    if not found.source:
        return _converted(path, found, as_graph)
    entries, notes = found.entries, list(found.notes)
    if is_mirrored(entries):
        entries = sparse.triu(entries, format="coo")
        notes.append("every edge is listed both ways, and counts once")
    if loops := int((entries.row == entries.col).sum()):
        notes.append(f"{loops:,} of the edges join a node to itself, and are in no cut")
    pairs = np.minimum(*entries.coords), np.maximum(*entries.coords)
    counts = sparse.csr_array((pairs[0] != pairs[1], pairs), entries.shape)
    if repeats := entries.nnz - loops - counts.count_nonzero():
        notes.append(f"{repeats:,} of the edges repeat an earlier one; their weights were added")
    return Graph.from_entries(entries, found.labels, tuple(notes))


def read_qubo(
    path: FilePath,
    layout: str | None = None,
    *,
    header: bool | None = None,
    problem: int | None = None,
    off_diagonal: str | None = None,
) -> Qubo:
    """Read the Q of x'Qx. Its format says how often an ``off_diagonal`` counts, unless given."""
    require_one_of("off_diagonal", off_diagonal, (*OFF_DIAGONALS, None))
    found = _read(path, layout, header, problem, bits=True)
    qubo, source = _converted(path, found, as_qubo), found.source
    # Bonn's .bq files look like Biq Mac's, but list Q as it stands.
    triangle = source in ("biqmac", "orlib") and suffix_of(path) != ".bq"
    off_diagonal = off_diagonal or ("twice" if triangle else "once")
    terms, notes = qubo.matrix, list(qubo.notes)
    if off_diagonal == "twice":
        size = np.int64(terms.shape[0])
        mirrored = np.isin(terms.col * size + terms.row, terms.row * size + terms.col)
        terms = sparse.coo_array((terms.data * (2 - mirrored), terms.coords), terms.shape)
        notes.append(
            "an entry off the diagonal counts twice, unless its mirror image is listed too; "
            "--off-diagonal once changes that"
        )
    elif source:
        notes.append("each row is one term, and counts once; --off-diagonal twice changes that")
    if source == "orlib":
        notes.append("OR-Library's problems are meant to be maximised")
    return Qubo(terms, qubo.labels, tuple(notes), off_diagonal, maximise=source == "orlib")


def _read(
    path: FilePath, layout: str | None, header: bool | None, problem: int | None, bits: bool = False
) -> Contents:
    require_one_of("layout", layout, (*LAYOUTS, None))
    if is_array_file(path):
        found = Contents(read_array(path, dense=False))
    else:
        lines, top, others = read_lines(path, markup=True), [], 0
        while others < _TOP_LINES and (line := next(lines, None)):
            top.append(line)
            others += line[1][:1] != "c" or len(top) > 100 * _TOP_LINES
        start = "".join(text[:1000] + "\n" for _, text in top)
        if bits and re.match(r"#\s*vartype\W+SPIN", start):
            raise InputError(f"{path}: holds a model of spins, not bits; solve it with PllSampler")
        if name := document_format(path, start):
            graph, notes = read_document(path, name, chain(top, lines))
            found = Contents(graph, notes=notes)
        else:
            found = read_layout(path, top, lines, layout, header, problem, bits)
    if problem not in (None, 1) and found.source != "orlib":
        raise InputError(f"{path}: holds only one problem, so there is no problem {problem}")
    return found


def _converted(path: FilePath, found: Contents, convert: Callable[..., Problem]) -> Problem:
    size = max(getattr(found.entries, "shape", ()), default=0)
    try:
        return replace(
            convert(found.entries, found.labels or range(1, size + 1)), notes=found.notes
        )
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
