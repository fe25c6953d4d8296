"""Between patterns and oscillators' phases."""

import numpy as np
from numpy.typing import NDArray

from pllonn.program.judging import ANGLE_BITS, sides
from pllonn.state import TRIM_PHASE_BITS
from pllonn.types import Bits, Floats, Spins


def split_phases(turns: Floats) -> NDArray[np.bool_]:
    """Split the last axis into two opposed groups, by the integer rule of ``sides``.

    Turning all phases together changes nothing.
    """
    return sides(np.floor((turns - turns[..., :1]) * 2**ANGLE_BITS).astype(np.int64))


def _axis(angles: Floats) -> Floats:
    return np.angle(np.exp(2j * angles).sum(axis=-1, keepdims=True)) / 2


def aligned_phases(degrees: Floats, probes: Spins) -> Floats:
    """Turn each row of phases as a whole, until it lies nearest 0° for +1 and 180° for -1.

    Where in its cycle a network starts decides which edges its detectors see first. After this,
    only the differences between the phases given count.
    """
    # Rounding removes the last bits, in which a common offset leaves its trace.
    relative = ((degrees - degrees[..., :1]) % 360).round(6) % 360
    angles = np.radians(relative)
    axis = _axis(angles)
    inverted = (np.cos(angles - axis) * probes).sum(axis=-1, keepdims=True) < 0
    # Whole steps of the trims, so that turning does not change how the differences are rounded.
    step = 360 / 2**TRIM_PHASE_BITS
    return relative - (np.degrees(axis) / step).round() * step + 180 * inverted


def nearer_polarity(bits: Bits, probes: Bits, counted: Bits | None = None) -> Spins:
    """A network cannot tell a pattern from its inverse: give the one nearer the probe, as ±1.

    A tie goes to the one that shares the probe's first pixel. Only the ``counted`` pixels are
    compared, and the probe may be shorter than the answer.
    """
    same = bits[..., : probes.shape[-1]] == probes
    if counted is None:
        margin = 2 * same.sum(axis=-1, keepdims=True) - same.shape[-1]
    else:
        margin = ((2 * same.view(np.int8) - 1) * counted).sum(axis=-1, keepdims=True)
    keep = np.where(margin == 0, same[..., :1], margin > 0)
    return np.where(bits == keep, np.int8(1), np.int8(-1))
