"""``pllonn build``"""

import sys
from dataclasses import asdict
from pathlib import Path

import click

from pllonn.boards import flow
from pllonn.boards.catalog import BOARDS, Board, find_board
from pllonn.boards.cores import Blueprint, with_trials
from pllonn.boards.flow import programming
from pllonn.boards.flow.building import build
from pllonn.boards.resources.parts import PLACERS, Part
from pllonn.boards.resources.sizing import hopeless, with_margin
from pllonn.errors import InputError
from pllonn.frames import DEFAULT_BAUD
from pllonn.scripts.options import json_option, settings_options
from pllonn.scripts.options.cores import CoreRequest, core_options, probe_option, say, trials_option
from pllonn.scripts.options.paths import output_folder
from pllonn.scripts.output import print_json
from pllonn.scripts.output.resources import resource_lines
from pllonn.settings import Settings

_SUFFIXES = "asc bat bin bit config cst fs il json lpf pcf rpt sdc sh svf tcl tim v xdc ys"
_WRITTEN = [f"*pllonn_*.{suffix}" for suffix in _SUFFIXES.split()]


@click.command()
@click.option("--board", "name", required=True, help=f"{', '.join(BOARDS)}, or module:Platform.")
@click.option(
    "-o",
    "--output",
    type=output_folder(*_WRITTEN, *(f"failed/{name}" for name in _WRITTEN)),
    default="build",
    show_default=True,
    help="Folder for the bitstream and the logs.",
)
@click.option("--program", is_flag=True, help="Load the bitstream into the board.")
@click.option(
    "--flash", is_flag=True, help="Load it into the flash, so that it survives power-off."
)
@click.option("--clock", type=float, metavar="MHZ", help="[default: one that the design meets]")
@click.option("--baud", type=click.IntRange(min=9600), default=DEFAULT_BAUD, show_default=True)
@click.option("--tick-rate", type=float, metavar="HZ", help="Of the button's runs.")
@click.option(
    "--placer",
    type=click.Choice(PLACERS),
    help="static may give a faster clock, or may never end.  [default: heap]",
)
@click.option("--placer-seed", type=click.IntRange(0, 2**31 - 1), default=1, show_default=True)
@click.option("--keep-files", is_flag=True, help="Keep the netlist and the other working files.")
@core_options
@trials_option("1 if there is room, else 0")
@probe_option
@settings_options
@json_option
def command(
    request: CoreRequest,
    net: Path | None,
    name: str,
    output: Path,
    program: bool,
    flash: bool,
    clock: float | None,
    baud: int,
    tick_rate: float | None,
    placer: str | None,
    placer_seed: int,
    keep_files: bool,
    trials: int | None,
    probe: Path | None,
    settings: Settings,
    as_json: bool,
) -> None:
    """Make a bitstream for a board, with a serial link to the core.

    With NET, the core has its size and holds its weights, a probe and the settings given here, and
    the board's button runs it. A host can load other networks and settings at any time.
    """
    if ":" in name:
        sys.path.append(str(Path.cwd()))
    board = find_board(name)
    if program or flash:
        programming.require_programmable(board, flash=flash)

    def core_for(room: Part | None) -> Blueprint:
        core = request.source(settings, probe, room, trials=trials)
        return with_trials(core, room if trials is None else board.part, trials)

    def attempt(core: Blueprint) -> flow.BuildReport:
        say(f"Building for the {board.name}: {core.describe()}")
        return build(
            core,
            board,
            output,
            clock_mhz=clock,
            baud=baud,
            tick_hz=tick_rate,
            trials=core.trials,
            placer=placer,
            seed=placer_seed,
            keep_files=keep_files,
            say=say,
        )

    source = core_for(board.part)
    if not source.preload and settings != Settings():
        raise InputError("settings are preloaded with a network, but none was given")
    try:
        report = attempt(source)
    except flow.DoesNotFit:
        # What the user left open was chosen by estimate, to fill the part.
        if (
            not board.part
            or request.filter_design
            or hopeless(source.design, board.part, linked=True)
        ):
            raise
        smaller = core_for(with_margin(board.part))
        if (smaller.design, smaller.trials) == (source.design, source.trials):
            raise
        say("That does not fit: trying a smaller core")
        report = attempt(source := smaller)
    if as_json:
        print_json(
            report.to_json()
            | {"baud": baud, "trial_cores": source.trials, "design": asdict(source.design)}
        )
    else:
        click.echo("\n".join(_lines(report, board)))
    if (program or flash) and report.bitstream:
        programming.program(board, report.bitstream, flash=flash)


def _lines(report: flow.BuildReport, board: Board) -> list[str]:
    clock = f"{'Clock':<12}{report.clock_mhz:g} MHz"
    if report.used is None:
        assert report.script
        how = f"run `sh {report.script.name}` in {report.script.parent}"
        return [clock, f"Wrote a plan for the vendor's tools: {how}"]
    timing = f"met; Fmax {report.fmax_mhz} MHz"
    if report.fmax_mhz is None:
        timing = "met with a margin; no Fmax is given, as nextpnr's Gowin delays are incomplete"
    return [
        *resource_lines(report.used, board.part),
        f"{clock}, {timing}",
        f"{'Bitstream':<12}{report.bitstream}",
    ]
