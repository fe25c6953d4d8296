"""Putting weights straight into a compiled array's memories, as ``$readmemh`` would."""

import numpy as np

from pllonn.boards.driver import Driver
from pllonn.bus import Operation, Words
from pllonn.program import Program
from pllonn.registers import Command
from pllonn.sim.cxxrtl.bus import CompiledBus


class DepositingDriver(Driver):
    """A driver that leaves the core as an upload would, without spending clocks on it."""

    def __init__(self, bus: CompiledBus, *, name: str = "driver") -> None:
        super().__init__(bus, name=name)
        self._simulation, self._ever_trimmed = bus, False

    def _write_trims(self, program: Program, run: int) -> list[Operation]:
        # A simulation starts with zeros, and writing them again takes longer than a recall.
        self._ever_trimmed |= any(rows[run].any() for rows in program.trims.values())
        return super()._write_trims(program, run) if self._ever_trimmed else []

    def _upload(self, words: Words) -> None:
        bus = self._simulation
        memories = self._array.memories_after(words, lambda path: bus.width(f"array {path}"))
        if not memories:
            super()._upload(words)
            return
        # The array must drop the sums that it carries. The read gives it time to.
        command, status = self._registers["command"], self._registers["status"]
        bus.transact([command.write(Command.UPLOAD), status.read()])
        for path, rows in memories.items():
            bus.deposit(f"array {path}", rows)
        bus.deposit("upload untouched", np.ones(1, np.uint32))
        self._weights = words
