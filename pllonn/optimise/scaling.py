"""From a problem's couplings to the integer weights that a core holds."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pllonn.memory.quantise import weight_limit
from pllonn.optimise.problems import Sparse
from pllonn.types import Floats

LEAST_BITS = 5
MOST_BITS = 16
# The dither's amplitude is a whole number: a spread needs this many steps, and 16 bits hold it.
LEAST_SPREAD = 14
MOST_DITHER = 65535
_TOLERANCE = 1e-7


@dataclass(frozen=True)
class Scaled:
    """``weights`` are the couplings times minus ``scale``, as the core maximises s'Ws.

    Attributes:
        error: The rms rounding error, as a share of the couplings' rms. 0 if they are exact.
        lost: Couplings that became 0.
    """

    weights: Sparse
    scale: float
    error: float
    lost: int


def common_unit(values: Floats) -> float | None:
    """The largest number of which all are whole multiples, if the multiples fit the widest core."""
    sizes = np.unique(abs(values))
    unit = peak = float(sizes[-1])
    # Euclid's algorithm, on all the values at once.
    while (steps := round(peak / unit)) <= weight_limit(MOST_BITS):
        unit = peak / steps
        remainders = abs(sizes - np.rint(sizes / unit) * unit)
        remainders = remainders[remainders > _TOLERANCE * np.minimum(sizes, unit)]
        if not len(remainders):
            return unit
        unit = _euclid(unit, float(remainders.max()), floor=peak * 1e-10)
    return None


def _euclid(larger: float, smaller: float, floor: float) -> float:
    while (rest := abs(larger - round(larger / smaller) * smaller)) > 100 * floor:
        larger, smaller = smaller, rest
    return max(smaller, floor)


def bits_for(couplings: Sparse, spread: float) -> int:
    """The least width that holds the couplings exactly, and the dither finely enough."""
    peak, unit = float(abs(couplings.data).max()), common_unit(couplings.data)
    if unit is None:
        return MOST_BITS
    steps = round(peak / unit) * int(min(np.ceil(LEAST_SPREAD * unit / spread), MOST_DITHER))
    return min(max(LEAST_BITS, steps.bit_length() + 1), MOST_BITS)


def scale_to(couplings: Sparse, bits: int, dither: float) -> Scaled:
    """Fill the width: with a whole multiple of the common unit if there is one that fits."""
    peak, unit = float(abs(couplings.data).max()), common_unit(couplings.data)
    scale = min(weight_limit(bits) / peak, MOST_DITHER / dither)
    multiple = int(scale * unit + _TOLERANCE) if unit else 0
    if unit and multiple:
        scale = multiple / unit
    wanted = -scale * couplings.data
    whole = np.rint(wanted)
    weights = sparse.csr_array(
        (whole.astype(np.int32), couplings.indices, couplings.indptr), couplings.shape
    )
    error = 0.0 if multiple else float(np.linalg.norm(whole - wanted) / np.linalg.norm(wanted))
    return Scaled(weights, scale, error, int((whole == 0).sum()) // 2)
