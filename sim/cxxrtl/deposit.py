"""Putting weights straight into a compiled array's memories, as ``$readmemh`` would."""

from collections.abc import Iterator

import numpy as np

from pllonn.boards.driver import Driver, Step
from pllonn.bus import Words
from pllonn.registers import Command
from pllonn.sim.cxxrtl.bus import CompiledBus
from pllonn.state import trim_fields


class DepositingDriver(Driver):
    """A driver that leaves the core as an upload would, without spending clocks on it."""

    def __init__(self, bus: CompiledBus, *, name: str = "driver") -> None:
        super().__init__(bus, name=name)
        self._simulation = bus
        # A simulation starts with zeros, and writing them again takes longer than a recall.
        for trim in trim_fields(self.design):
            self._shadow.fill(trim, np.zeros(self.design.neurons))
        self.forget("state_word")

    def _upload(self, words: Words) -> Iterator[Step]:
        bus, core = self._simulation, "core " * self.has_trials
        memories = self._array.memories_after(words, lambda path: bus.width(f"{core}array {path}"))
        if not memories:
            yield from super()._upload(words)
            return
        # The array must drop the sums that it carries. The read gives it time to.
        command, status = self._registers["command"], self._registers["status"]
        bus.transact([*self._halting(), command.write(Command.UPLOAD), status.read()])
        for path, rows in memories.items():
            bus.deposit(f"{core}array {path}", rows)
        bus.deposit(f"{core}upload untouched", np.ones(1, np.uint32))
