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
    """Name the set bits of a mask, one a cycle, lowest first.

    The first is offered on the cycle after the mask is taken, and the next mask is taken with the
    last. An empty mask takes one cycle, in which nothing is found.

    Members
    -------
    i : In(stream)
        A ``mask``, and a ``tag`` that is repeated with each of its bits.
    o : Out(stream)
        Whether a bit was ``found``, its ``index``, whether it is the ``last``, and the ``tag``.
    """

    i: stream.Interface
    o: stream.Interface

    def __init__(self, *, width: int, tag: ShapeLike) -> None:
        taken = data.StructLayout({"mask": width, "tag": tag})
        given = data.StructLayout({"found": 1, "index": ceil_log2(width), "last": 1, "tag": tag})
        super().__init__({"i": In(stream.Signature(taken)), "o": Out(stream.Signature(given))})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        i, o = self.i, self.o
        left = Signal.like(i.payload.mask, reset_less=True)
        tag = Signal.like(i.payload.tag, reset_less=True)
        survey = _survey(left)
        m.d.comb += [
            o.payload.found.eq(survey.some),
            o.payload.index.eq(survey.lowest),
            o.payload.last.eq(~survey.several),
            o.payload.tag.eq(tag),
            i.ready.eq(~o.valid | o.ready & o.payload.last),
        ]
        with m.If(i.ready):
            m.d.sync += [o.valid.eq(i.valid), left.eq(i.payload.mask), tag.eq(i.payload.tag)]
        with m.Elif(o.ready):
            m.d.sync += left.eq(left & left - 1)
        return m
