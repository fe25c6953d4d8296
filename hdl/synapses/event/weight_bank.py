"""Memory from which a whole column of weights is read in one cycle."""

from collections.abc import Sequence
from typing import Any

from amaranth.build import Platform
from amaranth.hdl import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from pllonn.design import Design

# Block RAMs are 36 bits wide, but for the iCE40's: 32 of 16 bits, which read this many at once.
ICE40_READ_BITS = 512
# The Zynq-7020 has 140 block RAMs, each of 1,024 rows or two halves of 512. Tools do not move an
# excess to LUT RAM by themselves, so a bank that is only a few tiles too wide asks for it.
ZYNQ_TILES, ZYNQ_ROWS, MOST_SPILLED_TILES = 140, 1024, 4


class WeightTile(wiring.Component):
    """One single-port RAM of a bank, with an output register.

    Members
    -------
    row : In(range(rows))
    write, write_data : In
        Store at ``row``. Nothing is read on that cycle.
    read : In(1)
        Read ``row``.
    advance, blank : In(1)
        Move what was read to ``read_data``; make that zero instead.
    read_data : Out(width)
    """

    row: Signal
    write: Signal
    write_data: Signal
    read: Signal
    advance: Signal
    blank: Signal
    read_data: Signal

    def __init__(self, *, width: int, rows: int, init: Sequence[int], in_luts: bool) -> None:
        attrs: dict[str, Any] = {
            "no_rw_check": 1,
            **({"ram_style": "distributed"} if in_luts else {}),
        }
        self._memory: Memory[Any, Any] = Memory(shape=width, depth=rows, init=init, attrs=attrs)
        controls = dict.fromkeys(("write", "read", "advance", "blank"), In(1))
        super().__init__(
            {"row": In(range(rows)), "write_data": In(width), "read_data": Out(width), **controls}
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.memory = self._memory
        store, fetch = self._memory.write_port(), self._memory.read_port()
        held = Signal.like(self.read_data, reset_less=True)
        m.d.comb += [store.addr.eq(self.row), store.data.eq(self.write_data)]
        m.d.comb += [store.en.eq(self.write), fetch.addr.eq(self.row), fetch.en.eq(self.read)]
        m.d.comb += self.read_data.eq(held)
        with m.If(self.blank):
            m.d.sync += held.eq(0)
        with m.Elif(self.advance):
            m.d.sync += held.eq(fetch.data)
        return m


class WeightBank(wiring.Component):
    """Every ``design.columns``-th column of weights, one to a row.

    Weights straddle RAMs, so that no bit of one is wasted. A column is in ``tiles`` after
    ``latency`` cycles of ``advance``. A write spoils the reads that are under way.

    Members
    -------
    advance : In(1)
    found, row : In
        Read this row; without ``found``, zeros.
    write, write_row : In
        A word of this row is being uploaded.
    word : In(range(design.column_words))
    window : In(64)
        On the cycle after ``write``: which word it was, and that word above the one before it.
    tiles : Out(tile_bits).array(...)
        The column, packed as it was uploaded.
    """

    advance: Signal
    found: Signal
    row: Signal
    write: Signal
    write_row: Signal
    word: Signal
    window: Signal
    tiles: list[Signal]

    latency = 3

    def __init__(self, design: Design, *, init: Sequence[int] = ()) -> None:
        self._rows, self._init = -(-design.neurons // design.columns), init
        self._column_bits = design.neurons * design.weight_bits
        self.tile_bits = 32 if self._column_bits * design.columns <= ICE40_READ_BITS else 36
        tiles = -(-self._column_bits // self.tile_bits)
        fills_zynq = ZYNQ_ROWS // 2 < design.neurons <= ZYNQ_ROWS and design.columns <= 2
        spills = fills_zynq and tiles <= ZYNQ_TILES + MOST_SPILLED_TILES
        self._block_tiles = ZYNQ_TILES if spills else tiles
        super().__init__(
            {
                **dict.fromkeys(("advance", "found", "write"), In(1)),
                **dict.fromkeys(("row", "write_row"), In(range(self._rows))),
                "word": In(range(design.column_words)),
                "window": In(64),
                "tiles": Out(self.tile_bits).array(tiles),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        row, writing, found = Signal.like(self.row), Signal(), Signal(2)
        read, blank = Signal(), Signal()
        m.d.sync += writing.eq(self.write)
        with m.If(self.write):
            m.d.sync += row.eq(self.write_row)
        with m.Elif(self.advance):
            m.d.sync += row.eq(self.row)
        with m.If(self.advance):
            m.d.sync += found.eq(found << 1 | self.found)
        # Never reading while writing spares the logic that would settle a collision.
        m.d.comb += [read.eq(self.advance & ~writing), blank.eq(self.advance & ~found[1])]

        for number, output in enumerate(self.tiles):
            start = number * self.tile_bits
            width = min(self.tile_bits, self._column_bits - start)
            m.submodules[f"tile_{number}"] = tile = WeightTile(
                width=width,
                rows=self._rows,
                init=[column >> start & (1 << width) - 1 for column in self._init],
                in_luts=number >= self._block_tiles,
            )
            # A tile is written with its last word, and lies wholly in the window by then.
            last_word = (start + width - 1) // 32
            offset = start - 32 * (last_word - 1)
            m.d.comb += [
                tile.row.eq(row),
                tile.write.eq(writing & (self.word == last_word)),
                tile.write_data.eq(self.window[offset : offset + width]),
                tile.read.eq(read),
                tile.advance.eq(self.advance),
                tile.blank.eq(blank),
                output.eq(tile.read_data),
            ]
        return m
