"""The frequency of a locked network whose detectors all see their inputs equally late."""

import math

import numpy as np
from numpy.typing import ArrayLike

from pllonn.settings import Settings
from pllonn.types import Floats


def steady_gain(settings: Settings) -> float:
    """The share of nominal frequency that a lasting UP adds: the paper's k. Infinite unleaked."""
    if not settings.ki:
        return settings.kp
    return settings.kp + (settings.ki / settings.leak if settings.leak else math.inf)


def locked_frequency(settings: Settings, delay: float) -> float:
    """Where a leaky loop settles under an unmatched delay in degrees; 1.0 is nominal.

    DOWN lasts for the delay τ in each cycle, so f = 1 - k τ f. Eq 29 is this to first order.
    """
    return 1 / (1 + steady_gain(settings) * delay / 360) if delay else 1.0


def frequency_in_time(settings: Settings, delay: float, periods: ArrayLike) -> Floats:
    """The way there from an empty integrator. Without a leak it is a ramp that never ends."""
    times, lag = np.asarray(periods, dtype=float), delay / 360
    first, last = 1 / (1 + settings.kp * lag), locked_frequency(settings, delay)
    rate = settings.leak + settings.ki * lag * first
    return last + (first - last) * np.exp(-rate * times)
