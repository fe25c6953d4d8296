"""Problems with penalties, at default settings."""

from collections.abc import Iterator
from pathlib import Path

import dimod
import numpy as np
from dwave.samplers import SimulatedAnnealingSampler

from pllonn.files.graphs import read_graph, read_qubo
from pllonn.optimise.problems import Qubo
from pllonn.optimise.sampler import PllSampler

HEADER = ["Problem", "Variables", "Target", "Periods", "Found", "Seeds on target", "Runs on target"]
HEADER += ["Mean at 1/4, 1 and 4 times the length", "SA found", "SA reads on target"]
_SEEDS = 10
# More variables than this take seconds for each seed.
_LARGE = 10_000


def colouring(path: Path, colours: int) -> dimod.BQM:
    """Its energy is 0 only for a proper colouring."""
    graph, model = read_graph(path), dimod.BQM("BINARY")
    for node in range(len(graph.labels)):
        model.update(dimod.generators.combinations([(node, k) for k in range(colours)], 1))
    for u, v in zip(graph.edges.row.tolist(), graph.edges.col.tolist(), strict=True):
        model.add_quadratic_from(((u, k), (v, k), 1) for k in range(colours))
    return model


def satisfaction(path: Path) -> dimod.BQM:
    """Its least energy is the fewest clauses of a 3-SAT file that can be left unsatisfied."""
    rows = (line.split() for line in path.read_text().splitlines())
    clauses = [list(map(int, row[:3])) for row in rows if len(row) == 4 and row[0] not in "cp"]
    model = dimod.BQM("BINARY")
    for index, clause in enumerate(clauses):
        a, b, c = (dimod.Binary(k) if k > 0 else 1 - dimod.Binary(-k) for k in clause)
        extra = dimod.Binary(("clause", index))
        model.update(1 - (1 + extra) * (a + b + c) + a * b + a * c + b * c + 2 * extra)
    return model


def _model_of(problem: Qubo) -> dimod.BQM:
    terms, model = problem.matrix.tocsr().todok(), dimod.BQM(len(problem.labels), "BINARY")
    model.update(dimod.BQM.from_qubo(dict(terms.items())))
    return model


def _problems(folder: Path) -> Iterator[tuple[str, dimod.BQM, int]]:
    yield "queen6_6, 7 colours", colouring(folder / "queen6_6.col", 7), 0
    yield "uf20-01", satisfaction(folder / "uf20-01.cnf"), 0
    bipartite = read_graph(folder / "K30_30.txt").edges.todok()
    yield "K30_30", dimod.BQM.from_ising({}, dict(bipartite.items())), -900
    for name, target in (("colouring.qubo", -100), ("a51.qubo.gz", -3100)):
        yield name, _model_of(read_qubo(folder / name)), target
    yield "knapsack.csv", _model_of(read_qubo(folder / "knapsack.csv")), -1_707_885


def rows(data: Path) -> Iterator[list[object]]:
    sampler = PllSampler()
    for name, model, target in _problems(data / "constrained"):
        seeds = 1 if len(model) > _LARGE else _SEEDS
        jobs = [sampler.sample(model, seed=seed) for seed in range(seeds)]
        energies = np.array([job.record.energy for job in jobs])
        periods, reads = jobs[0].info["periods"], min(energies.shape[1], 256)
        shorter, longer = (
            sampler.sample(model, periods=length, num_reads=reads, seed=0).record.energy
            for length in (periods // 4, periods * 4)
        )
        peer = SimulatedAnnealingSampler().sample(model, num_reads=reads, seed=0).record.energy
        yield [
            name,
            len(model),
            target,
            periods,
            f"{energies.min():.0f}",
            f"{(energies.min(axis=1) <= target).sum()} of {seeds}",
            f"{(energies <= target).mean():.1%}",
            ", ".join(f"{each.mean():.2f}" for each in (shorter, energies, longer)),
            f"{peer.min():.0f}",
            f"{(peer <= target).mean():.1%}",
        ]
