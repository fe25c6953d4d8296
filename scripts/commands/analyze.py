"""``pllonn analyze``: stability, frequency clusters, and four designs under given delays."""

import textwrap
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from pllonn.files.table_output import markdown_table
from pllonn.lab import analysis
from pllonn.lab.analysis import PatternAnalysis
from pllonn.lab.remedies import DESIGNS, Outcome, Prediction
from pllonn.memory.scoring import MAX_TRIALS
from pllonn.network import Network
from pllonn.program.records import Engine
from pllonn.scripts import options
from pllonn.scripts.options.shares import SHARE
from pllonn.scripts.output import print_json, progress_bar, show_notes
from pllonn.settings import Settings
from pllonn.sim.theory.stability import matrix_c

_LISTED_CLUSTERS = 8
_LISTED_NEURONS = 24
# By the theory's verdict and whether the hardware holds the pattern.
_DEPARTURES = {
    ("unstable", True): "Hardware holds patterns that are unstable in theory, because a sum of "
    "square waves crosses zero at a weighted median of the edges, not at their mean: small "
    "disturbances that grow among sine waves move nothing.",
    ("neutral", True): "A neutral pattern has groups of neurons that do not hear each other. "
    "Nothing ties them together, so detuning one group drives them apart.",
    ("stable", False): "Hardware loses patterns that are stable in theory, which considers "
    f"only vanishing disturbances; these runs start up to {analysis.NUDGE_DEGREES}° off.",
}


@click.command("analyze")
@click.argument("net", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--pattern", "names", multiple=True, help="Only this stored pattern; may be repeated."
)
@click.option("--flip", type=SHARE, default=0.1, help="Share of pixels flipped.")
@click.option(
    "--trials",
    type=click.IntRange(1, MAX_TRIALS),
    help=f"Runs per design.  [default: {analysis.TRIALS}; multiplier {analysis.MULTIPLIER_TRIALS}]",
)
@click.option("--matrix-c", "with_c", is_flag=True, help="Give each pattern's matrix C too.")
@options.settings_options
@options.engine_options
@options.json_option
def command(
    net: Path,
    names: tuple[str, ...],
    flip: float,
    trials: int | None,
    with_c: bool,
    settings: Settings,
    engine: Engine,
    as_json: bool,
) -> None:
    """Predict each stored pattern's stability and frequency clusters, and check on hardware.

    With --delay, or the network's own delays, also compare the multiplier, Type-II, sampled and
    calibrated designs, from probes with a tenth of their pixels flipped unless told otherwise.
    """
    for name in ("correction", "divide"):
        if click.get_current_context().params[name] is not None:
            raise click.UsageError(f"analyze tries each correction and divider; leave out --{name}")
    network = analysis.select(Network.load(net), names)
    given = click.get_current_context().params["delay"]
    delays, designs = given is not None or network.delay is not None, []
    with progress_bar(2 if delays else 1, "Analysing") as progress:
        shared: dict[str, Any] = {"settings": settings, "engine": engine, "progress": progress}
        patterns = analysis.analyze(network, **shared)
        if delays:
            designs = analysis.compare_designs(network, flip=flip, trials=trials, **shared)
    notes = _notes(designs) if delays else []
    show_notes(notes)
    documents = [_document(pattern, network, with_c) for pattern in patterns]
    if as_json:
        compared = [run.summary() | {"theory": asdict(theory)} for run, theory in designs]
        report = {"engine": engine.name, "seed": settings.seed, "flip": flip, "notes": notes}
        print_json({"patterns": documents, "designs": compared} | report)
        return
    _show_stability(patterns, engine, trained=network.feedback is not None)
    _show_clusters(patterns, "these delays" if delays else f"{analysis.PAPER_DELAY}°")
    for document in documents if with_c else ():
        click.echo(f"\nMatrix C of {document['name']}")
        for row in document["matrix_c"]:
            click.echo(" ".join(f"{weight:3}" for weight in row))
    if designs:
        _show_designs(designs, flip)


def _notes(designs: Sequence[tuple[Outcome, Prediction]]) -> list[str]:
    notes = [note for outcome, _ in designs for note in outcome.score.notes]
    tried = {outcome.design for outcome, _ in designs}
    notes += [f"this core cannot run the {name} design" for name in DESIGNS if name not in tried]
    return list(dict.fromkeys(notes))


