"""The bank of phase-domain neurons, with their random starts."""

from collections.abc import Mapping, Sequence
from typing import Any

from amaranth.build import Platform
from amaranth.hdl import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib.wiring import In, Out

from pllonn.design import OFFSET_BITS, START_TAPS, Design
from pllonn.hdl.arithmetic import registered
from pllonn.hdl.core.bank import Bank, Lane
from pllonn.hdl.core.beats import delayed
from pllonn.hdl.phase_neuron import PhaseNeuron
from pllonn.program import Program
from pllonn.state import annealer_fields

_PASSED = ("total", "gain", "pull", "initialise", "start", "own", "judged", "next_output")


class AnnealerLane(Lane):
    """Step one ``PhaseNeuron`` on each beat. It has the neuron's members but ``next``.

    Members
    -------
    state : Out
    bias : Out(signed(design.sum_bits))
        Of the neuron that was fetched last.
    """

    state: Any
    bias: Signal
    total: Signal
    gain: Signal
    pull: Signal
    initialise: Signal
    start: Signal
    own: Signal
    judged: Signal
    next_output: Signal

    def __init__(self, design: Design, trims: Mapping[str, Sequence[int]] | None = None) -> None:
        self._neuron = PhaseNeuron(design)
        members = self._neuron.signature.members
        own = {"state": Out(members["state"].shape), "bias": Out(signed(design.sum_bits))}
        super().__init__(design, trims or {}, own | {name: members[name] for name in _PASSED})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.neuron = neuron = self._neuron
        for name in _PASSED:
            inner, outer = getattr(neuron, name), getattr(self, name)
            inward = self.signature.members[name].flow == In
            m.d.comb += inner.eq(outer) if inward else outer.eq(inner)
        m.d.comb += [neuron.state.eq(self.state), neuron.bias.eq(self.bias)]
        self.store(m, "states", self.state, self.late_advance, self.late_slot, neuron.next)
        self.store_trim(m, "bias", self.bias)
        return m


class Annealer(Bank):
    """Outputs come ``PhaseNeuron.latency`` cycles after their beat, as the states are stored.

    A tick must not begin before the last one's outputs have come. No neuron is ever ``opposed``.
    """

    REGISTERS = ("gain",)

    def __init__(self, design: Design, preload: Program | None) -> None:
        super().__init__(design, annealer_fields(), preload)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        design, beats = self.design, self.beats
        late, pull = delayed(m, beats, design, PhaseNeuron.latency), registered(m, self.level)
        noise, outputs = self._start_bits(m), []
        for index in range(design.lanes):
            m.submodules[f"lane{index}"] = lane = AnnealerLane(design, self.first_trims(index))
            drawn = noise[index : index + OFFSET_BITS]
            negative = Mux(self.mode.from_probe, ~self.pixels[index], drawn[-1])
            m.d.comb += [
                *lane.follow(self, index, late),
                lane.total.eq(self.totals[index]),
                lane.gain.eq(self.registers.gain),
                lane.pull.eq(pull),
                lane.initialise.eq(beats.initialise),
                lane.start.eq(Cat(drawn[:-1], negative)),
                self.states[index].eq(lane.state),
                self.terms[index].eq(lane.total + lane.bias.shift_left(1)),
                self.own[index].eq(lane.own),
                self.judged[index].eq(lane.judged),
            ]
            outputs.append(lane.next_output)
        m.d.comb += self.offer(late, outputs)
        return m

    def _start_bits(self, m: Module) -> Value:
        """A shift register's sequence from the coming beat's first neuron on, whatever the fold."""
        (length, near), lanes = START_TAPS, self.design.lanes
        state = Signal(length)
        bits: Value = state
        while len(bits) < lanes + length:
            more = Signal(near, name=f"start_bits_{len(bits)}")
            m.d.comb += more.eq(bits[-length:] ^ bits[-near:])
            bits = Cat(bits, more)
        m.d.sync += state.eq(Mux(self.beats.initialise, bits[lanes:], self.seed | 1))
        return bits
