"""The PLL network core: neurons and a synapse array behind one register map."""

from typing import Any

import numpy as np
from amaranth.build import Platform
from amaranth.hdl import Cat, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pllonn.bus import pack_bits
from pllonn.design import PAGE_NEURONS, RESTART_STRIDE, SCORING, SQUARE_WAVE, Design
from pllonn.hdl.arithmetic import registered
from pllonn.hdl.bus import BUS, BusPort
from pllonn.hdl.bus.register_file import RegisterFile
from pllonn.hdl.core.bank import Bank
from pllonn.hdl.core.beats import delayed
from pllonn.hdl.core.hold import Hold
from pllonn.hdl.core.lock_detector import LockDetector
from pllonn.hdl.core.neuron_bits import FoundBits, GivenBits
from pllonn.hdl.core.neurons import Neurons
from pllonn.hdl.core.outside import OutsidePins
from pllonn.hdl.core.reset import reset_values
from pllonn.hdl.core.scorer import Scorer
from pllonn.hdl.core.sequencer import Sequencer
from pllonn.hdl.core.side_port import NeuronScan, Side, side_signature
from pllonn.hdl.core.state_port import StatePort
from pllonn.hdl.core.timebase import Schedule
from pllonn.hdl.core.upload import Upload
from pllonn.hdl.layouts import anneals
from pllonn.hdl.neuron import Slots
from pllonn.hdl.synapses import array_kind
from pllonn.hdl.synapses.array import SynapseArray
from pllonn.program import Program
from pllonn.registers import Command, Mode, Status, core_registers, design_modes, identification
from pllonn.state import trim_fields


