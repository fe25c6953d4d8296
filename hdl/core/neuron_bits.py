"""A bit for each neuron, which the bus reaches in words and the lanes in beats."""

from typing import Any

from amaranth.build import Platform
from amaranth.hdl import Cat, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from pllonn.design import Design
from pllonn.hdl.arithmetic import registered, select
from pllonn.hdl.bus import BUS, BusPort
from pllonn.hdl.core.beats import Beats, beat_signature

# A few words cost less in flip-flops than in a RAM.
_MOST_IN_FLIP_FLOPS = 64


class BitStore(wiring.Component):
    """Bits that are written in pieces of one width and read in pieces of another.

    They lie in a RAM if both widths are powers of two, and otherwise in flip-flops.

    Members
    -------
    write, write_index, write_data : In
    read, read_index : In
    read_data : Out(read_bits)
        From the cycle after ``read``. Undefined if those bits were being written.
    """

    write: Signal
    write_index: Signal
    write_data: Signal
    read: Signal
    read_index: Signal
    read_data: Signal

    def __init__(self, *, bits: int, write_bits: int, read_bits: int, init: int = 0) -> None:
        self._bits, self._init = bits, init
        super().__init__(
            {
                "write": In(1),
                "write_index": In(range(-(-bits // write_bits))),
                "write_data": In(write_bits),
                "read": In(1),
                "read_index": In(range(-(-bits // read_bits))),
                "read_data": Out(read_bits),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        written, read = len(self.write_data), len(self.read_data)
        if self._bits > _MOST_IN_FLIP_FLOPS and (written * read).bit_count() == 1:
            row = self._in_ram(m, max(written, read))
        else:
            row = Signal(self._bits, name="row", init=self._init)
            for index, first in enumerate(range(0, len(row), written)):
                with m.If(self.write & (self.write_index == index)):
                    m.d.sync += row[first : first + written].eq(self.write_data)
        pieces = [row[first : first + read] for first in range(0, len(row), read)]
        m.d.comb += self.read_data.eq(select(registered(m, self.read_index, self.read), pieces))
        return m

    def _in_ram(self, m: Module, width: int) -> Value:
        rows = [self._init >> first & (1 << width) - 1 for first in range(0, self._bits, width)]
        attrs: dict[str, Any] = {"no_rw_check": 1}
        memory: Memory[Any, Any] = Memory(shape=width, depth=len(rows), init=rows, attrs=attrs)
        m.submodules.memory = memory
        store, fetch = memory.write_port(granularity=len(self.write_data)), memory.read_port()
        parts, low = len(store.en), ceil_log2(len(store.en))
        m.d.comb += [
            store.addr.eq(self.write_index[low:]),
            store.data.eq(self.write_data.replicate(parts)),
            store.en.eq(Cat(self.write & (self.write_index[:low] == k) for k in range(parts))),
            fetch.addr.eq(self.read_index[ceil_log2(width // len(self.read_data)) :]),
            fetch.en.eq(self.read),
        ]
        return fetch.data


class GivenBits(wiring.Component):
    """Bits that the host writes, such as the probe. ``init`` has neuron 0's lowest.

    Members
    -------
    window : In(BUS)
    beats : In(beat_signature(design))
    bits : Out(design.lanes)
        Those of the coming beat.
    """

    window: BusPort
    beats: Beats
    bits: Signal

    def __init__(self, design: Design, *, init: int = 0) -> None:
        self._store = BitStore(
            bits=design.lanes * design.fold, write_bits=32, read_bits=design.lanes, init=init
        )
        super().__init__(
            {"window": In(BUS), "beats": In(beat_signature(design)), "bits": Out(design.lanes)}
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.store = store = self._store
        m.d.comb += [
            self.window.ready.eq(1),
            store.write.eq(self.window.valid),
            store.write_index.eq(self.window.address),
            store.write_data.eq(self.window.write_data),
            store.read.eq(self.beats.fetch),
            store.read_index.eq(self.beats.fetch_slot),
            self.bits.eq(store.read_data),
        ]
        return m


class FoundBits(wiring.Component):
    """Bits that the host reads, such as the answer. A read takes two cycles.

    Members
    -------
    window : In(BUS)
    beats : In(beat_signature(design))
    keep : In(1)
    bits : In(design.lanes)
        Stored on each beat of a run on which ``keep`` is high.
    """

    window: BusPort
    beats: Beats
    keep: Signal
    bits: Signal

    def __init__(self, design: Design) -> None:
        self._store = BitStore(
            bits=design.lanes * design.fold, write_bits=design.lanes, read_bits=32
        )
        super().__init__(
            {"window": In(BUS), "beats": In(beat_signature(design))}
            | {"keep": In(1), "bits": In(design.lanes)}
        )

    @property
    def writes(self) -> Value:
        return self.beats.advance & self.beats.stepping & self.keep

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.store = store = self._store
        beats, window = self.beats, self.window
        m.d.sync += window.ready.eq(window.valid & ~window.ready)
        m.d.comb += [
            store.write.eq(self.writes),
            store.write_index.eq(beats.slot),
            store.write_data.eq(self.bits),
            store.read.eq(1),
            store.read_index.eq(window.address),
            window.read_data.eq(store.read_data),
        ]
        return m
