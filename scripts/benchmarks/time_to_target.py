"""Time to a target cut, for the gateware and the model, beside tuned simulated annealing."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import cache, partial
from pathlib import Path

import click
from scipy.stats import gmean

from pllonn.boards.serial_bus import DEFAULT_BAUD
from pllonn.design import SCORE_LAG, Design
from pllonn.errors import DeviceError
from pllonn.files.table_output import markdown_table
from pllonn.hdl.synapses import array_kind
from pllonn.optimise.jobs import plan_job
from pllonn.optimise.solve import maxcut
from pllonn.scripts.benchmarks.annealing.instances import K2000, Attempts, Instance, read_instances
from pllonn.scripts.benchmarks.annealing.peer import tuned_annealing
from pllonn.sim.model import ModelEngine
from pllonn.sim.rtl import RtlEngine

# Each group's core, and its Fmax in MHz on the ULX3S-85F. K2000's does not fit, and borrows one.
CORES = {
    "small": (Design(100, 5, "ising", fold=4, columns=2, max_sum_bits=9), 101.22),
    "g-set": (Design(1024, 2, "ising", fold=32, columns=2, max_sum_bits=9), 71.56),
    "sparse": (Design(10_000, 2, "ising", "wires", fold=313, max_sum_bits=9, wires=40_000), 84.63),
    "k2000": (Design(2000, 2, "ising", fold=32, columns=2, max_sum_bits=12), 71.56),
}
LARGE = {"g-set": ("G1", "G11", "G14", "G43", "G22"), "sparse": ("G22", "G55", "G70", "G72")}
HEADER = ["Instance", "Target", "Periods", "Success", "Clocks an anneal", "Clocks to target"]
HEADER += ["Core ms", "With upload", "Model ms"]
HEADER += ["SA ms (sweeps, success)", "SA / core", "SA / model"]
# Steps of one neuron from which a success rate is estimated, and from which clocks are counted.
_MODEL_STEPS, _GATEWARE_STEPS = 400_000_000, 500_000
_MOST_ANNEALS = 4096
# The wires array reads every wire on every tick, so a short anneal gives a long one's clocks.
_WIRED_PERIODS = 100
# A word is four bytes, each with a start and a stop bit. Frames add a little, which is left out.
_WORD_SECONDS = 4 * 10 / DEFAULT_BAUD


@dataclass(frozen=True)
class Times:
    """One instance's anneals on each machine. An instance without a core has no clocks."""

    instance: Instance
    model: Attempts
    peer: Attempts
    clocks: float | None


def default_periods(instance: Instance) -> int:
    return plan_job(instance.graph.ising(), ModelEngine()).schedule.periods


@cache
def on_the_model(instance: Instance, periods: int, steps: int = _MODEL_STEPS) -> Attempts:
    """Anneals, whose share of the job's set-up is counted."""
    runs = min(max(32, steps // (periods * instance.nodes)), _MOST_ANNEALS)
    start = time.process_time()
    found = maxcut(instance.graph, runs=runs, periods=periods)
    seconds = time.process_time() - start
    return Attempts(periods, float((found.values >= instance.target).mean()), seconds / runs)


def clocks_an_anneal(instance: Instance, engine: RtlEngine, periods: int) -> float:
    """Counted over whole anneals of the gateware, whose answer must be the model's."""
    restarts = max(1, _GATEWARE_STEPS // (periods * instance.nodes))
    solve = partial(maxcut, instance.graph, periods=periods, runs=1, restarts=restarts)
    gateware = solve(engine=engine)
    if (gateware.side != solve().side).any():
        raise DeviceError(f"{instance.name}: the gateware's answer is not the model's")
    assert gateware.search.clocks is not None
    return int(gateware.search.clocks[0]) / restarts


def compare(instances: Sequence[Instance], core: Design, mhz: float) -> str:
    """A table and its geometric means. Instances that the core cannot hold run on the model."""
    measured = []
    with closing(RtlEngine(**asdict(core))) as engine:
        for instance in instances:
            model = on_the_model(instance, default_periods(instance))
            fits = instance.nodes <= core.neurons
            counted = _WIRED_PERIODS if core.wired else model.length
            scale = (model.length + SCORE_LAG) / (counted + SCORE_LAG)
            clocks = scale * clocks_an_anneal(instance, engine, counted) if fits else None
            measured.append(Times(instance, model, tuned_annealing(instance), clocks))
    # The weights, a bias for each neuron and the answer.
    link = (array_kind(core).upload_length() + core.neurons * 33 / 32) * _WORD_SECONDS
    rows, on_core, uploaded, on_model = [], [], [], []
    for times in measured:
        model, peer = times.model, times.peer.seconds_to_target
        hardware = [""] * 4
        if times.clocks:
            seconds = model.needed * times.clocks / (mhz * 1e6)
            on_core.append(peer / seconds)
            uploaded.append(peer / (seconds + link))
            hardware = [f"{times.clocks:,.0f}", f"{model.needed * times.clocks:,.0f}"]
            hardware += [_ms(seconds), _ms(seconds + link)]
        on_model.append(peer / model.seconds_to_target)
        row = [times.instance.name, times.instance.target, model.length, f"{model.success:.2f}"]
        row += [*hardware, _ms(model.seconds_to_target)]
        row += [f"{_ms(peer)} ({times.peer.length}, {times.peer.success:.2f})"]
        rows.append([*row, f"{on_core[-1]:.1f}" if times.clocks else "", f"{on_model[-1]:.1f}"])
    return (
        f"{core} at {mhz:g} MHz\n\n{markdown_table(HEADER, rows)}\n\n"
        f"Geometric means of SA's time over the core's: {gmean(on_core):.1f}, or "
        f"{gmean(uploaded):.2g} with the upload; over the model's: {gmean(on_model):.1f}"
    )


def against_published(instance: Instance, core: Design, mhz: float) -> str:
    """For an instance whose times on other machines are published, so SA is not run."""
    rows, default = [], default_periods(instance)
    with closing(RtlEngine(**asdict(core))) as engine:
        for periods in (default, default // 10):
            model = on_the_model(instance, periods, _MODEL_STEPS // 8)
            each = clocks_an_anneal(instance, engine, periods)
            clocks = model.needed * each
            row = [periods, f"{model.success:.2f}", f"{each:,.0f}", f"{clocks:,.0f}"]
            rows.append([*row, _ms(clocks / (mhz * 1e6)), _ms(model.seconds_to_target)])
    header = ["Periods", "Success", "Clocks an anneal", "Clocks to target", "Core ms", "Model ms"]
    return f"{core} at {mhz:g} MHz\n\n{markdown_table(header, rows)}"


def _ms(seconds: float) -> str:
    return f"{1e3 * seconds:,.{2 if seconds < 0.01 else 1 if seconds < 0.1 else 0}f}"


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("groups", nargs=-1, type=click.Choice(list(CORES)))
@click.option("--mhz", type=float, help="The cores' clock.  [default: each one's Fmax]")
def main(data: Path, groups: tuple[str, ...], mhz: float | None) -> None:
    named = read_instances(data.resolve())
    for group in groups or CORES:
        core, routed_mhz = CORES[group]
        if group == "k2000":
            table = against_published(named[K2000], core, mhz or routed_mhz)
        else:
            names = LARGE.get(group) or [
                name for name in named if named[name].nodes == core.neurons
            ]
            table = compare([named[name] for name in names], core, mhz or routed_mhz)
        click.echo(f"## {group}\n\n{table}\n")


if __name__ == "__main__":
    main()
