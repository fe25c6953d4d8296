"""Hidden neurons trained by gradient descent, for when they are too few for a tournament.

They start as judges between patterns that are alike. Every coupling is then trained on damaged
copies, through a few steps of a smooth stand-in for the PLLs: a neuron's place between its two
phases is a number from -1 to 1, which each step moves part of the way towards its verdict.

The biases are trained as pixels that are always black, so that the network pulls them too.
"""

import numpy as np

from pllonn.memory.adam import Adam, Reals
from pllonn.memory.learning import projection
from pllonn.patterns import flip, overlaps
from pllonn.program.hidden import Hidden
from pllonn.runs.quantise import Rounding, Weights
from pllonn.types import Progress, Spins

MAX_NEURONS = 2048
BATCH, STEPS = 128, 4000
# Steps times couplings: this bounds the time that a large network takes.
WORK = 8e8
MOST_BIASES = 4
# Steps of the stand-in, about a period each, while the pixels are held and in all.
HELD_STEPS, UNROLLED_STEPS = 3, 6
PACES = 0.4, 0.75
# Verdicts are noisy, and harden as the descent goes on, so that none comes to rely on a grey.
NOISE, HARDNESS = 0.5, 3
# Fields at the start: of a judge for each root of its pixels, and of a pixel from the judges.
JUDGE_GAIN, PIXEL_GAIN, RIDGE = 2, 3, 0.3
LEARNING_RATE = 0.02  # Of the starting couplings' rms.
# Shares of a copy's pixels that are flipped or, in the first few copies of a batch, unknown.
FLIPPED, UNKNOWN, PARTIAL_COPIES = (0.1, 0.33), (0.5, 0.8), 16
# Two small terms make the network lock: they ask hidden neurons to end on their pattern's code,
# and every neuron to have this margin there.
MARGIN, LOCK_WEIGHT = 3, 0.02
# The last part of the descent sees the couplings as they will be rounded.
ROUNDED_SHARE = 0.4
_REGRESSION_COPIES, _REGRESSION_DAMAGE = 4096, 0.15


