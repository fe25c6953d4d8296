"""cocotb: an export's streams under cocotbext-axi, on either bus. test_stream.py runs it."""

import logging
import random

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.task import bridge
from cocotb.triggers import ClockCycles, FallingEdge, First, RisingEdge
from cocotbext.axi import (
    AxiLiteBus,
    AxiLiteMaster,
    AxiStreamBus,
    AxiStreamFrame,
    AxiStreamSink,
    AxiStreamSource,
)

from pllonn import (
    Command,
    Design,
    Driver,
    ModelEngine,
    Settings,
    flip,
    plan,
    random_patterns,
    run,
    train,
)
from pllonn.bus import pack_bits
from pllonn.registers import core_registers
from pllonn.sim.cocotb_axi import AxiBus
from pllonn.sim.cocotb_bus import CLOCK_NS
from pllonn.sim.cocotb_wishbone import WishboneBus, wishbone_manager

LOCKED, SHORT = 1, 2
FAST = Settings.preset("fast", timeout=2)
# The network of the preloaded core.
STORED = train([[1, -1, -1, 1, 1, -1]], rule="hebb")
limited = cocotb.test(timeout_time=20, timeout_unit="ms")


class Bench:
    """The two streams, stalled at random, and the host's bus."""

    def __init__(self, dut):
        self.dut, self.rng, wishbone = dut, random.Random(0), hasattr(dut, "wb_clk_i")
        self.clock, self._reset = (
            (dut.wb_clk_i, dut.wb_rst_i) if wishbone else (dut.aclk, dut.aresetn)
        )
        self._resetting = wishbone
        logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.WARNING)
        clocking = self.clock, self._reset, self._resetting
        self.source = AxiStreamSource(
            AxiStreamBus.from_prefix(dut, "s_axis"), *clocking, byte_lanes=1
        )
        self.sink = AxiStreamSink(AxiStreamBus.from_prefix(dut, "m_axis"), *clocking, byte_lanes=1)
        if not wishbone:
            self.bus = AxiBus(AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axi"), *clocking))

    async def power_up(self):
        Clock(self.clock, CLOCK_NS, unit="ns", impl="gpi").start(start_high=False)
        await self.reset()
        if self._resetting:
            self.bus = WishboneBus(wishbone_manager(self.dut))
        for port in ("s_axis_tready", "m_axis_tvalid", "m_axis_tlast", "m_axis_tuser", "irq"):
            assert getattr(self.dut, port).value == 0
        for end in (self.source, self.sink):
            end.set_pause_generator(self._stalls())
        cocotb.start_soon(self._answers_stand_until_taken())
        return self

    async def reset(self):
        self._reset.value = self._resetting
        if self._resetting:
            self.dut.wb_cyc_i.value = self.dut.wb_stb_i.value = 0
        await RisingEdge(self.clock)
        await FallingEdge(self.clock)
        self._reset.value = not self._resetting

    def _stalls(self):
        """Mostly short, and now and then for longer than several runs."""
        while True:
            yield from [False] * self.rng.choice([1, 1, 2, 30])
            yield from [True] * self.rng.choices([1, 3, 900], [30, 15, 1])[0]

    async def _answers_stand_until_taken(self):
        ports = [getattr(self.dut, f"m_axis_t{name}") for name in ("valid", "data", "last", "user")]
        stalled = None
        while True:
            if not stalled and not ports[0].value:
                await RisingEdge(ports[0])
            await RisingEdge(self.clock)
            now = [int(port.value) for port in ports]
            assert stalled in (None, now)
            taken = self.dut.m_axis_tready.value or self._reset.value == self._resetting
            stalled = now if now[0] and not taken else None

    async def connect(self):
        self.driver = await bridge(Driver)(self.bus)
        self.design = self.driver.design

    async def load(self, weights):
        self.weights = weights
        await bridge(self.driver.load)(plan(weights, np.ones(len(weights)), FAST, self.design))

    async def remember(self, size):
        self.network = train(random_patterns(1 + size // 12, size, size), rule="projection")
        await self.load(self.network.weights)

    def probes(self, count):
        """Damaged patterns of either polarity, some so much that their runs do not lock."""
        patterns = np.resize(self.network.patterns, (count, self.network.pixels))
        shares = [0.5 if row % 2 else 0.15 for row in range(count)]
        return np.vstack(
            [flip(patterns[[k]], share, k) * (-1) ** (k // 2) for k, share in enumerate(shares)]
        )

    async def expect(self, probes, *, short=False):
        """One packet, which holds the model's answers to these probes."""
        runs = run(self.weights, probes, FAST, engine=ModelEngine(build=self.design.build))
        words = pack_bits(runs.patterns > 0)
        users = np.repeat(runs.locked * LOCKED, words.shape[1])
        users[-words.shape[1] :] |= SHORT * short
        frame = await self.sink.recv(compact=False)
        assert (frame.tdata, frame.tuser) == (words.ravel().tolist(), users.tolist())
        return runs

    def send(self, probes, words=None):
        """As one packet, with noise in the bits past the last pixel."""
        noise = np.random.default_rng(0).random((len(probes), -probes.shape[1] % 32)) < 0.5
        packed = pack_bits(np.hstack([probes > 0, noise])).ravel()
        self.source.send_nowait(AxiStreamFrame(packed[:words].tolist()))


@limited
async def uploaded_answers_equal_the_models_in_order(dut):
    bench = await Bench(dut).power_up()
    await First(RisingEdge(dut.s_axis_tready), ClockCycles(bench.clock, 50))
    assert not dut.s_axis_tready.value, "there are no weights yet"
    locks = []
    await bench.connect()
    for size in (bench.design.neurons, bench.design.neurons * 4 // 9):
        await bench.remember(size)
        interrupted = cocotb.start_soon(RisingEdge(dut.irq))
        packets = np.split(bench.probes(10), [1, 2, 7])
        for packet in packets:
            bench.send(packet)
        # The host may read registers all the while.
        for _ in range(30):
            assert await bench.bus.read(0) == int.from_bytes(b"PLLN")
        for packet in packets:
            locks += (await bench.expect(packet)).locked.tolist()
        assert not interrupted.done()
    assert set(locks) == {False, True}
    await ClockCycles(bench.clock, 300)
    assert bench.sink.empty()
    assert not dut.m_axis_tvalid.value


@limited
async def uploaded_framing_recovers_and_the_host_can_run_too(dut):
    bench = await Bench(dut).power_up()
    await bench.connect()
    await bench.remember(bench.design.neurons)
    probes, registers = bench.probes(4), core_registers(bench.design)
    words = -(-probes.shape[1] // 32)
    bench.send(probes[:2], words + 1)
    bench.send(probes[2:3])
    probes[1, 32:] = -1
    await bench.expect(probes[:2], short=True)
    await bench.expect(probes[2:3])
    # A probe that arrives during the host's run waits for it.
    command = registers["command"]
    await bench.bus.perform(
        [registers["probe"].write(pack_bits(probes[0] > 0)), command.write(Command.START)]
    )
    bench.send(probes[3:])
    await RisingEdge(dut.irq)
    await bench.expect(probes[3:])
    assert not dut.irq.value


@limited
async def uploaded_ties_are_broken_as_in_the_model(dut):
    """Every neuron follows the first, so the probe's black pixels say how many change."""
    bench = await Bench(dut).power_up()
    await bench.connect()
    half, rng = bench.design.neurons // 2, np.random.default_rng(0)
    weights = np.zeros((2 * half, 2 * half), int)
    weights[1:, 0] = 1
    blacks = np.array([half] * 6 + [half - 1, half + 1] * 3)
    probes = rng.permuted(np.where(np.arange(2 * half) < blacks[:, None], 1, -1), axis=1)
    # These wait for the weights, and must then find the settings in place.
    bench.send(probes)
    loading = cocotb.start_soon(bench.load(weights))
    await RisingEdge(dut.s_axis_tready)
    assert dut.core.registers.values__tick_limit.value == FAST.timeout * FAST.ticks
    await loading
    runs = await bench.expect(probes)
    assert (runs.patterns == probes).sum(axis=1).tolist() == [half] * 6 + [half + 1] * 6


@limited
async def preloaded_core_needs_no_host_and_reset_empties_it(dut):
    bench = await Bench(dut).power_up()
    bench.weights, bench.design = STORED.weights, Design(6)
    every = np.where(np.arange(64)[:, None] >> np.arange(6) & 1, 1, -1)
    bench.send(every)
    await bench.expect(every)
    bench.send(every[:8])
    await RisingEdge(dut.m_axis_tvalid)
    await FallingEdge(bench.clock)
    await bench.reset()
    bench.send(every[40:43])
    await bench.expect(every[40:43])
