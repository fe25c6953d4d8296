"""The orthogonal-filter core in numpy, bit for bit, stepping many runs at once."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from pllonn.orthogonal.algebra import loop_matrix
from pllonn.orthogonal.design import WORD_BITS, FilterDesign
from pllonn.orthogonal.program import FilterProgram, Readings, Stage
from pllonn.types import Floats, Integers

# Phases stand in the top bits of a word, so that they wrap as the gateware's do.
Phases = NDArray[np.uint32]
QUARTER_TURN = np.uint32(1 << WORD_BITS - 2)
# PLLs stepped together: few enough to stay in the processor's cache.
BATCH = 12288


@dataclass(frozen=True)
class FilterModel:
    """The ``model`` engine."""

    detector: str = "table"
    array: str = "parallel"
    weight_bits: int = 0

    def design_for(self, channels: int, blocks: int) -> FilterDesign:
        return FilterDesign(channels, blocks, self.detector, self.array, self.weight_bits)

    def execute(self, program: FilterProgram) -> Readings:
        readings = Readings.blank(program)
        size = BATCH // (program.design.blocks * program.design.channels)
        # Threads only slow such thin matrix products down.
        with threadpool_limits(1):
            for first in range(0, len(program.deviations), size):
                _run_batch(program, slice(first, first + size), readings)
        return readings


def _run_batch(program: FilterProgram, runs: slice, readings: Readings) -> None:
    deviations = program.deviations[runs]
    blocks = _Blocks(program, len(deviations))
    for index, stage in enumerate(program.stages):
        sums = blocks.run(stage, deviations[:, index])
        readings.sums[runs, index] = sums.swapaxes(0, 1)
        readings.locked[runs, index] = (blocks.quiet >= program.lock_ticks).T
        if readings.phases is not None:
            readings.phases[runs, index] = blocks.phases[1:].swapaxes(0, 1) >> blocks.shift


class _Blocks:
    """Every register, as (blocks, runs, channels). Row 0 of ``phases`` is the input oscillators.

    Outputs are whole numbers held as floats, which is exact and lets BLAS apply the matrix.
    """

    def __init__(self, program: FilterProgram, runs: int) -> None:
        design = program.design
        self.program, self.detection = program, design.detection
        self.shift = WORD_BITS - design.phase_bits
        self.carrier = np.uint32(design.carrier << self.shift)
        self.table = np.array(self.detection.table(), float)
        self.matrices = np.array([loop_matrix(row).T.copy() for row in program.weights])
        self.matrices *= 1 << self.shift
        self.link = np.uint32(0) if program.straight_links else QUARTER_TURN
        self.sources = np.minimum(np.arange(design.blocks), program.ring)

        shape = (design.blocks, runs, design.channels)
        self.phases = np.zeros((design.blocks + 1, *shape[1:]), np.uint32)
        self.phases[1:] = (self.sources.astype(np.uint32) * self.link)[:, None, None]
        self.steps = np.full_like(self.phases, self.carrier)
        self.products, self.outputs = np.zeros(shape), np.zeros(shape)
        self.quiet = np.zeros(shape[:2], np.int64)

    def run(self, stage: Stage, deviations: Integers) -> Floats:
        self.steps[0] = (deviations << self.shift).astype(np.uint32) + self.carrier
        sums = np.zeros_like(self.outputs)
        ticks = stage.settle + stage.window
        for tick in range(ticks):
            if tick >= stage.settle:
                sums += self.outputs
            references = self._references(stage.hold)
            errors = references - self.phases[1:]
            # Earlier ticks cannot change the flag, now or later.
            if ticks - tick <= self.program.lock_ticks:
                self._watch(errors, stage.hold)
            self._step(references, errors)
        return sums

    def _references(self, hold: bool) -> Phases:
        if len(self.sources) == 1 and not hold:
            return self.phases[:1]
        references = self.phases[self.sources] + self.link
        references[0] = self.phases[self.program.ring] + self.link if hold else self.phases[0]
        return references

    def _watch(self, errors: Phases, hold: bool) -> None:
        """Count the ticks for which every error of a block has been under a quarter turn."""
        turned = errors + QUARTER_TURN
        if hold:
            # Closing the ring puts the first block half a turn from its reference.
            turned[0] = ~turned[0]
        self.quiet += 1
        if turned.max() >> WORD_BITS - 1:
            self.quiet[(turned >> WORD_BITS - 1).any(axis=-1)] = 0

    def _step(self, references: Phases, errors: Phases) -> None:
        controls = self.outputs @ self.matrices
        if shift := self.detection.filter_shift:
            self.outputs += self.products - np.floor(self.outputs / (1 << shift))
            self.products = self._sine(references) * self._sine(self.phases[1:] + QUARTER_TURN)
        else:
            self.outputs = self._sine(errors)
        self.phases += self.steps
        # No control reaches half a turn: the headroom of every detector sees to that.
        np.add(controls.astype(np.int32).view(np.uint32), self.carrier, out=self.steps[1:])

    def _sine(self, phases: Phases) -> Floats:
        return self.table.take(phases >> WORD_BITS - self.detection.table_bits, mode="clip")
