"""The gradient descent that every trained rule shares."""

import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.floating]


class Adam:
    """Kingma and Ba's descent, in place, with a rate that ramps up, holds, then falls."""

    def __init__(self, values: Reals, rate: float, steps: int) -> None:
        self._values, self._rate, self._steps, self._taken = values, rate, steps, 0
        self._mean, self._power = np.zeros_like(values), np.zeros_like(values)

    def step(self, gradient: Reals) -> None:
        taken = self._taken = self._taken + 1
        self._mean += 0.1 * (gradient - self._mean)
        self._power += 0.02 * (gradient**2 - self._power)
        rate = self._rate * min(taken / 10, 1, 2.01 - 2 * taken / self._steps)
        unbiased = (1 - 0.98**taken) ** 0.5 / (1 - 0.9**taken)
        self._values -= rate * unbiased * self._mean / (np.sqrt(self._power) + 1e-6)
