"""The model's recalls a second beside pyclustering's syncpr, and the cost of whole commands."""

import csv
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np

from pllonn import glyphs
from pllonn.files.patterns import read_patterns
from pllonn.files.table_output import markdown_table
from pllonn.memory.baselines import hopfield
from pllonn.network import train
from pllonn.patterns import Patterns, flip, random_patterns
from pllonn.runs.readout import nearer_polarity, split_phases
from pllonn.scripts.benchmarks.support.processes import cost_of
from pllonn.types import Spins

SHARE = 0.1
BATCH = 20_000
# (RK4 steps, simulated time). The first is from pyclustering's examples; the others are quicker.
SYNCPR_RUNS = ((100, 10), (10, 10), (3, 3))
SYNCPR_HARMONICS = (0.3, 0.3)

Memory = Callable[[Spins], Spins]


def _syncpr(patterns: Spins, steps: int, duration: int) -> Memory:
    from pyclustering.nnet import solve_type
    from pyclustering.nnet.syncpr import syncpr

    peer = syncpr(patterns.shape[1], *SYNCPR_HARMONICS, ccore=True)
    peer.train(patterns.tolist())

    def recall(probes: Spins) -> Spins:
        runs = (peer.simulate(steps, duration, p, solve_type.RK4, False) for p in probes.tolist())
        radians = np.array([run.output[-1] for run in runs])
        return nearer_polarity(split_phases(radians / (2 * np.pi)), probes > 0)

    return recall


def _race(name: str, patterns: Patterns, shared: int, seed: int) -> Iterator[list]:
    """The slow ones get the first ``shared`` probes, on which all are scored."""
    network = train(patterns, seed=seed)
    truths = np.resize(patterns.spins, (BATCH, network.neurons))
    probes = flip(truths, SHARE, seed)

    def model(batch: Spins) -> Spins:
        runs = network.recall(batch, detail=False).runs
        return runs.patterns * runs.locked[:, None]

    entries: list[tuple[str, Memory, int]] = [
        ("model", model, BATCH),
        ("model, one at a time", lambda batch: np.vstack(list(map(model, batch))), shared),
        ("Hopfield, same weights", partial(hopfield, network.weights), BATCH),
        *(
            (f"syncpr, {run[0]} steps", _syncpr(patterns.spins, *run), shared)
            for run in SYNCPR_RUNS
        ),
    ]
    model(probes[0])  # The first call imports the engine.
    rates = []
    for label, memory, count in entries:
        start = time.process_time()
        answers = memory(probes[:count])
        rates.append(count / (time.process_time() - start))
        right = (answers[:shared] == truths[:shared]).all(axis=1).sum()
        figures = (rates[-1], rates[0] / rates[-1])
        texts = (f"{figure:,.{0 if figure > 20 else 1}f}" for figure in figures)
        yield [name, label, f"{right} of {shared}", *texts]


def _commands(neurons: int, seed: int) -> list:
    patterns = random_patterns(neurons // 10, neurons, seed)
    with TemporaryDirectory() as folder:
        np.savetxt(Path(folder, "patterns.csv"), patterns, "%d", ",")
        np.savetxt(Path(folder, "probe.csv"), flip(patterns[:1], 0.2, seed), "%d", ",")
        costs = [
            cost_of("pllonn", *command.split(), cwd=Path(folder))
            for command in (
                "train patterns.csv -o net",
                "recall net probe.csv",
                "evaluate net --flip 0.2 --trials 200 -o scores",
            )
        ]
        (scores,) = csv.DictReader(Path(folder, "scores/evaluation.csv").read_text().splitlines())
    texts = (f"{cost.seconds:.1f} s, {cost.megabytes:.0f} MB" for cost in costs)
    return [f"{neurons:,}", len(patterns), *texts, f"{100 * float(scores['accuracy']):.1f}"]


@click.command()
@click.argument("sources", nargs=-1, type=Path)
@click.option("--probes", default=26, show_default=True, help="How many syncpr is given.")
@click.option("--seed", default=0, show_default=True)
def main(sources: tuple[Path, ...], probes: int, seed: int) -> None:
    """SOURCES are the patterns to race on, beside 10 random ones.  [default: built-in A-J]"""
    # First, while this process is small: a child's peak memory starts from its parent's.
    header = ["Neurons", "Patterns", "train", "recall", "evaluate", "Recall at 20 %"]
    click.echo(markdown_table(header, [_commands(size, seed) for size in (100, 1024, 4096)]))
    sets = {
        "letters": read_patterns(sources) if sources else glyphs.letters(),
        "10 random": Patterns.of(random_patterns(10, 100, seed)),
    }
    rows = [row for name, patterns in sets.items() for row in _race(name, patterns, probes, seed)]
    header = ["Set", "Memory", "Exact recalls", "Recalls a second", "Model's lead"]
    click.echo("\n" + markdown_table(header, rows))


if __name__ == "__main__":
    main()
