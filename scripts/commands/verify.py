"""``pllonn verify``"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np

from pllonn.boards.cores import blueprint
from pllonn.design import SQUARE_WAVE
from pllonn.engines import open_engine, open_filter_engine
from pllonn.network import Network
from pllonn.orthogonal.design import FilterDesign
from pllonn.patterns import flip
from pllonn.program import Program
from pllonn.program.choice import wanted_design
from pllonn.program.records import Engine
from pllonn.scripts import options
from pllonn.scripts.options.filters import filter_core_options
from pllonn.scripts.options.paths import FILE
from pllonn.scripts.options.shares import SHARE
from pllonn.scripts.options.slots import slot_options, twin_options
from pllonn.scripts.output import print_json, progress_bar
from pllonn.settings import Settings
from pllonn.sim.orthogonal.trials import trial_programs
from pllonn.sim.scoreboard import compare

if TYPE_CHECKING:
    from pllonn.optimise.problems import Ising

_FILTER_TICKS = {"icarus": 24, "rtl": 600, "board": 600, "mapped": 600}
# The first anneal of a run is compared tick by tick, and both at full speed.
_RESTARTS = 2


@click.command()
@click.argument("net", type=click.Path(path_type=Path), required=False)
@click.option(
    "--engine",
    type=options.one_of(("icarus", "rtl", "board", "mapped")),
    default="icarus",
    show_default=True,
    help="The exported Verilog under cocotb, the compiled gateware, a board or a mapped core.",
)
@options.place_options
@click.option("--maxcut", type=FILE, help="Verify the annealer, on this graph.")
@click.option("--qubo", type=FILE, help="Verify the annealer, on this QUBO.")
@click.option("--probes", type=click.IntRange(1, 10_000), default=1, show_default=True)
@click.option(
    "--flip",
    "share",
    type=SHARE,
    default=0.15,
    show_default=True,
    help="Share of each probe's pixels that is flipped.",
)
@options.design_options
@slot_options
@twin_options
@filter_core_options
@options.settings_options
@options.json_option
def command(
    net: Path | None,
    engine: str,
    place: dict[str, Any],
    maxcut: Path | None,
    qubo: Path | None,
    probes: int,
    share: float,
    design_choices: dict[str, Any],
    slots: dict[str, Any],
    twins: dict[str, Any],
    filter_design: FilterDesign | None,
    settings: Settings,
    as_json: bool,
) -> None:
    """Compare every neuron's state with the model, on every tick.

    Fails, naming the first tick and neuron that differ, unless all are equal. With --maxcut or
    --qubo it compares the annealer, over --probes runs. With --filter it compares the
    orthogonal-filter core, on random weights and inputs.
    """
    # Icarus gets the core that the rtl engine would compile.
    link: dict[str, Any] = {"name": engine.replace("icarus", "rtl"), **place}
    if slots and engine in ("board", "mapped"):
        raise click.UsageError("a board's blocks are in its bitstream: give only their twins")
    if not filter_design and sum(map(bool, (net, maxcut, qubo))) != 1:
        raise click.UsageError("give a network file or --filter, --maxcut or --qubo, but only one")
    opener: Any
    if not filter_design:
        opener = open_engine(**link, **design_choices, **slots)
    elif net or maxcut or qubo or design_choices or twins or settings != Settings():
        raise click.UsageError("--filter takes neither a network nor a network's options")
    else:
        choices = {key: getattr(filter_design, key) for key in ("detector", "array", "weight_bits")}
        opener = open_filter_engine(**link, **choices)
    with progress_bar(probes, "Verifying") as progress, opener as opened:
        programs: list[Any]
        if filter_design:
            programs = list(trial_programs(filter_design, _FILTER_TICKS[engine]))
        elif net:
            programs = [_recall(Network.load(net), opened, settings, probes, share)]
        else:
            programs = [_anneal(_read_problem(maxcut, qubo), opened, settings, probes)]
        core = blueprint(programs[0].design, **slots)
        if engine == "icarus":
            from pllonn.sim.verification import verify_verilog

            ticks = verify_verilog(core.make(), programs, progress=progress, **twins)
        else:
            ticks = sum(compare(opened, each, progress=progress, **twins) for each in programs)
    if filter_design:
        facts, subject = {"channels": filter_design.channels}, core.describe()
    else:
        facts = {"neurons": programs[0].probes.shape[1], "ticks": ticks}
        subject = f"{facts['neurons']} neurons, every state on each of {ticks} ticks"
    if as_json:
        print_json({"equal": True, "engine": engine} | facts)
    else:
        click.echo(f"The gateware ({engine}) equals the model: {subject}.")


def _recall(
    network: Network, engine: Engine, settings: Settings, count: int, share: float
) -> Program:
    """Recalls or, on a core that can only anneal, searches for the network's deepest minimum."""
    given, settings = settings, network.settings_for(settings)
    design = engine.core_for(wanted_design(network.weights, settings, network.weight_bits))
    if not design.has(SQUARE_WAVE):
        from pllonn.optimise.problems import Ising

        problem = Ising(-1.0 * network.weights, np.zeros(network.neurons))
        return _anneal(problem, engine, given, count)
    return network.plan(_probes(network, count, share, settings.seed), settings, design)


def _read_problem(maxcut: Path | None, qubo: Path | None) -> "Ising":
    from pllonn.files.graphs import read_graph, read_qubo

    if maxcut:
        return read_graph(maxcut, header=options.given_header()).ising()
    assert qubo
    return read_qubo(qubo, header=options.given_header()).ising()


def _anneal(problem: "Ising", engine: Engine, settings: Settings, runs: int) -> Program:
    from pllonn.optimise.jobs import plan_job

    if settings != Settings(periods=settings.periods, seed=settings.seed):
        raise click.UsageError("the annealer takes no settings but --periods and --seed")
    choices: dict[str, Any] = {"periods": settings.periods, "seed": settings.seed, "runs": runs}
    return plan_job(problem, engine, restarts=_RESTARTS, **choices).program


def _probes(network: Network, count: int, share: float, seed: int) -> np.ndarray:
    """Damaged copies of stored patterns, or noise if the network has none."""
    rng = np.random.default_rng(seed)
    if not len(network.patterns):
        return rng.choice([-1, 1], (count, network.pixels))
    return flip(rng.choice(network.patterns, count), share, rng)
