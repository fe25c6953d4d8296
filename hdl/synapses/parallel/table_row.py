"""One neuron's weighted sum by distributed arithmetic."""

from itertools import product
from typing import Any, NamedTuple

import numpy as np
from amaranth.build import Platform
from amaranth.hdl import Module, Shape, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2
from numpy.typing import NDArray

from pllonn.design import Design
from pllonn.hdl.arithmetic import add_or_subtract, narrowed, negated_if, registered, tree_adders

# LUT RAM is cheapest for each bit at 32 entries. Inverting every output only negates their sum, so
# a table serves one output more than it has address bits: the others are taken relative to it.
ADDRESS_BITS = 5
TABLE_INPUTS = ADDRESS_BITS + 1


def table_count(design: Design) -> int:
    return -(-design.neurons // TABLE_INPUTS)


def sum_shape(design: Design, inputs: int = TABLE_INPUTS) -> Shape:
    """What holds any sum over this many outputs."""
    return signed((inputs * design.weight_limit).bit_length() + 1)


def _entries(weights: NDArray[np.integer]) -> list[int]:
    levels = np.array(list(product(*[(-1, 1)] * ADDRESS_BITS, (1,))))[:, ::-1]
    return [int(entry) for entry in levels[:, : len(weights)] @ weights]


def latency(design: Design) -> int:
    return min(design.lag - 1, 1 + ceil_log2(table_count(design)))


def registered_levels(design: Design) -> set[int]:
    """The levels of adders whose operands are registers. The result is one too."""
    # The look-up counts as one level; the registers are spread evenly over all.
    levels, stages = 1 + ceil_log2(table_count(design)), latency(design)
    return {levels * stage // stages - 1 for stage in range(1, stages)}


class _Partial(NamedTuple):
    value: Value
    inputs: int


class TableRow(wiring.Component):
    """Look up the sum over each six outputs in a table, and add the results in a pipelined tree.

    A table holds the sums in which its first output is high. As in ``Accumulator``, each subtotal
    keeps the sign of its lowest table. ``sum`` follows ``addresses`` after ``latency(design)``
    cycles of ``advance``.

    Members
    -------
    addresses : In(ADDRESS_BITS).array(tables)
        Which outputs equal the table's first, or the entry to write: the tables have one port.
    opposed : In(tables)
        Bit ``right``: the two subtotals of that adder differ in sign. Bit 0: negate the total.
        Each is given as late as the operands that it goes with.
    write : In(tables)
    entry : In(sum_shape(design))
    advance : In(1)
    sum : Out(signed(design.delivered_bits))
    """

    addresses: list[Signal]
    opposed: Signal
    write: Signal
    entry: Signal
    advance: Signal
    sum: Signal

    def __init__(self, design: Design, *, weights: NDArray[np.integer] | None = None) -> None:
        self._design, self._weights = design, weights
        super().__init__(
            {
                "addresses": In(ADDRESS_BITS).array(table_count(design)),
                "opposed": In(table_count(design)),
                "write": In(table_count(design)),
                "entry": In(sum_shape(design)),
                "advance": In(1),
                "sum": Out(signed(design.delivered_bits)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        design, tables = self._design, len(self.addresses)
        partials = {table: self._look_up(m, table) for table in range(tables)}
        for now in range(ceil_log2(tables)):
            if now in registered_levels(design):
                partials = {
                    table: _Partial(registered(m, value, self.advance), inputs)
                    for table, (value, inputs) in partials.items()
                }
            for level, left, right in tree_adders(tables):
                if level == now:
                    a, b = partials[left], partials.pop(right)
                    partials[left] = self._add(a, b, self.opposed[right])
        total = negated_if(self.opposed[0], narrowed(partials[0].value, len(self.sum)))
        m.d.comb += self.sum.eq(registered(m, total, self.advance))
        return m

    def _look_up(self, m: Module, table: int) -> _Partial:
        inputs = range(self._design.neurons)[table * TABLE_INPUTS :][:TABLE_INPUTS]
        memory: Memory[Any, Any] = Memory(
            shape=sum_shape(self._design, len(inputs)),
            depth=1 << ADDRESS_BITS,
            init=[] if self._weights is None else _entries(self._weights[inputs]),
        )
        m.submodules[f"table_{table}"] = memory
        store, fetch = memory.write_port(), memory.read_port(domain="comb")
        m.d.comb += [port.addr.eq(self.addresses[table]) for port in (store, fetch)]
        m.d.comb += [store.data.eq(self.entry), store.en.eq(self.write[table])]
        return _Partial(Value.cast(fetch.data), len(inputs))

    def _add(self, a: _Partial, b: _Partial, opposed: Value) -> _Partial:
        inputs = a.inputs + b.inputs
        total = add_or_subtract(a.value, b.value, opposed)
        return _Partial(total[: sum_shape(self._design, inputs).width].as_signed(), inputs)
