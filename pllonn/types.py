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
# Told how many more runs' worth of work is done.
Progress = Callable[[float], object]


def no_progress(runs: float) -> None:
    """The ``Progress`` that shows nothing."""
