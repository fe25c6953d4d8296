"""Graphs and QUBOs from files: G-set, Biq Mac, DIMACS, qbsolv, edge lists and matrices."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from pllonn.errors import InputError, require_one_of
from pllonn.files.arrays import read_npy
from pllonn.files.edge_lists import EdgeList, holds_matrix, matrix_names, read_edge_list
from pllonn.files.matrices import read_matrix
from pllonn.files.pairs import is_mirrored
from pllonn.files.tables import FilePath, read_lines
from pllonn.optimise.problems import Graph, Qubo, Sparse, as_graph, as_qubo

LAYOUTS = ("biqmac", "list", "matrix")
Problem = TypeVar("Problem", Graph, Qubo)


def read_graph(path: FilePath, layout: str | None = None) -> Graph:
    """Read a graph. ``layout`` is one of ``LAYOUTS``, and is needed only if a file is ambiguous."""
    return _read(path, layout, as_graph, _listed_graph)


def read_qubo(path: FilePath, layout: str | None = None) -> Qubo:
    """Read the Q of x'Qx. A Biq Mac file lists one triangle of a symmetric Q."""
    with Path(path).open("rb") as file:
        if re.match(rb"#\s*vartype\W+SPIN", file.readline(80)):
            raise InputError(f"{path}: holds a model of spins, not bits; solve it with PllSampler")
    return _read(path, layout, as_qubo, _listed_qubo)


def _read(
    path: FilePath,
    layout: str | None,
    from_matrix: Callable[[Any], Problem],
    from_list: Callable[[EdgeList], Problem],
) -> Problem:
    require_one_of("layout", layout, (*LAYOUTS, None))
    matrix, names = _saved_matrix(path), None
    if matrix is None:
        if not (layout == "matrix" if layout else holds_matrix(path)):
            return from_list(read_edge_list(path, sized=layout == "biqmac" if layout else None))
        matrix = read_matrix(path)
        names = matrix_names(path, len(matrix))
    try:
        problem = from_matrix(matrix)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return replace(problem, labels=names or range(1, len(problem.labels) + 1))


def _saved_matrix(path: FilePath) -> Any:
    """The matrix in a file of numpy's or scipy's, or ``None`` if it is plain text."""
    suffix = Path(path).suffix.lower()
    if suffix == ".npy":
        return read_npy(path)
    if suffix == ".npz":
        return _parsed(path, sparse.load_npz, "a matrix saved by scipy.sparse.save_npz")
    if next(read_lines(path), (0, ""))[1].startswith(("%%MatrixMarket", "%MatrixMarket")):
        from scipy.io import mmread

        return _parsed(path, mmread, "a whole Matrix Market file")
    return None


def _parsed(path: FilePath, parse: Callable[[Any], Any], kind: str) -> Any:
    with Path(path).open("rb") as file:
        try:
            return parse(file)
        except Exception as error:  # scipy passes on whatever its zip or text parser raises.
            raise InputError(f"{path}: is not {kind}: {error}") from error


def _listed_graph(listed: EdgeList) -> Graph:
    entries, notes = listed.entries, list(listed.notes)
    if is_mirrored(entries):
        entries = sparse.triu(entries, format="coo")
        notes.append("every edge is listed both ways, and counts once")
    if loops := int((entries.row == entries.col).sum()):
        notes.append(f"{loops:,} of the edges join a node to itself, and are in no cut")
    if repeats := entries.nnz - loops - _distinct_pairs(entries):
        notes.append(f"{repeats:,} of the edges repeat an earlier one; their weights were added")
    return Graph.from_entries(entries, listed.labels, tuple(notes))


def _listed_qubo(listed: EdgeList) -> Qubo:
    entries = listed.entries
    if not listed.biq_mac:
        notes = (*listed.notes, "each row is one term of the sum, and counts once")
        return Qubo(entries, listed.labels, notes)
    # An entry stands for its mirror image too, unless the file gives that itself.
    size = np.int64(entries.shape[0])
    mirrored = np.isin(entries.col * size + entries.row, entries.row * size + entries.col)
    terms = entries.data * np.where(mirrored, 1, 2)
    return Qubo(
        sparse.coo_array((terms, entries.coords), entries.shape), listed.labels, listed.notes
    )


def _distinct_pairs(entries: Sparse) -> int:
    listed = sparse.csr_array((np.ones(entries.nnz), entries.coords), entries.shape)
    return int(sparse.triu(listed + listed.T, 1).nnz)
