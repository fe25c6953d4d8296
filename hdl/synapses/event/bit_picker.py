"""A priority encoder that works through every set bit."""

from typing import NamedTuple

from amaranth.build import Platform
from amaranth.hdl import Cat, Const, Module, Mux, ShapeLike, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2


class _Survey(NamedTuple):
    some: Value
    several: Value
    lowest: Value


def _survey(bits: Value) -> _Survey:
    """Count to two and find the lowest set bit (0 if there is none), at logarithmic depth."""
    if len(bits) == 1:
        return _Survey(bits, Const(0), Const(0, 0))
    half = 1 << ceil_log2(len(bits)) - 1
    low, high = _survey(bits[:half]), _survey(bits[half:])
    return _Survey(
        low.some | high.some,
        low.several | high.several | low.some & high.some,
        Cat(Mux(low.some, low.lowest, high.lowest), ~low.some & high.some),
    )


class BitPicker(wiring.Component):
    """Name the set bits of several masks, one of each mask a cycle, lowest first.

    The first beat is offered on the cycle after the masks are taken, and the next masks are taken
    with the last beat. Empty masks give one beat, in which nothing is found.

    Members
    -------
    i : In(stream)
        ``masks``, and a ``tag`` that each of their beats repeats.
    o : Out(stream)
        For each mask, whether a bit was ``found`` and its ``index``; ``last``; ``tag``.
    """

    i: stream.Interface
    o: stream.Interface

    def __init__(self, *, width: int, masks: int = 1, tag: ShapeLike) -> None:
        taken = data.StructLayout({"masks": data.ArrayLayout(width, masks), "tag": tag})
        given = self.beat(width=width, masks=masks, tag=tag)
        super().__init__({"i": In(stream.Signature(taken)), "o": Out(stream.Signature(given))})

    @staticmethod
    def beat(*, width: int, masks: int, tag: ShapeLike) -> data.StructLayout:
        indices = data.ArrayLayout(ceil_log2(width), masks)
        return data.StructLayout({"found": masks, "index": indices, "last": 1, "tag": tag})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        i, o = self.i, self.o
        left = Signal.like(i.payload.masks, reset_less=True)
        tag = Signal.like(i.payload.tag, reset_less=True)
        surveys = [_survey(mask) for mask in left]
        m.d.comb += [
            o.payload.found.eq(Cat(survey.some for survey in surveys)),
            o.payload.index.eq(Cat(survey.lowest for survey in surveys)),
            o.payload.last.eq(~Cat(survey.several for survey in surveys).any()),
            o.payload.tag.eq(tag),
            i.ready.eq(~o.valid | o.ready & o.payload.last),
        ]
        with m.If(i.ready):
            m.d.sync += [o.valid.eq(i.valid), left.eq(i.payload.masks), tag.eq(i.payload.tag)]
        with m.Elif(o.ready):
            m.d.sync += [mask.eq(mask & mask - 1) for mask in left]
        return m
