"""Published max-cut instances, and the cost of reaching their targets."""

import csv
import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pllonn.files.graphs import read_graph
from pllonn.optimise.problems import Graph

CONFIDENCE = 0.99
# The share of the best known cut that counts as a success. Elsewhere, only the optimum does.
SHARES = {"G1": 0.999, "G11": 0.995, "G14": 0.995, "G22": 0.999, "G43": 0.999}
SHARES |= {"G55": 0.995, "G70": 0.99, "G72": 0.985, "G81": 0.985}
K2000, K2000_TARGET = "WK2000_1", 33_000


@dataclass(frozen=True)
class Instance:
    name: str
    path: Path
    nodes: int
    best: int

    @cached_property
    def graph(self) -> Graph:
        return read_graph(self.path)

    @property
    def target(self) -> int:
        if self.name == K2000:
            return K2000_TARGET
        return math.ceil(SHARES.get(self.name, 1) * self.best)


def read_instances(data: Path) -> dict[str, Instance]:
    """Those that ``best-known.csv`` (file, nodes, cut) lists in each folder of graphs."""
    instances = {}
    for table in sorted(data.glob("maxcut*/best-known.csv")):
        for row in csv.DictReader(table.read_text().splitlines()):
            name = row["file"].removesuffix(".txt").removesuffix(".rud.gz")
            path = table.with_name(row["file"])
            instances[name] = Instance(name, path, int(row["nodes"]), int(row["cut"]))
    return instances


@dataclass(frozen=True)
class Attempts:
    """Independent anneals of one length: the share that succeed, and the seconds of each."""

    length: int
    success: float
    seconds: float

    @property
    def needed(self) -> float:
        """Whole anneals, of which at least one succeeds with a probability of ``CONFIDENCE``."""
        if self.success >= CONFIDENCE:
            return 1
        if not self.success:
            return math.inf
        return math.ceil(math.log(1 - CONFIDENCE) / math.log(1 - self.success))

    @property
    def seconds_to_target(self) -> float:
        return self.needed * self.seconds