class Core(wiring.Component):
    """A network of PLL neurons, in the ``sync`` domain. ``pllonn.registers`` has its map.

    Reset is synchronous, and one cycle is enough. After it the core is idle, its registers hold
    the default settings, and it refuses to start until weights have been uploaded. With
    ``preload`` it holds that program's weights, settings and first probe instead, ready to start;
    once those weights have been overwritten, it too needs an upload after reset. ``slots`` give the
    neurons a ``loop_filter`` or a ``detector`` of your own.

    While it is busy it refuses every command but STOP and ACKNOWLEDGE, and drops weights and
    trims. Other registers take effect at once, so leave them alone during a run.

    Members
    -------
    bus : In(BUS)
    done : Out(1)
        Rises when a run halts. Falls on ACKNOWLEDGE, START or RESUME.
    locked : Out(1)
        The lock flag: stays up until the next start.
    outputs : Out(design.neurons)
        The oscillators' square waves, from flip-flops; at most the first ``PAGE_NEURONS``.
    inputs : In(len(design.outside))
        If there are outside neurons: their square waves, which are synchronized here. Such a core
        must keep time, so after reset it makes a tick every ``pace`` clocks, or as often as it can.
    side : In(side_signature(design))
        With ``side_port``: the short cuts for a block that runs the core without a host.
    """

    bus: BusPort
    done: Signal
    locked: Signal
    outputs: Signal
    inputs: Signal
    side: Side

    def __init__(
        self,
        design: Design,
        *,
        preload: Program | None = None,
        pace: int = 0,
        side_port: bool = False,
        **slots: Any,
    ) -> None:
        design.require_buildable()
        if preload and preload.design != design:
            raise ValueError(f"the program was planned for {preload.design}, not {design}")
        self.design, self._preload, self._slots = design, preload, Slots(**slots)
        shown = min(design.neurons, PAGE_NEURONS)
        members = {"bus": In(BUS), "done": Out(1), "locked": Out(1), "outputs": Out(shown)}
        if design.outside:
            members["inputs"] = In(len(design.outside))
        if side_port:
            members["side"] = In(side_signature(design))
        self._pace = pace
        super().__init__(members)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        design, preload, kind = self.design, self._preload, array_kind(self.design)
        m.submodules.registers = registers = RegisterFile(
            core_registers(design), init=reset_values(design, preload, self._pace)
        )
        m.submodules.sequencer = sequencer = Sequencer(design)
        m.submodules.upload = upload = Upload(
            words=kind.upload_length(), counted=design.wired, preloaded=bool(preload)
        )
        m.submodules.array = array = kind.gateware(preload)
        m.submodules.neurons = bank = Neurons(design, self._slots, preload)
        values = registers.values
        only_mode = 0 if design.has(SQUARE_WAVE) else int(Mode.PHASE_DOMAIN)

        wiring.connect(m, wiring.flipped(self.bus), registers.bus)
        wiring.connect(m, registers.windows.weights, upload.window)
        wiring.connect(m, upload.weights, array.weights)
        outputs = bank.o
        if design.outside:
            m.submodules.outside = outside = OutsidePins(design)
            wiring.connect(m, registers.windows.outside, outside.window)
            wiring.connect(m, outputs, outside.i)
            m.d.comb += outside.pins.eq(self.inputs)
            outputs = outside.o
        wiring.connect(m, outputs, array.i)
        for name, value in identification(design).items():
            m.d.comb += getattr(values, name).eq(value)
        for name in ("active", "tick_limit", "restarts", "pace"):
            m.d.comb += getattr(sequencer, name).eq(getattr(values, name))
        m.d.comb += [
            upload.commit.eq(registers.written.commit),
            upload.checksum.eq(values.commit),
            array.rewind.eq(upload.begin),
            array.clear.eq(sequencer.clear),
            array.ready.eq(sequencer.sums_ready),
            sequencer.mode.eq(values.mode & int(design_modes(design)) | only_mode),
            sequencer.sums_valid.eq(array.valid),
            values.ticks.eq(sequencer.ticks),
        ]
        if design.carries_sums:
            m.d.comb += array.forget.eq(values.active != registered(m, values.active))
        if design.delays_wires:
            m.d.comb += array.calibrate.eq(sequencer.beats.calibrate)
        self._obey(m, registers, sequencer, upload)
        self._feed(m, registers, sequencer, array.sums, bank)
        self._open_state(m, registers, sequencer, bank)
        if design.has(SQUARE_WAVE):
            self._detect_lock(m, registers, sequencer, bank)
        if design.has(SCORING):
            self._cool(m, registers, sequencer, bank)
        answer = self._keep_answer(m, registers, sequencer, bank)
        self._show_outputs(m, array)
        if hasattr(self, "side"):
            m.d.comb += [
                self.side.active.eq(values.active),
                self.side.loaded.eq(upload.loaded),
                self.side.idle.eq(sequencer.idle),
                self.side.stepping.eq(sequencer.beats.stepping & ~sequencer.idle),
                self.side.answer_write.eq(answer.writes),
                self.side.answer_slot.eq(answer.beats.slot),
                self.side.answer_bits.eq(answer.bits),
            ]
        return m

    def _feed(
        self,
        m: Module,
        registers: RegisterFile,
        sequencer: Sequencer,
        sums: list[Signal],
        bank: Bank,
    ) -> None:
        """Give the neurons their beats, settings, seed, probe and sums."""
        init = _first_row(self._preload.probes if self._preload else None)
        m.submodules.probe = probe = GivenBits(self.design, init=init)
        wiring.connect(m, registers.windows.probe, probe.window)
        wiring.connect(m, sequencer.beats, probe.beats, bank.beats)
        values, seed = registers.values, Signal(32)
        with m.If(sequencer.start):
            m.d.sync += seed.eq(values.seed)
        with m.Elif(sequencer.restart):
            m.d.sync += seed.eq(seed + RESTART_STRIDE)
        m.d.comb += [bank.mode.eq(sequencer.mode), bank.seed.eq(seed), bank.pixels.eq(probe.bits)]
        m.d.comb += [getattr(bank.registers, n).eq(getattr(values, n)) for n in bank.names]
        m.d.comb += [total.eq(sum_) for total, sum_ in zip(bank.totals, sums, strict=True)]

    def _open_state(
        self, m: Module, registers: RegisterFile, sequencer: Sequencer, bank: Bank
    ) -> None:
        m.submodules.port = port = StatePort(self.design)
        wiring.connect(m, registers.windows.state, port.state)
        if trim_fields(self.design):
            wiring.connect(m, registers.windows.trim, port.trim)
        m.d.comb += [port.word.eq(registers.values.state_word), port.idle.eq(sequencer.idle)]
        m.d.comb += [sequencer.idle_slot.eq(port.slot), bank.trim_data.eq(port.trim.write_data)]
        for lane, state in enumerate(port.states):
            m.d.comb += state.eq(bank.states[lane])
            m.d.comb += bank.trim_writes[lane].eq(port.trim_writes[lane])
        if not hasattr(self, "side"):
            return
        # Both give zeros between their accesses.
        m.submodules.scan = scan = NeuronScan(self.design)
        wiring.connect(m, wiring.flipped(self.side.scan), scan.port)
        m.d.comb += sequencer.idle_slot.eq(port.slot | scan.slot)
        m.d.comb += [scan.bus_data.eq(port.trim.write_data), bank.trim_data.eq(scan.trim_data)]
        for lane, phase in enumerate(scan.phases):
            m.d.comb += phase.eq(bank.states[lane])
            m.d.comb += bank.trim_writes[lane].eq(port.trim_writes[lane] | scan.trim_writes[lane])

    def _detect_lock(
        self, m: Module, registers: RegisterFile, sequencer: Sequencer, bank: Bank
    ) -> None:
        """Lock is judged among the neurons that are not held, and only after any release."""
        held = _first_row(self._preload.held if self._preload else None)
        m.submodules.hold = hold = Hold(self.design, init=held)
        wiring.connect(m, registers.windows.hold, hold.window)
        m.submodules.lock_detector = detector = LockDetector(self.design)
        wiring.connect(m, sequencer.beats, detector.beats, hold.beats)
        m.d.comb += [
            hold.enabled.eq(sequencer.mode.hold),
            hold.release.eq(registers.values.release),
            hold.ticks.eq(sequencer.ticks),
            bank.held.eq(hold.held),
            detector.enabled.eq(~anneals(sequencer.mode) & ~hold.pending),
            detector.opposed.eq(bank.opposed),
            detector.quiet_ticks.eq(registers.values.quiet_ticks),
            detector.ticks.eq(sequencer.ticks),
            registers.values.lock_tick.eq(detector.lock_tick),
            sequencer.lock.eq(detector.lock),
            self.locked.eq(detector.locked),
        ]

    def _cool(self, m: Module, registers: RegisterFile, sequencer: Sequencer, bank: Bank) -> None:
        m.submodules.schedule = schedule = Schedule(self.design)
        wiring.connect(m, sequencer.beats, schedule.beats)
        for name in ("dither", "cooling", "redraw"):
            m.d.comb += getattr(schedule, name).eq(getattr(registers.values, name))
        m.d.comb += [
            schedule.anneal.eq(anneals(sequencer.mode)),
            schedule.geometric.eq(sequencer.mode.geometric),
            bank.draw.eq(schedule.draw),
            bank.level.eq(schedule.amplitude),
        ]

    def _keep_answer(
        self, m: Module, registers: RegisterFile, sequencer: Sequencer, bank: Bank
    ) -> FoundBits:
        """Store the judged outputs: on every tick or, when annealing, on each that scores best."""
        design, values, windows = self.design, registers.values, registers.windows
        m.submodules.answer = answer = FoundBits(design)
        wiring.connect(m, windows.answer, answer.window)
        if not design.has(SCORING):
            wiring.connect(m, sequencer.beats, answer.beats)
            m.d.comb += [answer.keep.eq(1), answer.bits.eq(bank.judged)]
            return answer
        m.submodules.scorer = scorer = Scorer(design)
        wiring.connect(m, sequencer.beats, scorer.beats)
        wiring.connect(m, delayed(m, sequencer.beats, design, scorer.latency), answer.beats)
        m.d.comb += [mine.eq(its) for mine, its in zip(scorer.terms, bank.terms, strict=True)]
        m.d.sync += [scorer.forget.eq(sequencer.start), answer.bits.eq(registered(m, bank.judged))]
        m.d.comb += [
            scorer.own.eq(bank.own),
            scorer.target.eq(Cat(values.target_low, values.target_high)),
            sequencer.reached.eq(scorer.reached),
            values.restarts_left.eq(sequencer.restarts_left),
            answer.keep.eq(scorer.better | ~anneals(sequencer.mode)),
            Cat(values.score_low, values.score_high).eq(scorer.score),
            windows.best.ready.eq(answer.window.ready),
            windows.best.read_data.eq(answer.window.read_data),
        ]
        # All windows have one address, so a second view needs no more than this.
        with m.If(windows.best.valid):
            m.d.comb += answer.window.valid.eq(1)
        return answer

    def _show_outputs(self, m: Module, array: SynapseArray) -> None:
        """Nothing else reads these flip-flops, so synthesis keeps only those that are wired up."""
        beat, lanes = array.i.payload, self.design.lanes
        for slot, first in enumerate(range(0, len(self.outputs), lanes)):
            with m.If(array.i.valid & (beat.slot == slot)):
                m.d.sync += self.outputs[first : first + lanes].eq(beat.levels)
        with m.If(array.clear):
            m.d.sync += self.outputs.eq(0)

    def _obey(
        self, m: Module, registers: RegisterFile, sequencer: Sequencer, upload: Upload
    ) -> None:
        """Decode commands, and report the status and the clock count."""
        values, idle = registers.values, sequencer.idle

        def given(command: Command) -> Value:
            return registers.written.command & values.command[command.bit_length() - 1]

        resumable, refused, was_busy = Signal(), Signal(), Signal()
        start = given(Command.START) & idle & upload.loaded
        resume = given(Command.RESUME) & idle & resumable & ~given(Command.START)
        begin = given(Command.UPLOAD) & idle & ~given(Command.START) & ~given(Command.RESUME)
        m.d.comb += [sequencer.start.eq(start), sequencer.resume.eq(resume)]
        m.d.sync += [upload.begin.eq(begin), sequencer.stop.eq(given(Command.STOP))]
        with m.If(registers.written.command):
            wanted = given(Command.START) | given(Command.RESUME) | given(Command.UPLOAD)
            m.d.sync += refused.eq(wanted & ~(start | resume | begin))
        with m.If(start | begin):
            m.d.sync += resumable.eq(start)
        m.d.sync += was_busy.eq(~idle)
        with m.If(start | resume | given(Command.ACKNOWLEDGE)):
            m.d.sync += self.done.eq(0)
        with m.If(was_busy & idle & ~(start | resume)):
            m.d.sync += self.done.eq(1)

        clocks = Signal(33)
        with m.If(start):
            m.d.sync += clocks.eq(0)
        with m.Elif(~idle & ~clocks[-1]):
            m.d.sync += clocks.eq(clocks + 1)
        flags = {
            Status.BUSY: ~idle | was_busy,
            Status.DONE: self.done,
            Status.LOCKED: self.locked,
            Status.LOADED: upload.loaded,
            Status.REFUSED: refused,
        }
        m.d.comb += [
            values.status.eq(Cat(flags[flag] for flag in Status)),
            values.clocks.eq(clocks | clocks[-1].replicate(32)),
        ]


def _first_row(bits: np.ndarray | None) -> int:
    return 0 if bits is None else int.from_bytes(pack_bits(bits[0]).data, "little")
