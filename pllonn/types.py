"""Type aliases that several layers share."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

FilePath = str | os.PathLike[str]
Bits = NDArray[np.bool_]
Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
# +1 is black, or 0°; -1 is white, or 180°.
Spins = NDArray[np.int8]
# A picture's (height, width).
Shape = tuple[int, int]
# An integer matrix, dense or scipy.sparse. `w[i, j]` couples neuron j to neuron i.
Weights = Any
# Told each further share of a job that is done. The shares add up to 1 at most.
Progress = Callable[[float], object]


def no_progress(share: float) -> None:
    """The ``Progress`` that shows nothing."""


def one_of_many(progress: Progress | None, jobs: float) -> Progress:
    """The ``Progress`` for each of so many equal parts of a job."""
    return (lambda share: progress(share / jobs)) if progress else no_progress
