"""Asking the trial block for batches, and reading what became of them."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from pllonn.boards.shadow import Shadow
from pllonn.bus import Operation, Read, Words, pack_bits, unpack_bits
from pllonn.errors import DeviceError
from pllonn.hdl.synapses import array_kind
from pllonn.program.trials import (
    LATE_BITS,
    MOST_TRIALS,
    TICK_BITS,
    TrialMode,
    Trials,
    Verdicts,
    trial_registers,
)
from pllonn.types import Integers

# A batch may last this many ticks, which leaves it short enough to show progress.
_BATCH_TICKS = 1 << 21
# More clocks than the block spends on each neuron of a trial, and on the trial besides.
_NEURON_CLOCKS, _TRIAL_CLOCKS = 8, 1024
# With each batch, verdicts are read for one trial in this many. Any more take another round trip.
_VERDICT_SHARE = 8
_RIGHT, _LOCKED, _FLAG_BITS = 1, 2, 2
# These bound a batch's length, so they are sent before the driver's mark has been checked.
_ALWAYS_SENT = ("trials", "trial_mode", "window_start", "window_end")


class TrialBatches:
    """The steps of each batch in turn, for a driver that has loaded ``trials.program``.

    Attributes:
        done: Trials whose results have been read.
    """

    def __init__(
        self, trials: Trials, shadow: Shadow, transact: Callable[[Sequence[Operation]], list[Words]]
    ) -> None:
        self._trials, self._shadow, self._transact = trials, shadow, transact
        self._registers = trial_registers(trials.program.design)
        self._patterns = pack_bits(trials.patterns)
        self._limit = trials.program.registers["tick_limit"]
        self.done = 0
        design, held = trials.program.design, trials.window is not None
        wide = self._limit >> TICK_BITS or (held and design.phase_bits + design.turn_bits > 32)
        wanted = {"spreads": held, "high_bits": wide, "trial_clocks": trials.detail}
        self._read = [name for name, needed in wanted.items() if needed]
        self._results = {name: np.zeros(trials.count, np.int64) for name in ("verdicts", *wanted)}
        self._wrong_answers = [self._patterns[:0]]

    def steps(self) -> Iterator[tuple[list[Operation], Callable[[list[Words]], None]]]:
        trials, shadow, registers = self._trials, self._shadow, self._registers
        program = trials.program
        count = min(trials.count - self.done, MOST_TRIALS, max(1, _BATCH_TICKS // self._limit))
        shadow.forget(*_ALWAYS_SENT)
        operations = shadow.set(**self._values(count))
        operations += shadow.fill("patterns", self._patterns.ravel())
        if program.held is not None:
            operations += shadow.fill("hold", pack_bits(program.held[0]))
        for name in (name for name in program.trims if name not in trials.ranges):
            operations += shadow.fill(name, program.trims[name][0])
        shadow.forget("probe", "seed", "tick_limit", *trials.ranges)
        operations += [
            registers["trial_start"].write(1),
            registers["trial_busy"].wait_until_clear(1, count * self._most_clocks()),
            registers["trials_done"].read(),
            registers["early_locks"].read(-(-count // 4)),
            registers["verdicts"].read(-(-count // (2 * _VERDICT_SHARE))),
            *(registers[name].read(count) for name in self._read),
        ]
        yield operations, self._record

    def verdicts(self) -> Verdicts:
        trials, results = self._trials, self._results
        verdicts, high = results["verdicts"], results["high_bits"]
        answers = unpack_bits(np.concatenate(self._wrong_answers), trials.patterns.shape[1])
        return Verdicts(
            right=verdicts & _RIGHT != 0,
            locked=verdicts & _LOCKED != 0,
            lock_ticks=verdicts >> _FLAG_BITS | high % 2**LATE_BITS << TICK_BITS,
            spreads=results["spreads"] | high >> LATE_BITS << 32 if trials.window else None,
            clocks=results["trial_clocks"] if trials.detail else None,
            wrong_answers=answers if trials.detail else None,
        )

    def _values(self, count: int) -> dict[str, int]:
        trials, (patterns, words) = self._trials, self._patterns.shape
        modes = {
            TrialMode.DRAW_DELAY: "delay" in trials.ranges,
            TrialMode.DRAW_DETUNE: "detune" in trials.ranges,
            TrialMode.HELD: trials.window,
            TrialMode.KEEP_ANSWERS: trials.detail,
        }
        values = {
            "key_low": trials.seed % 2**32,
            "key_high": trials.seed >> 32,
            "first_trial": self.done,
            "first_word": (trials.first_pattern + self.done) % patterns * words,
            "trials": count,
            "pattern_words": patterns * words,
            "trial_mode": sum(mode for mode, wanted in modes.items() if wanted),
            "flips": trials.flips,
        }
        for name, (low, span) in trials.ranges.items():
            values |= {f"{name}_low": low % 2**32, f"{name}_span": span}
        if window := trials.window:
            values |= {"window_start": self._limit - window.ticks, "window_end": self._limit}
            values["allowance"] = window.allowance
        return values

    def _most_clocks(self) -> int:
        program, design = self._trials.program, self._trials.program.design
        ticks = self._limit + design.tap_depth + design.lag
        tick = array_kind(design).slowest_tick() + program.registers["pace"]
        return ticks * tick + _NEURON_CLOCKS * design.neurons + _TRIAL_CLOCKS

    def _record(self, answers: list[Words]) -> None:
        """A batch ends early when it has no more room for wrong answers."""
        [count], early, halves, *words = answers
        if not count:
            raise DeviceError(
                "the core made no trials: was it reset, or started by something else?"
            )
        rows = slice(self.done, self.done + int(count))
        ticks = early.astype("<u4").view(np.uint8)[:count]
        self._results["verdicts"][rows] = verdicts = self._all_verdicts(ticks, halves)
        for name, values in zip(self._read, words, strict=True):
            self._results[name][rows] = values[:count]
        wrong = int(np.count_nonzero(verdicts & _RIGHT == 0))
        if wrong and self._trials.detail:
            read: Read = self._registers["wrong_answers"].read(wrong * self._patterns.shape[1])
            self._wrong_answers.append(self._transact([read])[0].reshape(wrong, -1))
        self.done = rows.stop

    def _all_verdicts(self, early_ticks: NDArray[np.uint8], halves: Words) -> Integers:
        """A verdict for every trial, from those that were sent and any that must be fetched."""
        others = np.flatnonzero(early_ticks == 0)
        if (missing := -(-len(others) // 2) - len(halves)) > 0:
            rest = self._registers["verdicts"].read(missing, len(halves))
            halves = np.concatenate([halves, *self._transact([rest])])
        verdicts = early_ticks.astype(np.int64) << _FLAG_BITS | _RIGHT | _LOCKED
        verdicts[others] = halves.astype("<u4").view("<u2")[: len(others)]
        return verdicts
