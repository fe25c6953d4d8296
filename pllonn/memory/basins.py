"""Basin training: widen each pattern's basin by gradient descent on damaged copies.

The descent runs through a smooth stand-in for the PLLs. A neuron's place between its two phases
is a number from -1 to 1, which each step moves about half way towards its comparator's verdict.

Couplings are trained between ``PixelGroups``, so the work follows the detail in the patterns and
not their size.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from threadpoolctl import threadpool_limits

from pllonn.memory.adam import Adam, Reals
from pllonn.memory.pixel_groups import PixelGroups
from pllonn.runs.quantise import Weights, round_rows, row_scales, weight_limit
from pllonn.types import Progress, Spins

BATCH = 256
UNROLLED_STEPS = 3
# How far a step takes a neuron. A PLL that acts on rising edges turns white faster than black.
PACE, PACE_SKEW = 0.55, 0.08
# Steps that a set is given: so many for each pattern, within these bounds.
PATTERN_STEPS, STEP_BOUNDS = 100, (500, 2000)
# Steps times couplings: this bounds the time that a large network takes. Too few steps do harm.
WORK, FEWEST_STEPS = 1e8, 64
# Fields at the start, on a stored pattern; and the least that training aims to leave there.
START_GAIN, MARGIN = 4, 2
MARGIN_WEIGHT = 0.2
LEARNING_RATE = 0.04  # Of the starting couplings' rms.
# Copies have up to `damage` flipped, which moves within these bounds to keep this share failing.
LEAST_DAMAGE, START_DAMAGE, MOST_DAMAGE = 0.15, 0.25, 0.4
FAILING_SHARE = 0.15
# The last part of the descent sees the couplings as they will be rounded.
ROUNDED_SHARE = 0.4
TRIAL_COPIES, HOPFIELD_STEPS = 512, 8


def widen_basins(
    patterns: Spins, groups: PixelGroups, start: Reals, bits: int, seed: int, progress: Progress
) -> Weights:
    """Integer weights, from the (groups, groups) couplings ``start``, which are used up."""
    rng, targets = np.random.default_rng(seed), patterns.astype(np.float32)
    couplings = np.multiply(start, START_GAIN, out=start)
    wanted = int(np.clip(PATTERN_STEPS * len(patterns), *STEP_BOUNDS))
    steps = min(wanted, int(WORK / couplings.size))

    def descended() -> Weights:
        scales = _descend(couplings, targets[:, groups.first], groups, bits, steps, rng, progress)
        return _for_pixels(couplings, scales, groups, bits)

    # One thread, so that the order of sums, and with it the result, is the same on every run.
    with threadpool_limits(1):
        if steps == wanted:
            return _held(descended(), targets, bits)
        weights = _for_pixels(couplings, _scales(couplings, groups, bits), groups, bits)
        if steps >= FEWEST_STEPS and _recalled(weights, targets, START_DAMAGE, seed) < 1:
            # A descent that is cut short may end worse than it began.
            shares = np.linspace(0, MOST_DAMAGE, TRIAL_COPIES)[:, None]
            weights = max(weights, descended(), key=lambda w: _recalled(w, targets, shares, seed))
    return _held(weights, targets, bits)


def _scales(couplings: Reals, groups: PixelGroups, bits: int) -> Reals:
    return row_scales(groups.spread(couplings), bits, groups.offsets)


def _for_pixels(couplings: Reals, scales: Reals, groups: PixelGroups, bits: int) -> Weights:
    rows = round_rows(groups.spread(couplings), scales, bits, groups.offsets)
    weights = rows.astype(np.int16)[groups.of_pixel] * groups.signs[:, None]
    np.fill_diagonal(weights, 0)
    return weights


def _as_rounded(couplings: Reals, scales: Reals, sizes: Reals, bits: int) -> Reals:
    """The mean of what a group's couplings will become: only their sum has to be whole."""
    rounded = (couplings * scales).clip(-weight_limit(bits), weight_limit(bits))
    rounded *= sizes
    return np.rint(rounded, out=rounded) / sizes / scales


def _recalled(weights: Weights, patterns: Reals, shares: ArrayLike, seed: int) -> float:
    """The share of damaged copies that a Hopfield network recalls."""
    rng = np.random.default_rng(seed)
    targets = np.resize(rng.permutation(patterns), (TRIAL_COPIES, patterns.shape[1]))
    states, matrix = targets * _random_signs(targets.shape, shares, rng), weights.astype(np.float32)
    for _ in range(HOPFIELD_STEPS):
        if ((states := np.sign(states @ matrix.T)) == targets).all():
            break
    return float((states == targets).all(axis=1).mean())


def _random_signs(shape: tuple[int, ...], negative: ArrayLike, rng: np.random.Generator) -> Reals:
    return np.copysign(1, rng.random(shape, np.float32) - np.asarray(negative, np.float32))


