"""The state machine that takes a core through a run."""

from typing import Any

from amaranth.build import Platform
from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pllonn.design import Block, Design
from pllonn.hdl.core.beats import Beats, beat_signature, tick_ends
from pllonn.hdl.layouts import MODE


class Sequencer(wiring.Component):
    """Calibrate if asked, initialise, give the array its first vectors, then tick until halted.

    A run halts between ticks: at ``tick_limit``, at lock if the mode says so, or after ``stop``.
    When annealing, reaching the limit begins the next restart instead, while any are left.

    Members
    -------
    start, resume, stop : In(1)
        Pulses. The first two are ignored unless idle.
    mode, tick_limit, restarts, pace : In
        The registers of those names.
    lock : In(1)
        The lock flag is up, or rises on this tick.
    sums_valid : In(1)
    sums_ready : Out(1)
    clear, push : Out(1)
        The array's handshake, its ``clear`` and its ``i.valid``.
    beats : Out(beat_signature(design))
    ahead : Out(range(design.fold))
        The slot after the coming beat's.
    calibrate : Out(1)
    restart : Out(1)
        Pulses before each initialisation but a run's first.
    idle : Out(1)
    fetching : Out(1)
        Idle, or just started: the lanes should fetch on every cycle, and slot 0 if not idle.
    ticks : Out(32)
    """

    start: Signal
    resume: Signal
    stop: Signal
    mode: Any
    tick_limit: Signal
    restarts: Signal
    pace: Signal
    lock: Signal
    sums_valid: Signal
    sums_ready: Signal
    clear: Signal
    push: Signal
    beats: Beats
    ahead: Signal
    calibrate: Signal
    restart: Signal
    idle: Signal
    fetching: Signal
    ticks: Signal

    def __init__(self, design: Design) -> None:
        self._design = design
        super().__init__(
            dict.fromkeys(("start", "resume", "stop", "lock", "sums_valid"), In(1))
            | dict.fromkeys(("sums_ready", "clear", "push", "calibrate", "restart"), Out(1))
            | {
                "mode": In(MODE),
                "tick_limit": In(32),
                "restarts": In(16),
                "pace": In(16),
                "beats": Out(beat_signature(design)),
                "ahead": Out(range(design.fold), init=1 % design.fold),
                "idle": Out(1, init=1),
                "fetching": Out(1, init=1),
                "ticks": Out(32),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        design, beats, mode = self._design, self.beats, self.mode
        sweeping, stopping, restarts_left = Signal(), Signal(), Signal(16)
        final, over = self._watch_limit(m)
        count = Signal(range(max(design.tap_depth, design.lag)))
        last_beat = beats.advance & beats.last
        paced, due = self._pace(m)
        self._count_beats(m)
        m.d.comb += beats.advance.eq(sweeping | self.sums_ready & self.sums_valid)
        m.d.sync += [self.push.eq(tick_ends(beats)), self.clear.eq(0), self.restart.eq(0)]
        with m.If(self.stop):
            m.d.sync += stopping.eq(1)
        halted = stopping | mode.stop_at_lock & self.lock

        with m.FSM():
            with m.State("idle"):
                m.d.sync += [stopping.eq(0), restarts_left.eq(self.restarts)]
                with m.If(self.start):
                    m.d.sync += self.idle.eq(0)
                    if design.has(Block.DELAY_TAPS):
                        m.d.sync += self.calibrate.eq(mode.calibrated)
                    m.next = "begin"
                with m.Elif(self.resume):
                    m.d.sync += self.idle.eq(0)
                    m.next = "resume"
            with m.State("resume"):
                m.d.sync += self.fetching.eq(0)
                m.next = "check"
            with m.State("begin"):
                m.d.sync += [self.fetching.eq(0), sweeping.eq(1), self.clear.eq(1)]
                m.d.sync += [beats.initialise.eq(1), beats.stepping.eq(0)]
                m.d.sync += self.ticks.eq(0)
                m.next = "initialise"
            with m.State("initialise"), m.If(last_beat):
                m.d.sync += [beats.initialise.eq(0), count.eq(0)]
                with m.If(self.calibrate):
                    m.next = "calibrate"
                with m.Else():
                    m.d.sync += [sweeping.eq(0), self.push.eq(1)]
                    m.next = "prime"
            with m.State("calibrate"), m.If(last_beat):
                m.d.sync += count.eq(count + 1)
                with m.If(count == design.tap_depth - 1):
                    m.d.sync += [self.calibrate.eq(0), beats.initialise.eq(1)]
                    m.next = "initialise"
            with m.State("prime"):
                m.d.sync += [self.push.eq(1), count.eq(count + 1), beats.stepping.eq(1)]
                with m.If(count == design.lag - 2):
                    m.next = "check"
            with m.State("check"):
                with m.If(halted | over):
                    m.next = "halt"
                with m.Elif(due):
                    m.d.sync += self.sums_ready.eq(1)
                    m.next = "run"
            with m.State("run"), m.If(last_beat):
                m.d.sync += self.ticks.eq(self.ticks + 1)
                with m.If(halted | final | over | paced):
                    m.d.sync += self.sums_ready.eq(0)
                    m.next = "check"
            with m.State("halt"):
                anneals = mode.anneal if design.has(Block.ANNEALER) else 0
                with m.If(anneals & ~stopping & (restarts_left > 1)):
                    m.d.sync += [restarts_left.eq(restarts_left - 1), self.restart.eq(1)]
                    m.next = "begin"
                with m.Else():
                    m.d.sync += [self.idle.eq(1), self.fetching.eq(1)]
                    m.next = "idle"
        return m

    def _watch_limit(self, m: Module) -> tuple[Signal, Signal]:
        """Whether the tick under way is the last, and whether none is left."""
        final, over = Signal(), Signal()
        left, ends = self.tick_limit - self.ticks, tick_ends(self.beats)
        few = left[2:] == 0
        m.d.sync += [
            final.eq(few & (left[:2] == Mux(ends, 2, 1))),
            over.eq(left[-1] | few & (left[:2] <= ends)),
        ]
        return final, over

    def _count_beats(self, m: Module) -> None:
        beats, fold = self.beats, self._design.fold
        with m.If(beats.advance):
            m.d.sync += [
                beats.slot.eq(self.ahead),
                self.ahead.eq(Mux(self.ahead == fold - 1, 0, self.ahead + 1)),
                beats.first.eq(beats.last),
                beats.last.eq(self.ahead == fold - 1),
            ]

    def _pace(self, m: Module) -> tuple[Signal, Signal]:
        """Whether ticks are paced, and whether one may begin: on every ``pace``-th cycle."""
        timer, paced, due = Signal(16), Signal(), Signal()
        over = timer[1:] == 0
        m.d.sync += [timer.eq(Mux(over, self.pace, timer - 1)), due.eq(over)]
        m.d.sync += paced.eq(self.pace != 0)
        return paced, due
