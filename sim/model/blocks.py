"""The neuron's blocks in numpy, each acting on whole (runs, neurons) arrays."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pllonn.design import DECAY_SHIFT, LEAK_SHIFT, RATE_BITS
from pllonn.types import Bits

Numbers = NDArray[Any]


def any_neuron(bits: Bits) -> Bits:
    """``any`` over the last axis. ``argmax`` is quicker at this on short rows."""
    return (bits.argmax(axis=-1) > 0) | bits[..., 0]


class Pfd(NamedTuple):
    """The two flops of a phase-frequency detector, and the inputs that it saw last."""

    up: Bits
    down: Bits
    reference: Bits
    feedback: Bits


def textbook_pfd(last: Pfd, reference: Bits, feedback: Bits) -> Pfd:
    """A rising input sets its flop, and both set is neither."""
    up = last.up | (reference > last.reference)
    down = last.down | (feedback > last.feedback)
    return Pfd(up > down, down > up, reference, feedback)


def slip_free_pfd(last: Pfd, reference: Bits, feedback: Bits, both_edges: bool) -> Pfd:
    """An edge that makes the inputs differ starts a pulse, which ends when they agree."""
    leads, lags = reference > last.reference, feedback > last.feedback
    if both_edges:
        leads, lags = (reference != last.reference) > lags, (feedback != last.feedback) > leads
    differ = reference != feedback
    up = differ & (leads | (last.up > lags))
    down = differ & (lags | (last.down > leads))
    return Pfd(up, down, reference, feedback)


def pfd(last: Pfd, reference: Bits, feedback: Bits, textbook: bool, both_edges: bool) -> Pfd:
    if textbook:
        return textbook_pfd(last, reference, feedback)
    return slip_free_pfd(last, reference, feedback, both_edges)


class Gains(NamedTuple):
    """The loop filter's registers, and the width of its state."""

    kp: int
    ki: int
    integrator_bits: int


def pi_filter(
    integrator: Numbers, error: Numbers, leak: bool, gains: Gains
) -> tuple[Numbers, Numbers]:
    """Proportional plus integral, with a leak and saturation."""
    control = error * gains.kp
    if not gains.ki:  # The integrator starts at 0 and stays there.
        return integrator, control
    whole = integrator >> LEAK_SHIFT
    control += whole
    total = error * gains.ki
    total += integrator
    if leak:
        total -= whole
    limit = total.dtype.type(1 << gains.integrator_bits - 1)
    return total.clip(-limit, limit - 1, out=total), control


class Twins(NamedTuple):
    """The model's twins of the blocks that a user may replace, called as the defaults are."""

    loop_filter: Callable[[Numbers, Numbers, bool, Gains], tuple[Numbers, Numbers]] = pi_filter
    detector: Callable[[Pfd, Bits, Bits, bool, bool], Pfd] = pfd


def xorshift(noise: Numbers) -> Numbers:
    """One step of Marsaglia's 32-bit xorshift generator, on ``uint32``."""
    noise = noise ^ noise << 13
    noise ^= noise >> 17
    noise ^= noise << 5
    return noise


def cool(level: int, cooling: int, geometric: bool) -> int:
    """The dither's peak after one draw, with ``RATE_BITS`` fraction bits."""
    if geometric:
        cooling %= 2**RATE_BITS
        if level % 2**RATE_BITS < cooling:
            cooling += level >> RATE_BITS + DECAY_SHIFT << RATE_BITS
    return max(0, level - cooling)


class DelayLine:
    """The last ``length`` arrays pushed. Before any push, all are ``fill``."""

    def __init__(self, fill: Numbers, length: int) -> None:
        self._ring = np.repeat(fill[np.newaxis], length, axis=0)
        self._head = 0
        self._delays: Numbers | int = 0

    def set_delays(self, delays: Numbers) -> None:
        """Choose how old the value is that each neuron gets from ``push``."""
        self._delays = int(delays.flat[0]) if delays.min() == delays.max() else delays
        if not isinstance(self._delays, int):
            size = self._ring[0].size
            self._places = np.arange(size).reshape(delays.shape) - delays * size

    def push(self, newest: Numbers) -> Numbers:
        """Add an array, and give the delayed values."""
        if len(self._ring) == 1:
            return newest
        self._head = (self._head + 1) % len(self._ring)
        self._ring[self._head] = newest
        if isinstance(self._delays, int):
            return self._ring[self._head - self._delays].copy()
        # Negative places count from the end, which closes the ring.
        return self._ring.take(self._places + self._head * newest.size)

    def keep(self, runs: Bits) -> None:
        self._ring = self._ring.compress(runs, axis=1)
        if not isinstance(self._delays, int):
            self.set_delays(self._delays[runs])

    def contents(self, length: int) -> Numbers:
        """(runs, neurons, length), the newest first."""
        return np.moveaxis(self._ring[self._head - np.arange(length)], 0, -1)
