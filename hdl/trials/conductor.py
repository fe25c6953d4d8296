"""The state machine that takes a core through a batch of trials."""

from typing import Any

from amaranth.build import Platform
from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from pllonn.design import Design
from pllonn.hdl.bus import BUS, BusPort
from pllonn.program.trials import ANSWER_WORDS, trial_registers
from pllonn.registers import Command, core_registers


class Conductor(wiring.Component):
    """For each trial: write the probe and the seed, run the core, and compare its answer.

    A batch ends early on ``abort``, if the core cannot start, or if the next answer might find no
    room. The trial that is under way then leaves no result.

    Members
    -------
    start, abort : In(1)
        A pulse; and a level, which is heeded between trials and while the core runs.
    busy : Out(1)
    first_trial, first_word, trials, pattern_words, window_start, window_end : In
    held, keep_answers : In(1)
        The registers and modes of those names.
    active, core_loaded, core_idle : In
    bus : Out(BUS)
        To the core.
    draw, mark, judge : Out(1)
    drawn, judging, seed : In
    trial : Out(32)
        For the ``Drawer`` and the ``Judge``.
    words : In(stream(32))
        Their flips and sides.
    pattern_at : Out
    pattern : In(32)
        That word of the patterns, two cycles later.
    answer_write, answer_at, answer : Out
    store, done, right, lock_tick, clocks : Out
        The results of the trial that follows ``done`` others.
    """

    REGISTERS = (
        *("first_trial", "first_word", "trials"),
        *("pattern_words", "window_start", "window_end"),
    )

    start: Signal
    abort: Signal
    busy: Signal
    first_trial: Signal
    first_word: Signal
    trials: Signal
    pattern_words: Signal
    window_start: Signal
    window_end: Signal
    held: Signal
    keep_answers: Signal
    active: Signal
    core_loaded: Signal
    core_idle: Signal
    bus: BusPort
    draw: Signal
    mark: Signal
    judge: Signal
    drawn: Signal
    judging: Signal
    seed: Signal
    trial: Signal
    words: stream.Interface
    pattern_at: Signal
    pattern: Signal
    answer_write: Signal
    answer_at: Signal
    answer: Signal
    store: Signal
    done: Signal
    right: Signal
    lock_tick: Signal
    clocks: Signal

    def __init__(self, design: Design) -> None:
        self._core, ours = core_registers(design), trial_registers(design)
        flags = ("held", "keep_answers", "core_loaded", "core_idle", "drawn", "judging")
        pulses = ("draw", "mark", "judge", "answer_write", "store")
        super().__init__(
            {name: In(ours[name].bits) for name in self.REGISTERS}
            | dict.fromkeys(("start", "abort", *flags), In(1))
            | dict.fromkeys(("busy", "right", *pulses), Out(1))
            | dict.fromkeys(("seed", "pattern"), In(32))
            | dict.fromkeys(("trial", "answer", "lock_tick", "clocks"), Out(32))
            | {
                "active": In(range(design.neurons + 1)),
                "bus": Out(BUS),
                "words": In(stream.Signature(32)),
                "pattern_at": Out(ours["first_word"].bits),
                "answer_at": Out(range(ANSWER_WORDS + 1)),
                "done": Out(ours["trials"].bits),
            }
        )
        # The word of the probe or answer, and the last of them.
        self._word = Signal(range(-(-design.neurons // 32) + 1), name="word")
        self._last_word = Signal.like(self._word, name="last_word")
        # The last word's bits that are no neuron's.
        self._spare = Signal(32, name="spare")
        # Whether the answer so far is the pattern, and whether it is the inverse.
        self._matches = Signal(2, name="matches")

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        word, first_word, kept = (
            self._word,
            Signal.like(self.pattern_at),
            Signal.like(self.answer_at),
        )
        m.d.sync += self._last_word.eq((self.active - 1) >> 5)
        m.d.sync += self._spare.eq(Const(2**32 - 2) << (self.active - 1)[:5])
        m.d.comb += self.right.eq(self._matches.any())
        m.d.sync += Cat(self.draw, self.mark, self.judge).eq(0)
        m.d.comb += [self.pattern_at.eq(first_word + word), self.answer_at.eq(kept + word)]
        with m.FSM() as fsm:
            with m.State("idle"), m.If(self.start):
                m.d.sync += [self.trial.eq(self.first_trial), first_word.eq(self.first_word)]
                m.d.sync += [self.done.eq(0), kept.eq(0)]
                m.next = "next"
            with m.State("next"):
                able = self.core_loaded & self.core_idle & ~self.abort
                room = kept + self._last_word < ANSWER_WORDS
                m.next = "idle"
                with m.If(able & room & (self.done != self.trials)):
                    m.d.sync += [self.draw.eq(1), word.eq(0)]
                    m.next = "probe"
            self._prepare(m)
            self._run(m)
            self._compare(m)
            with m.State("store"):
                m.d.comb += self.store.eq(1)
                m.d.sync += [self.done.eq(self.done + 1), self.trial.eq(self.trial + 1)]
                wraps = self.pattern_at >= self.pattern_words
                m.d.sync += first_word.eq(Mux(wraps, 0, self.pattern_at))
                with m.If(self.keep_answers & ~self.right):
                    m.d.sync += kept.eq(self.answer_at)
                m.next = "next"
        m.d.comb += self.busy.eq(~fsm.ongoing("idle"))
        return m

    def _access(self, m: Module, name: str, offset: Any = 0, *, write: Any = None) -> Any:
        """Ask the core, and give the context in which it has answered."""
        bus = self.bus
        m.d.comb += [bus.valid.eq(1), bus.address.eq(self._core[name].address | offset)]
        if write is not None:
            m.d.comb += [bus.write.eq(1), bus.write_data.eq(write)]
        return m.If(bus.ready)

    def _prepare(self, m: Module) -> None:
        word, probe = self._word, self.pattern ^ self.words.payload
        with m.State("probe"), m.If(self.words.valid), self._access(m, "probe", word, write=probe):
            m.d.comb += self.words.ready.eq(1)
            m.d.sync += word.eq(word + 1)
            m.next = "next word"
            with m.If(word == self._last_word):
                m.next = "seed"
        with m.State("next word"):
            m.next = "fetch pattern"
        with m.State("fetch pattern"):
            m.next = "probe"
        with m.State("seed"), m.If(self.drawn), self._access(m, "seed", write=self.seed):
            m.d.sync += word.eq(0)
            m.next = "start"
            with m.If(self.held):
                m.next = "open window"

    def _run(self, m: Module) -> None:
        """A held run halts at the start of its window, and is then resumed."""
        marked = Signal()
        with m.State("open window"), self._access(m, "tick_limit", write=self.window_start):
            m.next = "start"
        with m.State("start"), self._access(m, "command", write=Command.START):
            m.d.sync += marked.eq(0)
            m.next = "run"
        with m.State("run"):
            with m.If(self.abort):
                m.next = "idle"
            with m.Elif(self.core_idle & self.held & ~marked):
                m.d.sync += [self.mark.eq(1), marked.eq(1)]
                m.next = "close window"
            with m.Elif(self.core_idle):
                m.next = "lock tick"
        with m.State("close window"), self._access(m, "tick_limit", write=self.window_end):
            m.next = "resume"
        with (
            m.State("resume"),
            m.If(~self.judging),
            self._access(m, "command", write=Command.RESUME),
        ):
            m.next = "run"
        with m.State("lock tick"), self._access(m, "lock_tick"):
            m.d.sync += self.lock_tick.eq(self.bus.read_data)
            m.next = "clocks"

    def _compare(self, m: Module) -> None:
        word, (same, inverse), final = self._word, self._matches, Signal()
        unused: Value = Mux(final, self._spare, 0)
        with m.State("clocks"), self._access(m, "clocks"):
            m.d.sync += [self.clocks.eq(self.bus.read_data), self.judge.eq(self.held)]
            m.d.sync += [same.eq(1), inverse.eq(1)]
            m.next = "answer"
        with m.State("answer"):
            m.d.sync += final.eq(word == self._last_word)
            with m.If(~self.held), self._access(m, "answer", word):
                m.d.sync += self.answer.eq(self.bus.read_data)
                m.next = "compare"
            with m.If(self.held & self.words.valid):
                m.d.comb += self.words.ready.eq(1)
                m.d.sync += self.answer.eq(self.words.payload)
                m.next = "compare"
        with m.State("compare"):
            differs = self.answer ^ self.pattern
            m.d.comb += self.answer_write.eq(1)
            m.d.sync += [same.eq(same & ~(differs & ~unused).any()), word.eq(word + 1)]
            m.d.sync += inverse.eq(inverse & (differs | unused).all())
            m.next = "next answer"
            with m.If(final):
                m.next = "store"
        with m.State("next answer"):
            m.next = "answer"
