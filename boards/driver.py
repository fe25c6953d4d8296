"""The host driver of the PLL network core: the same for a simulation and for a board."""

import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import chain, count

from pllonn.boards.paged_bus import PagedBus
from pllonn.boards.shadow import Shadow
from pllonn.boards.trial_batches import TrialBatches
from pllonn.bus import Bus, Operation, Read, RegisterMap, Words, pack_bits, unpack_bits
from pllonn.design import MAX_OUTSIDE, Design
from pllonn.errors import DeviceError
from pllonn.hdl.synapses import array_kind
from pllonn.orthogonal.registers import IDENTITY as FILTER_IDENTITY
from pllonn.program import Program
from pllonn.program.records import Records
from pllonn.program.trials import FIRST_ADDRESS, Trials, Verdicts, trial_registers
from pllonn.program.trials import IDENTITY as TRIAL_IDENTITY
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
from pllonn.state import decode, words_of
from pllonn.types import Integers, Progress, no_progress

# Operations sent at once: enough to hide a link's latency, few enough to show progress.
_BATCH_OPERATIONS = 256
_RESULTS = ("status", "ticks", "clocks", "lock_tick")
_SCORE_WORDS = 2
# A button, or firmware that starts a run, changes these and leaves the mark alone. They also bound
# a run's length, so that a run which is made before the mark has been checked comes to an end.
_ALWAYS_SENT = ("mode", "tick_limit", "pace", "probe")
# Values of `state_word` that nothing but a mark has reason to take.
_MARKS = range(2048, 4096)
_DRIVERS = count(secrets.randbelow(len(_MARKS)))
_KINDS = {
    IDENTITY: "a network core, not an orthogonal filter: build with --filter",
    FILTER_IDENTITY: "an orthogonal filter, not a PLL network core: build without --filter",
}

# Some operations, and what to do with the words that they read.
Step = tuple[list[Operation], Callable[[list[Words]], object]]


class _Disturbed(Exception):
    """The core is not as this driver left it."""


