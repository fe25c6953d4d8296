"""The host's side of the orthogonal-filter core, on any bus."""

from dataclasses import replace

import numpy as np

from pllonn.boards.driver import identify
from pllonn.bus import Bus, Operation, Words
from pllonn.errors import InputError
from pllonn.orthogonal.design import FilterDesign
from pllonn.orthogonal.program import FilterProgram, Readings, Stage
from pllonn.orthogonal.registers import (
    WEIGHT_STRIDE,
    Command,
    Mode,
    Status,
    filter_registers,
    identification,
    identified_design,
)
from pllonn.types import Integers

# Stages sent to the bus at once, which hides a link's latency without hoarding requests.
BATCH = 256
# Clocks that the sequencer and the bus may add to a run.
SLACK = 64


class FilterDriver:
    """The engine for a core behind a bus. A program smaller than the core is padded with zeros.

    Attributes:
        design: What the core says it is.
    """

    def __init__(self, bus: Bus, *, name: str = "driver") -> None:
        self.name, self._bus = name, bus
        found = identify(bus, filter_registers(FilterDesign()), identification(FilterDesign()))
        self.design = identified_design(found)
        self._registers = filter_registers(self.design)

    def design_for(self, channels: int, blocks: int) -> FilterDesign:
        for name, wanted in (("channels", channels), ("blocks", blocks)):
            if wanted > (built := getattr(self.design, name)):
                raise InputError(f"this needs {wanted} {name}, but the core was built with {built}")
        return replace(self.design, channels=channels, blocks=blocks)

    def execute(self, program: FilterProgram) -> Readings:
        wanted = replace(program.design, array=self.design.array)
        if self.design_for(wanted.channels, wanted.blocks) != wanted:
            raise InputError(f"the core is {self.design.describe()}, not {wanted.describe()}")
        readings = Readings.blank(program)
        self._bus.transact(self._set_up(program))
        total = len(program.deviations) * len(program.stages)
        for first in range(0, total, BATCH):
            steps = [
                divmod(i, len(program.stages)) for i in range(first, min(first + BATCH, total))
            ]
            operations = [each for step in steps for each in self._run(program, *step)]
            self._store(self._bus.transact(operations), tuple(np.transpose(steps)), readings)
        return readings

    def halt(self) -> None:
        """Stop any run, and leave the interrupt low."""
        self._bus.transact(self._halting())

    def _halting(self) -> list[Operation]:
        command = self._registers["command"]
        stopped = self._wait(self.design, ticks=1)
        return [command.write(Command.STOP), stopped, command.write(Command.ACKNOWLEDGE)]

    def _set_up(self, program: FilterProgram) -> list[Operation]:
        registers = self._registers
        weights = np.zeros((program.design.blocks, WEIGHT_STRIDE), np.int64)
        weights[:, : program.design.terms] = program.weights
        return [
            # An earlier host may have left a run going.
            *self._halting(),
            registers["active_blocks"].write(program.design.blocks),
            registers["active_channels"].write(program.design.channels),
            registers["ring"].write(program.ring),
            registers["lock_ticks"].write(program.lock_ticks),
            registers["weights"].write(weights.ravel()),
            *self._choose(program, program.stages[0]),
        ]

    def _choose(self, program: FilterProgram, stage: Stage) -> list[Operation]:
        mode = Mode.HOLD * stage.hold | Mode.STRAIGHT_LINKS * program.straight_links
        # `settle` and `window` follow `mode`.
        return [self._registers["mode"].write([mode, stage.settle, stage.window])]

    def _run(self, program: FilterProgram, run: int, index: int) -> list[Operation]:
        registers, stage, blocks = self._registers, program.stages[index], program.design.blocks
        windows = ("sums", "phases") if program.read_phases else ("sums",)
        words = (blocks - 1) * self.design.channels + program.design.channels
        return [
            *(self._choose(program, stage) if stage != program.stages[index - 1] else ()),
            registers["deviations"].write(program.deviations[run, index]),
            registers["command"].write(Command.RESUME if index else Command.START),
            self._wait(program.design, stage.settle + stage.window),
            registers["locks"].read(),
            *(registers[name].read(words) for name in windows),
        ]

    def _wait(self, used: FilterDesign, ticks: int) -> Operation:
        clocks = (ticks + 1) * self.design.clocks_per_tick(used.blocks * used.channels) + SLACK
        return self._registers["status"].wait_until_clear(Status.BUSY, clocks)

    def _store(self, answers: list[Words], steps: tuple[Integers, ...], readings: Readings) -> None:
        stride = len(answers) // len(steps[0])
        blocks, channels = map(np.arange, readings.sums.shape[2:])
        words = blocks[:, None] * self.design.channels + channels
        readings.locked[steps] = np.array(answers[::stride]) >> blocks & 1
        readings.sums[steps] = np.array(answers[1::stride]).astype(np.int32)[:, words]
        if readings.phases is not None:
            readings.phases[steps] = np.array(answers[2::stride])[:, words]
