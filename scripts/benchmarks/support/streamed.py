"""The clocks from one answer to the next, when probes are streamed into the gateware."""

from dataclasses import asdict
from typing import Any

import numpy as np
from amaranth.build import Platform
from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.wiring import In

from pllonn.bus import Read, Wait, Words, Write, pack_bits
from pllonn.design import Design
from pllonn.errors import DeviceError
from pllonn.hdl.bus import BUS, BusPort
from pllonn.hdl.core import Core
from pllonn.hdl.stream import Streams
from pllonn.hdl.stream.words import USER, WORD_BITS
from pllonn.hdl.synapses import array_kind
from pllonn.scripts.benchmarks.support.clock_counts import Job
from pllonn.settings import Settings
from pllonn.sim.cxxrtl.bus import CompiledBus
from pllonn.sim.cxxrtl.deposit import DepositingDriver
from pllonn.sim.model import ModelEngine

# The bench's own registers lie where the core has none. Reading `_STAMP` takes an answer's word.
_BENCH = 0x0800
_PUSH, _GO, _PENDING, _DATA, _STAMP = range(_BENCH, _BENCH + 5)
_LEAST_DEPTH = 4096


class _Bench(wiring.Component):
    """A core whose streams run between two queues, so that neither ever stalls."""

    bus: BusPort

    def __init__(self, design: Design, depth: int) -> None:
        self._design, self._depth = design, depth
        super().__init__({"bus": In(BUS)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.core = core = Core(self._design, side_port=True)
        streams = Streams(self._design)
        streams.attach(m, core)
        m.submodules.probes = probes = SyncFIFOBuffered(width=WORD_BITS, depth=self._depth)
        m.submodules.answers = answers = SyncFIFOBuffered(width=2 * WORD_BITS, depth=self._depth)
        bus, word = self.bus, streams.answers.payload
        going, clock, pushed = Signal(), Signal(WORD_BITS - USER.size), Signal(32)
        m.d.sync += [clock.eq(clock + going), pushed.eq(pushed + probes.w_en)]
        m.d.comb += [
            probes.w_data.eq(bus.write_data),
            probes.r_en.eq(streams.probes.ready & going),
            streams.probes.valid.eq(probes.r_rdy & going),
            streams.probes.payload.data.eq(probes.r_data),
            streams.answers.ready.eq(1),
            answers.w_en.eq(streams.answers.valid),
            answers.w_data.eq(Cat(word.data, word.user, clock)),
        ]
        wiring.connect(m, wiring.flipped(bus), streams.host)
        with m.If(bus.address >> 3 == _BENCH >> 3):
            m.d.comb += [streams.host.valid.eq(0), bus.ready.eq(1)]
            m.d.comb += probes.w_en.eq(bus.valid & (bus.address == _PUSH))
            m.d.comb += answers.r_en.eq(bus.valid & (bus.address == _STAMP))
            m.d.sync += going.eq(going | bus.valid & (bus.address == _GO))
            half: Any = answers.r_data.word_select(bus.address == _STAMP, WORD_BITS)
            pending = (answers.r_level != pushed) | ~answers.r_rdy
            m.d.comb += bus.read_data.eq(Mux(bus.address == _PENDING, pending, half))
        return m


class _BenchBus(CompiledBus):
    """Weights are deposited one level down."""

    def width(self, path: str) -> int:
        return super().width(f"core {path}")

    def deposit(self, path: str, words: Words) -> None:
        super().deposit(f"core {path}", words)


def clocks_between_answers(design: Design, job: Job, preset: str) -> float:
    """Stream a job through the compiled gateware. Every answer and flag must equal the model's."""
    settings, words = Settings.preset(preset), pack_bits(job.probes > 0)
    program = job.network.plan(job.probes, settings, design)
    depth = max(_LEAST_DEPTH, 1 << words.size.bit_length())
    patience = len(words) * (program.stops[-1] + 64) * array_kind(design).slowest_tick()
    with _BenchBus(f"streamed {design!r} {depth}", lambda: _Bench(design, depth)) as bus:
        DepositingDriver(bus).load(program)
        pushes = [Write(_PUSH, word) for word in words.reshape(-1, 1)]
        bus.transact([*pushes, Write(_GO, words[0, :1]), Wait(_PENDING, 1, patience)])
        read = np.reshape(bus.transact([Read(_DATA, 2)] * words.size), (*words.shape, 2))
    answers, stamps = read[..., 0], read[:, -1, 1].astype(int)
    model = job.network.recall(job.probes, settings, engine=ModelEngine(**asdict(design))).runs
    same = (answers == pack_bits(model.patterns > 0)).all(axis=1)
    if wrong := np.count_nonzero(~same | (stamps % 2**USER.size != model.locked)):
        raise DeviceError(f"{wrong} of {len(words)} streamed answers differ from the model's")
    return float(np.diff(stamps >> USER.size).mean())
