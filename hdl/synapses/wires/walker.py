"""One lane of the wires array: from its list of wires to a queue of sums."""

from typing import Any

from amaranth.build import Platform
from amaranth.hdl import Module, Mux, ResetInserter, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.fifo import SyncFIFO
from amaranth.lib.wiring import In, Out

from pllonn.design import Design
from pllonn.hdl.arithmetic import narrowed, negated_if, registered, sum_of
from pllonn.hdl.synapses.wires.history import History, store_layout
from pllonn.hdl.synapses.wires.lists import QUEUE_DEPTH, history_ticks, wire_fields

# A sum is taken three cycles after the queues were seen, in which as many others may have gone.
_ENOUGH = 4


def row_layout(design: Design) -> data.StructLayout:
    wire = data.StructLayout(wire_fields(design) | {"weight": signed(design.weight_bits)})
    return data.StructLayout({"wires": data.ArrayLayout(wire, design.columns), "last": 1})


def walk_layout(design: Design) -> data.StructLayout:
    """What all lanes are told."""
    return data.StructLayout(
        {
            # Low for a cycle or more before each vector: go back to the first row, with no sums.
            "running": 1,
            # Where the vector lies in the history, and how many before it can be reached.
            "tick": range(history_ticks(design)),
            "age": wire_fields(design)["delay"],
            # Rows in the list. Beyond them, every neuron has a sum of 0.
            "length": range(design.list_rows + 1),
            # Add the weights' sizes.
            "calibrate": 1,
            "take": 1,
        }
    )


class Walker(wiring.Component):
    """Add up a row of wires on each cycle, for as long as the queue has room.

    It does not know where a vector ends, but walks on until it is stopped.

    Members
    -------
    walk : In(walk_layout(design))
    store : In(store_layout(design))
    fetch : Out(1)
    address : Out(range(design.list_rows + 1))
    row : In(row_layout(design))
        The list's read port: ``row`` comes on the cycle after ``fetch``.
    enough : Out(1)
        A sum may be taken two cycles from now, even if one is taken on every cycle until then.
    total : Out(signed(design.delivered_bits))
        The oldest sum, on the cycle after ``walk.take``.
    """

    walk: Any
    store: Any
    fetch: Signal
    address: Signal
    row: Any
    enough: Signal
    total: Signal

    def __init__(self, design: Design) -> None:
        self._design = design
        super().__init__(
            dict.fromkeys(("fetch", "enough"), Out(1))
            | {
                "walk": In(walk_layout(design)),
                "store": In(store_layout(design)),
                "address": Out(range(design.list_rows + 1)),
                "row": In(row_layout(design)),
                "total": Out(signed(design.delivered_bits)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Any:
        m = Module()
        design, walk = self._design, self.walk
        going, beyond = Signal(), self.address == walk.length
        m.d.comb += self.fetch.eq(going & ~beyond)
        m.d.sync += self.address.eq(self.address + self.fetch)

        row: Any = Signal(row_layout(design))
        m.d.sync += row.eq(self.row)
        fetched, due = _later(m, self.fetch, 1), _later(m, going, 1)
        with m.If(~fetched):
            m.d.sync += [row.wires.eq(0), row.last.eq(due)]
        term = _later(m, sum_of(self._terms(m, row)), 1)
        to_term = 3 + design.delays_wires + History.latency
        last = _later(m, row.last, to_term - 2)

        total, whole = Signal(signed(design.sum_bits)), Signal()
        m.d.sync += [total.eq(Mux(whole, 0, total) + term), whole.eq(last)]
        queue: Any = SyncFIFO(width=design.delivered_bits, depth=QUEUE_DEPTH)
        m.submodules.queue = queue
        m.d.comb += [
            queue.w_en.eq(whole),
            queue.w_data.eq(narrowed(total, design.delivered_bits)),
            queue.r_en.eq(walk.take),
            self.total.eq(registered(m, queue.r_data)),
        ]
        # Room is left for every row that is under way to be a neuron's last.
        m.d.sync += going.eq(queue.level < QUEUE_DEPTH - to_term - 2)
        m.d.sync += self.enough.eq(queue.level >= _ENOUGH)
        return ResetInserter(~walk.running)(m)

    def _terms(self, m: Module, row: Any) -> list[Value]:
        """Each wire's weight, negated where its source was low."""
        design, walk, terms = self._design, self.walk, list[Value]()
        m.submodules.history = history = History(design)
        m.d.comb += history.store.eq(self.store)
        for column, wire in enumerate(row.wires):
            source, weight, tick = wire.source, wire.weight, walk.tick
            if design.delays_wires:
                # The first vector of a run stands for all earlier ones.
                tick = registered(m, tick - Mux(wire.delay > walk.age, walk.age, wire.delay))
                source, weight = registered(m, source), _later(m, weight, 1)
            m.d.comb += [history.sources[column].eq(source), history.ticks[column].eq(tick)]
            weight = _later(m, weight, History.latency)
            negate = ~history.levels[column] ^ walk.calibrate & weight[-1]
            terms.append(negated_if(negate, weight))
        return terms


def _later(m: Module, value: Value, cycles: int) -> Value:
    """Through registers that are emptied between vectors."""
    for _ in range(cycles):
        late = Signal(value.shape())
        m.d.sync += late.eq(value)
        value = late
    return value
