"""Max-cut and QUBO problems, each of which is an Ising problem over spins of ±1."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from pllonn.design import MAX_NEURONS
from pllonn.errors import InputError
from pllonn.types import Floats, Spins

# A scipy.sparse array of floats.
Sparse = Any
# Squares of weights, and their sums, must stay finite.
MAX_WEIGHT = 1e100


@dataclass(frozen=True)
class Ising:
    """The energy s'Js + 2h's of spins s, which is to be minimised.

    Attributes:
        couplings: J, symmetric and with a zero diagonal.
        fields: h.
    """

    couplings: Sparse
    fields: Floats

    def __neg__(self) -> "Ising":
        return Ising(-self.couplings, -self.fields)

    def reaches(self, energy: float, spins: Spins) -> bool:
        """Whether any row of ±1 has this energy or less, but for the error of floating point."""
        least = (_forms(self.couplings, spins) + 2 * (spins @ self.fields)).min()
        return bool(least <= energy + 1e-14 * (abs(self.couplings).sum() + abs(self.fields).sum()))


@dataclass(frozen=True)
class Graph:
    """An undirected graph.

    Attributes:
        edges: Each edge's weight, once, above the diagonal.
        labels: The name of each node.
        notes: How its file was understood, for showing to the user.
    """

    edges: Sparse
    labels: Sequence[Hashable]
    notes: tuple[str, ...] = ()

    @classmethod
    def from_entries(
        cls, entries: Sparse, labels: Sequence[Hashable], notes: tuple[str, ...] = ()
    ) -> "Graph":
        """Each entry is an edge. Parallel edges add up, and loops, which no cut has, go."""
        return cls(sparse.triu(entries + entries.T, 1, format="coo"), labels, notes)

    def couplings(self) -> Sparse:
        return sparse.csr_array(self.edges + self.edges.T)

    def ising(self) -> Ising:
        """Its energy is twice the weight of all edges, less four times the cut."""
        return Ising(self.couplings(), np.zeros(len(self.labels)))

    def cut(self, side: ArrayLike) -> float:
        """The weight of the edges between the two sides."""
        sides = np.asarray(side)
        return _total(self.edges.data[sides[self.edges.row] != sides[self.edges.col]])

    def cuts(self, sides: Spins) -> list[float]:
        """``cut`` for each row of ±1."""
        if not _adds_exactly(self.edges.data):
            return [self.cut(side) for side in sides]
        return _as_ints((self.edges.sum() - _forms(self.edges, sides)) / 2)


@dataclass(frozen=True)
class Qubo:
    """The function x'Qx of bits x.

    Attributes:
        matrix: Q, which need not be symmetric. Its diagonal holds the linear terms.
        labels: The name of each variable.
        notes: How its file was understood, for showing to the user.
        off_diagonal: Whether its file's entries off the diagonal were counted "once" or "twice".
        maximise: Its file's format says that it is to be maximised.
    """

    matrix: Sparse
    labels: Sequence[Hashable]
    notes: tuple[str, ...] = ()
    off_diagonal: str = "once"
    maximise: bool = False

    def ising(self) -> Ising:
        """Its energy is 8 x'Qx plus a constant, where a spin of +1 is x = 1."""
        both = sparse.csr_array(self.matrix + self.matrix.T)
        return Ising(both - sparse.diags_array(both.diagonal()), both.sum(axis=1))

    def value(self, x: ArrayLike) -> float:
        bits = np.asarray(x) > 0
        return _total(self.matrix.data[bits[self.matrix.row] & bits[self.matrix.col]])

    def values(self, bits: NDArray[np.int8]) -> list[float]:
        """``value`` for each row of 0 and 1."""
        if not _adds_exactly(self.matrix.data):
            return [self.value(x) for x in bits]
        return _as_ints(_forms(self.matrix, bits))


def as_graph(graph: Any, labels: Sequence[Hashable] = ()) -> Graph:
    """A networkx graph, or an adjacency matrix that gives each edge once or both ways alike.

    ``labels`` names a matrix's nodes, which are otherwise numbered from 0.
    """
    if isinstance(graph, Graph):
        return graph
    if hasattr(graph, "is_multigraph"):
        entries, labels = _labelled(list(graph.edges(data="weight", default=1)), list(graph))
        if not graph.is_directed():
            return Graph.from_entries(entries, labels)
    else:
        entries = _square(graph)
        labels = labels or range(entries.shape[0])
    forth, back = (sparse.triu(half, 1, format="csr") for half in (entries, entries.T))
    back_only = back - back.multiply(forth != 0)
    mismatch = abs(forth + back_only - back).multiply(back != 0) - 1e-9 * abs(back)
    if (clashes := sparse.coo_array(mismatch > 0)).nnz:
        i, j = int(clashes.row[0]), int(clashes.col[0])
        raise InputError(
            f"the edge between nodes {labels[i]} and {labels[j]} weighs {forth[i, j]:g} one way "
            f"and {back[i, j]:g} the other: max-cut needs an undirected graph"
        )
    return Graph.from_entries(forth + back_only, labels)


