"""The state machine that takes some cores through a batch of trials."""

from typing import Any

from amaranth.build import Platform
from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from pllonn.design import Design
from pllonn.hdl.arithmetic import registered
from pllonn.hdl.bus import BUS, BusPort
from pllonn.program.trials import ANSWER_WORDS, trial_registers
from pllonn.registers import Command, core_registers

_PLACES = ("starting", "ending", "base")


class Conductor(wiring.Component):
    """Visit the cores in turn: take the result of the trial that has ended, and start the next.

    So results come in the order of their trials. No more are started if the cores cannot run, or
    if their answers might find no room. On ``abort`` those under way are stopped, with no result.

    Members
    -------
    start, abort : In(1)
        A pulse; and a level, which is held until ``busy`` falls.
    busy : Out(1)
    first_trial, first_word, trials, pattern_words, window_start, window_end : In
    held, keep_answers : In(1)
        The registers and modes of those names.
    active : In
    visited : Out(range(cores))
    core_loaded, core_idle : In(1)
    bus : Out(BUS)
        Those of the core that is visited. The first two may be a cycle late.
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
    visited: Signal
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

    def __init__(self, design: Design, cores: int) -> None:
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
                "visited": Out(range(cores)),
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
        # For each core, the visited one lowest: it has a trial; that has reached its window.
        self._running, self._marked = Signal(cores, name="running"), Signal(cores, name="marked")

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        word, running, marked, cores = self._word, self._running, self._marked, len(self._running)
        # Where the pattern begins: of the next trial to start, of the next to end, and in use.
        starting, ending, base = (Signal.like(self.pattern_at, name=name) for name in _PLACES)
        kept, left = Signal.like(self.answer_at), Signal.like(self.trials)
        most_kept = registered(m, ANSWER_WORDS - cores * (self._last_word + 1))
        following = Mux(self.pattern_at >= self.pattern_words, 0, self.pattern_at)
        m.d.sync += self._last_word.eq((self.active - 1) >> 5)
        m.d.sync += self._spare.eq(Const(2**32 - 2) << (self.active - 1)[:5])
        m.d.sync += Cat(self.draw, self.mark, self.judge).eq(0)
        m.d.comb += [self.pattern_at.eq(base + word), self.answer_at.eq(kept + word)]
        m.d.comb += self.right.eq(self._matches.any())
        with m.FSM() as fsm:
            with m.State("idle"), m.If(self.start):
                m.d.sync += [self.trial.eq(self.first_trial), left.eq(self.trials)]
                m.d.sync += [starting.eq(self.first_word), ending.eq(self.first_word)]
                m.d.sync += [self.done.eq(0), kept.eq(0)]
                m.next = "visit"
            with m.State("visit"):
                able = self.core_loaded & self.core_idle & ~self.abort & (kept <= most_kept)
                m.d.sync += [word.eq(0), base.eq(Mux(running[0], ending, starting))]
                with m.If(running[0]):
                    self._await_run(m)
                with m.Elif(able & left.any()):
                    m.d.sync += self.draw.eq(1)
                    m.next = "probe"
                with m.Elif(running.any()):
                    m.next = "leave"
                with m.Else():
                    m.next = "idle"
            self._prepare(m)
            with m.State("start"), self._access(m, "command", write=Command.START):
                m.d.sync += [self.trial.eq(self.trial + 1), left.eq(left - 1)]
                m.d.sync += [starting.eq(following), running[0].eq(1), marked[0].eq(0)]
                m.next = "leave"
            with m.State("leave"):
                m.d.sync += self.visited.eq(Mux(self.visited == cores - 1, 0, self.visited + 1))
                m.d.sync += [running.eq(running.rotate_right(1)), marked.eq(marked.rotate_right(1))]
                m.next = "arrive"
            with m.State("arrive"):
                m.next = "visit"
            self._interrupt(m)
            self._compare(m)
            with m.State("store"):
                m.d.comb += self.store.eq(1)
                m.d.sync += [self.done.eq(self.done + 1), ending.eq(following), running[0].eq(0)]
                with m.If(self.keep_answers & ~self.right):
                    m.d.sync += kept.eq(self.answer_at)
                m.next = "visit"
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
            m.next = "start"
            with m.If(self.held):
                m.next = "open window"
        with m.State("open window"), self._access(m, "tick_limit", write=self.window_start):
            m.next = "start"

    def _await_run(self, m: Module) -> None:
        with m.If(self.abort):
            m.next = "stop"
        with m.Elif(self.core_idle & self.held & ~self._marked[0]):
            m.d.sync += [self.mark.eq(1), self._marked[0].eq(1)]
            m.next = "close window"
        with m.Elif(self.core_idle):
            m.next = "lock tick"

    def _interrupt(self, m: Module) -> None:
        """Resume a held run, which halts at the start of its window; or stop a run for good."""
        with m.State("close window"), self._access(m, "tick_limit", write=self.window_end):
            m.next = "resume"
        with (
            m.State("resume"),
            m.If(~self.judging),
            self._access(m, "command", write=Command.RESUME),
        ):
            m.next = "leave"
        with m.State("stop"), self._access(m, "command", write=Command.STOP):
            m.next = "stopping"
        with m.State("stopping"), m.If(self.core_idle):
            m.d.sync += self._running[0].eq(0)
            m.next = "leave"

    def _compare(self, m: Module) -> None:
        word, (same, inverse), final = self._word, self._matches, Signal()
        unused: Value = Mux(final, self._spare, 0)
        with m.State("lock tick"), self._access(m, "lock_tick"):
            m.d.sync += self.lock_tick.eq(self.bus.read_data)
            m.next = "clocks"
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
