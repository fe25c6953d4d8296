"""On-chip lock detection."""

from amaranth.build import Platform
from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pllonn.design import Design
from pllonn.hdl.core.beats import Beats, beat_signature, tick_begins


class LockDetector(wiring.Component):
    """Raise a flag once no comparator has opposed its neuron for ``quiet_ticks`` in a row.

    The pipeline moves with the ticks, not the clock, so the flag rises exactly ``LOCK_LAG`` ticks
    after the last of them in every core. It stays up until the next initialisation.

    Members
    -------
    beats : In(beat_signature(design))
    enabled : In(1)
    opposed : In(design.lanes)
    quiet_ticks : In(8)
        At least 1.
    ticks : In(32)
    lock : Out(1)
        ``locked``, or about to be so on this tick.
    locked : Out(1)
    lock_tick : Out(32)
    """

    beats: Beats
    enabled: Signal
    opposed: Signal
    quiet_ticks: Signal
    ticks: Signal
    lock: Signal
    locked: Signal
    lock_tick: Signal

    def __init__(self, design: Design) -> None:
        super().__init__(
            {
                "beats": In(beat_signature(design)),
                "enabled": In(1),
                "opposed": In(design.lanes),
                "quiet_ticks": In(8),
                "ticks": In(32),
                "lock": Out(1),
                "locked": Out(1),
                "lock_tick": Out(32),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        beats = self.beats
        restless, quiet, needed = Signal.like(self.opposed), Signal(), Signal(8)
        with m.If(beats.advance):
            m.d.sync += restless.eq(self.opposed | Mux(beats.first, 0, restless))

        started = Signal()
        rises = tick_begins(beats) & quiet & (needed == 1)
        m.d.comb += self.lock.eq(self.locked | rises)
        with m.If(beats.initialise):
            m.d.sync += [started.eq(0), quiet.eq(0), self.locked.eq(0)]
        with m.Elif(tick_begins(beats)):
            m.d.sync += [
                started.eq(self.enabled),
                quiet.eq(started & ~restless.any()),
                needed.eq(Mux(quiet, needed - 1, self.quiet_ticks)),
                self.locked.eq(self.lock),
            ]

        # Taken a cycle after the tick has been counted, which keeps it off the critical path.
        counted, noted = Signal(), Signal()
        m.d.sync += counted.eq(beats.advance & beats.last)
        with m.If(beats.initialise):
            m.d.sync += [noted.eq(0), self.lock_tick.eq(0)]
        with m.Elif(counted & self.locked & ~noted):
            m.d.sync += [noted.eq(1), self.lock_tick.eq(self.ticks)]
        return m
