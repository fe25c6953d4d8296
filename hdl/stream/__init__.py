"""Streams of probes into a core and of answers out of it, which need no host."""

from typing import Any

from amaranth.build import Platform
from amaranth.hdl import Const, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from pllonn.design import PAGE_NEURONS, SQUARE_WAVE, Design
from pllonn.errors import InputError
from pllonn.hdl.bus import BUS, BusPort
from pllonn.hdl.bus.arbiter import Arbiter
from pllonn.hdl.core.side_port import Side, side_signature
from pllonn.hdl.stream.feeder import Feeder
from pllonn.hdl.stream.sender import Sender
from pllonn.hdl.stream.words import ANSWERS, PROBES, WORD_BITS, extent_signature, most_words


def require_streamable(design: object) -> None:
    if not isinstance(design, Design) or not design.has(SQUARE_WAVE):
        kind = f"{design.build} build" if isinstance(design, Design) else "filter core"
        raise InputError(f"a stream carries probes to recall, and the {kind} does not recall")
    if design.neurons > PAGE_NEURONS:
        raise InputError(f"a core with a stream may have at most {PAGE_NEURONS:,} neurons")


class Streams(wiring.Component):
    """Run each probe with the core's registers as they stand, and give the answers in order.

    Members
    -------
    host : In(BUS)
        Takes the place of the core's own.
    probes : In(PROBES)
    answers : Out(ANSWERS)
        Each is as many words as hold the ``active`` neurons, the first in the lowest bit.
    irq : Out(1)
        The core's ``done``, for the host's own runs only.
    bus, side, done, locked
        To and from the core: see ``attach``.
    """

    host: BusPort
    probes: Any
    answers: Any
    irq: Signal
    bus: BusPort
    side: Side
    done: Signal
    locked: Signal

    def __init__(self, design: Design) -> None:
        require_streamable(design)
        self._design = design
        super().__init__(
            {"host": In(BUS), "probes": In(PROBES), "answers": Out(ANSWERS), "irq": Out(1)}
            | {"bus": Out(BUS), "side": Out(side_signature(design)), "done": In(1), "locked": In(1)}
        )

    def attach(self, m: Module, core: Any) -> None:
        """Add this block to a module, in front of a core that has a side port."""
        m.submodules.streams = self
        wiring.connect(m, self.bus, core.bus)
        wiring.connect(m, self.side, core.side)
        m.d.comb += [self.done.eq(core.done), self.locked.eq(core.locked)]

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        design, side = self._design, self.side
        m.submodules.arbiter = arbiter = Arbiter()
        m.submodules.feeder = feeder = Feeder(design)
        m.submodules.sender = sender = Sender(design)
        wiring.connect(m, wiring.flipped(self.host), arbiter.host)
        wiring.connect(m, feeder.bus, arbiter.block)
        wiring.connect(m, arbiter.bus, wiring.flipped(self.bus))
        wiring.connect(m, wiring.flipped(self.probes), feeder.probes)
        wiring.connect(m, feeder.handover, sender.handover)
        wiring.connect(m, sender.side, wiring.flipped(side))
        wiring.connect(m, sender.answers, wiring.flipped(self.answers))
        for name in ("loaded", "idle", "stepping"):
            m.d.comb += getattr(feeder, name).eq(getattr(side, name))

        extent: Any = extent_signature(design).create()
        wiring.connect(m, extent, feeder.extent, sender.extent)
        low = ceil_log2(WORD_BITS)
        last_neuron = side.active - 1
        most = most_words(design) - 1
        m.d.sync += [
            extent.last_word.eq(Mux(side.active > most * WORD_BITS, most, last_neuron[low:])),
            extent.mask.eq(~(Const(-2, WORD_BITS) << last_neuron[:low])),
        ]

        streamed = Signal()
        with m.If(~side.idle):
            m.d.sync += streamed.eq(sender.running)
        m.d.comb += [sender.locked.eq(self.locked), self.irq.eq(self.done & ~streamed)]
        return m
