"""The synapse array that does work only when an output toggles."""

from itertools import pairwise
from typing import Any

import numpy as np
from amaranth.build import Platform
from amaranth.hdl import Cat, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import data
from numpy.typing import NDArray

from pllonn.design import Design
from pllonn.hdl.arithmetic import field_of, tree_adders
from pllonn.hdl.synapses.array import SynapseArray
from pllonn.hdl.synapses.event.accumulator import Accumulator
from pllonn.hdl.synapses.event.edge_encoder import EdgeEncoder
from pllonn.hdl.synapses.event.snapshot import Snapshot
from pllonn.hdl.synapses.event.weight_bank import WeightBank


def _packed(column: NDArray[np.integer], bits: int) -> int:
    return sum((int(weight) & (1 << bits) - 1) << row * bits for row, weight in enumerate(column))


class EventArray(SynapseArray):
    """Keep every sum in an accumulator, and add or subtract column ``j`` when output ``j`` toggles.

    Edges pass from the encoder through the weight banks to the accumulators, ``design.columns`` a
    cycle. A vector takes a cycle for each such step, and at least one for each of its beats. Its
    sums are then copied, and delivered while the next vector's edges are applied. With no edges,
    they begin 7 to 14 cycles after it ends.

    The first vector after ``clear`` applies every active column. But if ``design.carries_sums``,
    and the accumulators hold a whole vector's sums, as they do soon after a halt, it applies only
    the columns in which it differs from that one.

    ``weights``, where ``weights[i, j]`` is from ``j`` to ``i``, is what the memory holds at first.
    """

    def __init__(self, design: Design, *, weights: NDArray[np.integer] | None = None) -> None:
        super().__init__(design)
        columns = [] if weights is None else [_packed(c, design.weight_bits) for c in weights.T]
        self._banks = [
            WeightBank(design, init=columns[bank :: design.columns])
            for bank in range(design.columns)
        ]
        self._adding = Signal()

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        design = self.design
        encoder = EdgeEncoder(design)
        m.submodules.encoder = ResetInserter(self.clear)(encoder)
        # The whole pipeline waits while finished sums cannot be copied.
        advance = Signal(init=1)
        m.d.comb += [
            encoder.i.valid.eq(self.i.valid),
            encoder.i.payload.eq(self.i.payload),
            encoder.o.ready.eq(advance),
        ]
        for number, bank in enumerate(self._banks):
            m.submodules[f"bank_{number}"] = bank
            m.d.comb += [
                bank.advance.eq(advance),
                bank.found.eq(encoder.o.payload.found[number]),
                bank.row.eq(encoder.o.payload.row[number]),
            ]
        self._upload(m)
        steps = self._follow(m, encoder.o, advance)
        totals = self._accumulate(m, steps, advance, encoder)
        self._deliver(m, totals, steps, advance, encoder)
        return m

    def _upload(self, m: Module) -> None:
        design, taken = self.design, self.weights.valid
        word, last_word = Signal(range(design.column_words)), Signal(range(design.column_words))
        bank_number, row = Signal(range(design.columns)), Signal.like(self._banks[0].row)
        window = Signal(64, reset_less=True)
        m.d.comb += self.weights.ready.eq(1)
        with m.If(taken):
            m.d.sync += [window.eq(Cat(window[32:], self.weights.payload)), last_word.eq(word)]
            m.d.sync += word.eq(word + 1)
            with m.If(word == design.column_words - 1):
                m.d.sync += [word.eq(0), bank_number.eq(bank_number + 1)]
                with m.If(bank_number == design.columns - 1):
                    m.d.sync += [bank_number.eq(0), row.eq(row + 1)]
        with m.If(self.rewind):
            m.d.sync += [word.eq(0), bank_number.eq(0), row.eq(0)]
        for number, bank in enumerate(self._banks):
            m.d.comb += [
                bank.write.eq(taken & (bank_number == number)),
                bank.write_row.eq(row),
                bank.word.eq(last_word),
                bank.window.eq(window),
            ]

    def _follow(self, m: Module, edges: Any, advance: Signal) -> list[Any]:
        """What goes with each step's weights; item ``n`` is ``n`` cycles down the pipeline."""
        columns = self.design.columns
        flags = ("subtract", "double", "unstarted", "last", "negated")
        layout = data.StructLayout({"opposed": columns, **dict.fromkeys(flags, 1)})
        depth = WeightBank.latency + Accumulator.latency(columns)
        steps: list[Any] = [
            Signal(layout, name=f"step_{n}", init={"unstarted": 1}) for n in range(depth + 1)
        ]
        fell = edges.payload.fell
        for _, left, right in tree_adders(columns):
            m.d.comb += steps[0].opposed[right].eq(fell[left] ^ fell[right])
        m.d.comb += [
            steps[0].subtract.eq(fell[0]),
            steps[0].double.eq(~edges.payload.first),
            steps[0].unstarted.eq(steps[1].unstarted & ~edges.valid),
            steps[0].last.eq(edges.payload.last),
            steps[0].negated.eq(edges.payload.negated),
        ]
        for earlier, later in pairwise(steps):
            with m.If(advance):
                m.d.sync += later.eq(earlier)
            with m.If(self.clear):
                m.d.sync += [later.unstarted.eq(1), later.last.eq(0)]
        return steps

    def _accumulate(
        self, m: Module, steps: list[Any], advance: Signal, encoder: EdgeEncoder
    ) -> list[Value]:
        design, totals = self.design, list[Value]()
        opposed, subtract, double, clear = Signal(design.columns), Signal(), Signal(), Signal()
        for level, _, right in tree_adders(design.columns):
            m.d.comb += opposed[right].eq(steps[WeightBank.latency + level].opposed[right])
        m.d.comb += [
            subtract.eq(steps[-2].subtract),
            double.eq(steps[-2].double),
        ]
        if design.carries_sums:
            m.d.sync += clear.eq(self.clear & ~encoder.origin.known)
        else:
            m.d.comb += clear.eq(steps[-2].unstarted)
        for neuron in range(design.neurons):
            m.submodules[f"accumulator_{neuron}"] = accumulator = Accumulator(
                weight_bits=design.weight_bits,
                sum_bits=design.sum_bits,
                columns=design.columns,
                gated=design.carries_sums,
            )
            m.d.comb += [
                accumulator.advance.eq(advance),
                accumulator.opposed.eq(opposed),
                accumulator.subtract.eq(subtract),
                accumulator.double.eq(double),
                accumulator.clear.eq(clear),
            ]
            if design.carries_sums:
                m.d.comb += accumulator.add.eq(self._adding)
            for weight, bank in zip(accumulator.weights, self._banks, strict=True):
                m.d.comb += weight.eq(field_of(bank.tiles, neuron, design.weight_bits))
            totals.append(accumulator.total)
        return totals

    def _deliver(
        self,
        m: Module,
        totals: list[Value],
        steps: list[Any],
        advance: Signal,
        encoder: EdgeEncoder,
    ) -> None:
        design, finished = self.design, steps[-1].last
        empty, negate, beat = Signal(init=1), Signal(), Signal(range(design.fold))
        deliver, last_slot = Signal(), Signal.like(beat)
        with m.If(self.i.valid & self.i.payload.last):
            m.d.sync += last_slot.eq(self.i.payload.slot)
        last_beat = beat == last_slot
        m.d.comb += deliver.eq(~self.valid | self.ready)
        # Where vectors follow each other, the first sum goes out as the rest are copied.
        seamless = design.vectors > 1
        stays = ~finished | deliver & (last_slot == 0) if seamless else ~finished
        next_empty = Mux(empty, stays, deliver & last_beat)
        m.d.sync += empty.eq(next_empty)
        with m.If(deliver):
            m.d.sync += self.valid.eq(~empty | finished if seamless else ~empty)
        with m.If(empty):
            m.d.sync += [negate.eq(steps[-1].negated), beat.eq(deliver if seamless else 0)]
        with m.Elif(deliver):
            m.d.sync += beat.eq(beat + 1)
        with m.If(self.clear):
            m.d.sync += [empty.eq(1), self.valid.eq(0)]
        # A lone vector never waits. Otherwise this is worked out a cycle ahead, because every
        # register of the pipeline listens to it.
        if seamless:
            goes_on = next_empty | advance & ~steps[-2].last
            m.d.sync += advance.eq(self.clear | goes_on)
        if design.carries_sums:
            m.d.sync += self._adding.eq(~self.clear & goes_on & ~steps[-3].unstarted)
            self._carry(m, encoder.origin, steps[-1], taken=empty & finished, waiting=~advance)

        for lane, output in enumerate(self.sums):
            m.submodules[f"snapshot_{lane}"] = snapshot = Snapshot(design)
            shared = zip(snapshot.totals, totals[lane :: design.lanes], strict=False)
            m.d.comb += [port.eq(total) for port, total in shared]
            m.d.comb += [
                snapshot.capture.eq(empty),
                snapshot.deliver.eq(deliver),
                snapshot.negate.eq(Mux(empty, steps[-1].negated, negate) if seamless else negate),
                output.eq(snapshot.sum),
            ]

    def _carry(self, m: Module, origin: Any, step: Any, *, taken: Value, waiting: Value) -> None:
        """Tell the encoder which vector's sums, if any, wait in the accumulators."""
        stale = Signal(init=1)
        m.d.sync += stale.eq(self.rewind | self.forget | stale & ~self.clear)
        with m.If(taken | self.clear):
            m.d.sync += origin.page.eq(origin.page + 1)
        m.d.comb += [origin.known.eq(waiting & ~stale), origin.negated.eq(step.negated)]
        m.d.comb += origin.load.eq(self.clear)
