"""The weighted sums, in numpy."""

import numpy as np

from pllonn.sim.model.blocks import Numbers, any_neuron
from pllonn.types import Bits, Weights

# Below this share of non-zero weights, a sparse product is quicker than BLAS.
_SPARSE_SHARE = 0.1


class Synapses:
    """Give twice each weighted sum, plus the neuron's own ±1 output.

    That number is never 0, and its sign is the comparator's verdict: where the sum is 0, the
    neuron's own output. Floats hold these integers exactly, and let BLAS do the work.
    """

    def __init__(self, weights: Weights) -> None:
        neurons = weights.shape[0]
        dense = isinstance(weights, np.ndarray)
        filled = np.count_nonzero(weights) if dense else weights.nnz
        self._sparse = neurons > 256 and filled < _SPARSE_SHARE * neurons**2
        if self._sparse:
            from scipy import sparse

            matrix = sparse.csr_array(weights).astype(np.float32)
        else:
            matrix = (weights if dense else weights.toarray()).astype(np.float32)
        # Room is left for the dither, which is added to these.
        largest = max(matrix.max(), -matrix.min()) * np.float64(neurons)
        self.dtype = np.float32 if 2 * largest + 2**18 < 2**24 else np.float64
        matrix = matrix.astype(self.dtype, copy=False)
        matrix *= 2
        if self._sparse:
            matrix = matrix + sparse.eye_array(neurons, dtype=self.dtype, format="csr")
        else:
            matrix[np.diag_indices(neurons)] += 1
        self._matrix = matrix

    def spins(self, outputs: Bits) -> Numbers:
        """Outputs as ±1."""
        spins = outputs.view(np.int8) * np.int8(2)
        spins -= 1
        return spins.astype(self.dtype)

    def levels(self, spins: Numbers) -> Numbers:
        """For any array whose last axis is the neurons."""
        rows = spins.reshape(-1, spins.shape[-1])
        if self._sparse:
            return np.ascontiguousarray((self._matrix @ rows.T).T).reshape(spins.shape)
        return (rows @ self._matrix.T).reshape(spins.shape)

    def levels_after(self, last: Numbers, outputs: Bits) -> Numbers:
        """The levels of ``outputs[1:]``, (ticks, runs, neurons), given those of ``outputs[0]``.

        In a recall most ticks have no edge, and repeat the tick before without a product.
        """
        changed = any_neuron(outputs[1:] != outputs[:-1])
        table = np.concatenate([last, self.levels(self.spins(outputs[1:][changed]))])
        rows = np.where(changed, changed.cumsum().reshape(changed.shape) + len(last) - 1, 0)
        np.maximum(rows[0], np.arange(len(last)), out=rows[0])
        return table.take(np.maximum.accumulate(rows), axis=0)
