"""The ``rtl`` engines: the gateware itself, compiled with CXXRTL."""

from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from pllonn.boards.cores import Blueprint, FilterBlueprint
from pllonn.boards.driver import Driver
from pllonn.boards.filter_driver import FilterDriver
from pllonn.design import Design
from pllonn.errors import InputError
from pllonn.orthogonal.design import FilterDesign
from pllonn.orthogonal.program import FilterProgram, Readings
from pllonn.program import Program
from pllonn.program.records import Records
from pllonn.program.trials import Trials, Verdicts
from pllonn.sim.cxxrtl.bus import CompiledBus
from pllonn.sim.cxxrtl.deposit import DepositingDriver
from pllonn.types import FilePath, Progress, no_progress

# Simulating an upload takes time in proportion to the cube of the size: a minute at 1,024 neurons.
MOST_UPLOADED_NEURONS = 128


class _Simulation(ExitStack):
    """Keeps the core that was last asked for running. The ``vcd`` trace appears on ``close``."""

    name = "rtl"

    def __init__(self, vcd: FilePath | None) -> None:
        super().__init__()
        self._vcd = vcd
        self._driver: Any = None

    def _driven(self, core: Blueprint, driver_class: type) -> Any:
        lacks_trials = core.trials and self._driver and not self._driver.has_trials
        if self._driver and (self._driver.design != core.design or lacks_trials):
            if self._vcd:
                raise InputError("this job needs several cores, and a VCD file holds only one")
            self.close()
        if not self._driver:
            bus = self.enter_context(CompiledBus(core.key(), core.make, self._vcd))
            self.callback(setattr, self, "_driver", None)
            self._driver = driver_class(bus, name=self.name)
        return self._driver


class RtlEngine(_Simulation):
    """Compile a core for each design that is asked for, and drive it through its registers.

    ``choices`` are a user's ``loop_filter`` or ``detector``, or fields of each job's ``Design``.
    """

    def __init__(self, *, vcd: FilePath | None = None, **choices: Any) -> None:
        super().__init__(vcd)
        slots = ("loop_filter", "detector")
        self._slots = {slot: block for slot in slots if (block := choices.pop(slot, None))}
        self._design_choices = choices
        # A trace is of the core alone.
        self.has_trials = not vcd

    def core_for(self, wanted: Design) -> Design:
        design = wanted.changed(**self._design_choices)
        design.require_buildable()
        return design

    def driver(self, design: Design, *, trials: int = 0) -> Driver:
        """The driver of a running simulation of this design."""
        driver_class = DepositingDriver if design.neurons > MOST_UPLOADED_NEURONS else Driver
        return self._driven(Blueprint(design, slots=self._slots, trials=trials), driver_class)

    def execute(self, program: Program, progress: Progress = no_progress) -> Records:
        return self.driver(program.design).execute(program, progress)

    def run_trials(self, trials: Trials, progress: Progress = no_progress) -> Verdicts:
        """The block slows the simulation, so a core gets it only now."""
        return self.driver(trials.program.design, trials=1).run_trials(trials, progress)


class FilterRtl(_Simulation):
    """The same for the orthogonal filter. It takes the smallest core that has enough in it."""

    def __init__(self, vcd: FilePath | None = None, **choices: Any) -> None:
        super().__init__(vcd)
        choices.setdefault("array", "parallel")
        self._core = FilterDesign(channels=8, blocks=1, **choices)

    def design_for(self, channels: int, blocks: int) -> FilterDesign:
        return replace(self._core, channels=channels, blocks=blocks)

    def execute(self, program: FilterProgram) -> Readings:
        wanted, had = program.design, self._core
        self._core = self.design_for(
            max(wanted.channels, had.channels), max(wanted.blocks, had.blocks)
        )
        return self._driven(FilterBlueprint(self._core), FilterDriver).execute(program)