class Driver:
    """The ``Engine`` for whatever core is on a bus. A smaller network runs on a larger core.

    It remembers what it has written, and sends only what differs. It leaves a mark in
    ``state_word``, and sends everything again if a job finds that a reset or another driver has
    changed the mark. A chosen ``mark`` is for simulations that must repeat exactly.
    """

    def __init__(self, bus: Bus, *, name: str = "driver", mark: int | None = None) -> None:
        self.name, self._bus = name, bus
        # This one has every identifying register. In a core that lacks one, it reads as 0.
        example = Design(2, array="wires")
        found = identify(bus, core_registers(example), identification(example))
        outside, self.has_trials = _extras(bus)
        self.design = replace(identified_design(found), outside=outside)
        self._registers, self._array = core_registers(self.design), array_kind(self.design)
        self._shadow = Shadow(RegisterMap([*self._registers, *trial_registers(self.design)]))
        self._mark = _MARKS[(next(_DRIVERS) if mark is None else mark) % len(_MARKS)]
        if self._registers["page"].bits:
            self._bus = PagedBus(bus, self._registers)

    def core_for(self, wanted: Design) -> Design:
        return self.design

    def execute(self, program: Program, progress: Progress = no_progress) -> Records:
        records = Records.blank(program, clocked=True)
        self._do(program, partial(self._runs, program, records, progress))
        return records

    def run_trials(self, trials: Trials, progress: Progress = no_progress) -> Verdicts:
        """Have the core make these trials by itself, which needs ``has_trials``."""
        batches = TrialBatches(trials, self._shadow, self.transact)
        while (done := batches.done) < trials.count:
            self._do(trials.program, batches.steps)
            progress((batches.done - done) / trials.count)
        return batches.verdicts()

    def load(self, program: Program) -> None:
        """Halt whatever is running, and give the core a program's weights and registers."""
        self._do(program, list)

    def halt(self) -> None:
        """Stop any run, and leave the interrupt low."""
        self.transact(self._halting())

    def forget(self, *names: str) -> None:
        """Say that something else wrote these registers, windows or trims; with no names, any.

        The next job that needs them sends them again. Writes through ``transact`` are noticed.
        """
        self._shadow.forget(*names)

    def transact(self, operations: Sequence[Operation]) -> list[Words]:
        with self._forgetting_on_failure():
            self._shadow.notice(operations)
            return self._bus.transact(operations)

    @contextmanager
    def _forgetting_on_failure(self) -> Iterator[None]:
        """After an error or Ctrl-C, there is no telling which writes were made."""
        try:
            yield
        except BaseException:
            self.forget()
            raise

    def _do(self, program: Program, runs: Callable[[], Iterable[Step]]) -> None:
        """Load a program and make these runs. The mark is checked on the way, to save a trip."""
        if program.design != self.design:
            raise DeviceError(f"the program is for {program.design}, the core {self.design}")
        size = 1 if _is_long(program) else _BATCH_OPERATIONS
        with suppress(_Disturbed), self._forgetting_on_failure():
            self._in_batches(chain(self._loading(program), runs()), size)
            return
        with self._forgetting_on_failure():
            self._in_batches(chain(self._loading(program), runs()), size)

    def _loading(self, program: Program) -> Iterator[Step]:
        registers, shadow = self._registers, self._shadow
        check = partial(_require_undisturbed, shadow.has_weights(), shadow.values.get("state_word"))
        reads = registers["status"].read(), registers["state_word"].read()
        yield [*self._halting(), *reads], check
        shadow.forget(*_ALWAYS_SENT, *["restarts"] * program.anneals)
        settings = {name: v for name, v in program.registers.items() if name != "state_word"}
        yield shadow.set(**settings), list
        # The weights come last, because a stream starts its first run as soon as they are in.
        if not shadow.has_weights(program):
            yield from self._upload(self._array.upload(program))
            shadow.keep_weights(program)

    def _halting(self) -> list[Operation]:
        command = self._registers["command"]
        stopped = self._wait(1, pace=2**16)
        return [command.write(Command.STOP), stopped, command.write(Command.ACKNOWLEDGE)]

    def _upload(self, words: Words) -> Iterator[Step]:
        registers, window = self._registers, self._registers["weights"]
        assert window.words
        operations: list[Operation] = [
            registers["command"].write(Command.UPLOAD),
            *(
                window.write(words[k : k + window.words])
                for k in range(0, len(words), window.words)
            ),
            registers["commit"].write(checksum(words)),
            registers["status"].read(),
        ]
        yield operations, _require_loaded

    # The next three give operations for `transact`, and assume nothing of what the core holds.

    def prepare(self, program: Program, run: int) -> list[Operation]:
        """Write one run's probe, hold bits, seed and trims."""
        return _prepare(Shadow(self._registers), program, run)

    def run_to(self, program: Program, tick: int, *, since: int | None) -> list[Operation]:
        """Start a run, or resume it from the tick ``since``, and wait until it halts."""
        return self._run_to(Shadow(self._registers), program, tick, since)

    def read_fields(self, names: Iterable[str], neurons: int) -> list[Operation]:
        """Read the words of the state that hold these fields; ``fields`` decodes them."""
        return self._read_fields(Shadow(self._registers), names, neurons)

    def fields(self, names: Sequence[str], answers: Sequence[Words]) -> dict[str, Integers]:
        words = dict(zip(self._words(names), answers, strict=True))
        return {name: decode(self.design, name, words) for name in names}

    def _run_to(
        self, shadow: Shadow, program: Program, tick: int, since: int | None
    ) -> list[Operation]:
        ticks = tick - (since or 0) + self.design.tap_depth + self.design.lag
        return [
            *shadow.set(tick_limit=tick),
            self._registers["command"].write(Command.START if since is None else Command.RESUME),
            self._wait(
                ticks * max(1, program.registers["restarts"]), program.registers.get("pace", 2**16)
            ),
        ]

    def _wait(self, ticks: int, pace: int) -> Operation:
        slowest_tick = self._array.slowest_tick() + pace
        return self._registers["status"].wait_until_clear(Status.BUSY, (ticks + 64) * slowest_tick)

    def _read_fields(self, shadow: Shadow, names: Iterable[str], neurons: int) -> list[Operation]:
        read = self._registers["state"].read(neurons)
        return [
            operation
            for word in self._words(names)
            for operation in (*shadow.set(state_word=word), read)
        ]

    def _words(self, names: Iterable[str]) -> list[int]:
        return sorted({word for name in names for word in words_of(self.design, name)})

    def _runs(self, program: Program, records: Records, progress: Progress) -> Iterator[Step]:
        """One step for each stop of each run. Each is made after earlier batches were done."""
        neurons, last = program.probes.shape[1], len(program.stops) - 1
        registers, shadow = self._registers, self._shadow
        results = [
            registers["status"].read(len(_RESULTS) + _SCORE_WORDS * program.anneals),
            registers["answer"].read(-(-neurons // 32)),
        ]
        results += [registers["restarts_left"].read()] * program.anneals
        for run in range(len(program.probes)):
            operations, since, shown = _prepare(shadow, program, run), None, 0
            for index, stop in enumerate(program.stops):
                if index < last and Mode.STOP_AT_LOCK in program.mode and records.lock_ticks[run]:
                    continue
                names = ["phase", "integrator"][: program.record_state * (1 + (index == last))]
                operations += self._run_to(shadow, program, stop, since)
                operations += results + self._read_fields(shadow, names, neurons)
                share = (stop - shown) / program.stops[-1]
                yield (
                    operations,
                    partial(self._record, program, records, run, index, names, share, progress),
                )
                operations, since, shown = [], stop, stop

    def _in_batches(self, steps: Iterable[Step], size: int) -> None:
        batch, total = list[Step](), 0
        for step in steps:
            batch.append(step)
            total += len(step[0])
            if total >= size:
                self._perform(batch)
                batch, total = [], 0
        if batch:
            self._perform(batch)

    def _perform(self, batch: list[Step]) -> None:
        sent = [operation for step in batch for operation in step[0]]
        answers = iter(self._bus.transact(sent + self._shadow.set(state_word=self._mark)))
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
        values = dict(zip(_RESULTS, answers[0].tolist(), strict=False))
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
            records.scores[run, index] = answers[0][-_SCORE_WORDS:].copy().view("<i8")[0]
        state = self.fields(names, answers[2:])
        if records.phases is not None and records.integrators is not None:
            # Stops after a lock are skipped, and repeat this one.
            later = None if values["lock_tick"] else index + 1
            records.phases[run, index:later] = state["phase"]
            records.integrators[run] = state.get("integrator", 0)
        progress(share)


def _prepare(shadow: Shadow, program: Program, run: int) -> list[Operation]:
    rows = {"probe": pack_bits(program.probes[run])}
    if program.held is not None:
        rows["hold"] = pack_bits(program.held[run])
    operations = shadow.set(seed=int(program.seeds[run]))
    for name, row in chain(rows.items(), ((k, each[run]) for k, each in program.trims.items())):
        operations += shadow.fill(name, row)
    return operations


def _require_undisturbed(loaded: bool, mark: int | None, answers: list[Words]) -> None:
    [status], [found] = answers
    if (loaded and not status & Status.LOADED) or mark not in (None, found):
        raise _Disturbed


def _require_loaded(answers: list[Words]) -> None:
    if answers[0][0] & (Status.LOADED | Status.REFUSED) != Status.LOADED:
        raise DeviceError("the core did not accept the weights")


def _extras(bus: Bus) -> tuple[tuple[int, ...], bool]:
    """The outside neurons, and whether the trial block is there."""
    numbers, [block] = bus.transact([Read(OUTSIDE_WINDOW), Read(FIRST_ADDRESS)])
    if numbers[0]:
        [numbers] = bus.transact([Read(OUTSIDE_WINDOW, MAX_OUTSIDE)])
    return tuple(number - 1 for number in numbers.tolist() if number), bool(block == TRIAL_IDENTITY)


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
