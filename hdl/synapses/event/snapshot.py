"""One lane's sums, held while the accumulators move on."""

from itertools import pairwise

from amaranth.build import Platform
from amaranth.hdl import Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pllonn.design import Design
from pllonn.hdl.arithmetic import narrowed, negated_if, registered


class Snapshot(wiring.Component):
    """Copy the sums of the neurons that share a lane, and hand them out one at a time.

    Members
    -------
    totals : In(signed(design.sum_bits)).array(design.fold)
    capture : In(1)
        Copy ``totals``, or only their signs if the design delivers no more.
    deliver, negate : In(1)
        Put the first copy that is left, negated or not, in ``sum`` on the next cycle. Where several
        vectors are in the array, this may come with ``capture``, so that no cycle lies between two.
    sum : Out(signed(design.delivered_bits))
    """

    totals: list[Signal]
    capture: Signal
    deliver: Signal
    negate: Signal
    sum: Signal

    def __init__(self, design: Design) -> None:
        self._seamless = design.vectors > 1
        super().__init__(
            {
                **dict.fromkeys(("capture", "deliver", "negate"), In(1)),
                "totals": In(signed(design.sum_bits)).array(design.fold),
                "sum": Out(signed(design.delivered_bits)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        delivered = Signal.like(self.sum, reset_less=True)
        copies = [
            Signal.like(self.sum, name=f"copy_{beat}", reset_less=True)
            for beat in range(len(self.totals))
        ]
        with m.If(self.capture):
            for copy, total in zip(copies, self.totals, strict=True):
                m.d.sync += copy.eq(narrowed(total, len(copy)))
        with m.Elif(self.deliver):
            m.d.sync += [copy.eq(following) for copy, following in pairwise(copies)]
        first: Value = copies[0]
        if self._seamless:
            skipped = registered(m, self.deliver, self.capture)
            stored = Mux(skipped, copies[1 % len(copies)], first)
            first = Mux(self.capture, narrowed(self.totals[0], len(first)), stored)
        with m.If(self.deliver):
            m.d.sync += delivered.eq(negated_if(self.negate, first))
        m.d.comb += self.sum.eq(delivered)
        return m
