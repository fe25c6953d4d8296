"""The memory module, which is also a linear perceptron (Citko and Sienko 2014, figures 1 and 2)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pllonn.errors import InputError
from pllonn.orthogonal.algebra import MODULE_SIZE, design_weights
from pllonn.types import Floats


@dataclass(frozen=True)
class MemoryModule:
    """A filter that sends one stored vector to a flat output of ``signs``."""

    weights: Floats
    signs: Floats

    @classmethod
    def storing(cls, vector: ArrayLike, *, all_ones: bool = False) -> "MemoryModule":
        """Store any vector but zero, with ``w0`` at least ``ρ/√8``, so that the filter is damped.

        ``all_ones`` is the paper's choice of output, which needs a vector with a positive sum.
        """
        values = np.asarray(vector, dtype=float)
        if not values.any():
            raise InputError("a memory module cannot store a vector of zeros")
        signs = np.where((values < 0) & (not all_ones), -1.0, 1.0)
        return cls(design_weights(values, signs), signs)

    def product(self, outputs: ArrayLike) -> Floats:
        """The dot product of the stored vector with the inputs that gave these outputs."""
        return np.asarray(outputs) @ self.signs * (self.weights @ self.weights)


def creating_filter() -> tuple[Floats, Floats]:
    """Weights, and the signs of inputs and outputs, of the filter that makes memory modules.

    ``signs * spectrum(weights, signs * m)`` is the weights that store ``m`` with ``all_ones``.
    """
    weights = np.r_[1.0, -np.ones(MODULE_SIZE - 1)]
    return weights, -weights
