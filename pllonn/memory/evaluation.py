"""Scoring a network on damaged copies of its patterns, or on a user's test set."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pllonn.engines import EngineChoice
from pllonn.errors import InputError, require_within
from pllonn.memory.baselines import hopfield, nearest_pattern
from pllonn.memory.classify.baselines import linear, nearest_neighbour
from pllonn.memory.classify.examples import Examples, natural_order
from pllonn.memory.damage import Damage
from pllonn.memory.intervals import median_interval
from pllonn.memory.recalls import Recalls, same_state
from pllonn.memory.scoring import MAX_TRIALS, Score, require_patterns
from pllonn.memory.starts import start
from pllonn.patterns import Patterns, nearest
from pllonn.patterns.unknown import hide as hide_pixels
from pllonn.settings import Settings
from pllonn.types import Bits, Progress, Spins

if TYPE_CHECKING:
    from pllonn.network import Network

MAX_TRIAL_PIXELS = 2**27
# The least share flips one pixel. Trials times weights bounds the time that a large network takes.
MENDING_SHARES, MENDING_WORK, MENDING_TRIALS = (0, 0.1, 0.25), 2**24, (8, 200)


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The result of one test. Each trial is correct, wrong, spurious or unlocked.

    Attributes:
        flip: The share of pixels that were flipped; ``None`` for a test set.
        classes: The names of the right answers.
        truths: (trials,) Each trial's class.
        correct: (trials,) Whether the network locked exactly on a pattern of that class.
        recalls: Every answer.
        score: The network's score.
        baselines: Scores on the same probes, by name: ``hopfield`` and ``nearest`` pattern for a
            memory; ``nearest`` neighbour and ``linear`` for a classifier.
        hide: The share of pixels that were made unknown, if any.
    """

    network: Network
    flip: float | None
    classes: tuple[str, ...]
    truths: NDArray[np.intp]
    correct: Bits
    recalls: Recalls
    score: Score
    baselines: dict[str, Score]
    hide: float | None = None

    @property
    def hopfield(self) -> Score:
        return self.baselines["hopfield"]

    @property
    def nearest(self) -> Score:
        return self.baselines["nearest"]

    @property
    def settling(self) -> tuple[float, float, float]:
        """Periods to lock, over the trials that locked: the median and its interval."""
        return median_interval(self.recalls.runs.settled[self.recalls.runs.locked])

    def failures(self, among: Bits | slice = slice(None)) -> dict[str, int]:
        """How many trials ended on a wrong stored pattern, on no stored pattern, or not at all."""
        recalled, locked = self.recalls.recalled[among], self.recalls.runs.locked[among]
        return {
            "wrong": int((recalled & ~self.correct[among]).sum()),
            "spurious": int((locked & ~recalled).sum()),
            "unlocked": int((~locked).sum()),
        }

    def confusion_matrix(self) -> NDArray[np.int64]:
        """Counts, with a row for each class, a column for each stored name, and a last for none."""
        counts = np.zeros((len(self.classes), len(self.network.names) + 1), np.int64)
        np.add.at(counts, (self.truths, self.recalls.indices), 1)
        return counts

    def confusions(self) -> list[tuple[str, str, int]]:
        """(class, the wrong pattern recalled, count), the commonest first."""
        pairs = np.stack([self.truths, self.recalls.indices], axis=1)
        pairs, counts = np.unique(
            pairs[self.recalls.recalled & ~self.correct], axis=0, return_counts=True
        )
        return [
            (self.classes[pairs[row, 0]], self.network.names[pairs[row, 1]], int(counts[row]))
            for row in np.argsort(-counts, kind="stable")
        ]


