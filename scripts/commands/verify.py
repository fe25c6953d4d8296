"""``pllonn verify``"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np

from pllonn.boards.driver import Driver
from pllonn.design import SQUARE_WAVE
from pllonn.engines import check_engine_options, open_engine, open_filter_engine
from pllonn.network import Network
from pllonn.orthogonal.design import FilterDesign
from pllonn.patterns import flip
from pllonn.program import Program, plan, wanted_design
from pllonn.program.records import Engine
from pllonn.scripts import options
from pllonn.scripts.options.filters import filter_core_options
from pllonn.scripts.options.shares import SHARE
from pllonn.settings import Settings
from pllonn.sim.orthogonal import scoreboard as filter_scoreboard
from pllonn.sim.orthogonal.trials import trial_programs
from pllonn.sim.rtl import RtlEngine
from pllonn.sim.scoreboard import compare
from pllonn.types import Progress

if TYPE_CHECKING:
    from pllonn.optimise.problems import Ising

_FILTER_TICKS = 600
# The first anneal of a run is compared tick by tick, and both at full speed.
_RESTARTS = 2
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("net", type=click.Path(path_type=Path), required=False)
@click.option(
    "--engine",
    type=options.one_of(("icarus", "rtl", "board")),
    default="icarus",
    show_default=True,
    help="The exported Verilog under cocotb, the compiled gateware, or a board.",
)
@click.option("--port", **options.ENGINE_OPTIONS["--port"])
@click.option("--baud", **options.ENGINE_OPTIONS["--baud"])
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
@filter_core_options
@options.settings_options
@options.json_option
def command(
    net: Path | None,
    engine: str,
    port: str | None,
    baud: int | None,
    maxcut: Path | None,
    qubo: Path | None,
    probes: int,
    share: float,
    design_choices: dict[str, Any],
    filter_design: FilterDesign | None,
    settings: Settings,
    as_json: bool,
) -> None:
    """Compare every neuron's state with the model, on every tick.

    Fails, naming the first tick and neuron that differ, unless all are equal. With --maxcut or
    --qubo it compares the annealer, over --probes runs. With --filter it compares the
    orthogonal-filter core, on random weights and inputs.
    """
    check_engine_options("model" if engine == "icarus" else engine, port, baud=baud)
    if filter_design:
        if net or maxcut or qubo or design_choices or settings != Settings():
            raise click.UsageError("--filter takes neither a network nor a network's options")
        _verify_filter(filter_design, engine, port, baud)
        facts, subject = {"channels": filter_design.channels}, filter_design.describe()
    elif sum(map(bool, (net, maxcut, qubo))) == 1:
        # Icarus gets the core that the rtl engine would compile.
        name = "rtl" if engine == "icarus" else engine
        with (
            options.progress_bar(probes, "Verifying") as progress,
            open_engine(name, port=port, baud=baud, **design_choices) as opened,
        ):
            if net:
                program = _recall(Network.load(net), opened, settings, probes, share)
            else:
                program = _anneal(_read_problem(maxcut, qubo), opened, settings, probes)
            ticks = _verify_network(program, engine, opened, progress)
        facts = {"neurons": program.probes.shape[1], "ticks": ticks}
        subject = f"{facts['neurons']} neurons, every state on each of {ticks} ticks"
    else:
        raise click.UsageError("give a network file or --filter, --maxcut or --qubo, but only one")
    if as_json:
        options.print_json({"equal": True, "engine": engine} | facts)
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
    return plan(network.weights, _probes(network, count, share, settings.seed), settings, design)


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
        return rng.choice([-1, 1], (count, network.neurons))
    return flip(rng.choice(network.patterns, count), share, rng)


def _verify_network(program: Program, engine: str, opened: Engine, progress: Progress) -> int:
    if engine == "icarus":
        from pllonn.hdl.core import Core
        from pllonn.sim.verification import verify_verilog

        return verify_verilog(Core(program.design), [program], progress=progress)
    driver = opened.driver(program.design) if isinstance(opened, RtlEngine) else opened
    assert isinstance(driver, Driver)
    return compare(driver, program, progress=progress)


def _verify_filter(design: FilterDesign, engine: str, port: str | None, baud: int | None) -> None:
    if engine == "icarus":
        from pllonn.hdl.orthogonal.core import FilterCore
        from pllonn.sim.verification import verify_filter_verilog

        return verify_filter_verilog(FilterCore(design))
    choices = {name: getattr(design, name) for name in ("detector", "array", "weight_bits")}
    with open_filter_engine(engine, port=port, baud=baud, **choices) as opened:
        for program in trial_programs(design, ticks=_FILTER_TICKS):
            filter_scoreboard.compare(opened, program)
