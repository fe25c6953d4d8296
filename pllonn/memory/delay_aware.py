"""Delay-aware training: weights and feedback delays that allow for each wire's delay.

While a pattern is held, a neuron's sum is a staircase over the ticks of a period, with a step
wherever a wire brings an edge, and it is linear in the neuron's weights. Its detector is still
only if that staircase has the sign of the neuron's own delayed output on every tick.

The descent asks for that in damaged copies, whose pixels flip and whose edges stray. Each tick's
sum is then nearly normal, with a mean and a variance in closed form, so nothing is sampled and the
result needs no seed. Each neuron is a problem of its own, and takes its best feedback delay.
"""

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from pllonn.errors import InputError
from pllonn.memory.adam import Adam, Reals
from pllonn.memory.learning import projection
from pllonn.runs.quantise import Rounding
from pllonn.types import Floats, Integers, Progress, Spins, Weights
from pllonn.wire_delays import WireDelays

RULE = "delay-aware"
# Other tick counts round each delay differently, but by less than the copies' edges stray.
TICKS = 32
# The second half of a period is the negative of the first, so only the first is looked at.
HALF = TICKS // 2
# Each kind of copy: the share of its pixels flipped, and the ticks by which its edges stray.
# The first widens the basins, and the second sharpens the crossing that holds one frequency.
COPIES = ((0.08, 0.7), (0.02, 0.4))
# Two groups of neurons drift apart unless the sum crosses zero alike in every pattern. So its
# differences between patterns are penalised, on these ticks beside the crossing.
EVENNESS, BESIDE_CROSSING = 0.3, [0, 1, HALF - 2, HALF - 1]
# Steps and rate of the descent: to try a feedback delay, at the best one, and once rounded.
TRIAL, DESCENT, ROUNDED = (20, 0.3), (120, 0.08), (60, 0.02)
# Neurons squared times patterns. Past the first, fewer feedback delays are tried, as a neuron
# with many wires has good ones at any.
TRIAL_WORK, MAX_WORK, MAX_NEURONS = 2e7, 1e9, 4096
# Rows are trained so many weights at a time, which keeps them in the cache.
_BLOCK_WEIGHTS = 1 << 14
# The logistic function of this times z is nearly the normal distribution's.
_LOGISTIC_SCALE = 1.7


