"""``pllonn recall``"""

from pathlib import Path

import click

from pllonn.engine import Engine
from pllonn.files.arrays import read_phases
from pllonn.files.outputs import refuse_overwriting
from pllonn.files.patterns import read_probes
from pllonn.network import Network
from pllonn.patterns import Patterns, flip
from pllonn.recalls import Recalls
from pllonn.scripts.options import (
    engine_options,
    json_option,
    print_json,
    progress_bar,
    settings_options,
    show_notes,
)
from pllonn.scripts.shares import SHARE
from pllonn.settings import Settings
from pllonn.terminal import side_by_side

MOST_DRAWN = 40


@click.command()
@click.argument("network_file", metavar="NET", type=Path)
@click.argument("sources", metavar="PROBES...", nargs=-1, required=True, type=Path)
@click.option("--chars", help="The characters to take from a font.  [default: those stored]")
@click.option("--flip", "share", type=SHARE, help="First flip this share of each probe's pixels.")
@click.option("--phases", "phases_file", type=Path, help="Initial phases, in degrees.")
@click.option(
    "--plot",
    "plots",
    type=Path,
    multiple=True,
    help="Draw phase and frequency (.png, .svg, .pdf) or the image settling (.gif). Repeatable.",
)
@settings_options
@engine_options
@json_option
def command(
    network_file: Path,
    sources: tuple[Path, ...],
    chars: str | None,
    share: float | None,
    phases_file: Path | None,
    plots: tuple[Path, ...],
    settings: Settings,
    engine: Engine,
    as_json: bool,
) -> None:
    """Recall stored patterns from probes.

    PROBES are files or folders of any kind that `train` reads. Each ends as recalled, spurious
    (locked on no stored pattern) or unlocked.
    """
    network = Network.load(network_file)
    probes = read_probes(sources, network, chars=chars)
    phases = read_phases(phases_file, network.shape, len(probes)) if phases_file else None
    refuse_overwriting(plots, [network_file, phases_file, *sources])
    trace_every = None
    if plots:
        from pllonn.plots import recall as plotting

        plotting.check_plots(plots, len(probes))
        trace_every = plotting.sample_time(settings)
    with progress_bar(len(probes), "Recalling") as progress:
        recalls = network.recall(
            flip(probes, share, settings.seed) if share else probes,
            settings,
            engine=engine,
            phases=phases,
            detail=as_json,
            trace_every=trace_every,
            progress=progress,
        )
    show_notes(recalls.runs.notes)
    for path in plots:
        plotting.plot_recalls(path, recalls, probes.names, network.shape)
    if as_json:
        setup = {"correction": settings.correction_used, "engine": engine.name}
        results = (
            {"probe": name, **recall.as_record(), "correction": settings.correction_used}
            for name, recall in zip(probes.names, recalls, strict=True)
        )
        print_json({"results": results, **setup, "seed": settings.seed})
    else:
        _show(recalls, probes)
        tally = f"{recalls.recalled.sum()} of {len(recalls)} recalled"
        click.echo(f"{tally}; engine {engine.name}, correction {settings.correction_used}.")


def _show(recalls: Recalls, probes: Patterns) -> None:
    for name, probe, recall in zip(probes.names, recalls.probes, recalls, strict=True):
        click.echo(f"{name}: {recall}")
        if len(probes) <= MOST_DRAWN:
            pair = {"probe": probe, "result": recall.pattern}
            click.echo(side_by_side(pair, probes.shape) + "\n")
