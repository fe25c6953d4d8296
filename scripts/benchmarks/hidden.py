"""Hidden neurons: recall beside the nearest pattern, unknown pixels, and classification."""

import time
from itertools import product
from pathlib import Path
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

from pllonn.engines import open_engine
from pllonn.files.patterns import read_patterns, read_probes
from pllonn.files.table_output import markdown_table
from pllonn.memory.evaluation import evaluate
from pllonn.network import Network, train
from pllonn.patterns import Patterns, describe_shape, flip
from pllonn.patterns.pictures import Fitting
from pllonn.scripts.benchmarks.hardware import ULX3S
from pllonn.settings import Settings, Spread

DAMAGE: dict[str, dict[str, Any]] = {
    "10 % flipped": {"flip": 0.1},
    "25 % flipped": {"flip": 0.25},
    "70 % unknown": {"hide": 0.7},
}
DETUNING = Spread(-0.02, 0.02)
CONDITIONS = {
    "Default": Settings(),
    "±2 % detuning": Settings(detune=DETUNING),
    "Calibrated delays of 0 to 180°": Settings(delay=Spread(0, 180)),
    "--preset fast": Settings.preset("fast"),
    "--periods 64": Settings(periods=64),
    "--periods 64 and ±2 % detuning": Settings(periods=64, detune=DETUNING),
}
FEW_TRIALS, RTL_PROBES = 260, 100
BOARD_CORE = {name: getattr(ULX3S, name) for name in ("build", "fold", "columns")}
DIGIT_SHAPE = (14, 14)

save_option = click.option("--save", type=Path, help="Keep the networks in this folder.")
rtl_option = click.option("--rtl", is_flag=True, help="Compare the gateware on the first network.")


def _timed(patterns: Patterns, path: Path | None, **options: Any) -> tuple[Network, str]:
    start = time.process_time()
    network = train(patterns, **options)
    seconds = f"{time.process_time() - start:.1f}"
    if path:
        network.save(path)
    return network, seconds


def _compare_conditions(network: Network) -> None:
    jobs, rows = list(product((0.1, 0.25), (train(network.patterns), network))), []
    for name, settings in CONDITIONS.items():
        results = (evaluate(each, settings, flip=share, trials=FEW_TRIALS) for share, each in jobs)
        rows.append([name, *(f"{100 * result.score.accuracy:.1f}" for result in results)])
    header = ["Settings", "Plain, 10 %", "Hidden, 10 %", "Plain, 25 %", "Hidden, 25 %"]
    click.echo("\n" + markdown_table(header, rows))


def _compare_gateware(network: Network, probes: NDArray) -> None:
    with open_engine("rtl", **BOARD_CORE) as rtl, open_engine("model", **BOARD_CORE) as model:
        gateware, wanted = (network.recall(probes, engine=engine) for engine in (rtl, model))
    equal = gateware.runs.agrees_with(wanted.runs) & (gateware.indices == wanted.indices)
    assert gateware.runs.clocks is not None
    clocks = f"{np.median(gateware.runs.clocks):,.0f}"
    header = ["Neurons", "Probes", "Equal to the model", "Median clocks"]
    click.echo("\n" + markdown_table(header, [[network.neurons, len(probes), equal.sum(), clocks]]))


@click.group()
def main() -> None:
    """Every figure is from the model, with default settings and 5-bit weights."""


@main.command()
@click.argument("sets", nargs=-1, required=True, type=Path)
@click.option("--chars", default="A-Z", show_default=True, help="What to take from fonts.")
@click.option("--hidden", default=192, show_default=True, help="0 gives plain networks.")
@click.option("--trials", default=2600, show_default=True)
@click.option("--conditions", is_flag=True, help="Try the first set in other settings.")
@rtl_option
@save_option
def memory(
    sets: tuple[Path, ...],
    chars: str,
    hidden: int,
    trials: int,
    conditions: bool,
    rtl: bool,
    save: Path | None,
) -> None:
    """Each of SETS, a folder of pictures or a BDF font, is stored in a network of its own."""
    rows, networks = [], []
    for path in sets:
        patterns = read_patterns(path, chars=None if path.is_dir() else chars)
        kept = save and save / f"{path.stem}-{len(patterns)}-{hidden}.npz"
        network, seconds = _timed(patterns, kept, hidden=hidden)
        results = [evaluate(network, trials=trials, **damage) for damage in DAMAGE.values()]
        scores = [f"{100 * s.accuracy:.1f}" for each in results for s in (each.score, each.nearest)]
        facts = [path.stem, describe_shape(patterns.shape), network.rule, seconds]
        rows.append([*facts, f"{results[0].settling[0]:.1f}", *scores])
        networks.append(network)
    titles = [title for damage in DAMAGE for title in (damage, "Nearest")]
    click.echo(markdown_table(["Set", "Size", "Rule", "Training, s", "Periods", *titles], rows))
    first = networks[0]
    if conditions:
        _compare_conditions(first)
    if rtl:
        _compare_gateware(
            first, flip(np.resize(first.patterns, (RTL_PROBES, first.pixels)), 0.25, 0)
        )


@main.command()
@click.argument("examples", type=Path)
@click.argument("test", type=Path)
@click.option("--neurons", "sizes", multiple=True, default=(512, 1024), show_default=True)
@click.option("--plot", type=Path, help="Draw the last network's confusion matrix.")
@rtl_option
@save_option
def digits(
    examples: Path,
    test: Path,
    sizes: tuple[int, ...],
    plot: Path | None,
    rtl: bool,
    save: Path | None,
) -> None:
    """Train on EXAMPLES and score TEST, such as MNIST's two files of images, scaled to 14x14."""
    fitting = Fitting(DIGIT_SHAPE)
    patterns, rows, networks = read_patterns(examples, fitting=fitting, greys=True), [], []
    for neurons in sizes:
        kept, hidden = save and save / f"digits-{neurons}.npz", neurons - patterns.spins.shape[1]
        network, seconds = _timed(patterns, kept, classify=True, hidden=hidden, fitting=fitting)
        probes = read_probes(test, network)
        result = evaluate(network, test=probes)
        baselines = (f"{100 * score.accuracy:.2f}" for score in result.baselines.values())
        accuracy = f"{100 * result.score.accuracy:.2f}"
        figures = accuracy, result.score.unlocked, f"{result.settling[0]:.1f}", *baselines
        rows.append([neurons, hidden, seconds, *figures])
        networks.append(network)
    header = ["Neurons", "Hidden", "Training, s", "Accuracy, %", "Unlocked", "Periods"]
    click.echo(markdown_table([*header, "Nearest neighbour, %", "Linear, %"], rows))
    if plot:
        from pllonn.plots.confusion import plot_confusion

        plot_confusion(plot, result)
    if rtl:
        _compare_gateware(networks[0], probes.spins[:RTL_PROBES])


if __name__ == "__main__":
    main()
