"""What ``pllonn train`` says about the network that it made."""

from pathlib import Path

import click
import numpy as np

from pllonn.memory import delay_aware
from pllonn.memory.evaluation import mending
from pllonn.memory.hidden.learning import suggested_hidden
from pllonn.memory.scoring import Score
from pllonn.network import Network
from pllonn.patterns import MAX_PIXELS, describe_shape
from pllonn.scripts.output import print_json, show_notes
from pllonn.settings import extremes
from pllonn.wire_delays import WireDelays

SHOWN_NAMES = 30
# More hidden neurons are suggested if a search for the nearest pattern is surely this much better.
NOTABLE_SHORTFALL = 0.05
# A classifier is tried on about so many of its examples.
TRIED_EXAMPLES = 500
_FACTS = (
    "neurons",
    "pixels",
    "shape",
    "names",
    "classes",
    "rule",
    "weight_bits",
    "quantisation_error",
)


def report(network: Network, output: Path, seed: int, as_json: bool) -> None:
    facts = {name: getattr(network, name) for name in _FACTS}
    facts["hidden"] = network.neurons - network.pixels
    if network.classifies:
        return _report_classifier(network, output, facts if as_json else None)
    tested = mending(network, seed) if network.names else {}
    mended = {count: score for count, (score, _) in tested.items()}
    # Bias neurons tell a pattern from its inverse.
    twins = [twin for twin in network.twins() if not (twin[2] and network.hidden)]
    unstable = network.unstable()
    if as_json:
        print_json(
            facts
            | {
                "unstable": list(unstable),
                "mending": [
                    {"flipped": count, **score.counts(), "nearest": ceiling.correct}
                    for count, (score, ceiling) in tested.items()
                ],
                "duplicates": [twin[:2] for twin in twins if not twin[2]],
                "inverses": [twin[:2] for twin in twins if twin[2]],
            }
        )
    else:
        click.echo(_summary(network, output, all_stable=not unstable))
        if mended:
            click.echo(_mending(mended, network.pixels))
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
    show_notes(_shortfall(network, tested))


def _report_classifier(network: Network, output: Path, facts: dict | None) -> None:
    assert network.examples
    spins, labels = network.examples.spins, network.examples.labels
    rows = np.random.default_rng(0).permutation(len(labels))[:TRIED_EXAMPLES]
    recalls = network.recall(spins[rows], detail=False)
    score = Score.of(recalls.are(labels[rows]), recalls.runs)
    if facts:
        print_json(facts | {"examples": len(labels), "training": score.counts()})
        return
    click.echo(
        f"{_wrote(network, output)}\nLearnt {len(network.names)} classes from {len(labels):,} "
        f"examples of {describe_shape(network.shape)}.\nOn the model it names "
        f"{100 * score.accuracy:.3g} % of {score.trials} of those rightly; "
        "`pllonn evaluate --test` scores new ones."
    )


def _shortfall(network: Network, tested: dict[int, tuple[Score, Score]]) -> list[str]:
    """A note if the network is well short of the best that a memory could do."""
    wanted = min(suggested_hidden(len(network.names)), MAX_PIXELS - network.pixels)
    # Hidden neurons cannot be trained for a delay on each wire.
    possible = network.rule != "imported" and not isinstance(network.delay, WireDelays)
    if not tested or not possible or wanted <= network.neurons - network.pixels:
        return []
    count = max(tested, key=lambda count: tested[count][1].correct - tested[count][0].correct)
    score, ceiling = tested[count]
    if ceiling.accuracy - score.interval[1] < NOTABLE_SHORTFALL:
        return []
    return [
        f"with {count} pixel{'s' * (count > 1)} flipped, a search for the nearest pattern finds "
        f"{100 * ceiling.accuracy:.0f} %, and this network {100 * score.accuracy:.0f} %. "
        f"Hidden neurons narrow that gap: try --hidden {wanted}."
    ]


def _wrote(network: Network, output: Path) -> str:
    hidden = f" ({len(network.hidden)} hidden)" if network.hidden else ""
    return f"Wrote {output}: {network.neurons} neurons{hidden}, {network.weight_bits}-bit weights."


def _summary(network: Network, output: Path, all_stable: bool) -> str:
    count = len(network.names)
    lines = [_wrote(network, output)]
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


def _mending(scores: dict[int, Score], pixels: int) -> str:
    lines = [f"Damage that it mends, in {scores[1].trials} copies each, on the model:"]
    for count, score in scores.items():
        share = f"{100 * score.accuracy:.3g} % recalled" if score.correct else "none recalled"
        lines.append(f"  {count} of {pixels} pixels flipped: {share}")
    return "\n".join(lines)


def _advice(network: Network) -> str:
    if network.hidden:
        return "Try more hidden neurons, more weight bits or fewer patterns"
    if network.rule not in ("basin", delay_aware.RULE):
        return "The default rule, basin, holds far more"
    return "Try more weight bits, more pixels or fewer patterns"


def _instability(network: Network, names: list[str]) -> str:
    shown = ", ".join(names[:SHOWN_NAMES]) + ", ... (--json lists all)" * (len(names) > SHOWN_NAMES)
    return (
        f"{len(names)} of {len(network.names)} patterns are not stable after quantisation: "
        f"{shown}. {_advice(network)}."
    )
