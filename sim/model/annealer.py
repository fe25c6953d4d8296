"""The phase-domain annealer in numpy: the gateware's twin, integer for integer."""

from collections import deque
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pllonn.design import (
    DRIFT_LEAK_SHIFT,
    OFFSET_BITS,
    PROPORTIONAL_SHIFT,
    PULL_PHASE_BITS,
    RATE_BITS,
    RESTART_STRIDE,
    SCORE_LAG,
    START_TAPS,
)
from pllonn.program import Program
from pllonn.program.records import Records
from pllonn.registers import Mode, joined_score
from pllonn.sim.model.monitors import Meter
from pllonn.sim.model.spin_sums import SpinSums, narrowest
from pllonn.types import Integers, Progress

_END = 1 << OFFSET_BITS - 1
_FINE_BITS = OFFSET_BITS - PULL_PHASE_BITS
_NO_SCORE = np.iinfo(np.int64).min
# Neurons stepped at once: few enough to stay in the cache, but a sparse product needs long rows.
_BATCH_NEURONS, _LEAST_BATCH = 1 << 16, 64


class PhaseNeurons:
    """Some anneals of a program, stepped together. Arrays are (anneals, neurons).

    Each is held in 16 bits where it fits, as numpy's speed is that of its memory.
    """

    def __init__(
        self,
        program: Program,
        runs: Integers,
        seeds: NDArray[np.uint32],
        sums: SpinSums | None = None,
    ) -> None:
        self._sums = sums = sums or SpinSums(program)
        self._pull, self._pull_step = program.registers["dither"], program.registers["cooling"]
        self._detector = _Detector(program.registers["gain"], program.design.gain_shift, sums.reach)
        bias = program.trims["bias"][runs]
        self._bias = bias.astype(sums.dtype, sums.order) if bias.any() else None
        offset = _starts(seeds, program.probes.shape[1])
        if Mode.FROM_PROBE in program.mode:
            offset = offset % _END - _END * ~program.probes[runs]
        self.offset = offset.astype(np.int16, sums.order)
        self.drift = np.zeros_like(self.offset)
        self.ticks = 0
        # The spins of earlier ticks, latest first, which are 0 before the start.
        self.spins = deque([np.zeros_like(self.offset)] * SCORE_LAG, SCORE_LAG)
        self._total = np.zeros_like(self.offset, sums.dtype)
        self._score_type = narrowest(2 * sums.reach * offset.shape[1])

    def step(self) -> NDArray[Any]:
        """Make one tick. Gives the score of the outputs before it."""
        spins = self.offset >> 15
        spins |= 1
        self._total = self._sums.after(self._total, self.spins[0], spins)
        self.spins.appendleft(spins)
        field = self._total if self._bias is None else self._total + self._bias
        error = self._detector.force(field)
        error -= self._pull_on_each()
        self._advance(error)
        self._pull = max(0, self._pull - self._pull_step)
        self.ticks += 1
        terms = spins * (field if self._bias is None else field + self._bias)
        return terms.sum(axis=1, dtype=self._score_type)

    def read(self, name: str) -> NDArray[Any]:
        """A field of ``annealer_fields``, as the indexed port would give it."""
        return np.stack(self.spins, axis=-1) > 0 if name == "spins" else getattr(self, name)

    def _pull_on_each(self) -> NDArray[np.int16]:
        """In proportion to the middle of the eighth of the range in which an offset lies."""
        pull = self.offset >> _FINE_BITS - 1
        pull |= 1
        pull *= self._pull >> RATE_BITS
        pull >>= PULL_PHASE_BITS
        return pull

    def _advance(self, error: NDArray[np.int16]) -> None:
        offset, drift = self.offset, self.drift
        drift -= drift >> DRIFT_LEAK_SHIFT
        drift += error
        error >>= PROPORTIONAL_SHIFT
        offset += error
        offset += drift
        # At an end of the range only the top bits saturate. The rest part neurons that are alike.
        excess = offset & -1 << _FINE_BITS
        excess -= excess.clip(np.int16(-_END), np.int16(_END - (1 << _FINE_BITS)))
        offset -= excess
        drift *= excess == 0


