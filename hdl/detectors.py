"""Phase detectors."""

from typing import Any

from amaranth.build import Platform
from amaranth.hdl import Module, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

PFD_STATE = data.StructLayout({"up": 1, "down": 1, "reference": 1, "feedback": 1})


class Detector(wiring.Component):
    """One tick of a phase detector. Combinational. Subclass this to make your own.

    On the next tick the loop filter's error is ``up - down``, so never raise both.

    Members
    -------
    state : In(PFD_STATE)
        What ``next`` was a tick ago; the neuron stores it. At the start of a run ``up`` and
        ``down`` are low, and the other two equal the neuron's output.
    reference, feedback : In(1)
        The squared sum and the neuron's own output.
    textbook, both_edges : In(1)
        The modes of those names.
    next : Out(PFD_STATE)
    """

    state: Any
    reference: Signal
    feedback: Signal
    textbook: Signal
    both_edges: Signal
    next: Any

    def __init__(self) -> None:
        super().__init__(
            {
                "state": In(PFD_STATE),
                "reference": In(1),
                "feedback": In(1),
                "textbook": In(1),
                "both_edges": In(1),
                "next": Out(PFD_STATE),
            }
        )


class Pfd(Detector):
    """The two-flop phase-frequency detector. Its state also keeps both inputs, to find edges.

    Textbook: a rising reference sets UP, a rising feedback sets DOWN, and both set is neither.
    Slip-free: the same edges start a pulse, but it ends whenever the inputs agree, so extra
    crossings of a sum are not mistaken for a frequency error. With ``both_edges``, falling edges
    start slip-free pulses too; if both inputs move, the rising one wins.
    """

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        last, reference, feedback = self.state, self.reference, self.feedback
        reference_rose, feedback_rose = reference & ~last.reference, feedback & ~last.feedback
        m.d.comb += [self.next.reference.eq(reference), self.next.feedback.eq(feedback)]
        with m.If(self.textbook):
            up, down = last.up | reference_rose, last.down | feedback_rose
            m.d.comb += [self.next.up.eq(up & ~down), self.next.down.eq(down & ~up)]
        with m.Elif(reference != feedback):
            with m.If(reference_rose):
                m.d.comb += self.next.up.eq(1)
            with m.Elif(feedback_rose):
                m.d.comb += self.next.down.eq(1)
            with m.Elif(self.both_edges & (reference != last.reference)):
                m.d.comb += self.next.up.eq(1)
            with m.Elif(self.both_edges & (feedback != last.feedback)):
                m.d.comb += self.next.down.eq(1)
            with m.Else():
                m.d.comb += [self.next.up.eq(last.up), self.next.down.eq(last.down & ~last.up)]
        return m
