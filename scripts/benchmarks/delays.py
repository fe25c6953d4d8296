"""The recall figures of the delay laboratory, and the time that its commands take."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from pllonn.files.table_output import markdown_table
from pllonn.glyphs import five_and_seven
from pllonn.lab.trials import score
from pllonn.network import Network, train
from pllonn.patterns import random_patterns
from pllonn.program.records import Engine
from pllonn.scripts import options
from pllonn.scripts.benchmarks.support.processes import cost_of
from pllonn.settings import Settings, Spread

paper = partial(Settings.preset, "paper")
sampled = partial(paper, correction="sampled")
SHORT, LONG, DETUNED = Spread(0, 30), Spread(0, 340), Spread(-0.02, 0.02)

PAPER_CASES = {
    "multiplier, no delay": paper(detector="multiplier"),
    "multiplier, 7.2°": paper(detector="multiplier", delay=7.2),
    "Type-II, 7.2°": paper(delay=7.2),
    "Type-II, no delay, ±0.5 % detuning": paper(detune=Spread(-0.005, 0.005)),
    "Type-II, 0..30°": paper(delay=SHORT),
    "sampled, no delay": sampled(),
    "sampled, 0..30°": sampled(delay=SHORT),
    "sampled, 0..40°": sampled(delay=Spread(0, 40)),
    "sampled, 0..90°": sampled(delay=Spread(0, 90)),
    "sampled, 0..30°, kp = 0.25": sampled(delay=SHORT, kp=0.25),
}
LARGE_CASES = {
    "no delay": Settings(),
    "uncorrected, 0..340°": Settings(delay=LONG, correction="off"),
    "calibrated, 0..340°": Settings(delay=LONG),
    "calibrated, 0..340°, 400 periods": Settings(delay=LONG, periods=400),
    "±2 % detuning, 400 periods": Settings(detune=DETUNED, periods=400),
    "the same with ki = 0": Settings(detune=DETUNED, periods=400, ki=0),
    **{
        f"±2 %, 400 periods, {ticks} ticks": Settings(detune=DETUNED, periods=400, ticks=ticks)
        for ticks in (16, 64, 128, 256)
    },
    "calibrated, 0..340°, ±2 %, 400 periods": Settings(delay=LONG, detune=DETUNED, periods=400),
    "the same, read at first lock": Settings(delay=LONG, detune=DETUNED),
    "3° of jitter, 400 periods": Settings(jitter=3, periods=400),
}


@click.group()
def main() -> None:
    """Measure the delay laboratory."""


def _show_recall(
    network: Network, cases: dict[str, Settings], flip: float, trials: int, engine: Engine
) -> None:
    rows = []
    for name, settings in cases.items():
        row = score(network, settings, flip=flip, trials=trials, engine=engine).summary()
        spread = "" if row["frequency_spread"] is None else f"{100 * row['frequency_spread']:.3f}"
        interval = f"{100 * row['recall_low']:.1f} to {100 * row['recall_high']:.1f}"
        rows.append((name, f"{row['recalled']}/{trials}", interval, row["unlocked"], spread))
    header = ("case", "recalled", "95 % interval", "unlocked", "frequency spread (%)")
    click.echo(markdown_table(header, rows))


@main.command("paper")
@click.option("--trials", default=100, show_default=True)
@options.engine_options
def paper_command(trials: int, engine: Engine) -> None:
    """The paper's 5 and 7 with two pixels flipped, and one pattern in 21 neurons."""
    _show_recall(train(five_and_seven(), rule="hebb"), PAPER_CASES, 0.1, trials, engine)
    joined = train(random_patterns(1, 21, 0), rule="hebb")
    _show_recall(joined, {"Type-II, 0..30°, one pattern": paper(delay=SHORT)}, 0.1, trials, engine)


@main.command()
@click.option("--trials", default=500, show_default=True)
@options.engine_options
def large(trials: int, engine: Engine) -> None:
    """100 neurons, 20 random patterns, 15 % of the pixels flipped."""
    _show_recall(train(random_patterns(20, 100, 0)), LARGE_CASES, 0.15, trials, engine)


def _timed_commands(neurons: int, folder: Path) -> Iterator[tuple[int, str, str]]:
    train(random_patterns(20, neurons, 0), rule="projection").save(folder / "net.npz")
    sweep = "sweep net.npz --vary spread=0:340:85 --vary flip=5%:20%:5%"
    for command in (
        "analyze net.npz",
        "analyze net.npz --delay 0..30",
        f"{sweep} --workers 1 -o one",
        f"{sweep} -o all",
    ):
        cost = cost_of("pllonn", *command.split(), cwd=folder)
        yield neurons, command, f"{cost.seconds:.1f}"


@main.command()
@click.argument("neurons", type=int, nargs=-1)
def speed(neurons: tuple[int, ...]) -> None:
    """Seconds from start to exit, for 20 patterns in 100 and 1,000 neurons unless given."""
    rows: list[tuple[int, str, str]] = []
    for size in neurons or (100, 1000):
        with TemporaryDirectory() as folder:
            rows += _timed_commands(size, Path(folder))
    click.echo(markdown_table(("neurons", "pllonn ...", "seconds"), rows))


if __name__ == "__main__":
    main()
