"""cocotb: the iCEBreaker's synthesized netlist, from its pins. test_build.py runs it."""

import os

import cocotb
from cocotb.clock import Clock
from cocotb.task import bridge
from cocotb.triggers import ClockCycles
from uart_bench import UartLine

from pllonn.boards.driver import Driver
from pllonn.boards.link_bus import LinkBus
from pllonn.bus import unpack_bits
from pllonn.glyphs import five_and_seven
from pllonn.network import train
from pllonn.patterns import flip
from pllonn.program import plan
from pllonn.registers import core_registers
from pllonn.settings import Settings, Spread
from pllonn.sim.cocotb_bus import CLOCK_NS
from pllonn.sim.model import ModelEngine

# What the bitstream is built to hold. Weights and delays are both in block RAM.
PAPER = train(five_and_seven(), rule="hebb")
PROBE = flip(PAPER.patterns[:1], 0.1, 0)
DELAYED = Settings(delay=Spread(0, 30))


@cocotb.test(timeout_time=500, timeout_unit="us")
async def the_preloaded_network_recalls(dut):
    dut.rx.value = 1
    Clock(dut.clk, CLOCK_NS, unit="ns", impl="gpi").start(start_high=False)
    await ClockCycles(dut.clk, 600)
    assert dut.locked.value == 0
    # Not at time 0, when the model's immediate write would cut the pin off in Icarus.
    line = UartLine(dut, CLOCK_NS * float(os.environ["CLOCKS_PER_BIT"]))

    def recall():
        driver = Driver(LinkBus(line, timeout=600, first_tag=0))
        program = plan(PAPER.weights, PROBE, DELAYED, driver.design)
        registers, wanted = core_registers(driver.design), ModelEngine().execute(program)
        *_, answer, ticks, phases = driver.transact(
            [
                *driver.run_to(program, program.stops[-1], since=None),
                registers["answer"].read(),
                registers["ticks"].read(),
                *driver.read_fields(["phase"], 20),
            ]
        )
        assert ticks.tolist() == wanted.ticks.tolist()
        assert driver.fields(["phase"], [phases])["phase"].tolist() == wanted.phases[0, -1].tolist()
        return unpack_bits(answer, 20)

    answer = await bridge(recall)()
    assert (answer == (PAPER.patterns[0] > 0)).sum() in (0, 20)
    assert dut.locked.value == 1
