"""Confidence intervals, all at 95 %."""

import math

import numpy as np
from numpy.typing import ArrayLike

Z_95 = 1.959963984540054


def wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    """Wilson's score interval for a proportion, which stays sound at 0 and 100 %."""
    if not trials:
        return 0.0, 1.0
    centre = (successes + Z_95**2 / 2) / (trials + Z_95**2)
    spread = math.sqrt(successes * (trials - successes) / trials + Z_95**2 / 4)
    half = Z_95 * spread / (trials + Z_95**2)
    return (centre - half if successes else 0.0), (centre + half if successes < trials else 1.0)


def median_interval(values: ArrayLike) -> tuple[float, float, float]:
    """The median and its interval, from order statistics. NaNs are left out; none gives NaNs."""
    ordered = np.sort(np.asarray(values, dtype=float), axis=None)
    ordered = ordered[~np.isnan(ordered)]
    if not (count := len(ordered)):
        return math.nan, math.nan, math.nan
    outside = max(0, math.floor((count - 1 - Z_95 * math.sqrt(count)) / 2))
    return float(np.median(ordered)), float(ordered[outside]), float(ordered[-1 - outside])
