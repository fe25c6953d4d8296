"""A user's own blocks, each with its twin in the model."""

from amaranth.hdl import Module

from pllonn import Detector, LoopFilter


class Level(Detector):
    """An XOR that takes its sign from the reference, and has no memory."""

    def elaborate(self, platform):
        m = Module()
        m.d.comb += [
            self.next.up.eq(self.reference & ~self.feedback),
            self.next.down.eq(self.feedback & ~self.reference),
            self.next.reference.eq(self.reference),
            self.next.feedback.eq(self.feedback),
        ]
        return m


def level(last, reference, feedback, textbook, both_edges):
    return type(last)(reference > feedback, feedback > reference, reference, feedback)


class Halved(LoopFilter):
    def elaborate(self, platform):
        m = Module()
        m.d.comb += self.control.eq(self.error * (self.kp >> 1))
        return m


def halved(integrator, error, leak, gains):
    return integrator, error * (gains.kp >> 1)