def descend(
    patterns: Spins, hidden: int, bits: int, rng: np.random.Generator, progress: Progress
) -> tuple[Weights, Hidden]:
    biases, width = min(MOST_BIASES, 1 + hidden // 16), patterns.shape[1]
    layout = Hidden(np.where(np.arange(hidden) < biases, 1, -1).astype(np.int8), biases, HELD_STEPS)
    visible = np.pad(patterns, ((0, 0), (0, biases)), constant_values=1)
    couplings = _first_couplings(visible, width, hidden - biases, rng)
    allowed = 1 - np.eye(len(couplings), dtype=np.float32)
    # Biases that heard each other would keep their own time.
    allowed[width : width + biases, width : width + biases] = 0
    couplings *= allowed

    steps = min(STEPS, int(WORK / couplings.size))
    adam = Adam(couplings, LEARNING_RATE * float(np.sqrt(np.mean(couplings**2))), steps)
    trainer = _Trainer(visible.astype(np.float32), layout, couplings, rng)
    rounding = None
    for step in range(steps):
        if step == int(steps * (1 - ROUNDED_SHARE)):
            rounding = Rounding(couplings, bits)
        seen = rounding.seen(couplings) if rounding else couplings
        hardness = 1 + (HARDNESS - 1) * min(1, 1.5 * step / steps)
        gradient = trainer.recall_gradient(seen, hardness) + trainer.margin_gradient(seen)
        adam.step(gradient * allowed)
        progress(1 / steps)
    assert rounding is not None
    return rounding.whole(couplings).astype(np.int16), layout


def _first_couplings(visible: Spins, width: int, judges: int, rng: np.random.Generator) -> Reals:
    count, size = visible.shape
    couplings = np.zeros((size + judges, size + judges), np.float32)
    couplings[:size, :size] = projection(visible)

    likeness = overlaps(visible, visible)
    ranks = np.argsort(np.argsort(-likeness, axis=1), axis=1)
    # Each pattern meets its nearest neighbour before any meets its second nearest.
    turns = np.minimum(ranks, ranks.T) - likeness / (4 * size)
    pairs = np.transpose(np.triu_indices(count, min(1, count - 1)))
    first, second = np.resize(pairs[np.argsort(turns[tuple(pairs.T)])], (judges, 2)).T
    differences = (visible[first] - visible[second]) / 2
    lengths = np.linalg.norm(differences, axis=1, keepdims=True).clip(1)
    couplings[size:, :size] = JUDGE_GAIN * differences / lengths

    sources = np.resize(visible, (_REGRESSION_COPIES, size))
    copies = flip(sources[:, :width], _REGRESSION_DAMAGE, rng)
    verdicts = np.sign(copies @ couplings[size:, :width].T)
    gram = verdicts.T @ verdicts + RIDGE * len(copies) * np.eye(judges)
    couplings[:size, size:] = PIXEL_GAIN * np.linalg.solve(gram, verdicts.T @ sources).T
    return couplings


class _Trainer:
    """Gradients of logistic losses. Arrays have a row for each copy, and a column for each neuron.

    A pattern's *code* is where the hidden neurons rest when the pixels show it.
    """

    def __init__(
        self, visible: Reals, layout: Hidden, couplings: Reals, rng: np.random.Generator
    ) -> None:
        self._visible, self._layout, self._rng = visible, layout, rng
        self._size = size = visible.shape[1]
        self._width = size - layout.biases
        self._codes = np.tanh(visible @ couplings[size:, :size].T)

    def _states(self, rows: np.ndarray) -> Reals:
        return np.hstack([self._visible[rows], np.copysign(np.float32(1), self._codes[rows])])

    def _copies(self) -> tuple[Reals, Reals, Reals]:
        """Starting places, and 1 for the neurons that are free before the release and after it."""
        rng, width, partial = self._rng, self._width, slice(PARTIAL_COPIES)
        sources = self._visible[rng.integers(len(self._visible), size=BATCH), :width]
        draws = rng.random(sources.shape, np.float32)
        pixels = np.where(draws < rng.uniform(*FLIPPED, (BATCH, 1)), -sources, sources)
        unknown = draws[partial] < rng.uniform(*UNKNOWN, (PARTIAL_COPIES, 1))
        pixels[partial] = sources[partial] * ~unknown
        places = np.hstack([pixels, np.tile(self._layout.starts, (BATCH, 1))])
        late = np.ones_like(places)
        late[partial, :width], late[partial, width : self._size] = unknown, 0
        early = late.copy()
        early[PARTIAL_COPIES:, : self._size] = 0
        return places, early, late

    def recall_gradient(self, couplings: Reals, hardness: float) -> Reals:
        rng, (places, early, late) = self._rng, self._copies()
        outputs = np.empty((UNROLLED_STEPS + 1, *places.shape), np.float32)
        outputs[0] = places
        noise = NOISE * rng.standard_normal((BATCH + UNROLLED_STEPS, len(couplings)), np.float32)
        slopes, paces = [], []
        for step in range(UNROLLED_STEPS):
            fields = outputs[step] @ couplings.T
            slopes.append(1 - np.tanh(fields) ** 2)
            free = early if step < HELD_STEPS else late
            paces.append(free * rng.uniform(*PACES, (BATCH, 1)).astype(np.float32))
            verdicts = np.tanh(hardness * (fields + noise[step : step + BATCH]))
            places = places + paces[-1] * (verdicts - places)
            # A neuron between its phases is black for part of a period, so look at one instant.
            instants = rng.random((BATCH, 1), np.float32) * 2 - 1
            np.clip(2 * places - instants, -1, 1, out=outputs[step + 1])
        verdicts = np.tanh(outputs[-1] @ couplings.T)

        # The aim is the pattern nearest the copy. Of several, it is the one nearest the answer.
        aims = outputs[0, :, : self._width] + verdicts[:, : self._width] / (2 * self._width)
        targets = self._states((aims @ self._visible[:, : self._width].T).argmax(axis=1))
        by_fields, by_places = np.empty_like(outputs), np.zeros_like(places)
        by_fields[-1] = (verdicts - targets) * late / BATCH
        by_fields[-1, :, self._size :] *= LOCK_WEIGHT
        for step in reversed(range(UNROLLED_STEPS)):
            by_places += 2 * (by_fields[step + 1] @ couplings) * (abs(outputs[step + 1]) < 1)
            by_verdicts = by_places * paces[step]
            by_places -= by_verdicts
            by_fields[step] = by_verdicts * slopes[step]
        return by_fields.reshape(-1, len(couplings)).T @ outputs.reshape(-1, len(couplings))

    def margin_gradient(self, couplings: Reals) -> Reals:
        """It also moves the codes towards what the couplings now make of them."""
        rows = self._rng.permutation(len(self._visible))[:BATCH]
        states = self._states(rows)
        fields = states @ couplings.T
        self._codes[rows] += 0.2 * (np.tanh(fields[:, self._size :]) - self._codes[rows])
        shortfall = np.tanh(states * fields - MARGIN) - 1
        return (states * shortfall).T @ states * (LOCK_WEIGHT / len(rows))