def _descend(
    couplings: Reals,
    patterns: Reals,
    groups: PixelGroups,
    bits: int,
    steps: int,
    rng: np.random.Generator,
    progress: Progress,
) -> Reals:
    """Train the couplings in place, and give the scales at which they are to be rounded."""
    # Freeing one large block stops glibc from giving its heap back to the system after every
    # step, which would take a quarter of the time.
    np.empty(1 << 24, np.uint8)
    sizes = groups.sizes.astype(np.float32)
    rms = float(np.sqrt(sizes @ couplings**2 @ sizes) / sizes.sum())
    adam = Adam(couplings, LEARNING_RATE * rms, steps)
    damage, scales = START_DAMAGE, None
    for step in range(steps):
        if step == round(steps * (1 - ROUNDED_SHARE)):
            scales = _scales(couplings, groups, bits)
        seen = couplings if scales is None else _as_rounded(couplings, scales, sizes, bits)
        targets = patterns[rng.integers(len(patterns), size=BATCH)].T.copy()
        # Lightly damaged copies teach little, so there are fewer of them.
        copies = _Copies(targets, groups.sizes, damage * np.sqrt(rng.random(BATCH)), rng)
        gradient, failing = _recall_gradient(seen, copies, rng)
        gradient += _margin_gradient(seen, rng.permutation(patterns)[:BATCH], sizes)
        np.fill_diagonal(gradient, gradient.diagonal() * (sizes > 1))
        adam.step(gradient)
        damage = min(max(damage + 0.05 * (FAILING_SHARE - failing), LEAST_DAMAGE), MOST_DAMAGE)
        progress(1 / steps)
    assert scales is not None
    return scales


class _Copies:
    """Damaged copies of patterns. A group's flipped pixels move as one, and so do its others.

    So arrays have a column for each copy, a row for each group, and then a row for the flipped
    pixels of each group that has several.
    """

    def __init__(
        self, targets: Reals, sizes: NDArray, shares: NDArray, rng: np.random.Generator
    ) -> None:
        self._groups, self._large = len(sizes), int((sizes > 1).sum())
        flipped = rng.binomial(sizes[: self._large, None], shares)
        self._flipped = flipped.astype(np.float32)
        self._intact = (sizes[: self._large, None] - flipped).astype(np.float32)
        self.targets = self._spread(targets)
        self.probes = self.targets.copy()
        lone = self.probes[self._large : self._groups]
        lone *= _random_signs(lone.shape, shares, rng)
        self.probes[self._groups :] *= -1

    def _spread(self, values: NDArray) -> Reals:
        return np.concatenate([values, values[: self._large]])

    def totals(self, values: Reals) -> Reals:
        """Sums over each group's pixels."""
        totals = values[: self._groups].copy()
        totals[: self._large] *= self._intact
        totals[: self._large] += self._flipped * values[self._groups :]
        return totals

    def fields(self, couplings: Reals, values: Reals) -> Reals:
        """Each pixel's weighted sum of all the others."""
        fields = self._spread(couplings @ self.totals(values))
        own = couplings.diagonal()[: self._large, None]
        for rows in (slice(self._large), slice(self._groups, None)):
            fields[rows] -= own * values[rows]
        return fields


def _recall_gradient(
    couplings: Reals, copies: _Copies, rng: np.random.Generator
) -> tuple[Reals, float]:
    """The gradient of the last verdicts' logistic loss, and the share of copies that fail."""
    places = copies.probes
    outputs, verdicts, paces = [places], [np.tanh(copies.fields(couplings, places))], []
    for _ in range(UNROLLED_STEPS - 1):
        pull = verdicts[-1] - places
        paces.append(PACE - np.copysign(PACE_SKEW, pull))
        places = places + paces[-1] * pull
        # A neuron between its phases reads black for part of a period and white for the rest,
        # so each step looks at all of them at one random instant.
        instant = rng.random(BATCH, np.float32) * 2 - 1
        outputs.append(np.clip(2 * places - instant, -1, 1))
        verdicts.append(np.tanh(copies.fields(couplings, outputs[-1])))

    by_fields, by_places = [(verdicts[-1] - copies.targets) / BATCH], np.zeros_like(places)
    for output, verdict, pace in zip(outputs[:0:-1], verdicts[-2::-1], paces[::-1], strict=True):
        by_places += 2 * copies.fields(couplings.T, by_fields[-1]) * (abs(output) < 1)
        by_fields.append(by_places * pace * (1 - verdict**2))
        by_places *= 1 - pace
    gradient, own = np.zeros_like(couplings), np.zeros_like(places)
    for by_field, output in zip(by_fields[::-1], outputs, strict=True):
        gradient += copies.totals(by_field) @ copies.totals(output).T
        own += by_field * output
    np.fill_diagonal(gradient, gradient.diagonal() - copies.totals(own).sum(axis=1))
    wrong = copies.totals((verdicts[-1] * copies.targets <= 0).astype(np.float32))
    return gradient, float(wrong.any(axis=0).mean())


def _margin_gradient(couplings: Reals, patterns: Reals, sizes: Reals) -> Reals:
    """Without this, the descent gives up a pattern that lies close to another."""
    totals = patterns * sizes
    shortfall = np.tanh(patterns * (totals @ couplings.T) - couplings.diagonal() - MARGIN) - 1
    gradient = (totals * shortfall).T @ totals
    np.fill_diagonal(gradient, gradient.diagonal() - sizes * shortfall.sum(axis=0))
    return gradient * (MARGIN_WEIGHT / len(patterns))


def _held(weights: Weights, patterns: Reals, bits: int) -> Weights:
    """Couple a neuron to itself if it would not otherwise hold every pattern.

    Two patterns that differ in a single pixel cannot both be stable in any other way.
    """
    weakest = (patterns * (patterns @ weights.T.astype(np.float32))).min(axis=0)
    np.fill_diagonal(weights, np.clip(1 - weakest, 0, weight_limit(bits)))
    return weights
