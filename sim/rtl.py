"""The ``rtl`` engine: the gateware itself, compiled with CXXRTL."""

import os
from typing import TYPE_CHECKING, Any

from pllonn.boards.driver import Driver
from pllonn.design import Design
from pllonn.errors import InputError
from pllonn.program import Program
from pllonn.program.records import Records
from pllonn.sim.cxxrtl.bus import CompiledBus
from pllonn.sim.cxxrtl.deposit import DepositingDriver
from pllonn.types import Progress, no_progress

if TYPE_CHECKING:
    from pllonn.hdl.core import Core
    from pllonn.hdl.detectors import Detector
    from pllonn.hdl.loop_filter import LoopFilter

# Simulating an upload takes time in proportion to the cube of the size: a minute at 1,024 neurons.
MOST_UPLOADED_NEURONS = 128


class RtlEngine:
    """Compile a core for each design that is asked for, and drive it through its registers.

    ``design_choices`` override fields of each job's ``Design``. The trace named by ``vcd``
    appears on ``close``.
    """

    name = "rtl"

    def __init__(
        self,
        *,
        vcd: str | os.PathLike[str] | None = None,
        loop_filter: "type[LoopFilter] | None" = None,
        detector: "type[Detector] | None" = None,
        **design_choices: Any,
    ) -> None:
        self._vcd, self._design_choices = vcd, design_choices
        slots = {"loop_filter": loop_filter, "detector": detector}
        self._slots: dict[str, Any] = {name: block for name, block in slots.items() if block}
        self._open: tuple[CompiledBus, Driver] | None = None

    def core_for(self, wanted: Design) -> Design:
        design = wanted.changed(**self._design_choices)
        design.require_buildable()
        return design

    def driver(self, design: Design) -> Driver:
        """The driver of a running simulation of this design."""
        if self._open and self._open[1].design != design:
            if self._vcd:
                raise InputError("this job needs several cores, and a VCD file holds only one")
            self.close()
        if not self._open:
            bus = CompiledBus(self._key(design), lambda: self._core(design), self._vcd)
            deposits = design.neurons > MOST_UPLOADED_NEURONS
            self._open = bus, (DepositingDriver if deposits else Driver)(bus, name=self.name)
        return self._open[1]

    def execute(self, program: Program, progress: Progress = no_progress) -> Records:
        return self.driver(program.design).execute(program, progress)

    def close(self) -> None:
        if self._open:
            bus, self._open = self._open[0], None
            bus.close()

    def _core(self, design: Design) -> "Core":
        from pllonn.hdl.core import Core

        return Core(design, **self._slots)

    def _key(self, design: Design) -> str:
        if not self._slots:
            return repr(design)
        from pllonn.hdl.backend.netlist import rtlil
        from pllonn.hdl.neuron import Neuron, Slots

        # A user's block can change in any way, so it is known by the logic that it makes.
        return f"{design!r} {rtlil(Neuron(design, Slots(**self._slots)), 'neuron')}"
