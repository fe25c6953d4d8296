"""``pllonn train``"""

import math
import re
from pathlib import Path

import click

from pllonn.design import MAX_NEURONS
from pllonn.errors import InputError
from pllonn.files.network_file import check_replaceable, is_network_file
from pllonn.files.patterns import read_patterns
from pllonn.files.patterns.images import MAX_PICTURE_PIXELS
from pllonn.memory import delay_aware
from pllonn.memory.learning import RULES
from pllonn.network import Network, train
from pllonn.patterns import MAX_PIXELS
from pllonn.patterns.pictures import Fitting
from pllonn.scripts.options import (
    given_delay,
    given_header,
    given_hertz,
    header_option,
    json_option,
    one_of,
)
from pllonn.scripts.options.paths import Output, labels_option
from pllonn.scripts.output import progress_bar, show_notes
from pllonn.scripts.output.training_report import report
from pllonn.types import Shape


def _shape(text: str | None, most: int) -> Shape | None:
    if text is None:
        return None
    if not (found := re.fullmatch(r"\s*(\d{1,9})\s*[xX×*,]\s*(\d{1,9})\s*", text)):
        raise InputError(f"a size must be a width and a height, such as 16x12, not {text!r}")
    if not 2 <= math.prod(shape := (int(found[2]), int(found[1]))) <= most:
        raise InputError(f"a pattern has from 2 to {most:,} pixels, so cannot be {text}")
    return shape


def _grey_level(text: str) -> float | None:
    if text.lower() == "auto":
        return None
    try:
        level = float(text.removesuffix("%"))
    except ValueError:
        raise InputError(
            f"a threshold must be auto or like 128, 0.5 or 50%, not {text!r}"
        ) from None
    return level * (2.55 if text.endswith("%") else 255 if level < 1 else 1)


@click.command()
@click.argument("sources", metavar="PATTERNS...", nargs=-1, type=Path)
@click.option(
    "-o",
    "--output",
    metavar="NET",
    required=True,
    type=Output(ours=is_network_file),
    help="The file to write.",
)
@click.option("--chars", help="The characters to take from a font, such as ABC, A-Z0-9 or !-~.")
@click.option(
    "--rule",
    type=one_of((*RULES, delay_aware.RULE)),
    help=f"The learning rule.  [default: basin; with a delay for each wire, {delay_aware.RULE}]",
)
@click.option(
    "--hidden",
    metavar="H",
    type=click.IntRange(min=0),
    help="Add so many neurons that are not pixels.  [default: none; with --classify, 256 or more]",
)
@click.option("--classify", is_flag=True, help="Learn to name the classes of the patterns.")
@labels_option
@click.option("--weight-bits", default=5, show_default=True, help="Width of a signed weight.")
@click.option("--weights", type=Path, help="Import a graph, or a matrix of w[i, j] from j to i.")
@click.option(
    "--directed/--undirected",
    default=None,
    help="Whether a row of an edge list is one wire, or one each way.  [default: by its look]",
)
@click.option("--delay", metavar="FILE", help="Allow for these wires' delays, and keep them.")
@click.option("--frequency", metavar="HZ", help="The oscillators' frequency, for delays in time.")
@click.option("--size", metavar="WxH", help="Scale pictures, and later probes, to this size.")
@click.option(
    "--shape", metavar="WxH", help="The size that flat patterns have, before any scaling."
)
@click.option(
    "--threshold",
    metavar="[LEVEL]",
    default="auto",
    is_flag=False,
    flag_value="auto",
    help="Greys darker than this (128, 0.5, 50%) are black.  [default: auto, for each picture]",
)
@click.option("--seed", default=0, show_default=True, help="Seeds the training.")
@header_option
@json_option
def command(
    sources: tuple[Path, ...],
    output: Path,
    chars: str | None,
    rule: str | None,
    hidden: int | None,
    classify: bool,
    labels: Path | None,
    weight_bits: int,
    weights: Path | None,
    directed: bool | None,
    delay: str | None,
    frequency: str | None,
    size: str | None,
    shape: str | None,
    threshold: str,
    seed: int,
    as_json: bool,
) -> None:
    """Store patterns in a network file, train a classifier, or import a matrix or a graph.

    PATTERNS are pictures, fonts, arrays, tables, text grids, or folders of them.
    With --weights they are optional, and name the answers that count as recalled.
    """
    if weights and (rule or hidden or classify):
        raise InputError(
            "--weights imports a matrix as it is, so it takes no --rule, --hidden or --classify"
        )
    if directed is not None and not weights:
        raise InputError("--directed and --undirected describe the edge list of --weights")
    # Only the scaled patterns have a neuron for each pixel.
    source_shape = _shape(shape, MAX_PICTURE_PIXELS) if size else None
    most = MAX_NEURONS if weights else MAX_PIXELS
    fitting = Fitting(_shape(size, most), _grey_level(threshold), source_shape)
    layout, header = fitting.shape or _shape(shape, most), given_header()
    check_replaceable(output)
    if frequency and not (delay or weights):
        raise InputError("--frequency converts delays given in time, but there is no --delay")
    delays = None if delay is None else given_delay(delay, frequency)
    patterns = (
        read_patterns(
            sources,
            chars=chars,
            fitting=fitting,
            shape=layout,
            header=header,
            labels=labels,
            greys=classify,
        )
        if sources
        else None
    )
    show_notes(patterns.notes if patterns else ())
    if weights:
        from pllonn.files.couplings.reading import read_couplings

        graph = read_couplings(weights, given_hertz(frequency), header=header, directed=directed)
        show_notes(graph.notes)
        network = Network.from_weights(
            graph,
            weight_bits=weight_bits,
            patterns=patterns,
            shape=layout,
            fitting=fitting,
            delay=delays,
        )
    elif patterns is None:
        raise InputError("give the patterns to store, or a matrix with --weights")
    else:
        with progress_bar(1, "Training") as progress:
            network = train(
                patterns,
                rule=rule,
                hidden=hidden,
                classify=classify,
                weight_bits=weight_bits,
                fitting=fitting,
                seed=seed,
                delay=delays,
                progress=progress,
            )
    network.save(output)
    show_notes(getattr(network.delay, "notes", ()))
    report(network, output, seed, as_json)
