"""The PLL network core: neurons and a synapse array behind one register map."""

from typing import Any

import numpy as np
from amaranth.build import Platform
from amaranth.hdl import Cat, Module, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pllonn.bus import pack_bits
from pllonn.design import MAX_GATEWARE_NEURONS, Block, Design
from pllonn.engine import Program
from pllonn.errors import require_within
from pllonn.hdl.arithmetic import select
from pllonn.hdl.bus import BUS, BusPort
from pllonn.hdl.bus.register_file import RegisterFile
from pllonn.hdl.core.bank import BANK_REGISTERS, NeuronBank
from pllonn.hdl.core.lock_detector import LockDetector
from pllonn.hdl.core.scorer import Scorer
from pllonn.hdl.core.sequencer import Sequencer
from pllonn.hdl.core.upload import Upload
from pllonn.hdl.layouts import MODE
from pllonn.hdl.loop_filter import LoopFilter, PiFilter
from pllonn.hdl.synapses.array import SynapseArray
from pllonn.program import padded_weights, registers_for
from pllonn.registers import Command, Status, core_registers, identification
from pllonn.settings import Settings


class Core(wiring.Component):
    """A network of PLL neurons, in the ``sync`` domain. ``pllonn.registers`` has its map.

    Reset is synchronous, and one cycle is enough. After it the core is idle, its registers hold
    the default settings, and it refuses to start until weights have been uploaded. With
    ``preload`` it holds that program's weights, settings and first probe instead, ready to start;
    reset does not bring back weights or trims that have since been overwritten.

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
        The oscillators' square waves, from flip-flops.
    """

    bus: BusPort
    done: Signal
    locked: Signal
    outputs: Signal

    def __init__(
        self,
        design: Design,
        *,
        preload: Program | None = None,
        loop_filter: type[LoopFilter] = PiFilter,
    ) -> None:
        require_within("neurons in gateware", design.neurons, 2, MAX_GATEWARE_NEURONS)
        if preload and preload.design != design:
            raise ValueError(f"the program was planned for {preload.design}, not {design}")
        self.design, self._preload, self._loop_filter = design, preload, loop_filter
        super().__init__(
            {"bus": In(BUS), "done": Out(1), "locked": Out(1), "outputs": Out(design.neurons)}
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        design, preload = self.design, self._preload
        m.submodules.registers = registers = RegisterFile(
            core_registers(design), init=self._reset_values()
        )
        m.submodules.sequencer = sequencer = Sequencer(design)
        m.submodules.upload = upload = Upload(design, loaded=preload is not None)
        m.submodules.array = array = self._array()
        m.submodules.neurons = bank = NeuronBank(
            design, loop_filter=self._loop_filter, preload=preload
        )
        m.submodules.lock_detector = detector = LockDetector(design)
        values, windows = registers.values, registers.windows
        mode: Any = MODE(values.mode)

        wiring.connect(m, wiring.flipped(self.bus), registers.bus)
        wiring.connect(m, windows.weights, upload.window)
        wiring.connect(m, upload.weights, array.weights)
        wiring.connect(m, windows.state, bank.state)
        wiring.connect(m, sequencer.beats, bank.beats)
        wiring.connect(m, sequencer.beats, detector.beats)
        if design.has(Block.TRIMS):
            wiring.connect(m, windows.trim, bank.trim)
        for name, value in identification(design).items():
            m.d.comb += getattr(values, name).eq(value)
        for name in BANK_REGISTERS:
            m.d.comb += getattr(bank.registers, name).eq(getattr(values, name))
        for name in ("ahead", "calibrate", "restart", "idle", "fetching"):
            m.d.comb += getattr(bank, name).eq(getattr(sequencer, name))
        for name in ("mode", "tick_limit", "restarts", "pace"):
            m.d.comb += getattr(sequencer, name).eq(getattr(values, name))
        push = sequencer.push
        if design.pipelined:
            push = Signal()
            m.d.sync += push.eq(sequencer.push)
        m.d.comb += [total.eq(sum_) for total, sum_ in zip(bank.totals, array.sums, strict=True)]
        m.d.comb += [
            upload.commit.eq(registers.written.commit),
            upload.checksum.eq(values.commit),
            array.rewind.eq(upload.begin),
            array.clear.eq(sequencer.clear),
            array.i.valid.eq(push),
            array.i.payload.eq(bank.outputs),
            array.ready.eq(sequencer.sums_ready),
            sequencer.sums_valid.eq(array.valid),
            sequencer.lock.eq(detector.lock),
            bank.mode.eq(mode),
            bank.probe.eq(self._probe(m, windows.probe)),
            detector.enabled.eq(~mode.anneal),
            detector.opposed.eq(bank.opposed),
            detector.quiet_ticks.eq(values.quiet_ticks),
            detector.ticks.eq(sequencer.ticks),
            values.ticks.eq(sequencer.ticks),
            values.lock_tick.eq(detector.lock_tick),
            self.locked.eq(detector.locked),
            self.outputs.eq(bank.outputs),
        ]
        _serve_bits(m, windows.answer, bank.judged)
        self._obey(m, registers, sequencer, upload)
        if design.has(Block.ANNEALER):
            self._score(m, registers, sequencer, bank)
        return m

    def _reset_values(self) -> dict[str, int]:
        if self._preload:
            seeded = self.design.has(Block.JITTER | Block.ANNEALER)
            return self._preload.registers | {"seed": int(self._preload.seeds[0]) if seeded else 0}
        detector = "multiplier" if self.design.has(Block.MULTIPLIER) else "slip-free"
        return registers_for(Settings.preset(detector=detector), self.design)

    def _array(self) -> SynapseArray:
        weights = padded_weights(self._preload) if self._preload else None
        if self.design.array == "parallel":
            from pllonn.hdl.synapses.parallel.array import ParallelArray

            return ParallelArray(self.design, weights=weights)
        from pllonn.hdl.synapses.event.array import EventArray

        return EventArray(self.design, weights=weights)

    def _probe(self, m: Module, window: BusPort) -> Signal:
        first = self._preload.probes[0] if self._preload else np.zeros(1)
        probe = Signal(self.design.neurons, init=int.from_bytes(pack_bits(first).data, "little"))
        m.d.comb += window.ready.eq(1)
        for word, bit in enumerate(range(0, len(probe), 32)):
            with m.If(window.valid & (window.address == word)):
                m.d.sync += probe[bit : bit + 32].eq(window.write_data)
        return probe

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

    def _score(
        self, m: Module, registers: RegisterFile, sequencer: Sequencer, bank: NeuronBank
    ) -> None:
        m.submodules.scorer = scorer = Scorer(self.design)
        wiring.connect(m, sequencer.beats, scorer.beats)
        score = Signal(signed(64))
        m.d.comb += [mine.eq(its) for mine, its in zip(scorer.totals, bank.totals, strict=True)]
        m.d.sync += scorer.forget.eq(sequencer.start)
        m.d.comb += [
            scorer.own.eq(bank.own),
            scorer.judged.eq(bank.judged),
            score.eq(scorer.score),
            Cat(registers.values.score_low, registers.values.score_high).eq(score),
        ]
        _serve_bits(m, registers.windows.best, scorer.best)


def _serve_bits(m: Module, window: BusPort, bits: Signal) -> None:
    words = [bits[k : k + 32] for k in range(0, len(bits), 32)]
    if len(words) == 1:
        m.d.comb += [window.read_data.eq(bits), window.ready.eq(1)]
        return
    m.d.sync += [
        window.read_data.eq(select(window.address, words)),
        window.ready.eq(window.valid & ~window.ready),
    ]
