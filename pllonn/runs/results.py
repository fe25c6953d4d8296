"""What a batch of runs gives, in physical terms."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pllonn.design import Design
from pllonn.settings import Settings
from pllonn.types import Floats, Integers, Spins


def order_parameter(turns: Floats) -> Floats:
    """Kuramoto's r over the last axis: 1 if all phases agree, near 0 if they are scattered."""
    angles = 2 * np.pi * turns
    return np.hypot(np.cos(angles).mean(axis=-1), np.sin(angles).mean(axis=-1))


def settling_periods(lock_ticks: Integers, settings: Settings) -> Floats:
    """Periods until the lock flag rose; NaN for a tick of 0, which means that it never did."""
    return np.where(lock_ticks > 0, lock_ticks / settings.ticks, np.nan)


@dataclass(frozen=True)
class Trace:
    """Samples through each run. A run that has stopped repeats its last sample.

    Attributes:
        periods: (samples,) The time of each sample.
        turns: (runs, samples, neurons) Phase, not wrapped.
        scores: (runs, samples) The best s'Ws so far, when annealing.
    """

    periods: Floats
    turns: Floats
    scores: NDArray[np.int64] | None

    @cached_property
    def order(self) -> Floats | None:
        """(runs, samples) The order parameter. ``None`` if no phases were recorded."""
        return order_parameter(self.turns) if self.turns.size else None


@dataclass(frozen=True)
class Runs:
    """One row for each run.

    Attributes:
        patterns: (runs, neurons) ±1, of the polarity nearer the probe. When annealing, the best
            state seen.
        locked: The lock flag rose or, in a run of fixed length, all frequencies agree at its end.
            Groups of neurons that do not hear each other must also share one frequency.
        periods: How long each run lasted (one restart of it, when annealing).
        settled: Periods until the lock flag first rose; NaN if it never did.
        clocks: Clocks that each run took, on engines that have a clock.
        phases: (runs, neurons) Degrees ahead of neuron 1 at the end. ``None`` without detail.
        frequencies: (runs, neurons) 1.0 is nominal. Measured over the end of a run of fixed
            length; otherwise each NCO's centre plus its integrator at the stop.
            ``None`` without detail.
        delays: (runs, neurons) Degrees, as the taps realised them: what all a neuron's wires share.
        scores: The best s'Ws, when annealing.
        notes: Where the core could not do exactly what was asked, for showing to the user.
        spreads: (runs,) In a run of fixed length, the highest less the lowest frequency.
    """

    patterns: Spins
    locked: NDArray[np.bool_]
    periods: Floats
    settled: Floats
    clocks: NDArray[np.int64] | None
    phases: Floats | None
    frequencies: Floats | None
    delays: Floats
    scores: NDArray[np.int64] | None
    trace: Trace | None
    design: Design
    settings: Settings
    notes: tuple[str, ...]
    spreads: Floats | None = None

    @cached_property
    def order(self) -> Floats | None:
        """(runs,) The order parameter at the end. ``None`` without detail."""
        return None if self.phases is None else order_parameter(self.phases / 360)

    def agrees_with(self, other: "Runs") -> NDArray[np.bool_]:
        """(runs,) Whether each run ended exactly as ``other``'s did. Clocks are left out."""
        same = np.ones(len(self.locked), bool)
        for name in Runs.__annotations__.keys() - {"clocks"}:
            ours, theirs = getattr(self, name), getattr(other, name)
            if isinstance(ours, np.ndarray):
                equal = (ours == theirs) | ((ours != ours) & (theirs != theirs))  # NaN is NaN.
                same &= equal.reshape(len(same), -1).all(axis=1)
        return same
