"""Keeping chosen neurons still, for a while or for a whole run."""

from amaranth.build import Platform
from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pllonn.design import RELEASE_BITS, Design
from pllonn.hdl.bus import BUS, BusPort
from pllonn.hdl.core.beats import Beats, beat_signature, tick_ends
from pllonn.hdl.core.neuron_bits import GivenBits


class Hold(wiring.Component):
    """Hold the neurons whose bits are set during a run's first ``release`` ticks, or 0 for all.

    Members
    -------
    window : In(BUS)
    beats : In(beat_signature(design))
    enabled : In(1)
    release, ticks : In(RELEASE_BITS)
    held : Out(design.lanes)
        On the coming beat.
    pending : Out(1)
        The release is still to come.
    """

    window: BusPort
    beats: Beats
    enabled: Signal
    release: Signal
    ticks: Signal
    held: Signal
    pending: Signal

    def __init__(self, design: Design, *, init: int = 0) -> None:
        self._bits = GivenBits(design, init=init)
        super().__init__(
            {
                "window": In(BUS),
                "beats": In(beat_signature(design)),
                "enabled": In(1),
                "release": In(RELEASE_BITS),
                "ticks": In(RELEASE_BITS),
                "held": Out(design.lanes),
                "pending": Out(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.bits = bits = self._bits
        wiring.connect(m, wiring.flipped(self.window), bits.window)
        wiring.connect(m, wiring.flipped(self.beats), bits.beats)
        holding = Signal()
        m.d.comb += self.held.eq(Mux(holding, bits.bits, 0))
        with m.If(self.beats.initialise):
            m.d.sync += holding.eq(self.enabled)
            m.d.sync += self.pending.eq(self.enabled & self.release.any())
        with m.Elif(tick_ends(self.beats) & self.pending & (self.ticks + 1 == self.release)):
            m.d.sync += [holding.eq(0), self.pending.eq(0)]
        return m
