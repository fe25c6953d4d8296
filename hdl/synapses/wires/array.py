"""The wires array: a walker and a list for each lane, and what keeps them in step."""

from typing import Any

from amaranth.build import Platform
from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.memory import Memory

from pllonn.bus import Words
from pllonn.design import Design
from pllonn.hdl.arithmetic import registered
from pllonn.hdl.synapses.array import SynapseArray
from pllonn.hdl.synapses.wires.history import NO_COLLISIONS, store_layout
from pllonn.hdl.synapses.wires.lists import row_bits
from pllonn.hdl.synapses.wires.loader import ListLoader
from pllonn.hdl.synapses.wires.walker import Walker, walk_layout

_LANES_IN_A_GROUP = 8


class WiresArray(SynapseArray):
    """Each lane adds up its own neurons' wires, ``design.columns`` of them on each cycle.

    A wire with a delay takes its source's output from that many vectors earlier, or from the
    first. A vector takes about as many cycles as the longest list has rows. Once ``ready`` is high
    it must stay so until a vector's last beat: that lets the lanes, which lie all over the chip,
    be told of each beat in advance. ``rows``, from ``lists``, are held at first.
    """

    def __init__(self, design: Design, *, rows: Words | None = None) -> None:
        self._rows = rows
        super().__init__(design)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        design = self.design
        length = 0 if self._rows is None else len(self._rows)
        m.submodules.loader = loader = ListLoader(design, length=length)
        wiring.connect(m, wiring.flipped(self.weights), loader.words)
        walk: Any = Signal(walk_layout(design))
        store: Any = Signal(store_layout(design))
        m.d.comb += loader.rewind.eq(self.rewind)
        m.d.sync += walk.length.eq(loader.length)

        enough = []
        for lane in range(design.lanes):
            m.submodules[f"walker{lane}"] = walker = Walker(design)
            m.submodules[f"list{lane}"] = memory = self._list(lane)
            write, read = memory.write_port(), memory.read_port()
            m.d.comb += [
                *(write.en.eq(loader.writes[lane]), write.addr.eq(loader.length)),
                *(write.data.eq(loader.row), walker.row.eq(read.data)),
                *(read.en.eq(walker.fetch), read.addr.eq(walker.address)),
                *(walker.walk.eq(walk), walker.store.eq(store), self.sums[lane].eq(walker.total)),
            ]
            enough.append(walker.enough)
        groups = [
            registered(m, Cat(walk.running, *enough[first : first + _LANES_IN_A_GROUP]).all())
            for first in range(0, design.lanes, _LANES_IN_A_GROUP)
        ]
        self._store(m, store)
        self._walk(m, walk, store, Cat(groups).all())
        return m

    def _list(self, lane: int) -> "Memory[Any, Any]":
        rows: Any = [] if self._rows is None else self._rows[:, lane]
        return Memory(
            shape=row_bits(self.design),
            depth=self.design.list_rows,
            init=[int.from_bytes(row.astype("<u4").tobytes(), "little") for row in rows],
            attrs=NO_COLLISIONS,
        )

    def _store(self, m: Module, store: Any) -> None:
        """Pass each beat of outputs to every lane. ``store.tick`` counts the whole vectors."""
        beat, ended, risen = self.i.payload, Signal(), Signal()
        levels = Mux(self._calibrating(), risen.as_signed(), beat.levels)
        m.d.sync += [store.write.eq(self.i.valid), store.slot.eq(beat.slot)]
        m.d.sync += [store.levels.eq(levels), ended.eq(self.i.valid & beat.last)]
        with m.If(self.i.valid & beat.last):
            m.d.sync += risen.eq(1)
        with m.If(ended):
            m.d.sync += store.tick.eq(store.tick + 1)
        with m.If(self.clear):
            m.d.sync += [store.write.eq(0), store.tick.eq(0), ended.eq(0), risen.eq(0)]

    def _walk(self, m: Module, walk: Any, store: Any, enough: Value) -> None:
        """Start the lanes on each whole vector, and take a sum from all of them at once."""
        slot, last_slot = (Signal(range(self.design.fold), name=n) for n in ("slot", "last_slot"))
        with m.If(self.i.valid & self.i.payload.last):
            m.d.sync += last_slot.eq(self.i.payload.slot)
        m.d.sync += [
            walk.take.eq(enough & walk.running & self.ready),
            walk.calibrate.eq(self._calibrating()),
            self.valid.eq(walk.take),
            slot.eq(Mux(walk.running, slot + walk.take, 0)),
        ]
        waiting = ~walk.running & (walk.tick != store.tick)
        skipped = waiting & walk.calibrate & (walk.age == 0)
        with m.If(waiting):
            m.d.sync += walk.running.eq(1)
        with m.If(skipped | walk.take & (slot == last_slot)):
            m.d.sync += [walk.running.eq(0), walk.take.eq(0), walk.tick.eq(walk.tick + 1)]
            m.d.sync += walk.age.eq(walk.age + ~walk.age.all())
        with m.If(self.clear):
            m.d.sync += [walk[name].eq(0) for name in ("running", "take", "tick", "age")]
            m.d.sync += self.valid.eq(0)

    def _calibrating(self) -> Value | int:
        return self.calibrate if self.design.delays_wires else 0
