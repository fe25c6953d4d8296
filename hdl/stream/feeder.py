"""Putting streamed probes into a core, and starting it."""

from typing import Any

from amaranth.build import Platform
from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pllonn.design import Design
from pllonn.hdl.bus import BUS, BusPort
from pllonn.hdl.stream.words import PROBES, Extent, Handover, extent_signature, handover_signature
from pllonn.registers import Command, core_registers


class Feeder(wiring.Component):
    """Write each probe while the run before it goes on, and START as soon as that has ended.

    An early TLAST ends a probe, whose remaining words are then zeros.

    Members
    -------
    probes : In(PROBES)
    extent : In(extent_signature(design))
    loaded, idle, stepping : In(1)
        From the core's side port.
    bus : Out(BUS)
    handover : Out(handover_signature(design))
    """

    probes: Any
    extent: Extent
    loaded: Signal
    idle: Signal
    stepping: Signal
    bus: BusPort
    handover: Handover

    def __init__(self, design: Design) -> None:
        self._registers = core_registers(design)
        super().__init__(
            {"probes": In(PROBES), "extent": In(extent_signature(design))}
            | dict.fromkeys(("loaded", "idle", "stepping"), In(1))
            | {"bus": Out(BUS), "handover": Out(handover_signature(design))}
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        probes, bus, handover, index = self.probes, self.bus, self.handover, self.handover.index
        final, startable = Signal(), self.idle & self.loaded
        m.d.sync += final.eq(index == self.extent.last_word)
        m.d.comb += [bus.write.eq(1), handover.word.eq(bus.write_data)]

        with m.FSM():
            # `final` is a cycle behind the index, and `stepping` a cycle behind a start.
            with m.State("settle"):
                m.next = "take"
            with m.State("take"):
                room = handover.room & self.loaded & (self.idle | self.stepping)
                m.d.sync += [
                    probes.ready.eq(room & ~handover.short),
                    bus.address.eq(self._registers["probe"].address | index),
                    bus.write_data.eq(Mux(handover.short, 0, probes.payload.data)),
                ]
                with m.If(probes.valid & probes.ready):
                    m.d.sync += handover.last.eq(probes.payload.last)
                    m.d.sync += handover.short.eq(probes.payload.last & ~final)
                with m.If(probes.valid & probes.ready | handover.short):
                    m.d.sync += [probes.ready.eq(0), bus.valid.eq(1)]
                    m.next = "write"
            with m.State("write"):
                m.d.comb += handover.write.eq(1)
                with m.If(bus.ready):
                    m.d.sync += [bus.valid.eq(0), index.eq(Mux(final, 0, index + 1))]
                    with m.If(final):
                        m.next = "wait"
                    with m.Else():
                        m.next = "settle"
            with m.State("wait"):
                m.d.sync += bus.address.eq(self._registers["command"].address)
                m.d.sync += [bus.write_data.eq(int(Command.START)), bus.valid.eq(startable)]
                with m.If(startable):
                    m.next = "start"
            with m.State("start"), m.If(bus.ready):
                m.d.sync += bus.valid.eq(0)
                # The host may have got a command in first.
                with m.If(startable):
                    m.d.comb += handover.started.eq(1)
                    m.d.sync += handover.short.eq(0)
                    m.next = "settle"
                with m.Else():
                    m.next = "wait"
        return m
