"""From a problem's couplings and fields to the integer weights and biases that a core holds."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from pllonn.design import Design
from pllonn.optimise.problems import Ising, Sparse
from pllonn.types import Floats, Integers

LEAST_BITS, MOST_BITS = 2, 16
# The largest sum that any core holds, less room for the rounding of its terms.
_MOST_SUM = 2**30
# Euclid's algorithm in floating point finds no finer unit than this share of the largest value.
_MOST_STEPS = 2**24
_TOLERANCE, _NOISE = 1e-7, 1e-8


@dataclass(frozen=True)
class Scaled:
    """A problem times minus ``scale``, as the core maximises the score s'Ws + 2b's.

    Attributes:
        error: The rms rounding error, as a share of the terms' rms. 0 if they are exact.
        slack: The most by which rounding can raise a state's score.
        notes: What rounding did, for showing to the user.
    """

    weights: Sparse
    biases: Integers
    scale: float
    error: float = 0.0
    slack: float = 0.0
    notes: tuple[str, ...] = ()

    @property
    def weight_bits(self) -> int:
        return max(LEAST_BITS, int(abs(self.weights.data).max(initial=0)).bit_length() + 1)

    @property
    def sum_bits(self) -> int:
        """The width that holds each neuron's sum in every state."""
        largest = abs(self.weights).sum(axis=1) + abs(self.biases)
        return max(LEAST_BITS, int(largest.max()).bit_length() + 1)

    def times(self, factor: int) -> "Scaled":
        weights, biases = self.weights * factor, self.biases * factor
        scale, slack = self.scale * factor, self.slack * factor
        return replace(self, weights=weights, biases=biases, scale=scale, slack=slack)


def scaled_to(problem: Ising, bits: int, most_sum: int = _MOST_SUM) -> Scaled:
    """The least whole numbers that are exact, if they fit. Otherwise, rounded to fill the width.

    No sum passes ``most_sum`` by more than the rounding of its terms.
    """
    couplings, fields, peak = _normalised(problem)
    terms = np.concatenate([couplings.data, fields])
    # Biases are as wide as sums, so only the couplings must fit the weights' width.
    reach = float((abs(couplings).sum(axis=1) + abs(fields)).max()) or 1.0
    heaviest = float(abs(couplings.data).max(initial=0))
    limit = Design(2, bits).weight_limit
    scale = limit / max(heaviest, reach * limit / most_sum)
    if steps := _common_steps(terms, min(scale * (1 + _TOLERANCE), _MOST_STEPS)):
        scale = steps
    whole = np.rint(-scale * terms)
    weights = sparse.csr_array(
        (whole[: couplings.nnz].astype(np.int32), couplings.indices, couplings.indptr),
        couplings.shape,
    )
    biases = whole[couplings.nnz :].astype(np.int64)
    if steps:
        return Scaled(weights, biases, scale / peak)
    errors = abs(whole + scale * terms)
    error = float(np.linalg.norm(errors) / np.linalg.norm(scale * terms))
    lost = int((weights.data == 0).sum()) // 2 + int(((biases == 0) & (fields != 0)).sum())
    room = f"{bits} bits" if heaviest * most_sum >= reach * limit else "the core's sums"
    note = f"weights were rounded to fit {room}, by {100 * error:.2g} % rms"
    note += f"; {lost:,} of them became 0" if lost else ""
    note += "; the answer is scored with the original ones"
    slack = float(errors.sum() + errors[couplings.nnz :].sum())
    return Scaled(weights, biases, scale / peak, error, slack, (note,))


def _normalised(problem: Ising) -> tuple[Sparse, Floats, float]:
    """A copy whose largest term is 1, of the two or more neurons that a core has."""
    couplings = sparse.csr_array(problem.couplings, dtype=float, copy=True)
    couplings.resize((max(2, couplings.shape[0]),) * 2)
    fields = np.pad(problem.fields, (0, couplings.shape[0] - len(problem.fields)))
    # A QUBO's fields are sums, and one that should be 0 may be left with a rounding error.
    fields[abs(fields) < 1e-13 * abs(couplings).sum(axis=1)] = 0
    peak = float(max(abs(couplings.data).max(initial=0), abs(fields).max(), 0)) or 1.0
    # Scores are scaled by the reciprocal, which must stay finite.
    peak = max(peak, 1e-290)
    couplings.data /= peak
    couplings.eliminate_zeros()
    return couplings, fields / peak, peak


def _common_steps(values: Floats, most: float) -> int | None:
    """The fewest steps from 0 to 1 on which all the values lie, if there are at most ``most``."""
    sizes, unit = np.unique(abs(values)), 1.0
    # Euclid's algorithm, on all the values at once.
    while (steps := round(1 / unit)) <= most:
        unit = 1 / steps
        remainders = abs(sizes - np.rint(sizes / unit) * unit)
        remainders = remainders[remainders > _TOLERANCE * np.minimum(sizes, unit)]
        if not len(remainders):
            return steps
        unit = min(_euclid(unit, float(remainders.max())), unit / 2)
    return None


def _euclid(larger: float, smaller: float) -> float:
    smaller = max(smaller, _NOISE)
    while (rest := abs(larger - round(larger / smaller) * smaller)) > _NOISE:
        larger, smaller = smaller, rest
    return smaller