def evaluate(
    network: Network,
    settings: Settings | None = None,
    *,
    flip: float | None = None,
    hide: float | None = None,
    trials: int = 1000,
    test: Mapping[str, ArrayLike | Patterns] | Patterns | None = None,
    engine: EngineChoice = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Score ``trials`` probes, each with ``flip`` of its pixels flipped, or the probes of ``test``.

    ``test`` maps each right answer to its probes, or is ``Patterns`` that have classes. An answer
    is a stored class or, failing that, a stored pattern's name or a word in the names of one or
    more. ``settings.seed`` seeds the flips.

    ``hide`` makes that share of each probe's pixels unknown. ``flip`` is 0.1 without it, 0 with it.
    """
    settings = settings or Settings()
    require_patterns(network)
    if test is None:
        flip = (0.1 if hide is None else 0.0) if flip is None else flip
        classes, members = network.names, np.eye(len(network.names), dtype=bool)
        damage = _damage(network, flip, trials, settings.seed)
        truths, probes = damage.truths, damage.probes
    else:
        groups = dict(test.by_class() if isinstance(test, Patterns) else test)
        if network.classifies:
            groups = dict(sorted(groups.items(), key=lambda item: natural_order(str(item[0]))))
        flip, classes = None, tuple(map(str, groups))
        truths, probes = _test_probes(network, groups)
        members = np.array([_members(name, network) for name in classes])
    if hide is not None:
        probes = hide_pixels(probes, hide, np.random.default_rng((settings.seed, 1)))

    if test is None and hide is None:
        recalls = damage.recall(settings, engine, progress)
    else:
        recalls = network.recall(probes, settings, engine=engine, detail=False, progress=progress)
    judge = _judge_classes if network.classifies else _judge_patterns
    right, baselines = judge(network, recalls, members, truths)
    return Evaluation(
        network,
        flip,
        classes,
        truths,
        right & recalls.runs.locked,
        recalls,
        Score.of(right, recalls.runs),
        {name: Score.of(each) for name, each in baselines.items()},
        hide,
    )


def _judge_patterns(
    network: Network, recalls: Recalls, members: Bits, truths: NDArray[np.intp]
) -> tuple[Bits, dict[str, Bits]]:
    """Which of the network's answers are right, and which of each baseline's."""
    # A pattern that was stored twice is recalled under its first name, and answers to both.
    for copy, first in enumerate(nearest(network.patterns, network.patterns)[0]):
        members[:, first] |= members[:, copy]

    def is_right(answers: Spins) -> Bits:
        index, overlap = nearest(answers, network.patterns)
        return (abs(overlap) == network.pixels) & members[truths, index]

    return is_right(recalls.runs.patterns), {
        "hopfield": is_right(_hopfield(network, recalls.probes)),
        "nearest": is_right(nearest_pattern(network.patterns, recalls.probes)),
    }


def _hopfield(network: Network, probes: Spins) -> Spins:
    """With the oscillators' start and hold. It is let go once it has settled."""
    weights, answers, whole = network.effective_weights(), np.empty_like(probes), probes.all(axis=1)
    for rows in (whole, ~whole):
        if rows.any():
            begun = start(network, probes[rows], Settings())
            states = hopfield(weights, begun.spins, begun.held)
            states = hopfield(weights, states) if begun.release else states
            answers[rows] = states[:, : network.pixels]
    return answers


def _judge_classes(
    network: Network, recalls: Recalls, members: Bits, truths: NDArray[np.intp]
) -> tuple[Bits, dict[str, Bits]]:
    examples = network.examples or Examples(network.patterns, np.arange(len(network.names)))
    return members[truths, recalls.nearest], {
        "nearest": members[truths, nearest_neighbour(examples, recalls.probes)],
        "linear": members[truths, linear(examples, recalls.probes)],
    }


def mending(network: Network, seed: int = 0) -> dict[int, tuple[Score, Score]]:
    """A quick test: for a few counts of flips, the network's score and the nearest pattern's."""
    pixels = network.pixels
    trials = int(np.clip(MENDING_WORK // network.neurons**2, *MENDING_TRIALS))
    scores = {}
    for count in sorted({max(1, round(share * pixels)) for share in MENDING_SHARES}):
        damage = _damage(network, count / pixels, trials, seed)
        truths, probes = damage.truths, damage.probes
        recalls = network.recall(probes, detail=False)
        found = same_state(nearest_pattern(network.patterns, probes), network.patterns[truths])
        scores[count] = Score.of(recalls.are(truths), recalls.runs), Score.of(found)
    return scores


def _damage(network: Network, share: float, trials: int, seed: int) -> Damage:
    require_within("trials", trials, 1, min(MAX_TRIALS, MAX_TRIAL_PIXELS // network.neurons))
    order = np.random.default_rng(seed).permutation(len(network.names))
    return Damage(network, order, 0, trials, share, seed)


def _test_probes(
    network: Network, test: Mapping[str, ArrayLike | Patterns]
) -> tuple[NDArray[np.intp], NDArray]:
    if not test:
        raise InputError("the test set is empty")
    groups = [network.as_probes(probes) for probes in test.values()]
    return np.repeat(np.arange(len(groups)), list(map(len, groups))), np.concatenate(groups)


def _members(label: str, network: Network) -> list[bool]:
    """Which patterns a right answer stands for, by the strictest reading that finds any."""
    text, names = re.escape(label), network.names
    classes = [name if of is None else of for name, of in zip(names, network.classes, strict=True)]
    whole, folder, word = rf"^{text}$", rf"^{text}/", rf"(?<![^\W_]){text}(?![^\W_])"
    readings = [(whole, classes, re.NOFLAG), (whole, names, re.NOFLAG), (whole, classes, re.I)]
    readings += [
        (each, names, case) for each in (whole, folder, word) for case in (re.NOFLAG, re.I)
    ]
    for reading, texts, case in readings:
        if any(found := [bool(re.search(reading, each, case)) for each in texts]):
            return found
    known = list(dict.fromkeys(classes))
    stored = ", ".join(known[:8]) + ", ..." * (len(known) > 8)
    raise InputError(
        f"the test class {label!r} names no stored pattern or class; they are {stored}"
    )
