"""All of a core's neurons, with the signals that they share."""

from typing import Any

import numpy as np
from amaranth.build import Platform
from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pllonn.design import SECTOR_BITS, Block, Design
from pllonn.engine import Program
from pllonn.hdl.arithmetic import registered, select
from pllonn.hdl.bus import BUS, BusPort
from pllonn.hdl.core.beats import Beats, beat_signature, gather, late_beats, tick_ends
from pllonn.hdl.core.lane import Lane
from pllonn.hdl.core.state_port import StatePort
from pllonn.hdl.core.timebase import LeakTimer, Salts, Schedule
from pllonn.hdl.layouts import MODE, SHARED_REGISTERS, controls_layout
from pllonn.hdl.loop_filter import LoopFilter
from pllonn.hdl.phase_correction import FastClock
from pllonn.registers import core_registers

BANK_REGISTERS = (
    *SHARED_REGISTERS,
    *("active", "leak_rate", "divide", "seed", "dither", "cooling", "redraw", "state_word"),
)


class NeuronBank(wiring.Component):
    """The lanes, fed from the registers and stepped on the sequencer's beats.

    Members
    -------
    beats, ahead, calibrate, restart, idle, fetching : In
        From the ``Sequencer``.
    mode : In(MODE)
    registers
        An input for each of ``BANK_REGISTERS``.
    probe : In(design.neurons)
    totals : In(signed(design.delivered_bits)).array(design.lanes)
    state, trim : In(BUS)
        The indexed port.
    own, opposed : Out(design.lanes)
        From each lane's ``Neuron``, on this beat.
    outputs, judged : Out(design.neurons)
        Gathered beat by beat, and whole on the cycle after a tick; ``outputs`` on the one after
        that if ``design.pipelined``. Inactive outputs are low.
    """

    beats: Beats
    ahead: Signal
    calibrate: Signal
    restart: Signal
    idle: Signal
    fetching: Signal
    mode: Any
    registers: Any
    probe: Signal
    totals: list[Signal]
    state: BusPort
    trim: BusPort
    own: Signal
    opposed: Signal
    outputs: Signal
    judged: Signal

    def __init__(
        self, design: Design, *, loop_filter: type[LoopFilter], preload: Program | None
    ) -> None:
        self._design, self._loop_filter = design, loop_filter
        self._trims = {name: rows[0] for name, rows in preload.trims.items()} if preload else {}
        registers = core_registers(design)
        super().__init__(
            dict.fromkeys(("calibrate", "restart", "idle", "fetching"), In(1))
            | {
                "beats": In(beat_signature(design)),
                "ahead": In(range(design.fold)),
                "mode": In(MODE),
                "registers": In(
                    wiring.Signature({name: Out(registers[name].bits) for name in BANK_REGISTERS})
                ),
                "probe": In(design.neurons),
                "totals": In(signed(design.delivered_bits)).array(design.lanes),
                "state": In(BUS),
                "trim": In(BUS),
                "own": Out(design.lanes),
                "opposed": Out(design.lanes),
                "outputs": Out(design.neurons),
                "judged": Out(design.neurons),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        design, beats = self._design, self.beats
        lanes = [self._lane(index) for index in range(design.lanes)]
        m.submodules.port = port = StatePort(design)
        wiring.connect(m, wiring.flipped(self.state), port.state)
        wiring.connect(m, wiring.flipped(self.trim), port.trim)
        m.d.comb += [port.word.eq(self.registers.state_word), port.idle.eq(self.idle)]

        controls, late = self._controls(m, lanes[0]), late_beats(m, beats, design)
        fetch, fetch_slot, pixels = Signal(), Signal.like(self.ahead), Signal(design.lanes)
        rows = [self.probe[k : k + design.lanes] for k in range(0, design.neurons, design.lanes)]
        m.d.comb += [
            fetch.eq(beats.advance | self.fetching),
            fetch_slot.eq(Mux(self.fetching, port.slot, self.ahead)),
            pixels.eq(select(beats.slot, rows)),
        ]
        for index, lane in enumerate(lanes):
            m.submodules[f"lane{index}"] = lane
            m.d.comb += [
                lane.controls.eq(controls),
                lane.fetch.eq(fetch),
                lane.fetch_slot.eq(fetch_slot),
                lane.advance.eq(beats.advance),
                lane.slot.eq(beats.slot),
                lane.late_advance.eq(late.advance),
                lane.late_slot.eq(late.slot),
                lane.total.eq(self.totals[index]),
                lane.black.eq(pixels[index]),
                lane.trim_write.eq(port.trim_writes[index]),
                lane.trim_data.eq(self.trim.write_data),
                port.states[index].eq(lane.state),
            ]
        if design.has(Block.JITTER | Block.ANNEALER):
            self._seed(m, lanes)
        m.d.comb += [
            self.own.eq(Cat(lane.own for lane in lanes)),
            self.opposed.eq(Cat(lane.opposed for lane in lanes)),
        ]
        outputs = Cat(lane.next_output for lane in lanes) & self._active_on_beat(m)
        gather(m, late, self.outputs, list(outputs))
        gather(m, beats, self.judged, [lane.judged for lane in lanes])
        return m

    def _lane(self, index: int) -> Lane:
        trims = {
            name: np.asarray(values)[index :: self._design.lanes].tolist()
            for name, values in self._trims.items()
        }
        return Lane(self._design, loop_filter=self._loop_filter, trims=trims)

    def _active_on_beat(self, m: Module) -> Value:
        """A bit for each lane, set if the neuron whose output it now gives is active."""
        lanes = self._design.lanes
        # Active neurons from the coming beat's first on; negative if none.
        count = Signal(signed((lanes * self._design.fold).bit_length() + 1))
        with m.If(self.fetching | self.beats.advance & self.beats.last):
            m.d.sync += count.eq(self.registers.active)
        with m.Elif(self.beats.advance):
            m.d.sync += count.eq(count - lanes)
        low = (lanes - 1).bit_length()
        some, every = Signal(lanes), Const(2**lanes - 1)
        m.d.comb += some.eq(~(every << count[:low]))
        active = Mux(count[-1], 0, Mux(count[low:].any(), every, some))
        return registered(m, active) if self._design.pipelined else active

    def _controls(self, m: Module, first_lane: Lane) -> Any:
        design, registers = self._design, self.registers
        controls: Any = Signal(controls_layout(design))
        m.submodules.leak_timer = timer = LeakTimer(design)
        wiring.connect(m, wiring.flipped(self.beats), timer.beats)
        m.d.comb += [controls[name].eq(getattr(registers, name)) for name in SHARED_REGISTERS]
        m.d.comb += [
            timer.rate.eq(registers.leak_rate),
            controls.leak.eq(timer.leak),
            controls.mode.eq(self.mode),
            controls.initialise.eq(self.beats.initialise),
            controls.calibrate.eq(self.calibrate),
        ]
        draw: Any = 0
        if design.has(Block.ANNEALER):
            m.submodules.schedule = schedule = Schedule(design)
            wiring.connect(m, wiring.flipped(self.beats), schedule.beats)
            draw = schedule.draw
            m.d.comb += [
                schedule.anneal.eq(self.mode.anneal),
                schedule.geometric.eq(self.mode.geometric),
                schedule.dither.eq(registers.dither),
                schedule.cooling.eq(registers.cooling),
                schedule.redraw.eq(registers.redraw),
                controls.amplitude.eq(schedule.amplitude),
            ]
        m.d.comb += [controls.draw.eq(draw), controls.stir.eq(draw | (registers.jitter != 0))]
        if design.has(Block.SAMPLING_FLOP):
            m.d.comb += controls.fast_clock.eq(self._fast_clock(m, first_lane))
        return controls

    def _fast_clock(self, m: Module, first_lane: Lane) -> Signal:
        design, beats = self._design, self.beats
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

    def _seed(self, m: Module, lanes: list[Lane]) -> None:
        m.submodules.salts = salts = Salts(self._design)
        wiring.connect(m, wiring.flipped(self.beats), salts.beats)
        m.d.comb += [
            salts.idle.eq(self.idle),
            salts.restart.eq(self.restart),
            salts.seed.eq(self.registers.seed),
        ]
        m.d.comb += [lane.salt.eq(salt) for lane, salt in zip(lanes, salts.salts, strict=True)]