def learn_for_wires(
    patterns: Spins, wires: object, bits: int, progress: Progress
) -> tuple[Weights, tuple[float, ...]]:
    """Integer weights for these ``WireDelays``, and each neuron's feedback delay in degrees."""
    count, neurons = patterns.shape
    if not isinstance(wires, WireDelays):
        raise InputError(f"the {RULE} rule needs a delay for each wire: a matrix or an edge list")
    if neurons > MAX_NEURONS or neurons**2 * count > MAX_WORK:
        raise InputError(
            f"the {RULE} rule takes up to {MAX_NEURONS:,} neurons, and {MAX_WORK:,.0f} / N² "
            f"patterns of N neurons; not {count:,} of {neurons:,}"
        )
    delays = np.floor(wires.dense() * TICKS / 360 + 0.5).astype(np.int64)
    tries = int(np.clip(HALF * TRIAL_WORK // (neurons**2 * count), 1, HALF))
    weights, feedback = np.zeros((neurons, neurons), np.int16), np.zeros(neurons)
    # One thread, so that the order of sums, and with it the result, is the same on every run.
    with threadpool_limits(1):
        spins, start = patterns.astype(np.float32), projection(patterns)
        for rows in np.array_split(np.arange(neurons), -(-(neurons**2) // _BLOCK_WEIGHTS)):
            choices = _feedback_choices(delays[rows])[:tries]
            weights[rows], feedback[rows] = _train(
                spins, rows, start[rows], delays[rows], choices, bits
            )
            progress(len(rows) / neurons)
    return weights, tuple((feedback * (360 / TICKS)).tolist())


def in_phase(weights: Weights, degrees: Floats, feedback: Floats) -> Weights:
    """Each weight times the ticks, in half a period, for which its wave is net in phase."""
    behind = (degrees - feedback[:, None] + 180) % 360 - 180
    return weights * np.rint(HALF * (1 - abs(behind) / 90)).astype(np.int32)


def _feedback_choices(delays: Integers) -> Integers:
    """(choices, rows) Feedback delays, from where a row's edges are densest outwards.

    All are under half a period, which keeps the loop quick. A later one would only change the
    signs of the weights.
    """
    ticks = np.arange(min(HALF, delays.max() + 1))
    turn = 2j * np.pi / HALF
    density = np.outer(np.exp(-turn * ticks), np.exp(turn * delays).sum(axis=1)).real
    return np.argsort(-density, axis=0, kind="stable")


def _train(
    patterns: Reals, rows: NDArray, start: Reals, delays: Integers, choices: Integers, bits: int
) -> tuple[NDArray, Integers]:
    least = np.full(len(rows), np.inf)
    couplings, feedback = np.zeros_like(start), choices[0].copy()
    for choice in choices:
        behind = delays - choice[:, None]
        trial = _normalised(start * np.cos(behind * (np.pi / HALF), dtype=np.float32))
        losses = _Staircases(patterns, rows, behind).descend(trial, *TRIAL)
        better = losses < least
        least[better], couplings[better] = losses[better], trial[better]
        feedback[better] = choice[better]
    staircases = _Staircases(patterns, rows, delays - feedback[:, None])
    couplings = _normalised(couplings)
    staircases.descend(couplings, *DESCENT)
    rounding = Rounding(couplings, bits)
    staircases.descend(couplings, *ROUNDED, rounding)
    return rounding.whole(couplings), feedback


def _normalised(couplings: Reals) -> Reals:
    return couplings / np.sqrt(np.mean(couplings**2, axis=1, keepdims=True)).clip(1e-9)


def _mean_wave(flipped: float, stray: float) -> Reals:
    """[t, d] The mean on tick t, over such copies, of a square wave that rises on tick d."""
    ticks = np.arange(TICKS)
    chances = np.exp(-np.minimum(ticks, TICKS - ticks) / stray)
    square = np.where((ticks[:, None] - ticks) % TICKS < HALF, 1, -1)
    wave = square @ chances / chances.sum() * (1 - 2 * flipped)
    return wave[ticks[:HALF, None] - ticks[:HALF]].astype(np.float32)


class _Staircases:
    """The sums of some neurons in every pattern, on each tick after their feedback's edge.

    ``behind`` is the ticks by which each wire is later than its neuron's feedback.
    """

    def __init__(self, patterns: Reals, rows: NDArray, behind: Integers) -> None:
        neurons, local = patterns.shape[1], np.arange(len(rows))
        self._patterns, self._own = patterns, patterns.T[rows, None]
        # A wire that is half a period later brings the inverse wave. No neuron hears itself.
        self._signs = np.where(behind % TICKS < HALF, np.float32(1), np.float32(-1))
        self._signs[local, rows] = 0
        self._steps = local[:, None] * HALF + behind % HALF
        self._places = self._steps * neurons + np.arange(neurons)
        self._by_step = np.zeros((len(rows) * HALF, neurons), np.float32)
        self._waves = [_mean_wave(*kind) for kind in COPIES]

    def descend(
        self, couplings: Reals, steps: int, rate: float, rounding: Rounding | None = None
    ) -> Reals:
        """Train the couplings in place, and give each row's loss."""
        adam = Adam(couplings, rate, steps)
        for _ in range(steps):
            gradient, scores = self._gradient(rounding.seen(couplings) if rounding else couplings)
            adam.step(gradient)
        losses = np.logaddexp(0, -np.array(scores)).sum(axis=(0, 2, 3))
        return losses + EVENNESS / 2 * (_unevenness(scores[0]) ** 2).sum(axis=(1, 2))

    def _gradient(self, couplings: Reals) -> tuple[Reals, list[Reals]]:
        """Of the logistic loss of the scores: each sum's mean over its deviation, signed."""
        rows = len(couplings)
        self._by_step.reshape(-1)[self._places] = couplings * self._signs
        heights = (self._by_step @ self._patterns.T).reshape(rows, HALF, -1) * self._own
        powers = np.bincount(self._steps.ravel(), (couplings**2).ravel(), rows * HALF)
        powers = powers.reshape(rows, HALF).astype(np.float32)
        by_heights, by_powers = np.zeros_like(heights), np.zeros_like(powers)
        scores: list[Reals] = []
        for wave in self._waves:
            variances = powers @ (1 - wave**2).T + 1e-3
            scales = (_LOGISTIC_SCALE / np.sqrt(variances))[..., None]
            scores.append(score := wave @ heights * scales)
            by_score = (np.tanh(score / 2) - 1) / 2
            if wave is self._waves[0]:
                by_score[:, BESIDE_CROSSING] += EVENNESS * _unevenness(score)
            by_heights += wave.T @ (by_score * scales)
            by_powers -= np.vecdot(by_score, score) / (2 * variances) @ (1 - wave**2)
        by_step = (by_heights * self._own).reshape(rows * HALF, -1) @ self._patterns
        gradient = by_step.take(self._places) * self._signs
        return gradient + 2 * couplings * by_powers.take(self._steps), scores


def _unevenness(scores: Reals) -> Reals:
    near = scores[:, BESIDE_CROSSING]
    return near - near.mean(axis=2, keepdims=True)
