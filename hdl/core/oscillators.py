"""The bank of square-wave neurons, with the signals that they share."""

from collections.abc import Mapping, Sequence
from typing import Any

from amaranth.build import Platform
from amaranth.hdl import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pllonn.design import NEURON_STRIDE, SECTOR_BITS, Block, Design
from pllonn.hdl.core.bank import Bank, Lane
from pllonn.hdl.core.beats import delayed, tick_ends
from pllonn.hdl.core.timebase import LeakTimer
from pllonn.hdl.layouts import (
    SHARED_REGISTERS,
    controls_layout,
    state_layout,
    trim_layout,
    wire_registers,
)
from pllonn.hdl.neuron import MultiplierNeuron, Neuron, Slots, beat_members
from pllonn.hdl.phase_correction import FastClock
from pllonn.program import Program
from pllonn.state import oscillator_fields


class OscillatorLane(Lane):
    """Step one ``Neuron`` on each beat. Besides these it has the neuron's ``beat_members``.

    Members
    -------
    advance : In(1)
    slot : In(range(design.fold))
        Store the next state here. The phase follows on the late beat.
    state : Out(state_layout(design))
    """

    advance: Signal
    slot: Signal
    state: Any
    controls: Any
    total: Signal
    black: Signal
    held: Signal
    salt: Signal
    next_output: Signal

    def __init__(
        self, design: Design, slots: Slots, trims: Mapping[str, Sequence[int]] | None = None
    ) -> None:
        self._slots = slots
        own = {"advance": In(1), "slot": In(range(design.fold)), "state": Out(state_layout(design))}
        super().__init__(design, trims or {}, own | beat_members(design))

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        design = self.design
        kind = MultiplierNeuron if design.has(Block.MULTIPLIER) else Neuron
        m.submodules.neuron = neuron = kind(design, self._slots)
        for name, member in beat_members(design).items():
            inner, outer = getattr(neuron, name), getattr(self, name)
            m.d.comb += inner.eq(outer) if member.flow == In else outer.eq(inner)
        m.d.comb += neuron.state.eq(self.state)
        # The phase is the state's first field, and the only one that may come late.
        bits, now, then = len(self.state.phase), self.state.as_value(), neuron.next.as_value()
        self.store(m, "states", now[bits:], self.advance, self.slot, then[bits:])
        self.store(m, "phases", now[:bits], self.late_advance, self.late_slot, then[:bits])
        for name, _ in trim_layout(design):
            self.store_trim(m, str(name), neuron.trim[name])
        return m


class Oscillators(Bank):
    """Outputs come a cycle after their beat, or two if ``design.pipelined``."""

    REGISTERS = (*SHARED_REGISTERS, "leak_rate", "divide")

    def __init__(self, design: Design, slots: Slots, preload: Program | None) -> None:
        self._slots = slots
        super().__init__(design, oscillator_fields(design), preload)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        design, beats = self.design, self.beats
        lanes = [
            OscillatorLane(design, self._slots, self.first_trims(index))
            for index in range(design.lanes)
        ]
        controls, late = self._controls(m, lanes[0]), delayed(m, beats, design, design.pipelined)
        for index, lane in enumerate(lanes):
            m.submodules[f"lane{index}"] = lane
            m.d.comb += [
                *lane.follow(self, index, late),
                lane.controls.eq(controls),
                lane.advance.eq(beats.advance),
                lane.slot.eq(beats.slot),
                lane.total.eq(self.totals[index]),
                lane.held.eq(self.held[index]),
                lane.black.eq(self.pixels[index]),
                self.states[index].eq(lane.state),
                self.terms[index].eq(lane.total),
            ]
            for name in ("own", "opposed", "judged"):
                m.d.comb += getattr(self, name)[index].eq(getattr(lane, name))
        if design.has(Block.JITTER | Block.DITHER):
            self._salt(m, lanes)
        m.d.sync += self.offer(late, [lane.next_output for lane in lanes])
        return m

    def _controls(self, m: Module, first_lane: OscillatorLane) -> Any:
        design, registers = self.design, self.registers
        controls: Any = Signal(controls_layout(design))
        m.submodules.leak_timer = timer = LeakTimer(design)
        wiring.connect(m, wiring.flipped(self.beats), timer.beats)
        for name in (*SHARED_REGISTERS, *wire_registers(design)):
            m.d.comb += controls[name].eq(getattr(registers, name))
        m.d.comb += [
            timer.rate.eq(registers.leak_rate),
            controls.leak.eq(timer.leak),
            controls.mode.eq(self.mode),
            controls.initialise.eq(self.beats.initialise),
            controls.calibrate.eq(self.beats.calibrate),
        ]
        draw = self.draw & self.mode.anneal
        m.d.comb += controls.amplitude.eq(self.level)
        m.d.comb += [controls.draw.eq(draw), controls.stir.eq(draw | (registers.jitter != 0))]
        if design.has(Block.SAMPLING_FLOP):
            m.d.comb += controls.fast_clock.eq(self._fast_clock(m, first_lane))
        return controls

    def _fast_clock(self, m: Module, first_lane: OscillatorLane) -> Signal:
        design, beats = self.design, self.beats
        m.submodules.fast_clock = clock = FastClock(lag=design.lag)
        phase = first_lane.state.phase[design.phase_bits - SECTOR_BITS : design.phase_bits]
        if design.fold == 1:
            m.d.comb += clock.phase.eq(phase)
        else:
            with m.If(beats.advance & beats.first):
                m.d.sync += clock.phase.eq(phase)
        m.d.comb += [
            clock.clear.eq(beats.initialise),
            clock.tick.eq(tick_ends(beats)),
            clock.divide.eq(self.registers.divide),
        ]
        return clock.enable

    def _salt(self, m: Module, lanes: list[OscillatorLane]) -> None:
        """Seed each neuron's noise with ``seed + neuron * NEURON_STRIDE``, whatever the fold."""
        base = Signal(32)
        m.d.sync += base.eq(self.seed)
        with m.If(self.beats.initialise & ~self.beats.last):
            m.d.sync += base.eq(base + len(lanes) * NEURON_STRIDE % 2**32)
        for index, lane in enumerate(lanes):
            m.d.comb += lane.salt.eq(base + index * NEURON_STRIDE % 2**32)
