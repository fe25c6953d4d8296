"""Seeded recall trials, and their score."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from pllonn.errors import InputError, require_within
from pllonn.memory.intervals import median_interval, wilson_interval
from pllonn.network import Network
from pllonn.patterns import flip
from pllonn.program.records import Engine
from pllonn.settings import Settings

# Trials are drawn in batches of this size, so a result does not depend on who runs which.
BATCH = 250
MAX_TRIALS = 1_000_000
# Raise this whenever the same arguments come to give another score: through how trials are drawn,
# run or judged, or through a default. A journal's batches are only ever joined by their own kind.
METHOD = 2


@dataclass(frozen=True)
class Score:
    """What became of some damaged copies of the stored patterns.

    Attributes:
        recalled: Runs that locked exactly on the pattern that their probe was made from.
        right: Runs whose phases spelt that pattern at the end, locked or not.
        settled: Periods until the lock flag rose, for each recalled run in which it did.
        spreads: The highest less the lowest frequency, for each run of fixed length.
    """

    trials: int
    recalled: int
    right: int
    unlocked: int
    settled: list[float]
    spreads: list[float]
    notes: list[str]

    @classmethod
    def total(cls, parts: Iterable["Score"]) -> "Score":
        scores = list(parts)
        return cls(
            sum(score.trials for score in scores),
            sum(score.recalled for score in scores),
            sum(score.right for score in scores),
            sum(score.unlocked for score in scores),
            list(chain.from_iterable(score.settled for score in scores)),
            list(chain.from_iterable(score.spreads for score in scores)),
            list(dict.fromkeys(chain.from_iterable(score.notes for score in scores))),
        )

    def summary(self) -> dict[str, Any]:
        """Counts, and shares and medians with their 95 % intervals; ``None`` if not measured."""
        low, high = wilson_interval(self.recalled, self.trials)
        row: dict[str, Any] = {
            "trials": self.trials,
            "recalled": self.recalled,
            "wrong": self.trials - self.recalled - self.unlocked,
            "unlocked": self.unlocked,
            "right_at_end": self.right,
            "recall": self.recalled / self.trials,
            "recall_low": low,
            "recall_high": high,
        }
        for name, values in (("settling", self.settled), ("frequency_spread", self.spreads)):
            figures = median_interval(values) if values else (None, None, None)
            row |= zip((name, f"{name}_low", f"{name}_high"), figures, strict=True)
        return row


def batch_sizes(trials: int) -> list[int]:
    require_within("trials", trials, 1, MAX_TRIALS)
    return [min(BATCH, trials - done) for done in range(0, trials, BATCH)]


def require_patterns(network: Network) -> None:
    if not network.names:
        raise InputError("the network stores no patterns, so there is nothing to recall")


def require_share(share: float) -> None:
    """Past a half, a copy is a less damaged copy of the inverse, which is the same state."""
    require_within("the share of flipped pixels", share, 0, 0.5)


def score_batch(
    network: Network,
    settings: Settings,
    share: float,
    batch: int,
    size: int,
    engine: Engine | None = None,
) -> Score:
    """Probe the patterns in turn, each with this share of its pixels flipped."""
    require_patterns(network)
    require_share(share)
    rng = np.random.default_rng((settings.seed, batch))
    seeded = replace(settings, seed=int(rng.integers(2**62)))
    targets = network.patterns[(batch * BATCH + np.arange(size)) % len(network.names)]
    fixed_length = settings.periods is not None
    probes = flip(targets, share, rng)
    runs = network.recall(probes, seeded, engine=engine, detail=fixed_length).runs
    notes = list(runs.notes)
    if share and (probes == targets).all():
        notes.append(f"a share of {share:g} flips none of {network.neurons} pixels")
    # A pattern and its inverse are one state of the network.
    right = (runs.patterns == targets).all(axis=1) | (runs.patterns != targets).all(axis=1)
    settled = runs.settled[right & runs.locked]
    return Score(
        trials=size,
        recalled=int((right & runs.locked).sum()),
        right=int(right.sum()),
        unlocked=int((~runs.locked).sum()),
        settled=settled[~np.isnan(settled)].tolist(),
        spreads=[] if runs.frequencies is None else np.ptp(runs.frequencies, axis=1).tolist(),
        notes=notes,
    )


def score(
    network: Network,
    settings: Settings,
    *,
    flip: float = 0.1,
    trials: int = 100,
    engine: Engine | None = None,
) -> Score:
    """Run trials in this process. Each draws its own flips, delays and detuning."""
    return Score.total(
        score_batch(network, settings, flip, batch, size, engine)
        for batch, size in enumerate(batch_sizes(trials))
    )
