"""Max-cut and QUBO. Every value reported is recomputed from the problem as it was given."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from pllonn.optimise.annealing import Options, Search, anneal
from pllonn.optimise.problems import as_graph, as_qubo
from pllonn.types import Floats, Spins


@dataclass(frozen=True)
class Solution:
    """The best answer of all runs.

    Attributes:
        labels: The problem's name for each node or variable.
        values: (runs,) What each run's answer is worth.
        hits: Runs whose answer is as good as the best.
        history: If traced, (runs, samples) the best value by each of ``search.times``, as the
            core scored it: approximate if its weights were rounded.
        notes: What the user should know, such as that weights were rounded.
    """

    labels: Sequence[Hashable]
    values: Floats
    hits: int
    history: Floats | None
    search: Search
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Cut(Solution):
    """``side`` is ±1 for each node, and +1 for the first; ``cut`` is the weight between them."""

    cut: float
    side: Spins


@dataclass(frozen=True)
class Assignment(Solution):
    """``x`` is 0 or 1 for each variable, and ``value`` is x'Qx."""

    value: float
    x: NDArray[np.int8]


def maxcut(graph: Any, **options: Unpack[Options]) -> Cut:
    """Find a large cut of a networkx graph, or of a numpy or scipy.sparse adjacency matrix."""
    problem = as_graph(graph)
    search = anneal(problem.couplings(), **options)
    sides = search.spins * search.spins[:, :1]
    cuts = [problem.cut(side) for side in sides]
    best = max(cuts)
    energies = search.energies
    return Cut(
        cut=best,
        side=sides[cuts.index(best)],
        labels=problem.labels,
        values=np.array(cuts),
        hits=cuts.count(best),
        history=None if energies is None else problem.edges.sum() / 2 - energies / 4,
        search=search,
        notes=problem.notes + search.notes,
    )


def qubo(matrix: Any, *, maximise: bool | None = None, **options: Unpack[Options]) -> Assignment:
    """Minimise x'Qx over bits. Q is a matrix, a ``{(i, j): coefficient}`` mapping or a graph."""
    problem = as_qubo(matrix)
    maximise = problem.maximise if maximise is None else maximise
    sign = -1 if maximise else 1
    search = anneal(sign * problem.couplings(), **options)
    bits = (search.spins[:, :-1] == search.spins[:, -1:]).astype(np.int8)
    values = [problem.value(x) for x in bits]
    best = max(values) if maximise else min(values)
    mean = (problem.matrix.sum() + problem.matrix.trace()) / 4
    return Assignment(
        value=best,
        x=bits[values.index(best)],
        labels=problem.labels,
        values=np.array(values),
        hits=values.count(best),
        history=None if search.energies is None else mean + sign * search.energies / 8,
        search=search,
        notes=problem.notes + search.notes,
    )
