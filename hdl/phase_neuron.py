"""The annealer's neuron: a PLL that is stepped once in each cycle of its reference."""

from typing import Any

from amaranth.build import Platform
from amaranth.hdl import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pllonn.design import (
    DRIFT_LEAK_SHIFT,
    GAIN_BITS,
    OFFSET_BITS,
    PROPORTIONAL_SHIFT,
    PULL_PHASE_BITS,
    Design,
)
from pllonn.hdl.arithmetic import registered, saturated
from pllonn.hdl.layouts import struct
from pllonn.state import annealer_fields


class PhaseNeuron(wiring.Component):
    """One tick of one neuron, in a pipeline that takes a neuron on every cycle.

    ``offset`` is the phase against the reference, from 180° at its lowest to 0° at its highest,
    and the output is high in the upper half. The detector gives the weighted sum, scaled and
    saturated, less a pull towards the middle. That error feeds a leaky integrator, ``drift``, and
    both move the phase. A phase that would pass either end has locked: it stays in that end's
    eighth, and the integrator is cleared. Its low bits are left as they fall, or neurons that lock
    together would stay alike for ever. Every shift rounds down.

    Members
    -------
    state : In(struct(annealer_fields()))
    total, bias : In(signed(design.sum_bits))
        Their sum must fit the same width.
    gain : In(GAIN_BITS)
    pull : In(OFFSET_BITS)
        Both are read a cycle after the rest.
    initialise : In(1)
    start : In(signed(OFFSET_BITS))
        Do not step, but take this offset and an empty integrator.
    own, judged : Out(1)
        The output in ``state``, and that of ``SCORE_LAG`` ticks ago. Combinational.
    next : Out(struct(annealer_fields()))
    next_output : Out(1)
        ``latency`` cycles later.
    """

    state: Any
    total: Signal
    bias: Signal
    gain: Signal
    pull: Signal
    initialise: Signal
    start: Signal
    own: Signal
    judged: Signal
    next: Any
    next_output: Signal

    latency = 4

    def __init__(self, design: Design) -> None:
        self._gain_shift, state = design.gain_shift, struct(annealer_fields())
        super().__init__(
            dict.fromkeys(("total", "bias"), In(signed(design.sum_bits)))
            | dict.fromkeys(("own", "judged", "next_output"), Out(1))
            | {
                "state": In(state),
                "gain": In(GAIN_BITS),
                "pull": In(OFFSET_BITS),
                "initialise": In(1),
                "start": In(signed(OFFSET_BITS)),
                "next": Out(state),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        state = self.state

        def held(value: Value, bits: int) -> Signal:
            """A register for a signed value that is known to fit these bits."""
            return registered(m, value[:bits].as_signed())

        m.d.comb += [self.own.eq(~state.offset[-1]), self.judged.eq(state.spins[-1])]
        spins: Value = Mux(self.initialise, 0, Cat(self.own, state.spins[:-1]))
        for _ in range(self.latency):
            spins = registered(m, spins)
        # Cycle 1.
        field = held(self.total + self.bias, len(self.total))
        offset = held(Mux(self.initialise, self.start, state.offset), OFFSET_BITS)
        drift = held(Mux(self.initialise, 0, state.drift), len(state.drift))
        still = registered(m, self.initialise)
        # Cycle 2. The pull is in proportion to the middle of the phase's eighth of its range.
        force = registered(m, (field * self.gain).shift_right(self._gain_shift))
        coarse = Cat(1, offset[-PULL_PHASE_BITS:]).as_signed()
        pull = held((coarse * self.pull).shift_right(PULL_PHASE_BITS), OFFSET_BITS + 1)
        drift = held(drift - drift.shift_right(DRIFT_LEAK_SHIFT), len(drift))
        offset, still = registered(m, offset), registered(m, still)
        # Cycle 3.
        error = held(Mux(still, 0, saturated(force, OFFSET_BITS) - pull), OFFSET_BITS + 2)
        offset, drift = registered(m, offset + drift), registered(m, drift)
        # Cycle 4. The integrator is kept only if the phase stays in range, and then it fits too.
        offset = held(offset + error + error.shift_right(PROPORTIONAL_SHIFT), OFFSET_BITS + 4)
        drift = held(drift + error, len(drift))

        top, low = offset[OFFSET_BITS - 1 :], OFFSET_BITS - PULL_PHASE_BITS
        m.d.comb += [
            self.next.offset.eq(Cat(offset[:low], saturated(offset[low:], PULL_PHASE_BITS))),
            self.next.drift.eq(Mux(top.all() | ~top.any(), drift, 0)),
            self.next.spins.eq(spins),
            self.next_output.eq(~offset[-1]),
        ]
        return m
