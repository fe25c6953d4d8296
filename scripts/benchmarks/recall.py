"""Recall accuracy with default settings, the time to train, and gateware against the model."""

import time
from pathlib import Path

import click
import numpy as np

from pllonn import glyphs
from pllonn.files.patterns import read_patterns
from pllonn.files.table_output import markdown_table
from pllonn.memory.evaluation import evaluate
from pllonn.memory.learning import RULES
from pllonn.network import Network, train
from pllonn.patterns import Patterns, describe_shape, flip, random_patterns
from pllonn.settings import Settings

SHARES = (0.1, 0.25)
HEADER = ["Training, s", "Unstable"] + [
    title
    for share in SHARES
    for title in (f"Recall at {100 * share:g} %", "Periods", "Hopfield", "Nearest")
]


def _measure(patterns: Patterns, rule: str, trials: int, seed: int) -> tuple[Network, list]:
    start = time.process_time()
    network = train(patterns, rule=rule, seed=seed)
    row: list = [f"{time.process_time() - start:.1f}", len(network.unstable())]
    for share in SHARES:
        result = evaluate(network, Settings(seed=seed), flip=share, trials=trials)
        baselines = (f"{100 * score.accuracy:.1f}" for score in (result.hopfield, result.nearest))
        row += [result.score, f"{result.settling[0]:.1f}", *baselines]
    return network, row


def _rtl_row(name: str, network: Network, seed: int) -> list:
    probes = np.concatenate([flip(network.patterns, share, seed) for share in SHARES])
    gateware = network.recall(probes, engine="rtl")
    equal = gateware.runs.agrees_with(network.recall(probes).runs).sum()
    return [name, network.neurons, len(probes), equal, gateware.recalled.sum()]


@click.command()
@click.argument("sets", nargs=-1, type=Path)
@click.option("--chars", default="A-Z", show_default=True, help="What to take from fonts.")
@click.option("--trials", default=5200, show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option("--rules", is_flag=True, help="Try every learning rule on the first set.")
@click.option("--rtl", is_flag=True, help="Compare gateware on the first set and on 256 neurons.")
def main(
    sets: tuple[Path, ...], chars: str, trials: int, seed: int, rules: bool, rtl: bool
) -> None:
    """Each of SETS, a folder of pictures or a BDF font, is stored in a network of its own."""
    named = {
        path.stem: read_patterns(path, chars=None if path.is_dir() else chars) for path in sets
    }
    named = named or {"built-in A-J": glyphs.letters()}
    rows, networks = [], {}
    for name, patterns in named.items():
        networks[name], row = _measure(patterns, "basin", trials, seed)
        rows.append([name, describe_shape(patterns.shape), *row])
    click.echo(markdown_table(["Set", "Size", *HEADER], rows))

    first = next(iter(named))
    if rules:
        rows = [[rule, *_measure(named[first], rule, trials, seed)[1]] for rule in RULES]
        click.echo("\n" + markdown_table(["Rule", *HEADER], rows))
    if rtl:
        random = train(random_patterns(40, 256, seed), seed=seed)
        rows = [_rtl_row(first, networks[first], seed), _rtl_row("40 random", random, seed)]
        header = ["Set", "Neurons", "Probes", "Equal to the model", "Recalled"]
        click.echo("\n" + markdown_table(header, rows))


if __name__ == "__main__":
    main()
