"""From a bit for each neuron to the words of the bus."""

from amaranth.build import Platform
from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.fifo import SyncFIFO
from amaranth.lib.wiring import In, Out

NEURON_BITS = stream.Signature(data.StructLayout({"bit": 1, "last": 1}), always_ready=True)


class Packer(wiring.Component):
    """Gather bits into words, the first lowest. The ``last`` bit ends its word.

    Members
    -------
    i : In(NEURON_BITS)
    o : Out(stream(32))
        Each word must be taken within 30 cycles.
    """

    i: stream.Interface
    o: stream.Interface

    def __init__(self) -> None:
        super().__init__({"i": In(NEURON_BITS), "o": Out(stream.Signature(32))})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.queue = queue = SyncFIFO(width=32, depth=2)
        wiring.connect(m, queue.r_stream, wiring.flipped(self.o))
        place, word, arrived = Signal(32, init=1), queue.w_data, self.i.payload
        m.d.sync += queue.w_en.eq(self.i.valid & (arrived.last | place[-1]))
        with m.If(self.i.valid):
            m.d.sync += word.eq(Mux(place[0], 0, word) | Mux(arrived.bit, place, 0))
            m.d.sync += place.eq(Mux(arrived.last, 1, place.rotate_left(1)))
        return m
