"""A delay on every wire: what is recalled, and how a lattice's cost grows with its wires."""

import time
import tracemalloc
from typing import Any

import click
import numpy as np

from pllonn.files.table_output import markdown_table
from pllonn.lab.trials import score
from pllonn.memory.scoring import Score
from pllonn.network import Network, train
from pllonn.patterns import random_patterns
from pllonn.program.records import Engine
from pllonn.scripts import options
from pllonn.settings import Settings
from pllonn.wire_delays import WireDelays

NEURONS, FLIP = 100, 0.15
# Patterns, and the longest wire in degrees.
CASES = ((10, 340), (10, 180), (20, 180), (20, 90), (20, 30))
LATTICE_DEGREES, LATTICE_PERIODS, START_DEGREES = 30, 100, 90


@click.group()
def main() -> None:
    """Measure networks that have a delay on every wire."""


@main.command()
@click.option("--trials", default=100, show_default=True, help="Runs for each network.")
@click.option("--networks", default=5, show_default=True, help="Sets of patterns and of wires.")
@click.option("--periods", default=24, show_default=True, help="0 reads at first lock.")
@options.engine_options
def recall(trials: int, networks: int, periods: int, engine: Engine) -> None:
    """Ordinary and delay-aware weights: 100 neurons, 15 % of the pixels flipped."""
    rows = []
    for count, longest in CASES:
        row = [str(count), f"0 to {longest}°"]
        for rule in ("basin", "delay-aware"):
            scores = []
            for seed in range(networks):
                wires = WireDelays.drawn(np.ones((NEURONS, NEURONS)), 0, longest, seed)
                patterns = random_patterns(count, NEURONS, seed)
                network = train(patterns, rule=rule, delay=wires, seed=seed)
                settings = Settings(periods=periods or None, seed=seed)
                scores.append(score(network, settings, flip=FLIP, trials=trials, engine=engine))
            total = Score.total(scores)
            row += [f"{100 * total.right / total.trials:.1f}", str(total)]
        rows.append([*row, f"{100 * np.median(total.spreads):.2f}" if total.spreads else ""])
    header = ["patterns", "wires", "ordinary: right, %", "recalled, %"]
    header += ["delay-aware: right, %", "recalled, %", "frequency spread, %"]
    click.echo(markdown_table(header, rows))


def grid(side: int) -> Any:
    """Each neuron hears its four neighbours, through wires of random delay."""
    import networkx as nx

    graph = nx.grid_2d_graph(side, side)
    delays = np.random.default_rng(0).uniform(0, LATTICE_DEGREES, graph.number_of_edges())
    nx.set_edge_attributes(graph, dict(zip(graph.edges, delays, strict=True)), "delay")
    return graph


def _run_lattice(graph: Any, periods: float) -> tuple[int, float]:
    """From the graph to the result: the count of wires, and the order parameter at the end."""
    network = Network.from_weights(graph)
    phases = np.random.default_rng(0).uniform(-START_DEGREES, START_DEGREES, network.neurons)
    answer = network.recall(np.ones(network.neurons), Settings(periods=periods), phases=phases)[0]
    return network.weights.nnz, answer.order or 0


@main.command()
@click.argument("sides", type=int, nargs=-1)
def lattice(sides: tuple[int, ...]) -> None:
    """Square lattices of 32, 100 and 181 a side unless given, on the model."""
    _run_lattice(grid(4), 1)  # Imports are not to be counted.
    rows = []
    for side in sides or (32, 100, 181):
        graph, start = grid(side), time.process_time()
        wires, order = _run_lattice(graph, LATTICE_PERIODS)
        seconds = time.process_time() - start
        # In a run of its own, as tracing slows numpy down.
        tracemalloc.start()
        _run_lattice(graph, LATTICE_PERIODS)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        costs = (seconds, 1e6 * seconds / wires, peak / 1e6, peak / wires, order)
        rows.append((f"{side}x{side}", f"{wires:,}", *(f"{cost:.3g}" for cost in costs)))
    header = ("lattice", "wires", "CPU s", "µs a wire", "peak MB", "bytes a wire", "order at end")
    click.echo(markdown_table(header, rows))


if __name__ == "__main__":
    main()
