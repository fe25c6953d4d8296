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
from pllonn.memory.intervals import median_interval
from pllonn.memory.recalls import Recalls
from pllonn.memory.scoring import MAX_TRIALS, Score, require_patterns, require_share, same_state
from pllonn.patterns import Patterns, flip, nearest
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
        score, hopfield, nearest: The network's score, and the baselines' on the same probes.
    """

    network: Network
    flip: float | None
    classes: tuple[str, ...]
    truths: NDArray[np.intp]
    correct: Bits
    recalls: Recalls
    score: Score
    hopfield: Score
    nearest: Score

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
    flip: float = 0.1,
    trials: int = 1000,
    test: Mapping[str, ArrayLike | Patterns] | Patterns | None = None,
    engine: EngineChoice = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Score ``trials`` probes, each with ``flip`` of its pixels flipped, or the probes of ``test``.

    ``test`` maps each right answer to its probes, or is ``Patterns`` that have classes. An answer
    is a stored class or, failing that, a stored pattern's name or a word in the names of one or
    more. ``settings.seed`` seeds the flips.
    """
    settings = settings or Settings()
    require_patterns(network)
    if test is None:
        classes, members = network.names, np.eye(len(network.names), dtype=bool)
        truths, probes = _damaged_copies(network, flip, trials, settings.seed)
    else:
        test = test.by_class() if isinstance(test, Patterns) else test
        classes = tuple(map(str, test))
        truths, probes = _test_probes(network, test)
        members = np.array([_members(name, network) for name in classes])
    # A pattern that was stored twice is recalled under its first name, and answers to both.
    for copy, first in enumerate(nearest(network.patterns, network.patterns)[0]):
        members[:, first] |= members[:, copy]

    def is_right(answers: Spins) -> Bits:
        index, overlap = nearest(answers, network.patterns)
        return (abs(overlap) == network.neurons) & members[truths, index]

    recalls = network.recall(probes, settings, engine=engine, detail=False, progress=progress)
    right = is_right(recalls.runs.patterns)
    return Evaluation(
        network,
        flip if test is None else None,
        classes,
        truths,
        right & recalls.runs.locked,
        recalls,
        score=Score.of(right, recalls.runs),
        hopfield=Score.of(is_right(hopfield(network.effective_weights(), probes))),
        nearest=Score.of(is_right(nearest_pattern(network.patterns, probes))),
    )


def mending(network: Network, seed: int = 0) -> dict[int, Score]:
    """A quick test: for a few counts of flipped pixels, how many copies are recalled rightly."""
    neurons = network.neurons
    trials = int(np.clip(MENDING_WORK // neurons**2, *MENDING_TRIALS))
    scores = {}
    for count in sorted({max(1, round(share * neurons)) for share in MENDING_SHARES}):
        truths, probes = _damaged_copies(network, count / neurons, trials, seed)
        runs = network.recall(probes, detail=False).runs
        scores[count] = Score.of(same_state(runs.patterns, network.patterns[truths]), runs)
    return scores


def _damaged_copies(
    network: Network, share: float, trials: int, seed: int
) -> tuple[NDArray[np.intp], Spins]:
    require_within("trials", trials, 1, min(MAX_TRIALS, MAX_TRIAL_PIXELS // network.neurons))
    require_share(share)
    rng = np.random.default_rng(seed)
    truths = np.resize(rng.permutation(len(network.names)), trials)
    return truths, flip(network.patterns[truths], share, rng)


def _test_probes(
    network: Network, test: Mapping[str, ArrayLike | Patterns]
) -> tuple[NDArray[np.intp], Spins]:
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
