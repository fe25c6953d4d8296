"""What the oscillators are measured against."""

import numpy as np

from pllonn.patterns import nearest
from pllonn.types import Bits, Spins, Weights

MAX_SWEEPS = 64


def hopfield(weights: Weights, probes: Spins, held: Bits | None = None) -> Spins:
    """Where a Hopfield network with these weights ends, updating one neuron at a time in order.

    A neuron whose field is zero stays as it is, as a comparator does, and so does a held one.
    """
    if isinstance(weights, np.ndarray):
        columns = np.ascontiguousarray(weights.T, dtype=np.int32)
    else:
        columns = weights.T.tocsr().astype(np.int32)
    step = max(1, 2**21 // weights.shape[0])
    free = np.broadcast_to(True, probes.shape) if held is None else ~held
    parts = (slice(start, start + step) for start in range(0, len(probes), step))
    return np.concatenate([_settle(columns, probes[part].copy(), free[part]) for part in parts])


def _settle(columns: Weights, states: Spins, free: Bits) -> Spins:
    fields = (states.astype(float) @ columns.astype(float)).astype(np.int32)
    for _ in range(MAX_SWEEPS):
        if not ((fields * states < 0) & free).any():
            break
        for neuron in range(states.shape[1]):
            flipping = np.flatnonzero((fields[:, neuron] * states[:, neuron] < 0) & free[:, neuron])
            states[flipping, neuron] *= -1
            change = 2 * states[flipping, neuron, None]
            if isinstance(columns, np.ndarray):
                fields[flipping] += change * columns[neuron]
            else:
                wires = slice(*columns.indptr[neuron : neuron + 2])
                fields[flipping[:, None], columns.indices[wires]] += change * columns.data[wires]
    return states


def nearest_pattern(patterns: Spins, probes: Spins) -> Spins:
    """The stored pattern, or inverse of one, that differs least from each probe."""
    index, overlap = nearest(probes, patterns)
    return np.where(overlap[:, None] < 0, -patterns[index], patterns[index])
