"""Size, routed speed and recall time of the largest cores, for docs/results/hardware.md."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from pllonn.atomic import replacing
from pllonn.boards.catalog import BOARDS
from pllonn.boards.resources.parts import PARTS
from pllonn.design import Design
from pllonn.files.table_output import markdown_table
from pllonn.frames import DEFAULT_BAUD
from pllonn.plots.style import check_picture_path
from pllonn.scripts.benchmarks.support import hopfield_peer
from pllonn.scripts.benchmarks.support.clock_counts import Job, count_clocks, standard_job
from pllonn.scripts.benchmarks.support.hardware_plot import plot_scaling
from pllonn.scripts.benchmarks.support.streamed import clocks_between_answers

Result = dict[str, Any]
Rows = Iterator[list[object]]

ZYNQ = PARTS["xc7z020"]
ZYNQ_EVENT = [Design(neurons, build="lean") for neurons in (64, 256, 1024)]
ZYNQ_PARALLEL = [Design(neurons, build="lean", array="parallel") for neurons in (30, 120)]
ICEBREAKER, ULX3S = Design(64, build="lean", fold=32), Design(512, build="lean", fold=6)
ROUTED = {"icebreaker": (ICEBREAKER, 24, "heap"), "ulx3s-85f": (ULX3S, 70, "static")}
RACED = [Design(128, build="lean"), ULX3S, Design(1024, build="lean")]
PRESETS = ("default", "fast")
# A start bit and a stop bit go with each byte.
UART_BYTE_SECONDS = 10 / DEFAULT_BAUD


class Bench:
    """Makes each measurement once, and keeps it in a folder."""

    def __init__(self, folder: Path, seed: int, mhz: float | None) -> None:
        self._folder, self._seed, self._mhz = folder, seed, mhz

    def fit(self, design: Design) -> Result:
        return self._kept(ZYNQ.name, design, lambda: _pllonn(design, "fit", "--part", ZYNQ.name))

    def route(self, board: str) -> Result:
        design, mhz, placer = ROUTED[board]
        options = ["--board", board, "--clock", mhz, "--placer", placer]
        options += ["--trial-cores", 0, "-o", self._folder / board]
        return self._kept(board, design, lambda: _pllonn(design, "build", *options))

    def clocks(self, design: Design) -> Result:
        def measure() -> Result:
            job = self._job(design)
            return {preset: asdict(count_clocks(design, job, preset)) for preset in PRESETS}

        return self._kept(f"clocks-seed-{self._seed}", design, measure)

    def streamed(self, design: Design) -> Result:
        def measure() -> Result:
            job = self._job(design)
            return {preset: clocks_between_answers(design, job, preset) for preset in PRESETS}

        return self._kept(f"streamed-seed-{self._seed}", design, measure)

    def fmax_mhz(self) -> float:
        return self._mhz or self.route("ulx3s-85f")["fmax_mhz"]

    def microseconds(self, design: Design) -> dict[str, float]:
        """For one recall. The CPU is timed afresh. The core's clock is given, or else routed."""
        fmax_mhz, clocks = self.fmax_mhz(), self.clocks(design)
        network, probes, targets = self._job(design)
        single = hopfield_peer.one_at_a_time(network.weights, probes, targets)
        batched = hopfield_peer.batched(network.weights, probes, targets)
        if min(single.exact, batched.exact) < 0.99:
            raise click.ClickException("the Hopfield network fails to recall, so it is no peer")
        return {
            "Core, default": clocks["default"]["median"] / fmax_mhz,
            "Core, fast": clocks["fast"]["median"] / fmax_mhz,
            "CPU, one probe": 1e6 * single.seconds,
            "CPU, batched": 1e6 * batched.seconds,
            "UART": 1e6 * UART_BYTE_SECONDS * 2 * design.neurons / 8,
        }

    def _job(self, design: Design) -> Job:
        # The largest core is slow to simulate.
        return standard_job(design.neurons, 500 if design.neurons <= 512 else 300, self._seed)

    def _kept(self, kind: str, design: Design, measure: Callable[[], Result]) -> Result:
        name = f"{kind}-{design.array}-{design.neurons}-{design.fold}x{design.columns}"
        path = self._folder / f"{name}.json"
        if not path.exists():
            result = measure()
            with replacing(path) as scratch:
                scratch.write_text(json.dumps(result))
        return json.loads(path.read_text())


