"""Sums whose wires each have a delay, in numpy. Time and memory grow with the wires."""

import numpy as np

from pllonn.program import Program
from pllonn.sim.model.blocks import Numbers
from pllonn.types import Bits, Integers, Weights


class DelayedSums:
    """One sparse product a tick, with the outputs of all the ticks that the wires reach.

    Before the first push, the outputs have always been ``start``, (runs, neurons).
    """

    def __init__(self, weights: Weights, delays: Integers, start: Bits) -> None:
        from scipy import sparse

        neurons, self._span = weights.shape[0], int(delays.max()) + 1
        # The narrower the numbers, the quicker the product.
        largest = int(abs(weights.astype(np.int64)).sum(axis=1).max())
        dtype = np.promote_types(np.int16, np.min_scalar_type(-largest - 1))
        self._matrix = sparse.csr_array(
            (weights.data.astype(dtype), delays * neurons + weights.indices, weights.indptr),
            shape=(neurons, self._span * neurons),
        )
        # Each tick is kept twice, so that the newest `span` of them always lie in one piece.
        self._past = np.repeat(_spins(start)[np.newaxis].astype(dtype), 2 * self._span, axis=0)
        self._head = 0

    def push(self, outputs: Bits) -> Numbers:
        """Add a tick's outputs, and give its sums, (runs, neurons)."""
        self._head = (self._head - 1) % self._span
        self._past[self._head :: self._span] = _spins(outputs)
        recent = self._past[self._head : self._head + self._span]
        return np.ascontiguousarray((self._matrix @ recent.reshape(-1, len(outputs))).T)

    def keep(self, runs: Bits) -> None:
        self._past = self._past.compress(runs, axis=2)


def crossings(program: Program) -> Integers:
    """Ticks from an edge of all outputs at once until each sum of weights' sizes is not below 0."""
    low = np.zeros((1, program.weights.shape[0]), bool)
    waited = np.zeros(low.shape, np.int64)
    if program.wire_delays is not None:
        sums = DelayedSums(abs(program.weights), program.wire_delays, low)
        for _ in range(program.wire_delays.max()):
            waited += sums.push(~low) < 0
    return waited


def _spins(outputs: Bits) -> Numbers:
    """(neurons, runs) ±1."""
    return np.ascontiguousarray(outputs.T).view(np.int8) * np.int8(2) - np.int8(1)
