"""How a neuron allows for wires that differ in delay."""

from typing import Any

from amaranth.build import Platform
from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from pllonn.registers import WireMode
from pllonn.state import DOUBT_BITS

WIRE_MODE = data.StructLayout({str(flag.name).lower(): 1 for flag in WireMode})


class Crossing(wiring.Component):
    """Time how late a sum crosses zero, and judge the sum by that. The caller stores the state.

    With uneven wires the crossing moves with the pattern, so a comparator that disagrees counts as
    opposed only after half of ``quiet_ticks``. The neuron's own edges count too, so that the lock
    flag never takes its answer while some neurons have changed and others are about to.
    Combinational.

    Members
    -------
    mode : In(WIRE_MODE)
    quiet_ticks : In(8)
    calibrate, negative : In(1)
        The sum is the array's answer to an edge of all outputs, and it is still below zero.
    edge : Out(1)
        When calibrating, the sum has crossed, or need not be timed.
    ticks : In(range(depth))
    next_ticks : Out(range(depth))
        How late the sum is expected to be.
    outputs : In(depth)
        The neuron's own, from the one that is as late as an undelayed sum back.
    expected : Out(1)
        What the comparator should say, and repeats on a tie.
    verdict : In(1)
    doubt : In(DOUBT_BITS)
    next_doubt : Out(DOUBT_BITS)
        Ticks in a row for which it has said otherwise.
    opposed : Out(1)
    """

    mode: Any
    quiet_ticks: Signal
    calibrate: Signal
    negative: Signal
    edge: Signal
    ticks: Signal
    next_ticks: Signal
    outputs: Signal
    expected: Signal
    verdict: Signal
    doubt: Signal
    next_doubt: Signal
    opposed: Signal

    def __init__(self, *, depth: int) -> None:
        super().__init__(
            dict.fromkeys(("calibrate", "negative", "verdict"), In(1))
            | dict.fromkeys(("edge", "expected", "opposed"), Out(1))
            | {
                "mode": In(WIRE_MODE),
                "quiet_ticks": In(8),
                "ticks": In(ceil_log2(depth)),
                "next_ticks": Out(ceil_log2(depth)),
                "outputs": In(depth),
                "doubt": In(DOUBT_BITS),
                "next_doubt": Out(DOUBT_BITS),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        outputs, differs = self.outputs, self.verdict != self.expected
        m.d.comb += [
            self.edge.eq(~self.negative | self.mode.own_feedback),
            self.next_ticks.eq(self.ticks + (self.calibrate & ~self.edge)),
            self.expected.eq(Mux(self.mode.uneven, outputs.bit_select(self.ticks, 1), outputs[0])),
            self.opposed.eq(differs),
        ]
        with m.If(self.mode.uneven):
            tired = self.doubt >= self.quiet_ticks[1:]
            m.d.comb += self.next_doubt.eq(Mux(differs, self.doubt + ~tired, 0))
            m.d.comb += self.opposed.eq(differs & tired | (outputs[0] != outputs[1]))
        return m
