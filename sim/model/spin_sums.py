"""The annealer's weighted sums, in the narrowest integers that hold them."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from pllonn.program import Program

# About one spin in 25 flips on a tick. Above this share of non-zero weights, adding up those
# spins' columns is quicker than a whole sparse product.
_DENSE_SHARE = 0.1


def narrowest(largest: int) -> Any:
    """The integer type, of 16 bits or more, that holds this number and its negative."""
    return np.promote_types(np.int16, np.min_scalar_type(-largest - 1)).type


class SpinSums:
    """A program's weights times many rows of spins.

    Attributes:
        reach: The largest sum, with its bias.
        dtype: Holds a sum with twice its bias, as the score needs.
        order: The layout of (anneals, neurons) arrays that the product takes without a copy.
    """

    def __init__(self, program: Program) -> None:
        from scipy import sparse

        weights, bias = sparse.csr_array(program.weights), program.trims["bias"]
        self.reach = int(abs(weights).sum(axis=1).max()) + max(int(bias.max()), -int(bias.min()))
        self.dtype, self._rows_of = narrowest(2 * self.reach), sparse.csr_array
        self._dense = weights.nnz > _DENSE_SHARE * weights.shape[0] ** 2
        self.order: Literal["C", "F"] = "C" if self._dense else "F"
        weights = weights.astype(self.dtype)
        self._matrix = weights.T.toarray(order="C") if self._dense else weights

    def after(self, sums: NDArray[Any], earlier: NDArray[Any], spins: NDArray[Any]) -> NDArray[Any]:
        """The sums of ``spins``, given those of the ``earlier`` ones, which it may overwrite."""
        if not self._dense:
            return (self._matrix @ spins.T).T
        count, neurons = spins.shape
        flips = np.flatnonzero(spins != earlier)
        changes = spins.take(flips) - earlier.take(flips)
        firsts = flips.searchsorted(np.arange(count + 1) * neurons)
        sums += self._rows_of((changes, flips % neurons, firsts), spins.shape) @ self._matrix
        return sums
