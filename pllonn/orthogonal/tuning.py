"""From a filter's real weights to a core's integers. The weights' size is the loop gain."""

import math
from dataclasses import dataclass

import numpy as np

from pllonn.errors import InputError, require_within
from pllonn.orthogonal.design import FilterDesign
from pllonn.orthogonal.program import Stage
from pllonn.orthogonal.registers import LOCK_BITS
from pllonn.types import Floats, Integers

# The share of the hold range that outputs may use. Capture from reset is safe up to 0.72.
LEVEL = 0.5
# What may be left of the starting error when the window opens. Averaging shrinks it further.
SETTLED = 3e-3
# Rounding may change the matrix by this share, which alone would leave 66 dB.
ROUNDING = 5e-4
# The lock flag must be able to watch a whole run.
MAX_TICKS = 2**LOCK_BITS - 1


@dataclass(frozen=True)
class Tuning:
    """Integer weights, about ``scale`` times the real ones, and the ticks that they need."""

    weights: Integers
    scale: float
    stage: Stage


def _settling_ticks(design: FilterDesign, weights: Floats, scales: Floats) -> Floats:
    """For each scale of the weights; infinite where the loop is unstable.

    Every mode of the loop sees the eigenvalue ``w0 ± i|W|``, after the loop's registers. The
    detector's slope is greatest at an output of 0 and least at ``LEVEL``.
    """
    slopes = design.gain * np.sqrt(1 - np.array([0, LEVEL]) ** 2)
    leak, order = 2.0**-design.detection.filter_shift, 2 + design.detection.latency
    # The poles are the roots of (z - 1)(z - 1 + leak) z^latency + gain, found all at once.
    companions = np.zeros((len(scales), len(slopes), order, order), complex)
    companions += np.eye(order, k=-1)
    companions[..., 0, :2] = 2 - leak, leak - 1
    mode = complex(weights[0], math.hypot(*weights[1:]))
    companions[..., 0, -1] = -leak * mode * np.outer(scales, slopes)
    decay = np.log(np.abs(np.linalg.eigvals(companions)).max(axis=(1, 2)))
    return np.divide(math.log(SETTLED), decay, out=np.full_like(decay, np.inf), where=decay < 0)


def _round(weights: Floats, about: float) -> tuple[Floats, float]:
    """The truest integers whose largest is near ``about``, and their scale.

    Weights in simple ratios come out exactly.
    """
    peaks = np.arange(math.ceil(about), max(0, math.floor(0.85 * about) - 1), -1)
    scales = peaks / np.abs(weights).max()
    exact = scales[:, None] * weights
    errors = np.linalg.norm(exact - exact.round(), axis=1) / peaks
    choice = errors.round(9).argmin()
    return exact[choice].round(), float(scales[choice])


def tune(
    design: FilterDesign,
    weights: Floats,
    window: int | None = None,
    *,
    size: float = math.inf,
    rounding: float = ROUNDING,
) -> Tuning:
    """Choose the gain that settles soonest, and by default a window that gives about 70 dB.

    ``size`` limits the gain: it is about the greatest norm that the integer weights may have.
    """
    if not weights[0] > 0:
        raise InputError("w0 must be above 0, or the filter never settles")
    shape = weights / np.abs(weights).max()
    peaks = min(design.weight_limit, size / np.linalg.norm(shape)) * 2 ** -np.arange(0, 8, 0.25)
    best = peaks[_settling_ticks(design, shape, peaks).argmin()]
    integers, scale = _round(weights, best)

    loop_gain = design.gain * np.linalg.norm(integers)
    usual = round(design.detection.averaging * math.sqrt(design.channels) / loop_gain)
    (settle,) = _settling_ticks(design, weights * scale, np.ones(1))
    if settle + usual > MAX_TICKS:
        raise InputError(
            f"w0 is too small beside the other weights: with the {design.detector} detector the "
            f"filter would need over {MAX_TICKS:,} ticks to settle"
        )
    if (error := np.linalg.norm(integers - weights * scale) / np.linalg.norm(integers)) > rounding:
        raise InputError(
            f"this core's {design.weight_bits}-bit weights would miss these weights by "
            f"{error:.2%}; use small whole numbers, or the table detector at 16 bits"
        )
    settle = math.ceil(settle)
    window = min(usual, design.longest_window) if window is None else window
    require_within("the window", window, 1, min(design.longest_window, MAX_TICKS - settle))
    return Tuning(integers.astype(np.int64), scale, Stage(settle, window))
