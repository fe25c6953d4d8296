"""The orthogonal-filter gateware, compiled to native code."""

import os
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from pllonn.boards.filter_driver import FilterDriver
from pllonn.orthogonal.design import FilterDesign
from pllonn.orthogonal.program import FilterProgram, Readings
from pllonn.sim.cxxrtl.bus import CompiledBus


def compiled_core(design: FilterDesign, vcd: str | os.PathLike[str] | None = None) -> CompiledBus:
    """A bus to this core, which is compiled unless it is in the cache."""

    def make() -> Any:
        from pllonn.hdl.orthogonal.core import FilterCore

        return FilterCore(design)

    return CompiledBus(design.name, make, vcd=vcd)


class FilterRtl(ExitStack):
    """The ``rtl`` engine, a context manager. It takes the smallest core that has enough in it."""

    def __init__(self, vcd: str | os.PathLike[str] | None = None, **choices: Any) -> None:
        super().__init__()
        self._vcd = vcd
        choices.setdefault("array", "parallel")
        self._least = FilterDesign(channels=8, blocks=1, **choices)
        self._driver: FilterDriver | None = None

    def design_for(self, channels: int, blocks: int) -> FilterDesign:
        return replace(self._least, channels=channels, blocks=blocks)

    def execute(self, program: FilterProgram) -> Readings:
        core = self.design_for(
            max(program.design.channels, self._least.channels),
            max(program.design.blocks, self._least.blocks),
        )
        if self._driver is None or self._driver.design != core:
            self.close()
            self._driver = FilterDriver(self.enter_context(compiled_core(core, self._vcd)))
            self._least = core
        return self._driver.execute(program)
