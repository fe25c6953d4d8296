"""The state machine that takes a core through a run."""

from typing import Any

from amaranth.build import Platform
from amaranth.hdl import Cat, Const, Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pllonn.design import PIPELINED_FOLD, Design
from pllonn.hdl.core.beats import Beats, beat_signature, tick_ends
from pllonn.hdl.layouts import MODE, anneals
from pllonn.hdl.phase_neuron import PhaseNeuron


class Sequencer(wiring.Component):
    """Calibrate if asked, initialise, then tick until halted.

    It initialises ``design.lag`` times over, which gives the array its first vectors. In the phase
    domain it does so once, and each tick waits for the outputs of the one before. A run halts
    between ticks: at ``tick_limit``, after ``stop``, or if the mode says so at lock or at the
    target. When annealing, reaching the limit begins the next restart instead, while any are left.

    Where wires have delays, calibration goes through the array: two initialisations give it an
    edge, each tick waits for sums, and then the array is cleared again.

    Members
    -------
    start, resume, stop : In(1)
        Pulses. The first two are ignored unless idle.
    mode, active, tick_limit, restarts, pace : In
        The registers of those names.
    lock : In(1)
        The lock flag is up, or rises on this tick.
    reached : In(1)
        The score has reached the target.
    idle_slot : In(range(design.fold))
        The slot to fetch between ticks: 0, unless idle.
    sums_valid : In(1)
    sums_ready, clear : Out(1)
        The array's handshake, and its ``clear``.
    beats : Out(beat_signature(design))
    restart : Out(1)
        Pulses two cycles before each initialisation but a run's first.
    idle : Out(1)
    ticks : Out(32)
    restarts_left : Out(16)
        The one under way included.
    """

    start: Signal
    resume: Signal
    stop: Signal
    mode: Any
    active: Signal
    tick_limit: Signal
    restarts: Signal
    pace: Signal
    lock: Signal
    reached: Signal
    idle_slot: Signal
    sums_valid: Signal
    sums_ready: Signal
    clear: Signal
    beats: Beats
    restart: Signal
    idle: Signal
    ticks: Signal
    restarts_left: Signal

    def __init__(self, design: Design) -> None:
        self._design = design
        super().__init__(
            dict.fromkeys(("start", "resume", "stop", "lock", "reached", "sums_valid"), In(1))
            | dict.fromkeys(("sums_ready", "clear", "restart"), Out(1))
            | {
                "mode": In(MODE),
                "active": In(range(design.neurons + 1)),
                "tick_limit": In(32),
                "restarts": In(16),
                "pace": In(16),
                "idle_slot": In(range(design.fold)),
                "beats": Out(beat_signature(design)),
                "idle": Out(1, init=1),
                "ticks": Out(32),
                "restarts_left": Out(16),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        design, beats, mode = self._design, self.beats, self.mode
        sweeping, stopping, restarts_left = Signal(), Signal(), self.restarts_left
        final, over = self._watch_limit(m)
        count = Signal(range(max(design.tap_depth, design.lag)))
        last_beat, between = beats.advance & beats.last, Signal(init=1)
        paced, due = self._pace(m)
        self._count_beats(m, between)
        m.d.comb += beats.advance.eq(sweeping | self.sums_ready & self.sums_valid)
        m.d.sync += self.clear.eq(0)
        with m.If(self.stop):
            m.d.sync += stopping.eq(1)
        halted = stopping | mode.stop_at_lock & self.lock
        arrived, draining = mode.stop_at_target & self.reached, Signal(PhaseNeuron.latency - 1)
        m.d.sync += draining.eq(Cat(beats.advance & mode.phase_domain, draining))

        with m.FSM():
            with m.State("idle"):
                m.d.sync += stopping.eq(0)
                with m.If(self.start):
                    m.d.sync += restarts_left.eq(self.restarts)
                    m.d.sync += [self.idle.eq(0), beats.calibrate.eq(mode.calibrated)]
                    m.next = "begin"
                with m.Elif(self.resume):
                    m.d.sync += self.idle.eq(0)
                    m.next = "check"
            with m.State("begin"):
                m.d.sync += [between.eq(0), sweeping.eq(1), self.clear.eq(1), count.eq(0)]
                m.d.sync += [beats.initialise.eq(1), beats.stepping.eq(0), self.ticks.eq(0)]
                m.next = "initialise"
            with m.State("initialise"), m.If(last_beat):
                with m.If(beats.calibrate):
                    self._begin_calibration(m, count, sweeping)
                with m.Elif(mode.phase_domain | (count == design.lag - 1)):
                    m.d.sync += [beats.initialise.eq(0), beats.stepping.eq(1)]
                    m.d.sync += [sweeping.eq(0), between.eq(1)]
                    m.next = "check"
                with m.Else():
                    m.d.sync += count.eq(count + 1)
            with m.State("calibrate"), m.If(last_beat):
                m.d.sync += count.eq(count + 1)
                with m.If(count == design.tap_depth - 1):
                    m.d.sync += [beats.calibrate.eq(0), beats.initialise.eq(1), count.eq(0)]
                    m.next = "initialise"
                    if design.delays_wires:
                        m.d.sync += [self.sums_ready.eq(0), beats.initialise.eq(0)]
                        m.next = "begin"
            with m.State("check"), m.If(~draining.any()):
                with m.If(halted | arrived | over):
                    m.next = "halt"
                with m.Elif(due):
                    m.d.sync += [self.sums_ready.eq(1), between.eq(0)]
                    m.next = "run"
            with m.State("run"), m.If(last_beat):
                m.d.sync += self.ticks.eq(self.ticks + 1)
                with m.If(halted | final | over | paced | mode.phase_domain):
                    m.d.sync += [self.sums_ready.eq(0), between.eq(1)]
                    m.next = "check"
            with m.State("halt"):
                with m.If(anneals(mode) & ~stopping & ~arrived & (restarts_left > 1)):
                    m.d.sync += restarts_left.eq(restarts_left - 1)
                    m.d.comb += self.restart.eq(1)
                    m.next = "begin"
                with m.Else():
                    m.d.sync += self.idle.eq(1)
                    m.next = "idle"
        return m

    def _begin_calibration(self, m: Module, count: Signal, sweeping: Signal) -> None:
        m.d.sync += self.beats.initialise.eq(0)
        m.next = "calibrate"
        if not self._design.delays_wires:
            return
        with m.If(count[0]):
            m.d.sync += [count.eq(0), sweeping.eq(0), self.sums_ready.eq(1)]
        with m.Else():
            m.d.sync += [count.eq(1), self.beats.initialise.eq(1)]
            m.next = "initialise"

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

    def _count_beats(self, m: Module, between: Signal) -> None:
        beats, fold, lanes = self.beats, self._design.fold, self._design.lanes
        # The array expects one length of vector for a whole run, resumed or not.
        active = Signal.like(self.active)
        with m.If(self.start):
            m.d.sync += active.eq(self.active)
        # The slot after the coming beat's, and the active neurons from that beat's first on.
        ahead = Signal(range(fold), init=1 % fold)
        left = Signal(signed((lanes * fold).bit_length() + 1))
        ends_early = (ahead >= PIPELINED_FOLD - 1) & (left <= 2 * lanes)
        then_last = (ahead == fold - 1) | ends_early
        with m.If(beats.advance):
            m.d.sync += [beats.slot.eq(ahead), ahead.eq(Mux(then_last, 0, ahead + 1))]
            m.d.sync += [beats.first.eq(beats.last), beats.last.eq(then_last)]
        with m.If(beats.fetch):
            m.d.sync += left.eq(Mux(between | beats.last, active, left - lanes))
        low = (lanes - 1).bit_length()
        some, every = Signal(lanes), Const(2**lanes - 1)
        m.d.comb += [
            some.eq(~(every << left[:low])),
            beats.active.eq(Mux(left[-1], 0, Mux(left[low:].any(), every, some))),
            beats.fetch.eq(beats.advance | between),
            beats.fetch_slot.eq(Mux(between, self.idle_slot, ahead)),
        ]

    def _pace(self, m: Module) -> tuple[Signal, Signal]:
        """Whether ticks are paced, and whether one may begin: on every ``pace``-th cycle."""
        timer, paced, due = Signal(16), Signal(), Signal()
        over = timer[1:] == 0
        m.d.sync += [timer.eq(Mux(over, self.pace, timer - 1)), due.eq(over)]
        m.d.sync += paced.eq(self.pace != 0)
        return paced, due
