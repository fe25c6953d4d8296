"""From vectors of outputs to the columns of weights that must be applied."""

from typing import Any

from amaranth.build import Platform
from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from pllonn.hdl.arithmetic import select
from pllonn.hdl.synapses.event.bit_picker import BitPicker
from pllonn.hdl.synapses.event.toggle_queue import ToggleQueue

# Outputs of each bank in one group.
GROUP_ROWS = 16
# Up to this many groups, one is picked, fetched and compared in the same cycle.
FEW_GROUPS = 4


class EdgeEncoder(wiring.Component):
    """Name the outputs that differ from the vector before, one from each bank a cycle.

    Output ``j`` is row ``j // banks`` of bank ``j % banks``. The search has two levels: the next
    group of rows that holds an edge, then its edges. Every output of the first vector after a reset
    is named, and a vector without edges gives one beat. The first beat comes 2 to 5 cycles after
    its vector: the more groups, the later.

    Members
    -------
    i : In(stream(neurons, always_ready=True))
        At most ``depth`` vectors may be inside.
    o : Out(stream)
        For each bank, whether an edge was ``found``, its ``row`` and whether it ``fell``. For the
        vector, whether it is the ``first``, whether this is its ``last`` beat, and whether the
        edges so far add up to the vector ``negated``.
    """

    i: stream.Interface
    o: stream.Interface

    def __init__(self, *, neurons: int, banks: int, depth: int) -> None:
        rows = -(-neurons // banks)
        self._neurons, self._banks, self._depth = neurons, banks, depth
        self._group_rows = min(GROUP_ROWS, rows)
        self._group_bits = self._group_rows * banks
        self._groups = -(-neurons // self._group_bits)
        per_bank = {"found": banks, "row": data.ArrayLayout(ceil_log2(rows), banks), "fell": banks}
        edges = data.StructLayout({**per_bank, "first": 1, "last": 1, "negated": 1})
        super().__init__(
            {
                "i": In(stream.Signature(neurons, always_ready=True)),
                "o": Out(stream.Signature(edges)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.queue = queue = ToggleQueue(
            width=self._neurons, group_bits=self._group_bits, depth=self._depth
        )
        wiring.connect(m, wiring.flipped(self.i), queue.i)
        chosen = self._staged(m, self._pick_groups(m, queue))
        groups = self._staged(m, self._fetch(m, queue, chosen))
        edges = self._compare(m, groups)

        m.submodules.rows = rows = BitPicker(
            width=self._group_rows, masks=self._banks, tag=groups.payload.shape()
        )
        m.d.comb += [
            rows.i.valid.eq(groups.valid),
            groups.ready.eq(rows.i.ready),
            rows.i.payload.masks.eq(Cat(edges[bank :: self._banks] for bank in range(self._banks))),
            rows.i.payload.tag.eq(groups.payload),
        ]

        picked, edge = rows.o.payload, self.o.payload
        m.d.comb += [
            self.o.valid.eq(rows.o.valid),
            rows.o.ready.eq(self.o.ready),
            edge.found.eq(picked.found),
            edge.first.eq(picked.tag.vector.first),
            edge.last.eq(picked.last & picked.tag.last),
            edge.negated.eq(picked.tag.vector.negated),
        ]
        for bank, index in enumerate(picked.index):
            m.d.comb += [
                edge.row[bank].eq(Cat(index, picked.tag.group)),
                edge.fell[bank].eq(~picked.tag.levels[bank :: self._banks].bit_select(index, 1)),
            ]
        return m

    def _pick_groups(self, m: Module, queue: ToggleQueue) -> Any:
        """The stream of groups to look at, as a ``BitPicker`` gives it."""
        if self._groups == 1:
            only = stream.Signature(BitPicker.beat(width=1, masks=1, tag=queue.tag)).create()
            m.d.comb += [only.valid.eq(queue.o.valid), queue.o.ready.eq(only.ready)]
            m.d.comb += [only.payload.last.eq(1), only.payload.tag.eq(queue.o.payload.tag)]
            return only

        m.submodules.groups = picker = BitPicker(width=self._groups, tag=queue.tag)
        m.d.comb += [
            picker.i.valid.eq(queue.o.valid),
            queue.o.ready.eq(picker.i.ready),
            picker.i.payload.masks.eq(queue.o.payload.changed),
            picker.i.payload.tag.eq(queue.o.payload.tag),
        ]
        return picker.o

    def _staged(self, m: Module, source: Any) -> Any:
        """The stream, through a register if there are many groups."""
        if self._groups <= FEW_GROUPS:
            return source
        held = source.signature.create()
        m.d.comb += source.ready.eq(~held.valid | held.ready)
        with m.If(source.ready):
            m.d.sync += [held.valid.eq(source.valid), held.payload.eq(source.payload)]
        return held

    def _fetch(self, m: Module, queue: ToggleQueue, chosen: Any) -> Any:
        """The stream of those groups, each with its outputs' ``levels``."""
        bits, group, vector = self._group_bits, chosen.payload.index[0], chosen.payload.tag
        fields = {"levels": bits, "group": range(self._groups), "last": 1, "vector": queue.tag}
        fetched = stream.Signature(data.StructLayout(fields)).create()
        words = [queue.vector[start : start + bits] for start in range(0, self._neurons, bits)]
        m.d.comb += [
            queue.slot.eq(vector.slot),
            fetched.valid.eq(chosen.valid),
            chosen.ready.eq(fetched.ready),
            fetched.payload.levels.eq(select(group, words) ^ vector.negated.replicate(bits)),
            fetched.payload.group.eq(group),
            fetched.payload.last.eq(chosen.payload.last),
            fetched.payload.vector.eq(vector),
        ]
        return fetched

    def _compare(self, m: Module, groups: Any) -> Value:
        """Which of the offered group's levels differ from those last applied."""
        bits, offered = self._group_bits, groups.payload
        applied: Memory[Any, Any] = Memory(shape=bits, depth=self._groups, init=[])
        m.submodules.applied = applied
        before, after = applied.read_port(domain="comb"), applied.write_port()
        edges, first = Signal(bits), offered.vector.first.replicate(bits)
        in_last_group = Const((1 << self._neurons - (self._groups - 1) * bits) - 1, bits)
        present = Mux(offered.group == self._groups - 1, in_last_group, Const(-1, bits))
        m.d.comb += [
            edges.eq((offered.levels ^ before.data | first) & present),
            before.addr.eq(offered.group),
            after.addr.eq(offered.group),
            after.data.eq(offered.levels),
            after.en.eq(groups.valid & groups.ready),
        ]
        return edges
