"""Hardware time to a target cut, at 99 % confidence, beside simulated annealing's best."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import partial
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from scipy.stats import gmean

from pllonn.design import Design
from pllonn.errors import DeviceError
from pllonn.files.table_output import markdown_table
from pllonn.optimise.solve import Cut, maxcut
from pllonn.scripts.benchmarks.support.instances import (
    Instance,
    read_instances,
    scaled_betas,
    simulated_annealing,
)
from pllonn.sim.rtl import RtlEngine

CORE = Design(100, build="ising", fold=4, columns=4)
BOARD, CLOCK_MHZ = "ulx3s-85f", 65
CONFIDENCE = 0.99
HEADER = ["Instance", "Target", "Periods", "Success", "Clocks a period", "Clocks to target"]
HEADER += ["Core ms", "SA ms", "Ratio", "Tuned SA ms", "Ratio"]
_COST = attrgetter("cost_to_target")


@dataclass(frozen=True)
class Attempts:
    """Independent attempts of one length, each of which costs ``cost``."""

    length: float
    success: float
    cost: float

    @property
    def cost_to_target(self) -> float:
        if self.success >= CONFIDENCE:
            return self.cost
        if not self.success:
            return math.inf
        return self.cost * math.log(1 - CONFIDENCE) / math.log(1 - self.success)


def routed_mhz() -> float:
    from pllonn.boards.catalog import find_board
    from pllonn.boards.flow.building import build

    with TemporaryDirectory() as folder:
        report = build(CORE, find_board(BOARD), folder, clock_mhz=CLOCK_MHZ)
    assert report.fmax_mhz
    return report.fmax_mhz


def clocks_a_period(instance: Instance, engine: RtlEngine, periods: float, restarts: int) -> float:
    """Counted on the gateware, restarts included, which must agree with the model."""
    solve = partial(maxcut, instance.graph, periods=periods, runs=1, restarts=restarts)
    gateware = solve(engine=engine)
    model = solve(weight_bits=gateware.search.design.weight_bits)
    if (gateware.side != model.side).any():
        raise DeviceError(f"{instance.name}: the gateware's answer is not the model's")
    assert gateware.search.clocks is not None
    return int(gateware.search.clocks[0]) / (periods * restarts)


def core_attempts(instance: Instance, large: bool) -> Iterator[tuple[float, float]]:
    """Periods and success rate: by default, and on a large graph for shorter anneals too."""

    def measured(found: Cut) -> tuple[float, float]:
        return found.search.settings.periods or 0, float((found.values >= instance.target).mean())

    if not large:
        yield measured(maxcut(instance.graph, runs=2000, weight_bits=CORE.weight_bits))
        return
    yield (default := measured(maxcut(instance.graph)))
    for shorter, runs in ((4, 32), (16, 64)):
        yield measured(maxcut(instance.graph, periods=default[0] // shorter, runs=runs))


def best_annealing(instance: Instance, large: bool) -> tuple[Attempts, Attempts]:
    """At its best length: with its default temperatures, and with the better of two ranges."""

    def attempts(sweeps: int, betas: tuple[float, float] | None) -> Attempts:
        cuts, seconds = simulated_annealing(instance.graph, sweeps, 3 if large else 0.7, betas)
        return Attempts(sweeps, float((cuts >= instance.target).mean()), seconds)

    ladder = (300, 1000, 3000, 10000) if large else (20, 40, 80, 160, 320, 640)
    stock, scaled = (
        min((attempts(sweeps, betas) for sweeps in ladder), key=_COST)
        for betas in (None, scaled_betas(instance.graph))
    )
    return stock, min(stock, scaled, key=_COST)


def compare(
    instance: Instance, core: Attempts, peers: Sequence[Attempts], mhz: float
) -> tuple[list, list[float]]:
    seconds = core.cost_to_target / (mhz * 1e6)
    ratios = [seconds / peer.cost_to_target for peer in peers]
    row = [instance.name, instance.target, f"{core.length:g}", f"{core.success:.2f}"]
    row += [f"{core.cost / core.length:.0f}", f"{core.cost_to_target:,.0f}", f"{1e3 * seconds:.2f}"]
    for peer, ratio in zip(peers, ratios, strict=True):
        row += [f"{1e3 * peer.cost_to_target:.2f} ({peer.length}, {peer.success:.2f})"]
        row += [f"{ratio:.2f}"]
    return row, ratios


def measure(instances: list[Instance], engine: RtlEngine, mhz: float, large: bool) -> str:
    rows, all_ratios = [], []
    for instance in instances:
        lengths = list(core_attempts(instance, large))
        # A long anneal is counted in a shorter one, which has the same dither in fewer steps.
        clocks = clocks_a_period(instance, engine, *((50, 1) if large else (lengths[0][0], 4)))
        tried = [Attempts(periods, success, periods * clocks) for periods, success in lengths]
        peers = best_annealing(instance, large)
        row, ratios = compare(instance, tried[0], peers, mhz)
        rows.append(row)
        all_ratios.append(ratios)
        if (best := min(tried, key=_COST)) is not tried[0]:
            rows.append(["  best length", *compare(instance, best, peers, mhz)[0][1:]])
    stock, tuned = gmean(all_ratios)
    mean = f"Geometric means, with default settings: {stock:.2f} of SA, {tuned:.2f} of tuned SA"
    return f"{markdown_table(HEADER, rows)}\n\n{mean}\n"


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--only", default="*", help="A glob for the instances' file names.")
@click.option("--mhz", type=float, help="The core's Fmax.  [default: route it, which is slow]")
def main(data: Path, only: str, mhz: float | None) -> None:
    instances, mhz = list(read_instances(data, only)), mhz or routed_mhz()
    if fitting := [instance for instance in instances if instance.nodes == CORE.neurons]:
        click.echo(f"{CORE} at {mhz:.1f} MHz\n")
        with closing(RtlEngine(**asdict(CORE))) as engine:
            click.echo(measure(fitting, engine, mhz, large=False))
    if large := [instance for instance in instances if instance.target < instance.best]:
        click.echo("Default cores of each size, not routed, if they had the same clock\n")
        with closing(RtlEngine()) as engine:
            large.sort(key=lambda each: each.nodes)
            click.echo(measure(large, engine, mhz, large=True))


if __name__ == "__main__":
    main()
