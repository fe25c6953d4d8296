"""cocotb: three exports in one Verilog top, under cocotbext-axi. test_export.py runs it."""

import ctypes
import logging
import random

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.task import bridge, resume
from cocotb.triggers import ClockCycles, FallingEdge, RisingEdge, gather
from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiResp

from pllonn.boards.driver import Driver
from pllonn.bus import pack_bits, unpack_bits
from pllonn.design import Design
from pllonn.hdl.axi import AXI4_LITE
from pllonn.network import train
from pllonn.patterns import flip, random_patterns
from pllonn.program import plan
from pllonn.registers import Command, Status, core_registers
from pllonn.settings import Settings, Spread
from pllonn.sim.cocotb_axi import AxiBus
from pllonn.sim.cocotb_bus import CLOCK_NS
from pllonn.sim.model import ModelEngine
from pllonn.sim.scoreboard import compare

CORES = ("whole", "wide", "sieve")
# `whole` is exported from this network with this probe and these settings, the others by size.
STORED = train([[1, -1, -1, 1, 1, -1]], rule="hebb")
PROBE = STORED.patterns * [1, 1, 1, -1, 1, 1]
DELAYED = Settings.preset("fast", delay=Spread(0, 60))
FAST = Settings.preset("fast")
WIDE = Design(35, build="lean", fold=7)
REGISTERS = core_registers(WIDE)


async def power_up(dut, stall=0.4):
    """A bus for each core, with every channel stalled at random, after one cycle of reset."""
    managers, rng = {}, random.Random(0)
    for name in CORES:
        logging.getLogger(f"cocotb.{dut._name}.{name}").setLevel(logging.WARNING)
        ports = AxiLiteBus.from_prefix(dut, name)
        managers[name] = manager = AxiLiteMaster(ports, dut.clk, dut.resetn, False)
        writer, reader = manager.write_if, manager.read_if
        channels = writer.aw_channel, writer.w_channel, writer.b_channel
        for channel in (*channels, reader.ar_channel, reader.r_channel):
            if name == "whole":
                channel.set_pause_generator(iter(lambda: rng.random() < stall, None))
    dut.resetn.value = 0
    Clock(dut.clk, CLOCK_NS, unit="ns", impl="gpi").start(start_high=False)
    await RisingEdge(dut.clk)
    await FallingEdge(dut.clk)
    dut.resetn.value = 1
    return managers


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def no_output_is_unknown_after_reset(dut):
    await power_up(dut)
    outputs = [
        f"s_axi_{name}" for name, port in AXI4_LITE.members.items() if port.flow.name == "In"
    ]
    for _ in range(20):
        for core in CORES:
            for port in (*outputs, "irq", "locked", "outputs"):
                assert getattr(getattr(dut, f"{core}_0"), port).value.is_resolvable, (core, port)
        await FallingEdge(dut.clk)


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def the_preloaded_core_recalls_and_interrupts(dut):
    bus, irq = AxiBus((await power_up(dut))["whole"]), dut.whole_0.irq
    command = REGISTERS["command"]
    # Weights that are written during a run are dropped.
    await bus.perform([command.write(Command.START), REGISTERS["weights"].write([2**32 - 1] * 3)])
    assert not irq.value
    await RisingEdge(irq)
    wanted = STORED.recall(PROBE, DELAYED)[0]
    answer, ticks = await bus.perform([REGISTERS["answer"].read(), REGISTERS["ticks"].read()])
    assert abs(np.where(unpack_bits(answer, 6), 1, -1) @ STORED.patterns[0]) == 6
    assert ticks[0] / DELAYED.ticks == wanted.periods
    assert (irq.value, dut.whole_0.locked.value, dut.wide_0.irq.value) == (1, 1, 0)
    await bus.perform([command.write(Command.ACKNOWLEDGE)])
    await ClockCycles(dut.clk, 2)
    assert not irq.value


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def reads_and_writes_overlap_and_partial_writes_are_refused(dut):
    manager = (await power_up(dut, stall=0.6))["whole"]
    limit = REGISTERS["tick_limit"].address * 4

    async def write():
        for word in range(0x01020304, 0x01020304 + 40):
            await manager.write_dword(limit, word)
            assert (await manager.write(limit + 1, b"\xff")).resp == AxiResp.SLVERR
            assert await manager.read_dword(limit) == word

    async def read():
        # Several words at once keep requests outstanding.
        for _ in range(30):
            assert await manager.read_dwords(0, 4) == [int.from_bytes(b"PLLN"), 2, 6, 5]
            assert await manager.read_dword(0x3FFC) == 0

    await gather(write(), read())


@cocotb.test(timeout_time=10, timeout_unit="ms")
async def the_whole_neuron_equals_the_model_under_stalls(dut):
    bus = AxiBus((await power_up(dut))["whole"])
    other = train([[1, 1, -1, 1]], rule="hebb")
    changes = {"delay": Spread(0, 60), "correction": "sampled", "detector": "pfd", "periods": 1}
    settings = Settings.preset("fast", both_edges=False, **changes)

    def check():
        driver = Driver(bus)
        return compare(driver, plan(other.weights, [[1, 1, 1, 1]], settings, driver.design))

    assert await bridge(check)() == settings.ticks


@cocotb.test(timeout_time=10, timeout_unit="ms")
async def the_headers_driver_equals_the_model(dut):
    buses = [AxiBus(manager) for manager in (await power_up(dut)).values()]
    network = train(random_patterns(2, WIDE.neurons, 0), rule="projection")
    probes = flip(network.patterns, 0.1, 0) * np.int8([[1], [-1]])
    wanted = network.recall(probes, FAST, engine=ModelEngine(build="lean"))

    @ctypes.CFUNCTYPE(ctypes.c_uint32, *[ctypes.c_uint32] * 4)
    def access(core, offset, writes, word):
        if writes:
            return resume(buses[core].write)(offset // 4, word) or 0
        return resume(buses[core].read)(offset // 4)

    def firmware():
        library = ctypes.CDLL("./firmware.so")
        assert library.identify(access) == 1
        weights, answer = np.array(network.weights, np.int16), np.zeros(2, np.uint32)
        spoilt = weights.copy()
        spoilt[-1, -1] = 16
        assert library.recall(pack_bits(probes[0] > 0).ctypes, answer.ctypes) == -1
        assert library.load(spoilt.ctypes) == -1
        assert library.load(weights.ctypes) == 0
        for probe, recall in zip(probes, wanted, strict=True):
            assert library.recall(pack_bits(probe > 0).ctypes, answer.ctypes) == 1
            assert answer.tolist() == pack_bits(recall.pattern > 0).tolist()
            status, ticks = buses[1].transact([REGISTERS["status"].read(2)])[0]
            assert (status, ticks / FAST.ticks) == (Status.LOCKED | Status.LOADED, recall.periods)

    await bridge(firmware)()
    assert wanted.recalled.all()
