"""What runs a program, and the integers that it gives back: the same on every engine."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from pllonn.design import Design
from pllonn.program import Program
from pllonn.types import Integers, Progress, no_progress


@dataclass(frozen=True)
class Records:
    """What a core held after each run.

    Attributes:
        answers: (runs, neurons) The ``answer`` window, or ``best`` when annealing.
        ticks, lock_ticks, clocks: (runs,) The registers of those names.
        scores: (runs, stops) When annealing.
        restarts: (runs,) When annealing, how many anneals each run began.
        phases: (runs, stops, neurons) If state was recorded.
        integrators: (runs, neurons) If state was recorded.
    """

    answers: NDArray[np.bool_]
    ticks: Integers
    lock_ticks: Integers
    clocks: Integers | None
    scores: Integers | None
    restarts: Integers | None
    phases: Integers | None
    integrators: Integers | None

    @classmethod
    def blank(cls, program: Program, *, clocked: bool) -> "Records":
        """Zeros of the right shapes, for an engine to fill in."""
        (runs, neurons), stops = program.probes.shape, len(program.stops)

        def zeros(*shape: int) -> Integers:
            return np.zeros((runs, *shape), np.int64)

        return cls(
            answers=np.zeros((runs, neurons), bool),
            ticks=zeros(),
            lock_ticks=zeros(),
            clocks=zeros() if clocked else None,
            scores=zeros(stops) if program.anneals else None,
            restarts=zeros() if program.anneals else None,
            phases=zeros(stops, neurons) if program.record_state else None,
            integrators=zeros(neurons) if program.record_state else None,
        )


class Engine(Protocol):
    """Something that runs programs. All engines give the same ``Records``, but for clocks."""

    name: str

    def core_for(self, wanted: Design) -> Design:
        """The core on which this engine would run a job that ``wanted`` suits."""

    def execute(self, program: Program, progress: Progress = no_progress) -> Records:
        """Run a program that was planned for a design from ``core_for``."""
