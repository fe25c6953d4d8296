"""Rounding couplings to the signed integers that a core holds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pllonn.errors import require_within
from pllonn.types import Weights


def weight_limit(bits: int) -> int:
    require_within("weight bits", bits, 2, 16)
    return (1 << bits - 1) - 1


def quantise(couplings: NDArray, bits: int) -> Weights:
    """Round with one scale for the whole matrix, which keeps symmetry and every ratio.

    Whole numbers that fit stay as they are.
    """
    limit, peak = weight_limit(bits), float(np.abs(couplings).max())
    if peak <= limit and (couplings == np.rint(couplings)).all():
        return couplings.astype(np.int16)
    return np.rint(couplings / peak * limit).astype(np.int16)


def quantise_matrix(matrix: Any, bits: int) -> tuple[Any, float]:
    """Likewise, with the error, for a dense matrix or a CSR array, which stays sparse."""
    dense = isinstance(matrix, np.ndarray)
    if not (values := matrix if dense else matrix.data).size:
        return matrix.astype(np.int16), 0.0
    values = values.astype(float, copy=False)
    whole = quantise(values, bits)
    error = quantisation_error(values, whole)
    if dense:
        return whole, error
    weights = matrix.copy()
    weights.data = whole
    weights.eliminate_zeros()
    return weights, error


def quantise_rows(couplings: NDArray, bits: int, offsets: NDArray) -> Weights:
    """Round each row at its own scale, which is free: a comparator sees only a sum's sign.

    ``offsets``, one for each column, are added just before rounding.
    """
    scales = row_scales(couplings, bits, offsets)
    return round_rows(couplings, scales, bits, offsets).astype(np.int16)


def round_rows(couplings: NDArray, scales: NDArray, bits: int, offsets: NDArray) -> NDArray:
    rounded = couplings * scales
    rounded += offsets
    return np.rint(rounded, out=rounded).clip(-weight_limit(bits), weight_limit(bits), out=rounded)


def row_scales(couplings: NDArray, bits: int, offsets: NDArray) -> NDArray[np.float32]:
    """(rows, 1) The scale at which each row loses least, clipping its outliers if that helps."""
    stretches = np.float32(1.15) ** np.arange(12, dtype=np.float32)
    scales = []
    for rows in np.array_split(couplings, -(-len(couplings) // 64)):
        peaks = np.abs(rows).max(axis=1, keepdims=True)
        filling = weight_limit(bits) / np.where(peaks > 0, peaks, 1)
        trials = (round_rows(rows, filling * stretch, bits, offsets) for stretch in stretches)
        likeness = [np.vecdot(t, rows) / np.sqrt(np.vecdot(t, t).clip(1)) for t in trials]
        scales.append(filling * stretches[np.argmax(likeness, axis=0), None])
    return np.concatenate(scales).astype(np.float32)


def quantisation_error(couplings: NDArray, weights: Weights) -> float:
    """The rms difference, as a share of the couplings' rms, at the scale that fits best."""
    if not weights.any():
        return float(couplings.any())
    exact, rounded = (couplings / np.abs(couplings).max()).ravel(), weights.ravel().astype(float)
    rounded *= (exact @ rounded) / (rounded @ rounded)
    rounded -= exact
    return round(float(np.linalg.norm(rounded) / np.linalg.norm(exact)), 12)


def split_evenly(totals: NDArray, parts: int) -> NDArray:
    """(rows, parts) Whole numbers, as nearly equal as can be, that add up to each row's total."""
    return (totals[:, None] + np.arange(parts)) // parts


class Rounding:
    """Rounds each row at the scale that suited it when this was made."""

    def __init__(self, couplings: NDArray, bits: int) -> None:
        self._bits, self._offsets = bits, np.zeros(1, np.float32)
        self._scales = row_scales(couplings, bits, self._offsets)

    def whole(self, couplings: NDArray) -> NDArray:
        return round_rows(couplings, self._scales, self._bits, self._offsets)

    def seen(self, couplings: NDArray) -> NDArray:
        """Rounded, but at the couplings' own scale."""
        return self.whole(couplings) / self._scales
