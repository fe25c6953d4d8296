"""Orthogonal filters as matrices (Citko and Sienko 2014, equations 5 to 11).

Weights ``w = (w0, w1, ...)`` give a skew-symmetric ``W`` with ``W @ W = -|W|² I`` and the loop
matrix ``A = w0 I - W``. The filter sends an input ``d`` to ``y = A⁻¹ d``.
"""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from pllonn.errors import InputError
from pllonn.types import Floats, Integers

MODULE_SIZE = 8

# The sign of weight `row ^ column` in W8, by the Cayley-Dickson rule; w0 stands on the diagonal.
_OCTONION_SIGNS = (
    "-+++++++",
    "--+-+--+",
    "---+++--",
    "-+--+-+-",
    "-----+++",
    "-+-+---+",
    "-++--+--",
    "--++--+-",
)


def weight_count(channels: int) -> int:
    """One weight a channel up to eight channels, then one more for each doubling."""
    if channels < 2 or channels & channels - 1:
        raise InputError(f"channels must be a power of two from 2, not {channels}")
    return min(channels, channels.bit_length() + 4)


def channel_count(weights: int) -> int:
    """The inverse of ``weight_count``."""
    if weights not in (2, 4) and weights < MODULE_SIZE:
        raise InputError(
            f"a filter has 2, 4 or 8 weights, or one more for each doubling, not {weights}"
        )
    return weights if weights <= MODULE_SIZE else 1 << weights - 5


def as_weights(weights: ArrayLike) -> Floats:
    """A checked copy of a filter's weights."""
    values = np.array(weights, dtype=float, ndmin=1)
    channel_count(len(values))
    # Beyond these sizes the sum of their squares leaves the range of a float.
    if values.ndim > 1 or not 1e-100 < np.abs(values).max() < 1e100:
        raise InputError(
            "the weights must be a row of finite numbers, the largest from 1e-100 to 1e100"
        )
    return values


def partner_mask(term: int) -> int:
    """Weight number ``term`` joins each channel to the channel that differs in these bits."""
    return term if term < MODULE_SIZE else 1 << term - 5


@cache
def loop_signs(channels: int) -> Integers:
    """``A[i, i ^ partner_mask(t)]`` is ``loop_signs(n)[i, t] * w[t]``."""
    terms = weight_count(channels)
    if channels <= MODULE_SIZE:
        rows = range(channels)
        return np.array([[-int(_OCTONION_SIGNS[i][i ^ t] + "1") for t in rows] for i in rows])
    # W doubles to [[W, vI], [-vI, -W]].
    half = loop_signs(channels // 2)
    signs = np.ones((channels, terms), np.int64)
    signs[: channels // 2, 1:] = np.c_[half[:, 1:], -half[:, 0]]
    signs[channels // 2 :, 1:-1] = -half[:, 1:]
    return signs


def loop_matrix(weights: ArrayLike) -> Floats:
    """``A = w0 I - W``, which stands between the detectors and the oscillators."""
    values = np.asarray(weights, dtype=float)
    channels = channel_count(len(values))
    rows = np.arange(channels)[:, None]
    partners = rows ^ [partner_mask(term) for term in range(len(values))]
    matrix = np.zeros((channels, channels))
    matrix[rows, partners] = loop_signs(channels) * values
    return matrix


def skew_matrix(weights: ArrayLike) -> Floats:
    """``W``, in which ``w0`` has no part."""
    matrix = loop_matrix(weights)
    return (matrix.T - matrix) / 2


def spectrum(weights: ArrayLike, inputs: ArrayLike) -> Floats:
    """The exact output ``A⁻¹ d = Aᵀ d / ρ²`` for each row of inputs."""
    return np.asarray(inputs, dtype=float) @ loop_matrix(weights) / np.square(weights).sum()


def inverse_weights(weights: ArrayLike) -> Floats:
    """The weights of the filter that undoes this one."""
    values = np.asarray(weights, dtype=float)
    return np.r_[values[0], -values[1:]] / (values @ values)


def default_weights(channels: int) -> Floats:
    """Well damped, and made of adders alone: ``w0 = 3`` and the others 1."""
    return np.r_[3.0, np.ones(weight_count(channels) - 1)]


def design_matrix(output: ArrayLike) -> Floats:
    """``Y(y)``, for which ``A y = Y(y)ᵀ w``. It is square and orthogonal up to eight channels."""
    values = np.asarray(output, dtype=float)
    if values.shape not in ((2,), (4,), (MODULE_SIZE,)):
        raise InputError(f"a module is designed for 2, 4 or 8 values, not shape {values.shape}")
    rows = np.arange(len(values))
    return (loop_signs(len(values)) * values[rows[:, None] ^ rows]).T


def design_weights(given: ArrayLike, wanted: ArrayLike) -> Floats:
    """The weights that send the input ``given`` to the output ``wanted`` (equation 6)."""
    weights = design_matrix(wanted) @ np.asarray(given, dtype=float)
    if not weights[0] > 0:
        raise InputError("no stable filter turns a vector by a right angle or more")
    return weights / np.square(wanted).sum()
