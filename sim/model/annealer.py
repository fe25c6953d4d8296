"""The phase-domain annealer in numpy: the gateware's twin, integer for integer."""

from collections import deque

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
from pllonn.types import Integers, Progress

_END = 1 << OFFSET_BITS - 1


class PhaseNeurons:
    """Some anneals of a program, stepped together. Arrays are (anneals, neurons)."""

    def __init__(self, program: Program, runs: Integers, seeds: NDArray[np.uint32]) -> None:
        self._program, self._pull, self.ticks = program, program.registers["dither"], 0
        self._bias = program.trims["bias"][runs]
        self.offset = _starts(seeds, program.probes.shape[1])
        if Mode.FROM_PROBE in program.mode:
            self.offset = self.offset % _END - _END * ~program.probes[runs]
        self.drift = np.zeros_like(self.offset)
        self.spins = deque([np.zeros(self.offset.shape, bool)] * SCORE_LAG, SCORE_LAG)

    def step(self) -> Integers:
        """Make one tick. Gives the score of the outputs before it."""
        program, offset = self._program, self.offset
        self.spins.appendleft(offset >= 0)
        spins = np.where(offset >= 0, 1, -1)
        field = (program.weights @ spins.T).T + self._bias
        force = field * program.registers["gain"] >> program.design.gain_shift
        coarse = 2 * (offset >> OFFSET_BITS - PULL_PHASE_BITS) + 1
        pull = coarse * (self._pull >> RATE_BITS) >> PULL_PHASE_BITS
        error = force.clip(-_END, _END - 1) - pull
        drift = self.drift - (self.drift >> DRIFT_LEAK_SHIFT) + error
        offset = offset + drift + (error >> PROPORTIONAL_SHIFT)
        low = (1 << OFFSET_BITS - PULL_PHASE_BITS) - 1
        self.offset = offset.clip(-_END, _END - 1) & ~low | offset & low
        self.drift = drift * (self.offset == offset)
        self._pull = max(0, self._pull - program.registers["cooling"])
        self.ticks += 1
        return (spins * (field + self._bias)).sum(axis=1)

    def read(self, name: str) -> Integers:
        """A field of ``annealer_fields``, as the indexed port would give it."""
        return np.stack(self.spins, axis=-1) if name == "spins" else getattr(self, name)


def anneal(program: Program, records: Records, progress: Progress) -> None:
    """Fill in the records of a phase-domain program."""
    assert records.scores is not None and records.restarts is not None
    stops = Mode.STOP_AT_TARGET in program.mode
    target = joined_score(program.design, program.registers) if stops else np.inf
    for run, seed in enumerate(program.seeds.tolist()):
        best = np.iinfo(np.int64).min
        while records.restarts[run] < program.registers["restarts"] and best < target:
            seeds = np.array([(seed + int(records.restarts[run]) * RESTART_STRIDE) % 2**32])
            neurons, waiting = PhaseNeurons(program, np.array([run]), seeds), deque[int]()
            for index, stop in enumerate(program.stops):
                while neurons.ticks < stop and best < target:
                    judged = neurons.spins[-1][0]
                    waiting.append(int(neurons.step()[0]))
                    if neurons.ticks > SCORE_LAG and (score := waiting.popleft()) > best:
                        best, records.answers[run] = score, judged
                records.scores[run, index] = best
            records.restarts[run] += 1
            records.ticks[run] = neurons.ticks
        progress(1)


def _starts(seeds: NDArray[np.uint32], neurons: int) -> Integers:
    """Each neuron's offset is a window on one shift register's sequence."""
    length, near = START_TAPS
    bits = np.zeros((len(seeds), length + neurons + near), np.int64)
    bits[:, :length] = (seeds[:, np.newaxis] | 1) >> np.arange(length) & 1
    for first in range(length, length + neurons, near):
        bits[:, first:][:, :near] = (
            bits[:, first - length :][:, :near] ^ bits[:, first - near : first]
        )
    window = sum(bits[:, k : k + neurons] << k for k in range(OFFSET_BITS))
    return window - 2 * (window & _END)
