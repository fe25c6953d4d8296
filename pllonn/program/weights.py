"""Integer weights in the two forms that programs hold: a numpy array or a CSR array."""

import numpy as np
from numpy.typing import ArrayLike

from pllonn.errors import InputError
from pllonn.types import Weights


def as_weights(matrix: Weights) -> Weights:
    """A square matrix of integers, dense or in any scipy.sparse format, in one of those forms."""
    weights = matrix if hasattr(matrix, "nnz") else np.asarray(matrix)
    if weights.ndim != 2 or weights.shape[0] != weights.shape[1]:
        raise InputError(f"weights must be a square matrix, not of shape {weights.shape}")
    if weights.dtype.kind not in "iu":
        raise InputError(f"weights must be integers, not {weights.dtype}: quantise them first")
    if isinstance(weights, np.ndarray):
        return weights
    from scipy import sparse

    return weights if isinstance(weights, sparse.csr_array) else sparse.csr_array(weights)


def largest_weight(weights: Weights) -> int:
    return max(int(weights.max()), -int(weights.min()))


def largest_sum(weights: Weights, biases: ArrayLike = 0) -> int:
    return max(1, int((np.ravel(abs(weights).sum(axis=1)) + np.abs(biases)).max()))
