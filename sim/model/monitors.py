"""The lock detector and the scorer in numpy, and a meter of progress."""

from collections import deque

import numpy as np

from pllonn.design import LOCK_LAG, SCORE_LAG
from pllonn.program import Program
from pllonn.sim.model.blocks import any_neuron
from pllonn.sim.model.neurons import Neurons
from pllonn.types import Bits, Progress

_PROGRESS_TICKS = 1024


class LockDetector:
    """Note the first tick on which every neuron has agreed for long enough, ``LOCK_LAG`` late."""

    def __init__(self, runs: int, quiet_ticks: int) -> None:
        self.lock_tick = np.zeros(runs, np.int64)
        self._quiet_ticks = quiet_ticks
        self._count = np.zeros(runs, np.int64)
        self._quiet = deque([np.zeros(runs, bool)] * LOCK_LAG)

    def observe(self, tick: int, opposed: Bits) -> Bits:
        """Gives the runs whose flag rises on this tick."""
        self._quiet.appendleft(~any_neuron(opposed))
        self._count += 1
        self._count *= self._quiet.pop()
        rising = (self._count == self._quiet_ticks) & (self.lock_tick == 0)
        self.lock_tick[rising] = tick
        return rising

    def keep(self, runs: Bits) -> None:
        self.lock_tick, self._count = self.lock_tick[runs], self._count[runs]
        self._quiet = deque(quiet[runs] for quiet in self._quiet)


class Scorer:
    """Keep the first outputs with the highest s'Ws, ``SCORE_LAG`` ticks after their sums."""

    def __init__(self, neurons: Neurons, lag: int) -> None:
        self._neurons, self._lag = neurons, lag
        self.best: Bits = np.zeros(neurons.phase.shape, bool)
        self.score = np.full(len(self.best), np.iinfo(np.int64).min)
        self._waiting: deque[np.ndarray] = deque()

    def observe(self) -> None:
        """Call after each tick."""
        neurons = self._neurons
        if (neurons.ticks - 1) % self._lag == 0:
            aligned = neurons.spins * neurons.levels
            twice = aligned.sum(axis=-1, dtype=np.float64).astype(np.int64)
            self._waiting.extend((twice - self.best.shape[1]) // 2)
        if neurons.ticks > SCORE_LAG:
            score = self._waiting.popleft()
            better = score > self.score
            if better.any():
                self.score[better] = score[better]
                self.best[better] = neurons.outputs[self._lag + SCORE_LAG][better]


class Meter:
    """Reports a batch's progress during long runs, and the rest of it at the end."""

    def __init__(self, program: Program, runs: float, progress: Progress) -> None:
        self._share = runs * _PROGRESS_TICKS / program.stops[-1]
        self._left = float(runs)
        self._progress = progress

    def update(self, tick: int) -> None:
        if tick % _PROGRESS_TICKS == 0:
            self._progress(self._share)
            self._left -= self._share

    def finish(self) -> None:
        self._progress(max(0.0, self._left))