def _pllonn(design: Design, *arguments: object) -> Result:
    fields = ("neurons", "build", "array", "fold", "columns")
    options = [f"--{field}={getattr(design, field)}" for field in fields]
    launch = [sys.executable, "-c", "from pllonn.scripts.cli import main; main()"]
    command = [*launch, *map(str, arguments), *options, "--json"]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode:
        raise click.ClickException(f"pllonn {arguments[0]} failed for {design}")
    return json.loads(done.stdout)


def _core(design: Design) -> list[object]:
    array = f"event, fold {design.fold}, columns {design.columns}"
    return [f"{design.neurons:,}", array if design.array == "event" else design.array]


def _resources(used: Result, luts: int) -> list[object]:
    share = f"{used['luts']:,} ({100 * used['luts'] / luts:.1f} %)"
    return [share, f"{used['ffs']:,}", f"{used['brams']:g}"]


def zynq_rows(bench: Bench) -> Rows:
    yield ["Neurons", "Array", "LUTs", "Flip-flops", "Block RAMs", "Fits"]
    for design in (*ZYNQ_EVENT, *ZYNQ_PARALLEL):
        used = bench.fit(design)
        fits = "yes" if used["fits"] else "no"
        yield [*_core(design), *_resources(used, ZYNQ.capacity.luts), fits]


def board_rows(bench: Bench) -> Rows:
    yield ["Board", "Neurons", "Array", "LUTs", "Flip-flops", "Block RAMs", "Fmax, MHz"]
    for board, (design, *_) in ROUTED.items():
        used, part = bench.route(board), BOARDS[board].part
        assert part
        yield [board, *_core(design), *_resources(used, part.capacity.luts), used["fmax_mhz"]]


def clock_rows(bench: Bench) -> Rows:
    yield ["Neurons", "Array", "Preset", "Median", "95th percentile", "Exact", "Like the model"]
    for design in (ICEBREAKER, *RACED, ZYNQ_PARALLEL[-1]):
        for preset, count in bench.clocks(design).items():
            clocks = (count[key] for key in ("median", "slow"))
            yield [
                *_core(design),
                preset,
                *(f"{n:,.0f} ({n / design.neurons:.2f} N)" for n in clocks),
                *(f"{100 * count[key]:.1f} %" for key in ("exact", "like_the_model")),
            ]


def time_rows(bench: Bench) -> Rows:
    times = [bench.microseconds(design) for design in RACED]
    yield ["Microseconds for a recall", *(f"N = {design.neurons:,}" for design in RACED)]
    for name in times[0]:
        yield [name, *(f"{each[name]:,.1f}" for each in times)]
    for preset in PRESETS:
        ratios = (each["CPU, one probe"] / each[f"Core, {preset}"] for each in times)
        yield [f"CPU, one probe ÷ core, {preset}", *(f"{ratio:.2f}" for ratio in ratios)]


def stream_rows(bench: Bench) -> Rows:
    yield ["Preset", "Clocks an answer", "Core, µs", "CPU, batched, µs", "CPU ÷ core"]
    streamed, batched = bench.streamed(ULX3S), bench.microseconds(ULX3S)["CPU, batched"]
    for preset, clocks in streamed.items():
        core = clocks / bench.fmax_mhz()
        yield [preset, f"{clocks:,.0f}", f"{core:.1f}", f"{batched:.1f}", f"{batched / core:.2f}"]


TABLES = {"zynq": zynq_rows, "boards": board_rows, "clocks": clock_rows}
TABLES |= {"times": time_rows, "stream": stream_rows}


@click.command(help=__doc__)
@click.argument("tables", nargs=-1, type=click.Choice(list(TABLES)))
@click.option("--plot", type=Path, help="Draw resources and recall time against N in this file.")
@click.option(
    "--keep",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep the counts in this folder, and use those that it has. Empty it after a change.",
)
@click.option("--seed", default=0, show_default=True, help="For patterns and probes.")
@click.option(
    "--mhz", type=float, help="The clock for `times` and `stream`.  [default: route the ULX3S]"
)
def main(
    tables: tuple[str, ...], plot: Path | None, keep: Path | None, seed: int, mhz: float | None
) -> None:
    if plot:
        check_picture_path(plot)
    with TemporaryDirectory() as scratch:
        bench = Bench(keep or Path(scratch), seed, mhz)
        for name in tables or (() if plot else TABLES):
            header, *rows = TABLES[name](bench)
            click.echo(markdown_table([*map(str, header)], rows) + "\n")
        if plot:
            fits = {design: bench.fit(design) for design in (*ZYNQ_EVENT, *ZYNQ_PARALLEL)}
            times = {design.neurons: bench.microseconds(design) for design in RACED}
            plot_scaling(plot, ZYNQ, fits, times)


if __name__ == "__main__":
    main()
