"""What an orthogonal-filter engine is asked to do, in the core's integers, and what it answers."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from pllonn.errors import InputError, require_within
from pllonn.orthogonal.design import WORD_BITS, FilterDesign
from pllonn.orthogonal.registers import LOCK_BITS
from pllonn.types import Integers


@dataclass(frozen=True)
class Stage:
    """Run for ``settle`` ticks, then sum the outputs over ``window`` more.

    With ``hold``, the first block hears the last block of the ring instead of the input.
    """

    settle: int
    window: int
    hold: bool = False


@dataclass(frozen=True)
class FilterProgram:
    """Runs that each start from reset and pass through the same stages.

    Attributes:
        design: The least core that runs this. One with more blocks or channels answers the same.
        weights: (blocks, terms).
        deviations: (runs, stages, channels), added to the steps of the input oscillators.
        ring: Blocks that form a chain from the input. The others listen to its last.
        straight_links: Leave out the quarter turn by which each link leads its oscillator.
        lock_ticks: Ticks in a row, with every phase error under a quarter turn, that mean lock.
        read_phases: Report the oscillators' phases too.
    """

    design: FilterDesign
    weights: Integers
    deviations: Integers
    stages: tuple[Stage, ...]
    ring: int = 1
    straight_links: bool = False
    lock_ticks: int = 512
    read_phases: bool = False

    def __post_init__(self) -> None:
        design = self.design
        shape = (len(self.deviations), len(self.stages), design.channels)
        _require_integers(
            "weights", self.weights, (design.blocks, design.terms), design.weight_bits
        )
        _require_integers("deviations", self.deviations, shape, design.phase_bits)
        require_within("blocks in the ring", self.ring, 1, design.blocks)
        require_within("stages", len(self.stages), 1, math.inf)
        require_within("lock ticks", self.lock_ticks, 1, 2**LOCK_BITS - 1)
        for stage in self.stages:
            require_within("ticks to settle", stage.settle, 0, 2**WORD_BITS - 1)
            require_within("ticks in the window", stage.window, 1, design.longest_window)


def _require_integers(name: str, values: Integers, shape: tuple[int, ...], bits: int) -> None:
    if values.shape != shape or values.dtype.kind != "i":
        raise InputError(
            f"{name} must be integers of shape {shape}, not {values.dtype} of shape {values.shape}"
        )
    require_within(f"the size of {name}", np.abs(values).max(initial=0), 0, 2 ** (bits - 1) - 1)


@dataclass(frozen=True, eq=False)
class Readings:
    """The state at the end of each stage.

    Attributes:
        sums: (runs, stages, blocks, channels): each output, summed over the window.
        locked: (runs, stages, blocks).
        phases: Like ``sums``, if they were asked for.
    """

    sums: Integers
    locked: NDArray[np.bool_]
    phases: Integers | None = None

    @classmethod
    def blank(cls, program: FilterProgram) -> "Readings":
        runs, stages, channels = program.deviations.shape
        sums = np.zeros((runs, stages, program.design.blocks, channels), np.int64)
        return cls(
            sums, np.zeros(sums.shape[:3], bool), sums.copy() if program.read_phases else None
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Readings) and all(
            np.array_equal(values, getattr(other, name)) for name, values in vars(self).items()
        )


class FilterEngine(Protocol):
    """The model, compiled gateware or a board."""

    def design_for(self, channels: int, blocks: int) -> FilterDesign:
        """The design of programs of this size: it has this engine's detector and widths."""

    def execute(self, program: FilterProgram) -> Readings: ...
