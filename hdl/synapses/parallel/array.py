"""The synapse array that forms every sum on every clock."""

import numpy as np
from amaranth.build import Platform
from amaranth.hdl import Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.fifo import SyncFIFO
from numpy.typing import NDArray

from pllonn.design import Design
from pllonn.hdl.arithmetic import registered, tree_adders
from pllonn.hdl.synapses.array import SynapseArray
from pllonn.hdl.synapses.parallel.table_loader import TableLoader
from pllonn.hdl.synapses.parallel.table_row import (
    ADDRESS_BITS,
    TABLE_INPUTS,
    TableRow,
    latency,
    registered_levels,
    table_count,
)


class ParallelArray(SynapseArray):
    """Give each neuron tables of partial sums and a tree of adders.

    A vector's sums are valid at most ``design.lag - 1`` cycles after it comes, so a caller that
    is always ready can step once every cycle.

    ``weights``, where ``weights[i, j]`` is from ``j`` to ``i``, is what the tables hold at first.
    """

    def __init__(self, design: Design, *, weights: NDArray[np.integer] | None = None) -> None:
        super().__init__(design)
        self._weights = weights

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        design = self.design
        m.submodules.loader = loader = TableLoader(design)
        wiring.connect(m, wiring.flipped(self.weights), loader.weights)
        advance = Signal()
        m.d.comb += [loader.rewind.eq(self.rewind), advance.eq(~self.valid | self.ready)]
        vector = self._admit(m, advance)

        addresses = [Signal(ADDRESS_BITS, name=f"address_{n}") for n in range(table_count(design))]
        for table, address in enumerate(addresses):
            outputs = vector[table * TABLE_INPUTS :][:TABLE_INPUTS]
            alike = outputs[1:] ^ (~outputs[0]).replicate(len(outputs) - 1)
            m.d.comb += address.eq(Mux(loader.filling, loader.address, alike))
        opposed = self._signs(m, vector[::TABLE_INPUTS], advance)
        for neuron, output in enumerate(self.sums):
            weights = None if self._weights is None else self._weights[neuron]
            m.submodules[f"row_{neuron}"] = row = TableRow(design, weights=weights)
            m.d.comb += [a.eq(b) for a, b in zip(row.addresses, addresses, strict=True)]
            m.d.comb += [
                row.opposed.eq(opposed),
                row.write.eq(loader.write),
                row.entry.eq(loader.entries[neuron]),
                row.advance.eq(advance),
                output.eq(row.sum),
            ]
        return m

    def _signs(self, m: Module, firsts: Value, advance: Signal) -> Signal:
        """The rows' ``opposed``, from the first output of each table."""
        opposed = Signal(len(firsts))
        adders = [
            (level, right, firsts[left] ^ firsts[right])
            for level, left, right in tree_adders(len(firsts))
        ]
        for level, right, sign in [*adders, (len(firsts), 0, ~firsts[0])]:
            for _ in range(sum(cut <= level for cut in registered_levels(self.design))):
                sign = registered(m, sign, advance)
            m.d.comb += opposed[right].eq(sign)
        return opposed

    def _admit(self, m: Module, advance: Signal) -> Value:
        """The vector that enters the pipeline. Only a stall makes any wait."""
        levels = self.i.payload.levels
        backlog = SyncFIFO(width=self.design.neurons, depth=self.design.lag)
        m.submodules.backlog = ResetInserter(self.clear)(backlog)
        vector, occupied = Signal.like(levels), Signal(latency(self.design))
        m.d.comb += [
            backlog.w_data.eq(levels),
            backlog.w_en.eq(self.i.valid & (backlog.r_rdy | ~advance)),
            backlog.r_en.eq(advance),
            vector.eq(Mux(backlog.r_rdy, backlog.r_data, levels)),
            self.valid.eq(occupied[-1]),
        ]
        with m.If(self.clear):
            m.d.sync += occupied.eq(0)
        with m.Elif(advance):
            m.d.sync += occupied.eq(occupied << 1 | backlog.r_rdy | self.i.valid)
        return vector