def _document(pattern: PatternAnalysis, network: Network, with_c: bool) -> dict[str, Any]:
    stability = pattern.stability
    document = {
        "name": pattern.name,
        "stable": stability.verdict == "stable",
        "verdict": stability.verdict,
        "lambda_min": stability.lambdas.min(),
        "eigenvalues": stability.eigenvalues.real,
        "eigenvalues_imaginary": stability.eigenvalues.imag,
        "clusters": [[neuron + 1 for neuron in cluster] for cluster in pattern.clusters],
        "cluster_frequencies": pattern.frequencies,
        "hardware": {"verdict": pattern.hardware, "held": pattern.held, "of": analysis.NUDGES},
    }
    if with_c:
        spins = network.patterns[network.names.index(pattern.name)]
        document["matrix_c"] = matrix_c(analysis.dense(network.weights), spins).astype(int)
    return document


def _show_stability(patterns: Sequence[PatternAnalysis], engine: Engine, trained: bool) -> None:
    header = ("pattern", "least λ", "top eigenvalue", "sine theory", f"hardware ({engine.name})")
    rows = [
        (
            pattern.name,
            f"{pattern.stability.lambdas.min():.0f}",
            next((f"{value.real:.3g}" for value in pattern.stability.eigenvalues), "-"),
            pattern.stability.verdict,
            f"{pattern.hardware} ({pattern.held}/{analysis.NUDGES})",
        )
        for pattern in patterns
    ]
    wires = "with the delays that it was trained for" if trained else "without delay"
    click.echo(f"Stability {wires}\n\n{markdown_table(header, rows)}")
    verdicts = {(pattern.stability.verdict, pattern.hardware == "holds") for pattern in patterns}
    for (verdict, holds), reason in _DEPARTURES.items():
        if (verdict, holds) in verdicts:
            click.echo(f"\n{textwrap.fill(reason, 90)}")


def _show_clusters(patterns: Sequence[PatternAnalysis], delays: str) -> None:
    rows = []
    for pattern in patterns:
        offsets = [100 * (pattern.frequencies[wave] - 1) for wave in ("sine", "square")]
        if len(pattern.clusters) > _LISTED_CLUSTERS:
            ranges = [f"{values.min():+.3f} to {values.max():+.3f}" for values in offsets]
            rows.append((pattern.name, f"{len(pattern.clusters)} clusters", *ranges))
            continue
        for cluster, sine, square in zip(pattern.clusters, *offsets, strict=True):
            members = " ".join(str(neuron + 1) for neuron in cluster[:_LISTED_NEURONS])
            members += f" ... ({len(cluster)})" if len(cluster) > _LISTED_NEURONS else ""
            rows.append((pattern.name, members, f"{sine:+.3f}", f"{square:+.3f}"))
    header = ("pattern", "neurons", "sine offset (%)", "square offset (%)")
    click.echo(f"\nClusters of a multiplier network at {delays}, uncorrected (eq 12)\n")
    click.echo(markdown_table(header, rows))


def _show_designs(designs: Sequence[tuple[Outcome, Prediction]], flip: float) -> None:
    header = ["design", "correction", "periods", "recalled", "95 % interval", "spread (%)"]
    header += ["theory: held", "theory: spread (%)"]
    rows = []
    for outcome, theory in designs:
        row = outcome.summary()
        rows.append(
            (
                outcome.design,
                row["correction"] + (f" ÷{row['divide']}" if row["divide"] else ""),
                f"{row['periods']:g}",
                f"{row['recalled']}/{row['trials']}",
                f"{row['recall_low']:.0%} to {row['recall_high']:.0%}",
                f"{100 * row['frequency_spread']:.3f}",
                f"{theory.held}/{theory.patterns}",
                f"{100 * theory.frequency_spread:.3f}",
            )
        )
    click.echo(f"\nRecall under these delays, with {flip:.0%} of pixels flipped")
    click.echo("(spread: the highest frequency less the lowest, as the median over runs)\n")
    click.echo(markdown_table(header, rows))
