"""A lane's own copy of every neuron's latest outputs."""

from typing import Any

from amaranth.build import Platform
from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from pllonn.design import Design
from pllonn.hdl.arithmetic import registered
from pllonn.hdl.synapses.wires.lists import history_ticks, wire_fields

# No result depends on reading a row while it is written, which spares bypass logic.
NO_COLLISIONS: dict[str, Any] = {"no_rw_check": 1}
# A block RAM is this wide when both its ports are used.
_PORT_BITS = 16


def store_layout(design: Design) -> data.StructLayout:
    """A beat of outputs on its way into every lane's copy, at one of the ``history_ticks``."""
    tick = range(history_ticks(design))
    return data.StructLayout(
        {"write": 1, "tick": tick, "slot": range(design.fold), "levels": design.lanes}
    )


class History(wiring.Component):
    """Look up ``design.columns`` outputs on every cycle, while new ones are being stored.

    Members
    -------
    store : In(store_layout(design))
    sources, ticks : In(...).array(design.columns)
        Which neuron's output, and in which vector. That is never the one being stored.
    levels : Out(design.columns)
        ``latency`` cycles later.
    """

    store: Any
    sources: list[Signal]
    ticks: list[Signal]
    levels: Signal

    latency = 3

    def __init__(self, design: Design) -> None:
        self._design = design
        super().__init__(
            {
                "store": In(store_layout(design)),
                "sources": In(wire_fields(design)["source"]).array(design.columns),
                "ticks": In(range(history_ticks(design))).array(design.columns),
                "levels": Out(design.columns),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        rows = self._in_turns(m) if history_ticks(self._design) == 2 else self._in_rings(m)
        for level, source, row in zip(self.levels, self.sources, rows, strict=True):
            place = registered(m, registered(m, source[: exact_log2(len(row))]))
            m.d.comb += level.eq(registered(m, row.bit_select(place, 1)))
        return m

    def _in_rings(self, m: Module) -> list[Value]:
        """A RAM for each column, with a ring of ticks for each slot."""
        design, store, rows = self._design, self.store, list[Value]()
        depth, low = history_ticks(design) * design.fold, exact_log2(design.lanes)
        for column, (source, tick) in enumerate(zip(self.sources, self.ticks, strict=True)):
            ring: Memory[Any, Any] = Memory(
                shape=design.lanes, depth=depth, init=[], attrs=NO_COLLISIONS
            )
            m.submodules[f"ring{column}"] = ring
            write, read = ring.write_port(), ring.read_port()
            m.d.comb += [
                write.en.eq(store.write),
                write.addr.eq(Cat(store.tick, store.slot)),
                write.data.eq(store.levels),
                read.addr.eq(Cat(tick, source[low:])),
            ]
            rows.append(registered(m, read.data))
        return rows

    def _in_turns(self, m: Module) -> list[Value]:
        """Two RAMs: one is written while the other is read, through both its ports.

        That takes half the RAM of a ring for each column.
        """
        design, store, banks = self._design, self.store, []
        parts = 2 if design.lanes > _PORT_BITS else 1
        width = design.lanes // parts
        for index in range(2):
            bank: Memory[Any, Any] = Memory(
                shape=width, depth=parts * design.fold, init=[], attrs=NO_COLLISIONS
            )
            m.submodules[f"bank{index}"] = bank
            writing, found = store.write & (store.tick == index), []
            for port in range(max(parts, design.columns)):
                address: Value = self.sources[port % design.columns][exact_log2(width) :]
                if port < parts:
                    write = bank.write_port()
                    m.d.comb += [
                        write.addr.eq(
                            Mux(writing, Cat(Const(port, parts - 1), store.slot), address)
                        ),
                        write.data.eq(store.levels.word_select(port, width)),
                        write.en.eq(writing),
                    ]
                    address = write.addr
                if port < design.columns:
                    read = bank.read_port()
                    m.d.comb += read.addr.eq(address)
                    found.append(read.data)
            banks.append(found)
        return [
            registered(m, Mux(registered(m, tick), odd, even))
            for tick, even, odd in zip(self.ticks, *banks, strict=True)
        ]
