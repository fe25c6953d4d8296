"""Published max-cut instances, and simulated annealing as their baseline."""

import csv
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pllonn.files.graphs import read_graph
from pllonn.optimise.problems import Graph
from pllonn.optimise.schedule import schedule_for
from pllonn.types import Floats

# The share of the best known cut that counts as a success, where the optimum is not proved.
SHARE, SHARES = 0.999, {"G11": 0.995, "G14": 0.995}


@dataclass(frozen=True)
class Instance:
    name: str
    graph: Graph
    best: int
    target: int

    @property
    def nodes(self) -> int:
        return len(self.graph.labels)


def read_instances(data: Path, pattern: str) -> Iterator[Instance]:
    """Those of ``maxcut/best-known.csv`` (file, cut, status) whose files match a glob."""
    folder = data / "maxcut"
    for row in csv.DictReader((folder / "best-known.csv").read_text().splitlines()):
        if (path := folder / row["file"]).match(pattern):
            name, best = path.name.removesuffix(".txt"), int(row["cut"])
            share = 1 if row["status"] == "optimal" else SHARES.get(name, SHARE)
            yield Instance(name, read_graph(path), best, math.ceil(share * best))


def scaled_betas(graph: Graph) -> tuple[float, float]:
    """Inverse temperatures from the spread, as the core's dither is. The default range is wider."""
    spread = schedule_for(graph.couplings()).spread
    return 1.2 / spread, 5 / spread


def simulated_annealing(
    graph: Graph, sweeps: int, seconds: float, betas: tuple[float, float] | None = None
) -> tuple[Floats, float]:
    """The cuts of as many reads as take about this long, and the CPU seconds of each."""
    import dimod
    from dwave.samplers import SimulatedAnnealingSampler

    edges, sampler = graph.edges, SimulatedAnnealingSampler()
    model = dimod.BQM.from_numpy_vectors(
        np.zeros(len(graph.labels)), (edges.row, edges.col, edges.data), 0, dimod.SPIN
    )

    def sample(reads: int, seed: int) -> tuple[Floats, float]:
        samples = sampler.sample(
            model, num_reads=reads, num_sweeps=sweeps, beta_range=betas, seed=seed
        )
        return (edges.sum() - samples.record.energy) / 2, time.process_time()

    # A call's set-up is left out, as the core's upload is: only the cost of more reads counts.
    start, one, five = time.process_time(), sample(1, 0)[1], sample(5, 0)[1]
    reads = int(np.clip(seconds / ((five - one) / 5), 10, 20_000))
    while True:
        before = time.process_time()
        cuts, after = sample(reads, 1)
        if after - before > seconds / 2 or reads >= 20_000:
            return cuts, (after - before - (one - start)) / (reads - 1)
        reads = min(20_000, int(reads * seconds / (after - before)))
