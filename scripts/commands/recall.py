"""``pllonn recall``"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click

from pllonn.files.matrices import read_phases
from pllonn.files.patterns import read_mask, read_probes
from pllonn.memory.recalls import Recall
from pllonn.network import Network
from pllonn.patterns import flip
from pllonn.patterns.unknown import with_nan
from pllonn.program.draws import batch_seed
from pllonn.program.records import Engine
from pllonn.scripts.options import engine_options, given_header, json_option, settings_options
from pllonn.scripts.options.paths import OUTPUT
from pllonn.scripts.options.shares import SHARE
from pllonn.scripts.output import print_json, progress_bar, show_notes
from pllonn.scripts.output.drawing import side_by_side
from pllonn.settings import Settings
from pllonn.types import Shape, Spins

MOST_DRAWN = 40
# Probes are run and printed in batches of this many pixels, which bounds the memory in use.
BATCH_PIXELS = 2**20

_Answer = tuple[str, Spins, Recall]


@click.command()
@click.argument("network_file", metavar="NET", type=Path)
@click.argument("sources", metavar="PROBES...", nargs=-1, required=True, type=Path)
@click.option("--chars", help="The characters to take from a font.  [default: those stored]")
@click.option("--flip", "share", type=SHARE, help="First flip this share of each probe's pixels.")
@click.option(
    "--mask", type=Path, help="A pattern that is black, or 1, where the probes are unknown."
)
@click.option("--phases", "phases_file", type=Path, help="Initial phases, in degrees.")
@click.option(
    "--plot",
    "plots",
    type=OUTPUT,
    multiple=True,
    help="Draw phase and frequency (.png, .svg, .pdf) or the image settling (.gif). Repeatable.",
)
@click.option("--lattice", type=OUTPUT, help="Draw one probe's phases as a lattice, over time.")
@settings_options
@engine_options
@json_option
def command(
    network_file: Path,
    sources: tuple[Path, ...],
    chars: str | None,
    share: float | None,
    mask: Path | None,
    phases_file: Path | None,
    plots: tuple[Path, ...],
    lattice: Path | None,
    settings: Settings,
    engine: Engine,
    as_json: bool,
) -> None:
    """Recall stored patterns from probes.

    PROBES are files or folders of any kind that `train` reads. Each ends as recalled, spurious
    (locked on no stored pattern) or unlocked. Unknown pixels are filled in, and a classifier
    names each probe's class.
    """
    network, header = Network.load(network_file), given_header()
    settings = network.settings_for(settings)
    probes = read_probes(sources, network, chars=chars, header=header)
    phases = read_phases(phases_file, network.shape, len(probes), header) if phases_file else None
    trace_every = None
    if plots or lattice:
        from pllonn.plots import recall as plotting
        from pllonn.plots.lattice import check_lattice, plot_lattice

        check_lattice(lattice, len(probes))
        plotting.check_plots(plots, len(probes))
        trace_every = plotting.sample_time(settings)
    spins = flip(probes.spins, share, settings.seed) if share else probes.spins
    if probes.unknown is not None:
        spins = spins * ~probes.unknown
    if mask:
        spins = spins * ~read_mask(mask, network, len(probes), header=header)
    starts = range(0, len(spins), BATCH_PIXELS // network.neurons)

    def answers() -> Iterator[_Answer]:
        noted: set[str] = set()
        for batch, start in enumerate(starts):
            part = slice(start, start + starts.step)
            label = "Recalling" + f" {batch + 1}/{len(starts)}" * (len(starts) > 1)
            with progress_bar(1, label) as progress:
                recalls = network.recall(
                    with_nan(spins[part]),
                    _for_batch(settings, batch),
                    engine=engine,
                    phases=phases if phases is None or len(phases) == 1 else phases[part],
                    detail=as_json,
                    trace_every=trace_every,
                    progress=progress,
                )
            show_notes(note for note in recalls.runs.notes if note not in noted)
            noted.update(recalls.runs.notes)
            for path in plots:  # Few probes may be plotted, so they are one batch.
                plotting.plot_recalls(path, recalls, probes.names, network.shape)
            if lattice:
                plot_lattice(lattice, recalls.runs, network.shape)
            yield from zip(probes.names[part], recalls.probes, recalls, strict=True)

    correction = settings.correction_used
    if as_json:
        results = (
            {"probe": name, **recall.as_record(), "correction": correction}
            for name, _, recall in answers()
        )
        setup = {"correction": correction, "engine": engine.name, "seed": settings.seed}
        print_json({"results": results, **setup})
    else:
        drawn = probes.shape if len(probes) <= MOST_DRAWN else None
        recalled = _show(answers(), drawn, network.classifies)
        click.echo(
            f"{recalled} of {len(probes)} {'classified' if network.classifies else 'recalled'}; "
            f"engine {engine.name}, correction {correction}."
        )


def _for_batch(settings: Settings, batch: int) -> Settings:
    """Later batches draw their own delays, detuning and jitter."""
    return replace(settings, seed=batch_seed(settings.seed, batch)) if batch else settings


def _show(answers: Iterator[_Answer], drawn: Shape | None, classifies: bool) -> int:
    """Print each answer, with pictures if given their shape, and count those recalled."""
    recalled = 0
    for name, probe, recall in answers:
        click.echo(f"{name}: {recall}")
        recalled += recall.match is not None
        if drawn:
            result = {} if classifies else {"result": recall.pattern}
            click.echo(side_by_side({"probe": probe} | result, drawn) + "\n")
    return recalled
