"""cocotb: the Verilog of a board top, driven by cocotbext-uart. test_board_verilog.py runs it."""

import logging

import cocotb
import numpy as np
from cocotb.task import bridge, resume
from cocotb.triggers import ClockCycles, FallingEdge, Timer
from cocotbext.uart import UartSink, UartSource

from pllonn.boards.driver import Driver
from pllonn.boards.link_bus import LinkBus
from pllonn.design import Design
from pllonn.network import train
from pllonn.program import plan
from pllonn.settings import Settings
from pllonn.sim.cocotb_bus import CLOCK_NS, start_and_reset
from pllonn.sim.model import ModelEngine

# The top is told of a slow clock, which keeps its debouncing short. Only ratios matter.
CLOCK_HZ, BAUD, PACE = 55_000, 10_000, 55
BIT_NS = CLOCK_NS * CLOCK_HZ / BAUD
TICKS = Settings.preset("fast").ticks
NETWORK = train([[1, 1, -1, 1, -1, -1, 1, -1]], rule="hebb")
PROBE = NETWORK.patterns * [1, 1, 1, -1, 1, 1, 1, 1]
PROGRAM = plan(NETWORK.weights, PROBE, Settings.preset("fast"), Design(8, build="lean", fold=4))


class UartLine:
    name = "cocotbext-uart"

    def __init__(self, dut, bit_ns):
        # The models keep a bit's length in whole nanoseconds.
        self.bit_ns = round(bit_ns)
        baud = 1e9 / (self.bit_ns + 0.01)
        self.source, self.sink = UartSource(dut.rx, baud=baud), UartSink(dut.tx, baud=baud)
        for model in (self.source, self.sink):
            model.log.setLevel(logging.WARNING)

    @resume
    async def send(self, data):
        await self.source.write(data)

    @resume
    async def receive(self):
        await self.source.wait()
        await Timer(80 * self.bit_ns, "ns")
        return bytes(self.sink.read_nowait())


async def power_up(dut):
    dut.button.value, dut.rx.value = 0, 1
    await start_and_reset(dut)


async def press(dut):
    for level in (1, 0):
        dut.button.value = level
        await ClockCycles(dut.clk, 1100)


async def watch_scope(dut, clocks):
    levels = []
    for _ in range(clocks):
        await FallingEdge(dut.clk)
        levels.append(int(dut.scope.value))
    return np.array(levels)


@cocotb.test(timeout_time=2, timeout_unit="ms")
async def the_button_recalls_and_the_oscillators_run_on(dut):
    await power_up(dut)
    assert len(set(await watch_scope(dut, 200))) == 1
    assert dut.leds.value == 0
    stored, probe = np.packbits([NETWORK.patterns[0] > 0, PROBE[0] > 0], bitorder="little").tolist()
    for _ in range(2):
        pressing = cocotb.start_soon(press(dut))
        levels = await watch_scope(dut, 8 * TICKS * PACE)
        await pressing
        # The probe is on the pins first, so each press has begun a run.
        assert {probe, probe ^ 0xFF} & set(levels[1024:][: 4 * PACE])
        levels = levels[1024 + 2 * PACE :]
        assert dut.leds.value == 0b011
        edges = np.flatnonzero(np.diff(levels & 1))
        assert not (np.diff(edges) % PACE).any(), "every edge falls on a tick"
        assert np.diff(edges[::2])[-2:].tolist() == [TICKS * PACE] * 2
        middles = levels[(edges[-3:-1] + edges[-2:]) // 2]
        assert set(middles) == {stored, stored ^ 0xFF}


@cocotb.test(timeout_time=5, timeout_unit="ms")
@cocotb.parametrize(baud_error=[-0.02, 0.02])
async def a_host_takes_over_from_the_button(dut, baud_error):
    await power_up(dut)
    await press(dut)
    line = UartLine(dut, BIT_NS / (1 + baud_error))
    other = train([[1, -1, -1, 1, 1, -1, 1]], rule="hebb")
    probes = other.patterns * [[1, 1, -1, 1, 1, 1, 1], [-1, 1, 1, 1, 1, 1, 1]]

    def recall():
        bus = LinkBus(line, timeout=600, first_tag=0)
        return other.recall(probes, engine=Driver(bus)).runs, bus.repeats

    found, repeats = await bridge(recall)()
    wanted = other.recall(probes, engine=ModelEngine(build="lean")).runs
    assert repeats == 0
    assert found.patterns.tolist() == [other.patterns[0].tolist()] * 2
    assert found.phases.tolist() == wanted.phases.tolist()
    assert found.periods.tolist() == wanted.periods.tolist()
    assert int(dut.leds.value) >> 1 == 0b10
