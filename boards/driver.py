"""The host driver of the PLL network core: the same for a simulation and for a board."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from pllonn.boards.paged_bus import PagedBus
from pllonn.bus import Bus, Operation, Read, RegisterMap, Words, pack_bits, unpack_bits
from pllonn.design import MAX_OUTSIDE, Design
from pllonn.errors import DeviceError
from pllonn.hdl.synapses import array_kind
from pllonn.orthogonal.registers import IDENTITY as FILTER_IDENTITY
from pllonn.program import Program
from pllonn.program.records import Records
from pllonn.registers import (
    IDENTITY,
    OUTSIDE_WINDOW,
    Command,
    Mode,
    Status,
    checksum,
    core_registers,
    identification,
    identified_design,
)
from pllonn.state import TRIM_WORDS, decode, words_of
from pllonn.types import Integers, Progress, no_progress

# Operations sent at once: enough to hide a link's latency, few enough to show progress.
_BATCH_OPERATIONS = 256
_RESULTS = ("status", "ticks", "clocks", "lock_tick", "score_low", "score_high")
_KINDS = {
    IDENTITY: "a network core, not an orthogonal filter: build with --filter",
    FILTER_IDENTITY: "an orthogonal filter, not a PLL network core: build without --filter",
}

# Some operations, and what to do with the words that they read.
_Step = tuple[list[Operation], Callable[[list[Words]], object]]


class Driver:
    """The ``Engine`` for whatever core is on a bus. A smaller network runs on a larger core."""

    def __init__(self, bus: Bus, *, name: str = "driver") -> None:
        self.name, self._bus = name, bus
        # This one has every identifying register. In a core that lacks one, it reads as 0.
        example = Design(2, array="wires")
        found = identify(bus, core_registers(example), identification(example))
        self.design = replace(identified_design(found), outside=_outside_neurons(bus))
        self._registers, self._array = core_registers(self.design), array_kind(self.design)
        self._weights: Words | None = None
        if self._registers["page"].bits:
            self._bus = PagedBus(bus, self._registers)

    def core_for(self, wanted: Design) -> Design:
        return self.design

    def execute(self, program: Program, progress: Progress = no_progress) -> Records:
        self.load(program)
        records = Records.blank(program, clocked=True)
        batch: list[_Step] = []
        size = 0
        for step in self._steps(program, records, progress):
            batch.append(step)
            size += len(step[0])
            if size >= _BATCH_OPERATIONS or _is_long(program):
                self._perform(batch)
                batch, size = [], 0
        self._perform(batch)
        return records

    def load(self, program: Program) -> None:
        """Halt whatever is running, and write a program's weights and registers."""
        if program.design != self.design:
            raise DeviceError(f"the program is for {program.design}, the core {self.design}")
        registers = self._registers
        settings = [
            registers[name].write(value)
            for name, value in program.registers.items()
            if registers[name].bits
        ]
        [status] = self._bus.transact([*self._halting(), *settings, registers["status"].read()])
        words = self._array.upload(program)
        kept = self._weights is not None and np.array_equal(words, self._weights)
        if not (kept and status[0] & Status.LOADED):
            self._upload(words)

    def halt(self) -> None:
        """Stop any run, and leave the interrupt low."""
        self._bus.transact(self._halting())

    def _halting(self) -> list[Operation]:
        command = self._registers["command"]
        stopped = self._wait(1, pace=2**16)
        return [command.write(Command.STOP), stopped, command.write(Command.ACKNOWLEDGE)]

    def _upload(self, words: Words) -> None:
        registers, self._weights = self._registers, None
        window = registers["weights"]
        assert window.words
        [status] = self._bus.transact(
            [
                registers["command"].write(Command.UPLOAD),
                *(
                    window.write(words[first : first + window.words])
                    for first in range(0, len(words), window.words)
                ),
                registers["commit"].write(checksum(words)),
                registers["status"].read(),
            ]
        )
        if status[0] & (Status.LOADED | Status.REFUSED) != Status.LOADED:
            raise DeviceError("the core did not accept the weights")
        self._weights = words

    def prepare(self, program: Program, run: int) -> list[Operation]:
        """Write one run's probe, hold bits, seed and trims."""
        held = [] if program.held is None else [program.held[run]]
        return [
            self._registers["probe"].write(pack_bits(program.probes[run])),
            *(self._registers["hold"].write(pack_bits(bits)) for bits in held),
            self._registers["seed"].write(program.seeds[run]),
            *self._write_trims(program, run),
        ]

    def _write_trims(self, program: Program, run: int) -> list[Operation]:
        """Those that differ from the run before."""
        registers, operations = self._registers, list[Operation]()
        for name, rows in program.trims.items():
            if run == 0 or not np.array_equal(rows[run], rows[run - 1]):
                operations += [
                    registers["state_word"].write(TRIM_WORDS[name]),
                    registers["trim"].write(rows[run]),
                ]
        return operations

    def run_to(self, program: Program, tick: int, *, since: int | None) -> list[Operation]:
        """Start a run, or resume it from the tick ``since``, and wait until it halts."""
        ticks = tick - (since or 0) + self.design.tap_depth + self.design.lag
        return [
            self._registers["tick_limit"].write(tick),
            self._registers["command"].write(Command.START if since is None else Command.RESUME),
            self._wait(
                ticks * max(1, program.registers["restarts"]), program.registers.get("pace", 2**16)
            ),
        ]

    def _wait(self, ticks: int, pace: int) -> Operation:
        slowest_tick = self._array.slowest_tick() + pace
        return self._registers["status"].wait_until_clear(Status.BUSY, (ticks + 64) * slowest_tick)

    def read_fields(self, names: Iterable[str], neurons: int) -> list[Operation]:
        """Read the words of the state that hold these fields; ``fields`` decodes them."""
        registers = self._registers
        return [
            operation
            for word in self._words(names)
            for operation in (registers["state_word"].write(word), registers["state"].read(neurons))
        ]

    def fields(self, names: Sequence[str], answers: Sequence[Words]) -> dict[str, Integers]:
        words = dict(zip(self._words(names), answers, strict=True))
        return {name: decode(self.design, name, words) for name in names}

    def transact(self, operations: Sequence[Operation]) -> list[Words]:
        return self._bus.transact(operations)

    def _words(self, names: Iterable[str]) -> list[int]:
        return sorted({word for name in names for word in words_of(self.design, name)})

    def _steps(self, program: Program, records: Records, progress: Progress) -> Iterator[_Step]:
        """One step for each stop of each run. Each is made after earlier batches were done."""
        neurons, last = program.probes.shape[1], len(program.stops) - 1
        registers = self._registers
        results = [
            registers["status"].read(len(_RESULTS)),
            registers["answer"].read(-(-neurons // 32)),
        ]
        results += [registers["restarts_left"].read()] * program.anneals
        for run in range(len(program.probes)):
            operations, since, shown = self.prepare(program, run), None, 0
            for index, stop in enumerate(program.stops):
                if index < last and Mode.STOP_AT_LOCK in program.mode and records.lock_ticks[run]:
                    continue
                names = ["phase", "integrator"][: program.record_state * (1 + (index == last))]
                operations += self.run_to(program, stop, since=since)
                operations += results + self.read_fields(names, neurons)
                share = (stop - shown) / program.stops[-1]
                yield (
                    operations,
                    partial(self._record, program, records, run, index, names, share, progress),
                )
                operations, since, shown = [], stop, stop

    def _perform(self, batch: list[_Step]) -> None:
        answers = iter(self._bus.transact([operation for step in batch for operation in step[0]]))
        for operations, record in batch:
            record([next(answers) for operation in operations if isinstance(operation, Read)])

    def _record(
        self,
        program: Program,
        records: Records,
        run: int,
        index: int,
        names: list[str],
        share: float,
        progress: Progress,
        answers: list[Words],
    ) -> None:
        values = dict(zip(_RESULTS, answers[0].tolist(), strict=True))
        if values["status"] & (Status.REFUSED | Status.DONE) != Status.DONE:
            raise DeviceError(
                "the core refused to run: was it reset, or started by something else?"
            )
        assert records.clocks is not None
        records.answers[run] = unpack_bits(answers[1], records.answers.shape[1])
        records.ticks[run], records.clocks[run] = values["ticks"], values["clocks"]
        records.lock_ticks[run] = values["lock_tick"]
        if records.scores is not None and records.restarts is not None:
            left = int(answers.pop(2)[0])
            records.restarts[run] = program.registers["restarts"] - left + 1
            records.scores[run, index] = answers[0][-2:].copy().view("<i8")[0]
        state = self.fields(names, answers[2:])
        if records.phases is not None and records.integrators is not None:
            # Stops after a lock are skipped, and repeat this one.
            later = None if values["lock_tick"] else index + 1
            records.phases[run, index:later] = state["phase"]
            records.integrators[run] = state.get("integrator", 0)
        progress(share)


def _outside_neurons(bus: Bus) -> tuple[int, ...]:
    [numbers] = bus.transact([Read(OUTSIDE_WINDOW)])
    if numbers[0]:
        [numbers] = bus.transact([Read(OUTSIDE_WINDOW, MAX_OUTSIDE)])
    return tuple(number - 1 for number in numbers.tolist() if number)


def _is_long(program: Program) -> bool:
    """Whether one step is worth a report of progress by itself."""
    ticks = program.stops[-1] * max(1, program.registers["restarts"]) / len(program.stops)
    return Mode.STOP_AT_LOCK not in program.mode and ticks > 4096


def identify(bus: Bus, registers: RegisterMap, ours: dict[str, int]) -> dict[str, int]:
    """Read the registers named in ``ours``, and refuse another kind of core or version of map."""
    [words] = bus.transact([Read(0, 1 + max(registers[name].address for name in ours))])
    values = {name: int(words[registers[name].address]) for name in ours}
    if (found := values["identity"]) != ours["identity"]:
        what = _KINDS.get(found, f"no pllonn core: it calls itself {found.to_bytes(4)!r}")
        raise DeviceError(f"this is {what}")
    if values["version"] != ours["version"]:
        raise DeviceError(
            f"the core has register map version {values['version']}, "
            f"and this driver {ours['version']}: rebuild the bitstream"
        )
    return values