def as_qubo(problem: Any, labels: Sequence[Hashable] = ()) -> Qubo:
    """A matrix Q, a mapping from pairs of variables to coefficients, or a networkx graph."""
    if isinstance(problem, Qubo):
        return problem
    if hasattr(problem, "is_multigraph"):
        return Qubo(*_labelled(_graph_terms(problem), list(problem)))
    if isinstance(problem, Mapping) and not sparse.issparse(problem):
        if not all(isinstance(pair, tuple) and len(pair) == 2 for pair in problem):
            raise InputError("a QUBO's keys must be pairs of variables; (a, a) is a linear term")
        names: list[Any] = list(dict.fromkeys(label for pair in problem for label in pair))
        if all(isinstance(name, int | np.integer) for name in names):
            names.sort()
        return Qubo(*_labelled([(*pair, bias) for pair, bias in problem.items()], names))
    matrix = _square(problem)
    return Qubo(matrix, labels or range(matrix.shape[0]))


def _graph_terms(graph: Any) -> list[tuple[Any, ...]]:
    """Nodes are linear terms. dimod's graphs say ``bias`` for ``weight``."""
    if getattr(getattr(graph, "vartype", None), "name", None) == "SPIN":
        raise InputError("this graph is a model of spins, not bits; solve it with PllSampler")
    linear = [
        (node, node, data.get("weight", data.get("bias", 0)))
        for node, data in graph.nodes(data=True)
    ]
    edges = graph.edges(data=True)
    return linear + [(i, j, data.get("weight", data.get("bias", 1))) for i, j, data in edges]


def require_size(nodes: int) -> None:
    if not 1 <= nodes <= MAX_NEURONS:
        raise InputError(f"a problem must have from 1 to {MAX_NEURONS:,} nodes, not {nodes:,}")


def checked_weights(values: ArrayLike) -> Floats:
    try:
        given = np.asarray(values)
        weights = given.real.astype(float, casting="unsafe", copy=False)
    except (TypeError, ValueError, OverflowError):
        raise InputError("weights must be numbers, in rows of equal length") from None
    if np.iscomplexobj(given):
        raise InputError("weights must be real numbers, not complex")
    if not (abs(weights) <= MAX_WEIGHT).all():
        raise InputError(f"weights must be finite numbers, within ±{MAX_WEIGHT:g}")
    return weights


def _square(matrix: Any) -> Sparse:
    if isinstance(matrix, str) or hasattr(matrix, "__fspath__"):
        raise InputError(f"{matrix} is a path: read it with read_graph or read_qubo first")
    if hasattr(matrix, "vartype"):
        raise InputError("give a dimod model to pllonn.optimise.sampler.PllSampler")
    if not sparse.issparse(matrix):
        edges = isinstance(matrix, list) and any(
            isinstance(row, tuple) and len(row) < 4 for row in matrix
        )
        if edges or isinstance(matrix, Mapping):
            raise InputError("this looks like edges, not a matrix: put them in a networkx graph")
        matrix = checked_weights(matrix.filled(0) if np.ma.isMaskedArray(matrix) else matrix)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"the matrix must be square, not of shape {matrix.shape}")
    require_size(matrix.shape[0])
    entries = sparse.coo_array(matrix)
    return sparse.coo_array((checked_weights(entries.data), entries.coords), entries.shape)


def _labelled(
    triples: Sequence[tuple[Any, ...]], labels: list[Hashable]
) -> tuple[Sparse, list[Hashable]]:
    require_size(len(labels))
    index = {label: place for place, label in enumerate(labels)}
    ends = [np.array([index[triple[end]] for triple in triples], int) for end in (0, 1)]
    weights = checked_weights([triple[2] for triple in triples])
    return sparse.coo_array((weights, tuple(ends)), (len(labels),) * 2), labels


def _total(terms: NDArray[np.float64]) -> float:
    """The sum, free of rounding along the way; an int if it is whole."""
    return int(terms.sum()) if _adds_exactly(terms) else math.fsum(terms)


def _adds_exactly(terms: NDArray[np.float64]) -> bool:
    return bool((terms == np.rint(terms)).all() and abs(terms).sum() < 2**52)


def _forms(matrix: Sparse, rows: NDArray[np.int8]) -> Floats:
    """r'Mr for each row r."""
    return np.einsum("ij,ji->j", matrix @ rows.T, rows)


def _as_ints(values: Floats) -> list[float]:
    return values.astype(np.int64).tolist()
