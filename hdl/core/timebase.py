"""The strobes and the schedule that all neurons share."""

from amaranth.build import Platform
from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pllonn.design import DECAY_SHIFT, RATE_BITS, Design
from pllonn.hdl.core.beats import Beats, beat_signature, tick_ends
from pllonn.registers import core_registers


class LeakTimer(wiring.Component):
    """Raise ``leak`` for ``rate`` ticks in every 2**16, evenly spread, and never on the first.

    Members
    -------
    beats : In(beat_signature(design))
    rate : In(RATE_BITS + 1)
    leak : Out(1)
    """

    beats: Beats
    rate: Signal
    leak: Signal

    def __init__(self, design: Design) -> None:
        super().__init__(
            {"beats": In(beat_signature(design)), "rate": In(RATE_BITS + 1), "leak": Out(1)}
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        share = Signal(RATE_BITS)
        with m.If(self.beats.initialise):
            m.d.sync += Cat(share, self.leak).eq(0)
        with m.Elif(tick_ends(self.beats)):
            m.d.sync += Cat(share, self.leak).eq(share + self.rate)
        return m


class Schedule(wiring.Component):
    """Draw on the first tick and every ``redraw`` ticks, at a lower level each time, down to 0.

    Members
    -------
    beats : In(beat_signature(design))
    anneal : In(1)
    geometric : In(1)
        Only the fraction of ``cooling`` counts, and each borrow also takes an eighth of the peak.
    dither, cooling, redraw : In
        The registers of those names.
    draw : Out(1)
    amplitude : Out
        The level: the peak size of this tick's dither, or the phase-domain neurons' pull.
    """

    beats: Beats
    anneal: Signal
    geometric: Signal
    dither: Signal
    cooling: Signal
    redraw: Signal
    draw: Signal
    amplitude: Signal

    def __init__(self, design: Design) -> None:
        registers = core_registers(design)
        super().__init__(
            {name: In(registers[name].bits) for name in ("dither", "cooling", "redraw")}
            | {
                "beats": In(beat_signature(design)),
                "anneal": In(1),
                "geometric": In(1),
                "draw": Out(1),
                "amplitude": Out(design.level_bits),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        level, wait = Signal.like(self.dither), Signal.like(self.redraw)
        m.d.comb += self.amplitude.eq(level[RATE_BITS:])
        with m.If(self.beats.initialise):
            m.d.sync += [level.eq(self.dither), wait.eq(self.redraw), self.draw.eq(self.anneal)]
        with m.Elif(tick_ends(self.beats)):
            over = wait[1:] == 0
            m.d.sync += [
                wait.eq(Mux(over, self.redraw, wait - 1)),
                self.draw.eq(over & self.anneal),
            ]
            with m.If(self.draw):
                fraction = level[:RATE_BITS] - self.cooling[:RATE_BITS]
                borrow, peak = fraction[-1], level[RATE_BITS:]
                share = Mux(borrow, peak >> DECAY_SHIFT, 0)
                cooler = peak - Mux(self.geometric, share, self.cooling[RATE_BITS:]) - borrow
                m.d.sync += level.eq(Mux(cooler[-1], 0, Cat(fraction[:-1], cooler)))
        return m
