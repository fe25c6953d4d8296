"""``pllonn train``"""

import math
import re
from pathlib import Path

import click

from pllonn.errors import InputError
from pllonn.files.matrices import read_matrix
from pllonn.files.network_file import check_replaceable, is_network_file
from pllonn.files.patterns import read_patterns
from pllonn.files.patterns.images import MAX_PICTURE_PIXELS
from pllonn.memory import delay_aware
from pllonn.memory.evaluation import mending
from pllonn.memory.learning import RULES
from pllonn.memory.scoring import Score
from pllonn.network import Network, train
from pllonn.patterns import MAX_PIXELS, describe_shape
from pllonn.patterns.pictures import Fitting
from pllonn.scripts.options import (
    given_delay,
    given_header,
    header_option,
    json_option,
    one_of,
    print_json,
    progress_bar,
    show_notes,
)
from pllonn.scripts.options.paths import Output
from pllonn.settings import extremes
from pllonn.types import Shape

SHOWN_NAMES = 30


def _shape(text: str | None, most: int = MAX_PIXELS) -> Shape | None:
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
@click.option("--weight-bits", default=5, show_default=True, help="Width of a signed weight.")
@click.option("--weights", metavar="MATRIX", type=Path, help="Import w[i, j], from j to i.")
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
@click.option("--seed", default=0, show_default=True, help="Seeds basin training.")
@header_option
@json_option
def command(
    sources: tuple[Path, ...],
    output: Path,
    chars: str | None,
    rule: str | None,
    weight_bits: int,
    weights: Path | None,
    delay: str | None,
    frequency: str | None,
    size: str | None,
    shape: str | None,
    threshold: str,
    seed: int,
    as_json: bool,
) -> None:
    """Store patterns in a network file, or import a weight matrix.

    PATTERNS are pictures, fonts, arrays, tables, text grids, or folders of them.
    With --weights they are optional, and name the answers that count as recalled.
    """
    if weights and rule:
        raise InputError("--weights imports a matrix as it is, so it takes no --rule")
    # Only the scaled patterns have a neuron for each pixel.
    source_shape = _shape(shape, MAX_PICTURE_PIXELS) if size else None
    fitting = Fitting(_shape(size), _grey_level(threshold), source_shape)
    layout, header = fitting.shape or _shape(shape), given_header()
    check_replaceable(output)
    if frequency and not (delay or weights):
        raise InputError("--frequency converts delays given in time, but there is no --delay")
    delays = None if delay is None else given_delay(delay, frequency)
    patterns = (
        read_patterns(sources, chars=chars, fitting=fitting, shape=layout, header=header)
        if sources
        else None
    )
    show_notes(patterns.notes if patterns else ())
    if weights:
        network = Network.from_weights(
            read_matrix(weights, header),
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
                weight_bits=weight_bits,
                fitting=fitting,
                seed=seed,
                delay=delays,
                progress=progress,
            )
    network.save(output)
    show_notes(getattr(network.delay, "notes", ()))
    _report(network, output, seed, as_json)


def _report(network: Network, output: Path, seed: int, as_json: bool) -> None:
    mended = mending(network, seed) if network.names else {}
    unstable, twins = network.unstable(), network.twins()
    if as_json:
        facts = (
            "neurons",
            "shape",
            "names",
            "classes",
            "rule",
            "weight_bits",
            "quantisation_error",
        )
        print_json(
            {name: getattr(network, name) for name in facts}
            | {
                "unstable": list(unstable),
                "mending": [
                    {"flipped": count, **score.counts()} for count, score in mended.items()
                ],
                "duplicates": [twin[:2] for twin in twins if not twin[2]],
                "inverses": [twin[:2] for twin in twins if twin[2]],
            }
        )
    else:
        click.echo(_summary(network, output, all_stable=not unstable))
        if mended:
            click.echo(_mending(mended, network.neurons))
    if mended and not any(score.correct for score in mended.values()):
        show_notes(
            [f"this network mends no damage, not even one flipped pixel. {_advice(network)}."]
        )
    show_notes(
        f"{name} is {'the inverse' if inverted else 'a duplicate'} of {earlier}, "
        "so the two are one state of the network"
        for name, earlier, inverted in twins[:SHOWN_NAMES]
    )
    blanks = [
        f"{name} is all {'black' if pattern[0] > 0 else 'white'}"
        for name, pattern in zip(network.names, network.patterns, strict=True)
        if pattern.min() == pattern.max()
    ]
    show_notes(blanks[:SHOWN_NAMES])
    if unstable:
        show_notes([_instability(network, list(unstable))])


def _summary(network: Network, output: Path, all_stable: bool) -> str:
    count = len(network.names)
    lines = [f"Wrote {output}: {network.neurons} neurons, {network.weight_bits}-bit weights."]
    if network.quantisation_error is None:
        how = f"by the {network.rule} rule"
    else:
        how = "with the imported weights"
        lines.append(f"Quantisation error: {100 * network.quantisation_error:.3g} % rms.")
    if count:
        stored = f"{count} pattern{'s' * (count > 1)} of {describe_shape(network.shape)}"
        if classes := len(set(network.classes) - {None}):
            stored += f" in {classes} class{'es' * (classes > 1)}"
        lines.append(f"Stored {stored} {how}{'; all are stable' * all_stable}.")
    if network.delay is not None:
        longest = extremes(network.delay)[1]
        lines.append(f"It keeps its delays, of up to {longest:.4g}°, which runs use by default.")
    return "\n".join(lines)


def _mending(scores: dict[int, Score], neurons: int) -> str:
    lines = [f"Damage that it mends, in {scores[1].trials} copies each, on the model:"]
    for count, score in scores.items():
        share = f"{100 * score.accuracy:.3g} % recalled" if score.correct else "none recalled"
        lines.append(f"  {count} of {neurons} pixels flipped: {share}")
    return "\n".join(lines)


def _advice(network: Network) -> str:
    if network.rule not in ("basin", delay_aware.RULE):
        return "The default rule, basin, holds far more"
    return "Try more weight bits, more pixels or fewer patterns"


def _instability(network: Network, names: list[str]) -> str:
    shown = ", ".join(names[:SHOWN_NAMES]) + ", ... (--json lists all)" * (len(names) > SHOWN_NAMES)
    return (
        f"{len(names)} of {len(network.names)} patterns are not stable after quantisation: "
        f"{shown}. {_advice(network)}."
    )
