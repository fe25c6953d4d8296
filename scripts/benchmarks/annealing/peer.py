"""dwave-samplers' simulated annealing, with its length and temperatures tuned to an instance."""

import itertools
import math
import time
from dataclasses import dataclass, field
from functools import cache

import dimod
import numpy as np
from dwave.samplers import SimulatedAnnealingSampler

from pllonn.scripts.benchmarks.annealing.instances import Attempts, Instance

# First and last inverse temperatures, times the rms sum that a node sees in a random state.
_HOT, _COLD = (0.7, 1.2, 2.0), (3.0, 5.0, 9.0)
# Up to this many nodes: the sweeps to try, and the CPU seconds of each setting's first trial.
_LADDERS = {
    200: ((15, 40, 100, 250), 0.03),
    1000: ((200, 600, 2000, 6000), 0.12),
    2000: ((600, 2000, 6000), 0.25),
    math.inf: ((600, 2000, 6000), 0.2),
}
# Each round keeps one setting in this many, and gives it that many times as long.
_CULL = 3
# The last round tries the best temperatures at these multiples of the best length.
_STRETCHES = (0.5, 0.7, 1.4, 2)


@dataclass
class _Setting:
    """One choice of sweeps and temperatures, with all of its reads so far."""

    sweeps: int
    betas: tuple[float, float] | None
    cuts: list[float] = field(default_factory=list)
    seconds: float = 0.0

    def attempts(self, target: int) -> Attempts:
        success = float(np.mean(np.array(self.cuts) >= target))
        return Attempts(self.sweeps, success, self.seconds / len(self.cuts))

    def pace(self, target: int) -> float:
        """How fast the logarithm of the chance of failure falls, which few reads show smoothly."""
        hits = sum(cut >= target for cut in self.cuts)
        return -math.log(1 - hits / (len(self.cuts) + 0.5)) * len(self.cuts) / self.seconds


class _Annealer:
    def __init__(self, instance: Instance) -> None:
        edges = instance.graph.edges
        self._total, self._seeds = edges.sum(), itertools.count()
        self._model = dimod.BQM.from_numpy_vectors(
            np.zeros(instance.nodes), (edges.row, edges.col, edges.data), 0, dimod.SPIN
        )
        # A call's set-up is left out, as the core's upload is.
        self._set_up = min(self._call(1, (1, 1), 1)[1] for _ in range(3))
        self._seconds_a_sweep = (self._call(100, None, 10)[1] - self._set_up) / 1000

    def default_betas(self) -> tuple[float, float]:
        samples = SimulatedAnnealingSampler().sample(self._model, num_sweeps=1)
        return tuple(samples.info["beta_range"])

    def read(self, setting: _Setting, seconds: float) -> None:
        """Add as many reads as take about this long."""
        each = setting.sweeps * self._seconds_a_sweep
        if setting.cuts:
            each = setting.seconds / len(setting.cuts)
        cuts, spent = self._call(setting.sweeps, setting.betas, math.ceil(seconds / each))
        setting.cuts += cuts
        setting.seconds += spent - self._set_up

    def _call(
        self, sweeps: int, betas: tuple[float, float] | None, reads: int
    ) -> tuple[list[float], float]:
        start = time.process_time()
        samples = SimulatedAnnealingSampler().sample(
            self._model,
            num_reads=reads,
            num_sweeps=sweeps,
            beta_range=betas,
            seed=next(self._seeds),
        )
        seconds = time.process_time() - start
        return ((self._total - samples.record.energy) / 2).tolist(), seconds


@cache
def tuned_annealing(instance: Instance) -> Attempts:
    """The best of a grid of settings, which is found by successive halving and then timed afresh.

    The fresh reads keep the luck of the search out of the result.
    """
    annealer = _Annealer(instance)
    ladder, seconds = next(plan for most, plan in _LADDERS.items() if instance.nodes <= most)
    edges = instance.graph.edges.data
    spread = math.sqrt(
        2 * (edges @ edges - 2 * (edges.sum() / instance.nodes) ** 2) / instance.nodes
    )
    ranges = [(hot / spread, cold / spread) for hot in _HOT for cold in _COLD]
    ranges.append(annealer.default_betas())
    settings = [_Setting(sweeps, betas) for sweeps in ladder for betas in ranges]

    target = instance.target
    while len(settings) > 1:
        for setting in settings:
            annealer.read(setting, seconds)
        settings.sort(key=lambda each: (-each.pace(target), -np.mean(each.cuts)))
        del settings[max(1, len(settings) // _CULL) :]
        seconds *= _CULL
    [best] = settings
    settings += [_Setting(round(best.sweeps * k), best.betas) for k in _STRETCHES]
    for setting in settings[1:]:
        annealer.read(setting, seconds / _CULL)
    best = min(settings, key=lambda each: each.attempts(target).seconds_to_target)
    fresh = _Setting(best.sweeps, best.betas)
    annealer.read(fresh, seconds)
    return fresh.attempts(target)
