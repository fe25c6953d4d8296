"""Learning rules: from (count, neurons) ±1 patterns to couplings, w[i, j] from j to i."""

import numpy as np
from numpy.typing import NDArray

from pllonn.errors import require_one_of
from pllonn.memory.basins import widen_basins
from pllonn.memory.pixel_groups import PixelGroups
from pllonn.runs.quantise import quantise, quantise_rows, weight_limit
from pllonn.types import Progress, Spins, Weights, no_progress

Couplings = NDArray[np.float32]

RULES = ("basin", "hebb", "storkey", "projection", "diederich-opper")


def hebb(patterns: Spins) -> Couplings:
    """The sum of outer products. The diagonal is kept, as in eq 4 of Shi et al."""
    spins = patterns.astype(np.float32)
    return spins.T @ spins


def storkey(patterns: Spins, progress: Progress = no_progress) -> Couplings:
    """Storkey's rule: Hebb's, less what the local fields already say, pattern by pattern."""
    neurons = patterns.shape[1]
    couplings = np.zeros((neurons, neurons), np.float32)
    for pattern in patterns.astype(np.float32):
        field = couplings @ pattern
        # The rule's field h_ij leaves out neuron j, whose share comes back as 2 w_ij.
        couplings *= 1 + 2 / neurons
        couplings += np.stack([pattern - field, -pattern], 1) @ np.stack([pattern, field]) / neurons
        np.fill_diagonal(couplings, 0)
        if abs(field).max() > 1e20:  # Far past capacity the rule diverges; only ratios matter.
            couplings /= 1e6
        progress(1 / len(patterns))
    return (couplings + couplings.T) / 2


def span(patterns: Spins) -> Couplings:
    """(neurons, rank) An orthonormal basis of the space that the patterns span."""
    spins = patterns.astype(float)
    if len(spins) > spins.shape[1]:
        power, vectors = np.linalg.eigh(spins.T @ spins)
        return vectors[:, power > 1e-10 * power[-1]].astype(np.float32)
    power, vectors = np.linalg.eigh(spins @ spins.T)
    kept = power > 1e-10 * power[-1]
    return (spins.T @ (vectors[:, kept] / np.sqrt(power[kept]))).astype(np.float32)


def projection(patterns: Spins, groups: PixelGroups | None = None) -> Couplings:
    """The projector onto the patterns' span (the pseudo-inverse rule), without its diagonal.

    With ``groups``, the coupling between their first pixels, and from another pixel within each.
    """
    basis = span(patterns)[groups.first] if groups else span(patterns)
    couplings = basis @ basis.T
    np.fill_diagonal(couplings, couplings.diagonal() * (groups.sizes > 1) if groups else 0)
    couplings[np.abs(couplings) < 1e-6] = 0  # Or a row's scale would magnify rounding noise.
    return couplings


def diederich_opper(
    patterns: Spins, progress: Progress = no_progress, sweeps: int = 200
) -> Couplings:
    """Diederich and Opper's rule I: repeat Hebb's step for each neuron whose field is below 1.

    Row i is a count of steps for each pattern, so fields come from the patterns' overlaps and
    the matrix is formed only once.
    """
    spins = patterns.astype(np.float32)
    neurons = spins.shape[1]
    signed_steps = np.zeros_like(spins)
    for _ in range(sweeps):
        changed = False
        self_coupling = np.vecdot(signed_steps.T, spins.T)
        for pattern, steps in zip(spins, signed_steps, strict=True):
            weak = pattern * ((spins @ pattern) @ signed_steps) - self_coupling < neurons
            steps += weak * pattern
            self_coupling += weak
            changed |= bool(weak.any())
        progress(1 / sweeps)
        if not changed:
            break
    couplings = signed_steps.T @ spins / neurons
    np.fill_diagonal(couplings, 0)
    return couplings


def learn(patterns: Spins, rule: str, bits: int, seed: int, progress: Progress) -> Weights:
    """Integer weights by the named rule. ``progress`` is given shares of the whole job."""
    require_one_of("rule", rule, RULES)
    limit = weight_limit(bits)
    if rule == "hebb":
        counts = hebb(patterns).astype(np.int32)
        counts //= np.gcd.reduce(counts, axis=None)
        # A whole multiple fills the range and still keeps the paper's ratios exact.
        return quantise(counts * max(1, limit // counts.max()), bits)
    if rule == "storkey":
        return quantise(storkey(patterns, progress), bits)
    groups = PixelGroups(patterns)
    if rule == "diederich-opper":
        return quantise_rows(diederich_opper(patterns, progress), bits, groups.offsets)
    if rule == "projection":
        return quantise_rows(projection(patterns), bits, groups.offsets)
    start = projection(patterns, groups)
    return widen_basins(patterns, groups, start, bits, seed, progress)
