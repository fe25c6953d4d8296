"""The random draws of a batch of runs, as integers. ``pllonn.hdl.trials`` makes the same ones.

Neuron ``i`` of run ``r`` has the two words that Threefry-2x32 gives for the counter ``(r, i)``,
keyed by the seed (Salmon et al., "Parallel random numbers: as easy as 1, 2, 3", 2011). So a draw
depends on no other, and a run's draws do not depend on its batch.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pllonn.bus import Words
from pllonn.types import Bits, Integers

# A key is added before the first round, and after every fourth.
ROTATIONS = ((13, 15, 26, 6), (17, 29, 16, 24)) * 2 + ((13, 15, 26, 6),)
KEY_PARITY = 0x1BD11BDA
# Fraction bits of a range's ends.
RANGE_BITS = 8
# Words that are mixed at once, which stay in the cache; and flips that are chosen at once.
_MIXED, _CHOSEN = 1 << 15, 1 << 22


class Range(NamedTuple):
    """Whole numbers, each the nearest to a point that is drawn evenly from an interval."""

    low: int
    span: int

    @classmethod
    def between(cls, low: float, high: float) -> "Range":
        first, last = (math.floor((end + 0.5) * 2**RANGE_BITS) for end in (low, high))
        return cls(first, last - first)

    def at(self, shares: NDArray[np.uint16]) -> Integers:
        return (shares * np.int64(self.span) >> 16) + self.low >> RANGE_BITS


def threefry(seed: int, runs: range, neurons: range) -> Words:
    """(2, runs, neurons)"""
    words = np.empty((2, len(runs), len(neurons)), np.uint32)
    words[0] = np.arange(runs.start, runs.stop, dtype=np.uint32)[:, np.newaxis]
    words[1] = np.arange(neurons.start, neurons.stop, dtype=np.uint32)
    high, low = divmod(int(seed), 2**32)
    keys, flat = (low, high, low ^ high ^ KEY_PARITY), words.reshape(2, -1)
    for first in range(0, flat.shape[1], _MIXED):
        a, b = flat[:, first : first + _MIXED]
        for count, rotations in enumerate((*ROTATIONS, ())):
            a += keys[count % 3]
            b += (keys[(count + 1) % 3] + count) % 2**32
            for bits in rotations:
                a += b
                wrapped = b >> 32 - bits
                b <<= bits
                b |= wrapped
                b ^= a
    return words


def batch_seed(seed: int, batch: int) -> int:
    """The seed of one of a long job's batches."""
    return int(np.random.default_rng((seed, batch)).integers(2**62))


def run_seeds(seed: int, runs: int, neurons: int) -> Words:
    """What seeds each run's jitter and dither: the first word after its last neuron's."""
    return threefry(seed, range(runs), range(neurons, neurons + 1))[0, :, 0]


def drawn_trims(
    seed: int, runs: int, neurons: int, ranges: dict[str, Range]
) -> dict[str, Integers]:
    """``delay`` comes from the low half of a neuron's second word, and ``detune`` from the high."""
    if not ranges:
        return {}
    words = threefry(seed, range(runs), range(neurons))[1]
    halves = {"delay": words.astype(np.uint16), "detune": (words >> 16).astype(np.uint16)}
    return {name: each.at(halves[name]) for name, each in ranges.items()}


def drawn_flips(seed: int, runs: int, pixels: int, count: int) -> Bits:
    """(runs, pixels) with exactly ``count`` set in each row, and every such row as likely.

    Each pixel in turn is chosen with the chance of the flips still wanted over the pixels left.
    """
    chosen, step = np.empty((runs, pixels), bool), max(1, _CHOSEN // pixels)
    for first in range(0, runs, step):
        rows = range(runs)[first : first + step]
        picks = threefry(seed, rows, range(pixels))[0] * np.arange(pixels, 0, -1) >> 32
        wanted = np.full(len(rows), count)
        for pick, flips in zip(picks.T, chosen[first : first + step].T, strict=True):
            wanted -= np.less(pick, wanted, out=flips)
    return chosen
