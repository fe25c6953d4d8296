"""From uploaded columns of weights to the entries of the parallel array's tables."""

from typing import Any

from amaranth.build import Platform
from amaranth.hdl import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from pllonn.design import Design
from pllonn.hdl.arithmetic import add_or_subtract, field_of
from pllonn.hdl.synapses.parallel.table_row import (
    ADDRESS_BITS,
    TABLE_INPUTS,
    sum_shape,
    table_count,
)


class EntryAdder(wiring.Component):
    """Form one neuron's table entries from six weights, a weight each cycle.

    Members
    -------
    column : In(range(TABLE_INPUTS))
    weight, push : In
        Take that column's weight.
    add, subtract : In(1)
        Add that column's weight to ``entry``, or with both subtract it.
        Without ``add``, ``entry`` returns to 0.
    entry : Out(sum_shape(design))
    """

    column: Signal
    weight: Signal
    push: Signal
    add: Signal
    subtract: Signal
    entry: Signal

    def __init__(self, design: Design) -> None:
        super().__init__(
            {
                **dict.fromkeys(("push", "add", "subtract"), In(1)),
                "column": In(range(TABLE_INPUTS)),
                "weight": In(signed(design.weight_bits)),
                "entry": Out(sum_shape(design)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        weights: Memory[Any, Any] = Memory(shape=self.weight.shape(), depth=TABLE_INPUTS, init=[])
        m.submodules.weights = weights
        store, fetch = weights.write_port(), weights.read_port(domain="comb")
        m.d.comb += [port.addr.eq(self.column) for port in (store, fetch)]
        m.d.comb += [store.data.eq(self.weight), store.en.eq(self.push)]
        entry = Signal.like(self.entry, reset_less=True)
        total = add_or_subtract(entry, Value.cast(fetch.data), self.subtract)
        m.d.sync += entry.eq(Mux(self.add, total, 0))
        m.d.comb += self.entry.eq(entry)
        return m


class TableLoader(wiring.Component):
    """Gather six columns, then write their table for every neuron at once, in 224 cycles.

    Members
    -------
    weights : In(stream(32))
    rewind : In(1)
        As those of ``SynapseArray``.
    filling : Out(1)
        The tables must take ``address``.
    address : Out(ADDRESS_BITS)
    write : Out(tables)
    entries : Out(sum_shape(design)).array(design.neurons)
    """

    weights: stream.Interface
    rewind: Signal
    filling: Signal
    address: Signal
    write: Signal
    entries: list[Signal]

    def __init__(self, design: Design) -> None:
        self._design = design
        super().__init__(
            {
                "weights": In(stream.Signature(32)),
                "rewind": In(1),
                "filling": Out(1),
                "address": Out(ADDRESS_BITS),
                "write": Out(table_count(design)),
                "entries": Out(sum_shape(design)).array(design.neurons),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        design, push, add, subtract = self._design, Signal(), Signal(), Signal()
        column = self._sequence(m, push, add, subtract)

        words = [Signal(32, name=f"word_{n}", reset_less=True) for n in range(design.column_words)]
        # Zeros are left behind, to stand for the columns that the last table lacks.
        with m.If(push):
            m.d.sync += [word.eq(0) for word in words]
        with m.Elif(self.weights.valid & self.weights.ready):
            m.d.sync += [
                a.eq(b) for a, b in zip(words, [*words[1:], self.weights.payload], strict=True)
            ]
        for neuron, entry in enumerate(self.entries):
            m.submodules[f"adder_{neuron}"] = adder = EntryAdder(design)
            m.d.comb += [
                adder.weight.eq(field_of(words, neuron, design.weight_bits)),
                adder.column.eq(column),
                adder.push.eq(push),
                adder.add.eq(add),
                adder.subtract.eq(subtract),
                entry.eq(adder.entry),
            ]
        return m

    def _sequence(self, m: Module, push: Signal, add: Signal, subtract: Signal) -> Signal:
        design = self._design
        word, table = Signal(range(design.column_words)), Signal(range(len(self.write)))
        # Which of the table's columns is being gathered, and later which is being added.
        column = Signal(range(TABLE_INPUTS))
        last_column, write = column == TABLE_INPUTS - 1, Signal()
        padding = (table == len(self.write) - 1) & (column >= (design.neurons - 1) % TABLE_INPUTS)
        m.d.comb += [
            self.weights.ready.eq(~push & ~self.filling),
            add.eq(self.filling & ~write),
            subtract.eq(~Cat(1, self.address).bit_select(column, 1)),
            self.write.eq(write << table),
        ]
        with m.If(push | add):
            m.d.sync += column.eq(Mux(last_column, 0, column + 1))
        m.d.sync += write.eq(add & last_column)

        with m.If(self.weights.valid & self.weights.ready):
            m.d.sync += word.eq(word + 1)
            with m.If(word == design.column_words - 1):
                m.d.sync += [word.eq(0), push.eq(1)]
        with m.If(push):
            m.d.sync += [push.eq(padding & ~last_column), self.filling.eq(last_column)]
        with m.If(write):
            m.d.sync += self.address.eq(self.address + 1)
            with m.If(self.address.all()):
                m.d.sync += [self.filling.eq(0), table.eq(table + 1)]
        with m.If(self.rewind):
            state = (word, table, column, push, write, self.filling, self.address)
            m.d.sync += [signal.eq(0) for signal in state]
        return column
