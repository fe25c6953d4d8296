"""From the words of an upload to the rows of the lanes' lists."""

from amaranth.build import Platform
from amaranth.hdl import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from pllonn.design import Design
from pllonn.hdl.synapses.wires.lists import row_bits, row_words


class ListLoader(wiring.Component):
    """Gather words into rows, and deal those to the lanes in turn. It is always ready.

    Members
    -------
    words : In(stream(32))
    rewind : In(1)
    writes : Out(design.lanes)
    row : Out(row_bits(design))
        Store this in these lanes, at the address ``length``.
    length : Out(range(design.list_rows + 1))
        Rows that every lane has. Like the lists, it outlasts a reset.
    """

    words: stream.Interface
    rewind: Signal
    writes: Signal
    row: Signal
    length: Signal

    def __init__(self, design: Design, *, length: int = 0) -> None:
        self._design, self._length = design, length
        super().__init__(
            {
                "words": In(stream.Signature(32)),
                "rewind": In(1),
                "writes": Out(design.lanes),
                "row": Out(row_bits(design)),
                "length": Out(range(design.list_rows + 1)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        parts = row_words(self._design)
        gathered, part = Signal(32 * parts, reset_less=True), Signal(range(parts))
        turn = Signal(self._design.lanes, init=1)
        filled = Signal.like(self.length, init=self._length, reset_less=True)
        m.d.comb += [self.words.ready.eq(1), self.row.eq(gathered), self.length.eq(filled)]
        m.d.sync += self.writes.eq(0)
        with m.If(self.words.valid):
            m.d.sync += [gathered.eq(Cat(gathered[32:], self.words.payload)), part.eq(part + 1)]
            with m.If(part == parts - 1):
                m.d.sync += [part.eq(0), self.writes.eq(turn), turn.eq(turn.rotate_left(1))]
        with m.If(self.writes[-1]):
            m.d.sync += filled.eq(filled + 1)
        with m.If(self.rewind):
            m.d.sync += [part.eq(0), turn.eq(1), filled.eq(0), self.writes.eq(0)]
        return m
