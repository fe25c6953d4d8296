"""Frequency clusters: predicted from matrix C, and found in measured frequencies."""

import numpy as np
from numpy.typing import ArrayLike

from pllonn.sim.theory.dynamics import input_delays, multiplier, wire_delays
from pllonn.types import Floats

# Neurons counted from 0. The clusters are in the order of their first neurons.
Clusters = list[list[int]]
# As a share of nominal: a slip of 1/25 of a turn in 200 periods.
SAME_FREQUENCY = 2e-4


def predicted_clusters(c: Floats) -> Clusters:
    """Neurons whose rows of C are identical, which no delay at their inputs can part."""
    members: dict[bytes, list[int]] = {}
    for neuron, row in enumerate(c):
        members.setdefault(row.tobytes(), []).append(neuron)
    return list(members.values())


def predicted_offsets(c: Floats, delay: ArrayLike, *, gain: float, wave: str) -> Floats:
    """Eq 12: each multiplier neuron's frequency, less nominal, when each lags by its delay."""
    lags = input_delays(wire_delays(delay, len(c)), c)
    return multiplier(c, delay, gain=gain, wave=wave)(-lags)


def measured_clusters(frequencies: ArrayLike, gap: float = SAME_FREQUENCY) -> Clusters:
    """Part the neurons wherever their sorted frequencies are more than ``gap`` apart."""
    values = np.asarray(frequencies, dtype=float)
    order = np.argsort(values)
    parts = np.split(order, np.flatnonzero(np.diff(values[order]) > gap) + 1)
    return sorted(sorted(part.tolist()) for part in parts)
