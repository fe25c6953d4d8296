"""A Hopfield network in float32 numpy, tuned for speed: the CPU's side of the recall race."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pllonn.types import Spins, Weights

Vector = NDArray[np.float32]

MAX_SWEEPS = 64
REPEATS = 7
_CACHE_LINE_FLOATS = 16


class Timing(NamedTuple):
    """Seconds for each probe, and the share recalled exactly."""

    seconds: float
    exact: float


class Hopfield:
    """All neurons update at once, until none changes."""

    def __init__(self, weights: Weights) -> None:
        # BLAS is quicker when rows begin on a cache line.
        spare = np.empty(weights.size + _CACHE_LINE_FLOATS, np.float32)
        start = -spare.ctypes.data // spare.itemsize % _CACHE_LINE_FLOATS
        self._columns = spare[start : start + weights.size].reshape(weights.shape)
        self._columns[:] = weights.T
        self._ones = np.ones(len(weights), np.float32)

    def by_products(self, state: Vector) -> Vector:
        """Form every sum on every sweep, which is quickest for small networks."""
        for _ in range(MAX_SWEEPS):
            before, state = state, np.copysign(self._ones, state.dot(self._columns))
            if state.tobytes() == before.tobytes():
                break
        return state

    def by_changes(self, state: Vector) -> Vector:
        """Form the sums once, then add the columns of the neurons that flip."""
        sums = state.dot(self._columns)
        for _ in range(MAX_SWEEPS):
            before, state = state, np.copysign(self._ones, sums)
            flipped = (state != before).nonzero()[0]
            if not len(flipped):
                break
            sums += (2 * state.take(flipped)).dot(self._columns.take(flipped, 0))
        return state

    def in_a_batch(self, states: Vector) -> Vector:
        """One matrix product for each sweep, over the probes that still move."""
        states, moving = states.copy(), np.arange(len(states))
        for _ in range(MAX_SWEEPS):
            before = states[moving]
            states[moving] = after = np.copysign(self._ones, before @ self._columns)
            if not len(moving := moving[(after != before).any(axis=1)]):
                break
        return states


def _least_seconds(job: Callable[[Vector], Vector], argument: Vector) -> float:
    """The best of several tries, so that other work on the machine does not count."""
    seconds = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        job(argument)
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def one_at_a_time(weights: Weights, probes: Spins, targets: Spins) -> Timing:
    """The median over the probes, by whichever method is quicker."""
    network, states = Hopfield(weights), probes.astype(np.float32)
    return min(
        Timing(
            float(np.median([_least_seconds(method, state) for state in states])),
            float(np.mean((np.array([*map(method, states)]) == targets).all(axis=1))),
        )
        for method in (network.by_products, network.by_changes)
    )


def batched(weights: Weights, probes: Spins, targets: Spins) -> Timing:
    method, states = Hopfield(weights).in_a_batch, probes.astype(np.float32)
    exact = (method(states) == targets).all(axis=1).mean()
    return Timing(_least_seconds(method, states) / len(states), float(exact))
