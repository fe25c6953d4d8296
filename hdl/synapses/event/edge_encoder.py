"""From beats of outputs to the columns of weights that must be applied."""

from typing import Any

from amaranth.build import Platform
from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.fifo import SyncFIFO, SyncFIFOBuffered
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from pllonn.design import SQUARE_WAVE, Design
from pllonn.hdl.arithmetic import registered, sum_of
from pllonn.hdl.synapses.array import output_beats
from pllonn.hdl.synapses.event.bit_picker import BitPicker

# Outputs of a vector's first beat that vote on whether most have toggled. A wrong vote costs
# clocks, never a result. With fewer lanes than the least, the lanes are slower than the edges.
LEAST_VOTERS, MOST_VOTERS = 7, 15
# A deeper queue is read through a register, which lets it be a block RAM.
MOST_UNBUFFERED = 32


def _most_are_set(bits: Value) -> Value:
    voters = min(MOST_VOTERS, len(bits))
    # Odd strides keep the voters from lining up in one column of an image.
    stride = len(bits) // voters - 1 | 1
    return sum_of([bits[voter * stride] for voter in range(voters)]) > voters // 2


class EdgeEncoder(wiring.Component):
    """Name the outputs that differ from the vector before, one from each bank a cycle.

    Output ``j`` is row ``j // columns`` of bank ``j % columns``. Each bank queues the beats in
    which it has edges, and works through them at its own pace until the vector ends. Every active
    output of the first vector after a reset is named. When most outputs toggle at once, the vector
    counts as negated, so that only those which stayed are named. An edge is offered 2 to 5 cycles
    after its beat.

    Members
    -------
    i : In(output_beats(design))
    origin : In
        Only if ``design.carries_sums``. The last few vectors are kept, each on the next ``page``.
        On ``load``, which comes with a reset, the vector before becomes the one on this page, if it
        is ``known``. Its edges added up to it ``negated`` or not.
    o : Out(stream)
        For each bank, whether an edge was ``found``, its ``row`` and whether it ``fell``. For the
        vector, whether it is the ``first``, whether this is its ``last`` step, and whether the
        edges up to that step add up to the vector ``negated``.
    """

    i: stream.Interface
    origin: Any
    o: stream.Interface

    def __init__(self, design: Design) -> None:
        self._design, banks = design, design.columns
        self._beat_rows = design.lanes // banks
        self._row_bits = ceil_log2(-(-design.neurons // banks))
        per_bank = {"found": banks, "row": data.ArrayLayout(self._row_bits, banks), "fell": banks}
        edges = data.StructLayout({**per_bank, "first": 1, "last": 1, "negated": 1})
        members = {"i": In(output_beats(design)), "o": Out(stream.Signature(edges))}
        if design.carries_sums:
            origin = {"load": 1, "known": 1, "negated": 1, "page": ceil_log2(design.vectors)}
            members["origin"] = In(wiring.Signature({n: Out(w) for n, w in origin.items()}))
        super().__init__(members)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        valid, beat, edges, negated = self._compare(m)
        # The row of a beat's first output, counted in beats where those are powers of two.
        aligned = self._beat_rows.bit_count() == 1
        base = Signal(self._row_bits - aligned * ceil_log2(self._beat_rows))
        with m.If(valid):
            m.d.sync += base.eq(Mux(beat.last, 0, base + (1 if aligned else self._beat_rows)))

        banks, step, ended = self._design.columns, self.o.payload, Signal(self._design.columns)
        levels, offered = beat.levels ^ negated.replicate(len(edges)), Signal(banks)
        tags = {"levels": self._beat_rows, "base": len(base), "last": 1, "negated": 1}
        for bank in range(banks):
            m.submodules[f"picker_{bank}"] = picker = BitPicker(
                width=self._beat_rows, tag=data.StructLayout(tags)
            )
            mine, picked = edges[bank::banks], picker.o.payload
            entry = Cat(mine, levels[bank::banks], base, beat.last, negated)
            self._queue(m, bank, entry, valid & (mine.any() | beat.last), picker.i)
            goes_on, tag = ~ended[bank] | step.last, picked.tag
            m.d.comb += [
                offered[bank].eq(picker.o.valid),
                ended[bank].eq(picker.o.valid & picked.last & tag.last),
                picker.o.ready.eq(self.o.ready & goes_on),
                step.found[bank].eq(picker.o.valid & picked.found & goes_on),
                step.row[bank].eq(
                    Cat(picked.index, tag.base) if aligned else tag.base + picked.index
                ),
                step.fell[bank].eq(~tag.levels.bit_select(picked.index, 1)),
            ]
        first = Signal(init=1, reset_less=self._design.carries_sums)
        m.d.comb += [self.o.valid.eq(offered.any()), step.last.eq(ended.all())]
        m.d.comb += [step.first.eq(first), step.negated.eq(tag.negated)]
        with m.If(self.o.ready & step.last):
            m.d.sync += first.eq(0)
        if self._design.carries_sums:
            with m.If(self.origin.load):
                m.d.sync += first.eq(~self.origin.known)
                m.d.sync += negated.eq(self.origin.known & self.origin.negated)
        return m

    def _compare(self, m: Module) -> tuple[Value, Any, Value, Signal]:
        """Whether a beat is offered; it; its edges; and whether its vector counts as negated."""
        design = self._design
        valid, beat, toggles, first = self._recalled(m) if design.carries_sums else self._toggles(m)
        negated = Signal(reset_less=design.carries_sums)
        # Only square waves toggle all together.
        if design.lanes < LEAST_VOTERS or not design.has(SQUARE_WAVE):
            return valid, beat, toggles & beat.active, negated

        most, late_valid = Signal(), Signal()
        m.d.sync += late_valid.eq(valid)
        with m.If(valid & (beat.slot == 0) & ~first):
            vote = _most_are_set(toggles)
            m.d.sync += [most.eq(vote), negated.eq(negated ^ vote)]
        late = beat.shape()(registered(m, beat.as_value()))
        edges = (registered(m, toggles) ^ most.replicate(design.lanes)) & late.active
        return late_valid, late, edges, negated

    def _toggles(self, m: Module) -> tuple[Value, Any, Value, Value]:
        """Whether a beat is offered; it; its outputs that differ; whether all count as such."""
        design, valid, beat, first = self._design, self.i.valid, self.i.payload, Signal(init=1)
        before = self._previous(m, design.fold, beat.slot, beat.slot)
        with m.If(valid & beat.last):
            m.d.sync += first.eq(0)
        return valid, beat, beat.levels ^ before | first.replicate(design.lanes), first

    def _recalled(self, m: Module) -> tuple[Value, Any, Value, Value]:
        """Likewise from the pages, and a cycle later, as their RAM is deeper."""
        design, valid, beat, origin = self._design, self.i.valid, self.i.payload, self.origin
        page, first = Signal.like(origin.page, reset_less=True), Signal(reset_less=True)
        place = Cat(beat.slot, page)
        before = self._previous(m, 1 << len(place), place, Cat(beat.slot, (page + 1)[:-1]))
        with m.If(origin.load):
            m.d.sync += [page.eq(origin.page), first.eq(~origin.known)]
        with m.Elif(valid & beat.last):
            m.d.sync += [page.eq(page + 1), first.eq(0)]
        offered = Signal()
        m.d.sync += offered.eq(valid)
        toggles = registered(m, beat.levels ^ before | first.replicate(design.lanes))
        return offered, beat.shape()(registered(m, beat.as_value())), toggles, registered(m, first)

    def _previous(self, m: Module, rows: int, read_at: Value, write_at: Value) -> Value:
        previous: Memory[Any, Any] = Memory(shape=self._design.lanes, depth=rows, init=[])
        m.submodules.previous = previous
        before, after = previous.read_port(domain="comb"), previous.write_port()
        m.d.comb += [before.addr.eq(read_at), after.addr.eq(write_at)]
        m.d.comb += [after.data.eq(self.i.payload.levels), after.en.eq(self.i.valid)]
        return before.data

    def _queue(self, m: Module, bank: int, entry: Value, push: Value, sink: Any) -> None:
        depth = self._design.vectors * self._design.fold
        fifo = SyncFIFO if depth <= MOST_UNBUFFERED else SyncFIFOBuffered
        m.submodules[f"queue_{bank}"] = queue = fifo(width=len(entry), depth=depth)
        m.d.comb += [queue.w_data.eq(entry), queue.w_en.eq(push), queue.r_en.eq(sink.ready)]
        m.d.comb += [sink.valid.eq(queue.r_rdy), sink.payload.eq(queue.r_data)]