class _Detector:
    """Multiply sums by the gain and saturate them, in the narrowest type that is exact."""

    def __init__(self, gain: int, shift: int, reach: int) -> None:
        zeros = min(shift, (gain & -gain).bit_length() - 1) if gain else shift
        self._gain, self._shift = gain >> zeros, shift - zeros
        # Any larger sum saturates too.
        self._most = min(reach, (_END << self._shift) // max(1, self._gain) + 1)
        self._dtype = narrowest(max(1, self._most) * self._gain)

    def force(self, field: NDArray[Any]) -> NDArray[np.int16]:
        most, end = field.dtype.type(self._most), self._dtype(_END)
        force = field.clip(-most, most).astype(self._dtype, copy=False)
        force *= self._gain
        force >>= self._shift
        return force.clip(-end, end - 1, out=force).astype(np.int16, copy=False)


def anneal(program: Program, records: Records, progress: Progress) -> None:
    """Fill in the records of a phase-domain program. A run's restarts are made side by side."""
    scores, made = records.scores, records.restarts
    assert scores is not None and made is not None
    (count, neurons), restarts = program.probes.shape, program.registers["restarts"]
    stops = Mode.STOP_AT_TARGET in program.mode
    target = joined_score(program.design, program.registers) if stops else -_NO_SCORE - 1
    sums, size = SpinSums(program), max(_LEAST_BATCH, _BATCH_NEURONS // neurons)
    size = -(-count * restarts // -(-count * restarts // size))
    scores.fill(_NO_SCORE)
    waiting = (
        (run, restart)
        for restart in range(restarts)
        for run in np.flatnonzero(scores[:, -1] < target).tolist()
    )
    while batch := list(islice(waiting, size)):
        runs, restart = np.array(batch).T
        seeds = program.seeds[runs] + (restart * RESTART_STRIDE).astype(np.uint32)
        meter = Meter(program, len(runs) / restarts, progress)
        results = _best_states(program, PhaseNeurons(program, runs, seeds, sums), target, meter)
        for run, history, best, ticks in zip(runs, *results, strict=True):
            if (earlier := scores[run, -1]) < target:
                if history[-1] > earlier:
                    records.answers[run] = best
                scores[run], records.ticks[run] = np.maximum(history, earlier), ticks
                made[run] += 1


def _best_states(
    program: Program, neurons: PhaseNeurons, target: int, meter: Meter
) -> tuple[Integers, NDArray[np.bool_], Integers]:
    """For each anneal: its best score by each stop, the first state that had it, and its length."""
    count = len(neurons.offset)
    score, best = np.full(count, _NO_SCORE), np.zeros(neurons.offset.shape, np.int16)
    history, ticks = np.empty((count, len(program.stops)), np.int64), np.zeros(count, np.int64)
    pending, running = deque[NDArray[Any]](), np.ones(count, bool)
    for index, stop in enumerate(program.stops):
        while neurons.ticks < stop and running.any():
            judged = neurons.spins[-1]
            pending.append(neurons.step())
            ticks += running
            meter.update(neurons.ticks)
            if neurons.ticks > SCORE_LAG:
                latest = pending.popleft()
                if len(better := np.flatnonzero((latest > score) & running)):
                    score[better], best[better] = latest[better], judged[better]
                    running = score < target
        history[:, index] = score
    meter.finish()
    return history, best > 0, ticks


def _starts(seeds: NDArray[np.uint32], neurons: int) -> NDArray[np.int16]:
    """Each neuron's offset is a window on one shift register's sequence."""
    length, near = START_TAPS
    bits = np.zeros((len(seeds), length + neurons + near), np.int16)
    bits[:, :length] = (seeds[:, np.newaxis] | 1) >> np.arange(length) & 1
    for first in range(length, length + neurons, near):
        bits[:, first:][:, :near] = (
            bits[:, first - length :][:, :near] ^ bits[:, first - near : first]
        )
    window = sum((bits[:, k : k + neurons] << k for k in range(1, OFFSET_BITS)), bits[:, :neurons])
    return window - 2 * (window & _END)
