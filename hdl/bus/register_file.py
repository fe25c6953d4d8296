"""The registers of a ``RegisterMap``, behind the bus."""

from collections.abc import Mapping
from operator import attrgetter
from typing import Any

from amaranth.build import Platform
from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from pllonn.bus import Access, RegisterMap
from pllonn.hdl.arithmetic import any_of
from pllonn.hdl.bus import BUS, BusPort


class RegisterFile(wiring.Component):
    """Hold a map's registers and pass accesses to its windows on.

    A register answers on the third cycle of a request. A window is asked on the second cycle,
    with the address counted from its start, and its answer is passed back a cycle later.

    Members
    -------
    bus : In(BUS)
    values
        A member for each register: an input if it is read-only, else an output.
    written
        For each write-only register, high on the one cycle that ``values`` holds what was written.
    windows
        A ``BUS`` for each window that is built. It is asked only for the accesses that it allows.
    """

    bus: BusPort
    values: Any
    written: Any
    windows: Any

    def __init__(self, registers: RegisterMap, *, init: Mapping[str, int] | None = None) -> None:
        self._words = [r for r in registers if r.words is None]
        self._windows = [r for r in registers if r.words is not None and r.bits]
        init = init or {}
        values = {
            r.name: (In if r.access is Access.READ else Out)(r.bits, init=init.get(r.name, 0))
            for r in self._words
        }
        written = {r.name: Out(1) for r in self._words if r.access is Access.WRITE}
        super().__init__(
            {
                "bus": In(BUS),
                "values": Out(wiring.Signature(values)),
                "written": Out(wiring.Signature(written)),
                "windows": Out(wiring.Signature({r.name: Out(BUS) for r in self._windows})),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        bus = self.bus
        address, data = Signal.like(bus.address), Signal(32)
        write, pending, begin = Signal(), Signal(), Signal()
        m.d.comb += begin.eq(bus.valid & ~pending)
        m.d.sync += [address.eq(bus.address), data.eq(bus.write_data), write.eq(bus.write)]
        m.d.sync += pending.eq(bus.valid & ~bus.ready)

        hits: list[Value] = []
        finished: list[Value] = []
        answers: list[Value] = []
        for window in self._windows:
            assert window.words is not None
            port, span = getattr(self.windows, window.name), ceil_log2(window.words)
            hit = bus.address[span:] == window.address >> span
            if window.words < 1 << span:
                hit &= bus.address[:span] < window.words
            if window.access is not Access.READ_WRITE:
                hit &= bus.write == (window.access is Access.WRITE)
            m.d.sync += port.valid.eq(Mux(port.valid, ~port.ready, begin & hit))
            m.d.comb += [
                port.address.eq(Cat(address[:span], self.values.page if window.paged else ())),
                port.write.eq(write),
                port.write_data.eq(data),
            ]
            hits.append(port.valid)
            finished.append(port.valid & port.ready)
            if window.access is not Access.WRITE:
                answers.append(Mux(port.valid, port.read_data, 0))

        span = ceil_log2(max(register.address for register in self._words) + 1)
        begun, in_range, word = Signal(), Signal(), Signal(32)
        m.d.sync += [begun.eq(begin), in_range.eq(begin & (bus.address[span:] == 0))]
        for register in self._words:
            if register.access is Access.WRITE:
                m.d.sync += getattr(self.written, register.name).eq(0)
                # The request still stands on the cycle of the answer, so no copy is needed.
                m.d.comb += getattr(self.values, register.name).eq(data)
        with m.If(in_range), m.Switch(address[:span]):
            for register in filter(attrgetter("bits"), self._words):
                value = getattr(self.values, register.name)
                with m.Case(register.address):
                    if register.access is Access.WRITE:
                        m.d.sync += getattr(self.written, register.name).eq(write)
                    else:
                        m.d.comb += word.eq(value)
                    if register.access is Access.READ_WRITE:
                        with m.If(write):
                            m.d.sync += value.eq(data)

        m.d.sync += [
            bus.ready.eq(begun & ~Cat(hits).any() | Cat(finished).any()),
            bus.read_data.eq(any_of([word, *answers])),
        ]
        return m
