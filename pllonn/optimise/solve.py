"""Max-cut and QUBO. Every value reported is recomputed from the problem as it was given."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from pllonn.optimise.annealing import Options, Search, anneal, judge
from pllonn.optimise.problems import Graph, Qubo, as_graph, as_qubo
from pllonn.types import Floats, Spins


@dataclass(frozen=True)
class Solution:
    """The best answer of all runs.

    Attributes:
        labels: The problem's name for each node or variable.
        values: (runs,) What each run's answer is worth.
        hits: Runs whose answer is as good as the best.
        reached: Whether the best is as good as the target, if there was one.
        history: If traced, (runs, samples) the best value by each of ``search.times``, as the
            core scored it: approximate if its weights were rounded.
        notes: What the user should know, such as that weights were rounded.
    """

    labels: Sequence[Hashable]
    values: Floats
    hits: int
    reached: bool | None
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


def maxcut(graph: Any, *, target: float | None = None, **options: Unpack[Options]) -> Cut:
    """Find a large cut of a networkx graph, or of a numpy or scipy.sparse adjacency matrix.

    The search stops at a cut of ``target`` or more. ``anneal`` describes the other options.
    """
    problem = as_graph(graph)
    worth = _Worth(problem.edges.sum() / 2, -1 / 4, target)
    search = anneal(problem.ising(), target=worth.target_energy, **options)
    sides = search.spins * search.spins[:, :1]
    cuts = problem.cuts(sides)
    best, shared = worth.summary(cuts, search, problem)
    return Cut(cut=cuts[best], side=sides[best], **shared)


def qubo(
    matrix: Any,
    *,
    maximise: bool | None = None,
    target: float | None = None,
    **options: Unpack[Options],
) -> Assignment:
    """Minimise x'Qx over bits. Q is a matrix, a ``{(i, j): coefficient}`` mapping or a graph.

    The search stops at a value as good as ``target``. ``anneal`` describes the other options.
    """
    problem = as_qubo(matrix)
    maximise = problem.maximise if maximise is None else maximise
    mean = (problem.matrix.sum() + problem.matrix.trace()) / 4
    worth = _Worth(mean, -1 / 8 if maximise else 1 / 8, target)
    ising = -problem.ising() if maximise else problem.ising()
    search = anneal(ising, target=worth.target_energy, **options)
    bits = (search.spins > 0).astype(np.int8)
    values = problem.values(bits)
    best, shared = worth.summary(values, search, problem)
    return Assignment(value=values[best], x=bits[best], **shared)


@dataclass(frozen=True)
class _Worth:
    """An answer is worth ``mean + slope * energy``, and the least energy is the best."""

    mean: float
    slope: float
    target: float | None

    @property
    def target_energy(self) -> float | None:
        return None if self.target is None else (self.target - self.mean) / self.slope

    def summary(
        self, values: list[float], search: Search, problem: Graph | Qubo
    ) -> tuple[int, dict[str, Any]]:
        """The first run with the best answer, and the fields of a ``Solution``."""
        sign = np.sign(self.slope)
        costs = sign * np.array(values)
        verdict = judge(costs, None if self.target is None else sign * self.target, search)
        return int(costs.argmin()), {
            "labels": problem.labels,
            "values": np.array(values),
            "hits": verdict.hits,
            "reached": verdict.reached,
            "history": None
            if search.energies is None
            else self.mean + self.slope * search.energies,
            "search": search,
            "notes": problem.notes + search.notes + verdict.notes,
        }
