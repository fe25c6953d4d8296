"""The one scorer of recalls: damaged copies of the patterns, and what became of them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from pllonn.errors import InputError, require_within
from pllonn.memory.intervals import median_interval, wilson_interval
from pllonn.runs.results import Runs
from pllonn.types import Bits, Floats

if TYPE_CHECKING:
    from pllonn.network import Network

MAX_TRIALS = 1_000_000


@dataclass(frozen=True)
class Score:
    """What became of some probes.

    Attributes:
        correct: Runs that locked exactly on the right pattern.
        right: Runs whose phases spelt that pattern at the end, locked or not.
        settled: Periods until the lock flag rose, for each correct run in which it did.
        spreads: The highest less the lowest frequency, for each run of fixed length.
    """

    trials: int
    correct: int
    right: int
    unlocked: int = 0
    settled: list[float] = field(default_factory=list, repr=False)
    spreads: list[float] = field(default_factory=list, repr=False)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, right: Bits, runs: Runs | None = None) -> Score:
        """From which answers are right. Those that came from ``runs`` must also have locked."""
        if runs is None:
            return cls(len(right), int(right.sum()), int(right.sum()))
        return cls.of_outcomes(right, runs.locked, runs.settled, runs.spreads, runs.notes)

    @classmethod
    def of_outcomes(
        cls,
        right: Bits,
        locked: Bits,
        settled: Floats,
        spreads: Floats | None,
        notes: Iterable[str],
    ) -> Score:
        """From the arrays that ``Runs`` has under these names."""
        settled = settled[right & locked]
        return cls(
            trials=len(right),
            correct=len(settled),
            right=int(right.sum()),
            unlocked=int((~locked).sum()),
            settled=settled[~np.isnan(settled)].tolist(),
            spreads=[] if spreads is None else spreads.tolist(),
            notes=list(notes),
        )

    @classmethod
    def total(cls, parts: Iterable[Score]) -> Score:
        total = vars(cls(0, 0, 0))
        for part in parts:
            for name, value in vars(part).items():
                total[name] += value
        total["notes"] = list(dict.fromkeys(total["notes"]))
        return cls(**total)

    @property
    def accuracy(self) -> float:
        return self.correct / self.trials

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95 %."""
        return wilson_interval(self.correct, self.trials)

    def __str__(self) -> str:
        return "{:.1f} ({:.1f}-{:.1f})".format(*np.multiply((self.accuracy, *self.interval), 100))

    def counts(self) -> dict[str, int]:
        return {"correct": self.correct, "trials": self.trials}

    def summary(self) -> dict[str, Any]:
        """Counts, and shares and medians with their 95 % intervals; ``None`` if not measured."""
        low, high = self.interval
        row: dict[str, Any] = {
            "trials": self.trials,
            "recalled": self.correct,
            "wrong": self.trials - self.correct - self.unlocked,
            "unlocked": self.unlocked,
            "right_at_end": self.right,
            "recall": self.accuracy,
            "recall_low": low,
            "recall_high": high,
        }
        for name, values in (("settling", self.settled), ("frequency_spread", self.spreads)):
            figures = median_interval(values) if values else (None, None, None)
            row |= zip((name, f"{name}_low", f"{name}_high"), figures, strict=True)
        return row


def require_patterns(network: Network) -> None:
    if not network.names:
        raise InputError("the network stores no patterns: give them with `train --weights`")


def require_share(share: float) -> None:
    """Past a half, a copy is a less damaged copy of the inverse, which is the same state."""
    require_within("the share of flipped pixels", share, 0, 0.5)
