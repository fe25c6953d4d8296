"""The generator behind a trial's draws."""

from amaranth.build import Platform
from amaranth.hdl import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pllonn.hdl.arithmetic import registered
from pllonn.program.draws import KEY_PARITY, ROTATIONS


class Threefry(wiring.Component):
    """Threefry-2x32 with 20 rounds, one on each cycle of a pipeline.

    Members
    -------
    key : In(64)
        Must be steady.
    counter : In(32).array(2)
    words : Out(32).array(2)
        ``latency`` cycles later.
    """

    key: Signal
    counter: list[Signal]
    words: list[Signal]

    latency = 1 + sum(len(group) + 1 for group in ROTATIONS)

    def __init__(self) -> None:
        super().__init__({"key": In(64), "counter": In(32).array(2), "words": Out(32).array(2)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        low, high = self.key[:32], self.key[32:]
        keys, (a, b) = (low, high, registered(m, low ^ high ^ KEY_PARITY)), self.counter
        for count, rotations in enumerate((*ROTATIONS, ())):
            counted = registered(m, (keys[(count + 1) % 3] + count)[:32]) if count else high
            a, b = registered(m, (a + keys[count % 3])[:32]), registered(m, (b + counted)[:32])
            for bits in rotations:
                total = (a + b)[:32]
                a, b = registered(m, total), registered(m, b.rotate_left(bits) ^ total)
        m.d.comb += [self.words[0].eq(a), self.words[1].eq(b)]
        return m
