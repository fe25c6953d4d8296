"""Oscillators outside the core, such as a signal generator or the neurons of another board."""

from amaranth.build import Platform
from amaranth.hdl import Const, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

from pllonn.design import Design
from pllonn.hdl.arithmetic import select
from pllonn.hdl.bus import BUS, BusPort
from pllonn.hdl.synapses.array import output_beats


class OutsidePins(wiring.Component):
    """Replace the outputs of the neurons ``design.outside`` with the levels on pins.

    Those neurons' own PLLs run on, unheard, and follow whatever weights they were given.

    Members
    -------
    pins : In(len(design.outside))
        Asynchronous. Each is read two cycles before its neuron's beat passes.
    window : In(BUS)
        Word ``k`` reads as the neuron that pin ``k`` stands for, counted from 1.
    i : In(output_beats(design))
    o : Out(output_beats(design))
        On the same cycle.
    """

    pins: Signal
    window: BusPort
    i: stream.Interface
    o: stream.Interface

    def __init__(self, design: Design) -> None:
        self._design, beats = design, output_beats(design)
        super().__init__(
            {"pins": In(len(design.outside)), "window": In(BUS), "i": In(beats), "o": Out(beats)}
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        outside, beat, levels = self._design.outside, self.i.payload, Signal.like(self.pins)
        m.d.comb += [self.o.valid.eq(self.i.valid), self.o.payload.eq(beat)]
        for pin, neuron in enumerate(outside):
            m.submodules[f"synchronizer_{pin}"] = FFSynchronizer(self.pins[pin], levels[pin])
            slot, lane = divmod(neuron, self._design.lanes)
            with m.If(beat.slot == slot):
                m.d.comb += self.o.payload.levels[lane].eq(levels[pin] & beat.active[lane])
        numbers = [Const(neuron + 1) for neuron in outside]
        m.d.comb += self.window.read_data.eq(select(self.window.address, numbers))
        m.d.comb += self.window.ready.eq(1)
        return m
