"""What a multiplier makes of two waves: H of eq 3 in Shi et al., scaled to peak at 1."""

import numpy as np
from numpy.typing import ArrayLike

from pllonn.errors import require_one_of
from pllonn.types import Floats

WAVES = ("sine", "square")


def coupling(degrees: ArrayLike, wave: str) -> Floats:
    """The mean product of a wave that leads by ``degrees`` and one shifted by a quarter turn.

    For square waves the series of eq 3 sums to a triangle.
    """
    require_one_of("wave", wave, WAVES)
    lead = np.asarray(degrees, dtype=float)
    if wave == "sine":
        return np.sin(np.radians(lead))
    return np.abs((lead - 90) % 360 - 180) / 90 - 1


def largest_sum(weights: ArrayLike) -> float:
    """The largest input that any neuron can get, to which the multiplier's gain refers."""
    return float(np.abs(np.asarray(weights, dtype=float)).sum(axis=1).max()) or 1.0
