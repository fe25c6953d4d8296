"""Whether the sine-wave zero-crossing model holds a pattern: eq 7, 19 and 26 of Shi et al."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pllonn.types import Floats

# Eigenvalues are of order 1, and those this close to 0 are 0 but for rounding.
NEUTRAL = 1e-7


@dataclass(frozen=True, eq=False)
class Stability:
    """The linear theory of one pattern.

    Attributes:
        lambdas: (neurons,) Each neuron's input at the pattern, signed by its own pixel (eq 19).
        eigenvalues: Of matrix A, in units of the loop gain k, the largest real part first.
            There are none if the λ condition fails, as the pattern is then no equilibrium.
    """

    lambdas: Floats
    eigenvalues: NDArray[np.complex128]

    @property
    def verdict(self) -> str:
        """``stable``, ``neutral`` (some disturbance neither grows nor dies) or ``unstable``."""
        if not len(self.eigenvalues) or self.eigenvalues[0].real > 0:
            return "unstable"
        return "stable" if self.eigenvalues[0].real < 0 else "neutral"


def matrix_c(weights: ArrayLike, pattern: ArrayLike) -> Floats:
    """Eq 7: the weights as the pattern sees them, positive where a synapse supports it."""
    spins = np.asarray(pattern, dtype=float)
    # Adding 0 turns -0.0 into 0.0, so that equal rows are equal byte for byte.
    return np.asarray(weights) * np.outer(spins, spins) + 0.0


def matrix_a(c: Floats) -> Floats:
    """Eq 26: the motion near the pattern of neurons 2 to N, measured from neuron 1.

    A neuron without inputs runs freely.
    """
    lambdas = c.sum(axis=1, keepdims=True)
    jacobian = (c - np.diagflat(lambdas)) / np.where(lambdas, lambdas, 1)
    return jacobian[1:, 1:] - jacobian[0, 1:]


def stability(c: Floats) -> Stability:
    lambdas = c.sum(axis=1)
    if ((lambdas <= 0) & c.any(axis=1)).any():
        return Stability(lambdas, np.empty(0, complex))
    values = np.linalg.eigvals(matrix_a(c))
    real, imaginary = (np.where(abs(x) < NEUTRAL, 0, x) for x in (values.real, values.imag))
    return Stability(lambdas, np.sort(real + 1j * imaginary)[::-1])
