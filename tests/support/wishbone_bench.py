"""cocotb: an export under cocotbext-wishbone. test_wishbone.py runs it."""

import cocotb
from cocotb.clock import Clock
from cocotb.task import bridge
from cocotb.triggers import ClockCycles, FallingEdge, RisingEdge
from cocotbext.wishbone.driver import WBOp

from pllonn import Design, Driver, Settings, compare, core_registers, plan, train
from pllonn.boards.filter_driver import FilterDriver
from pllonn.sim.cocotb_bus import CLOCK_NS
from pllonn.sim.cocotb_wishbone import WishboneBus, wishbone_manager
from pllonn.sim.orthogonal.model import FilterModel
from pllonn.sim.orthogonal.trials import trial_programs

NEURONS = 4
REGISTERS = core_registers(Design(NEURONS, build="lean"))
IDENTITY, LIMIT, STATE = (REGISTERS[name].address for name in ("identity", "tick_limit", "state"))
ACK, ERR = 1, 2
limited = cocotb.test(timeout_time=10, timeout_unit="ms")


async def reset(dut):
    dut.wb_rst_i.value = 1
    await RisingEdge(dut.wb_clk_i)
    await FallingEdge(dut.wb_clk_i)
    dut.wb_rst_i.value = 0


async def power_up(dut):
    dut.wb_cyc_i.value = dut.wb_stb_i.value = 0
    Clock(dut.wb_clk_i, CLOCK_NS, unit="ns", impl="gpi").start(start_high=False)
    await reset(dut)
    for port in ("wb_ack_o", "wb_err_o", "wb_dat_o", "irq", "locked", "outputs"):
        assert getattr(dut, port).value.is_resolvable, port
    return wishbone_manager(dut)


async def begin(dut, address, word, clocks):
    """Ask for some clocks, whether or not an answer comes."""
    await FallingEdge(dut.wb_clk_i)
    dut.wb_adr_i.value, dut.wb_we_i.value = address, word is not None
    dut.wb_dat_i.value, dut.wb_sel_i.value = word or 0, 0b1111
    dut.wb_cyc_i.value = dut.wb_stb_i.value = 1
    await ClockCycles(dut.wb_clk_i, clocks)


@limited
async def network_equals_the_model(dut):
    bus = WishboneBus(await power_up(dut))
    network, settings = train([[1, 1, -1, 1]], rule="hebb"), Settings.preset("fast", periods=2)

    def check():
        driver = Driver(bus)
        return compare(driver, plan(network.weights, [[1, 1, 1, 1]], settings, driver.design))

    assert await bridge(check)() == 2 * settings.ticks
    assert dut.irq.value


@limited
async def network_takes_block_cycles_and_only_whole_words(dut):
    cycle = await (await power_up(dut)).send_cycle(
        [
            WBOp(LIMIT, 0x01020304),
            WBOp(LIMIT, 0xFFFFFFFF, sel=0b0010),
            WBOp(LIMIT, 0xFFFFFFFF, sel=0b0111),
            WBOp(LIMIT, 0xFFFFFFFF, sel=0, idle=2),
            WBOp(LIMIT, sel=0),
            WBOp(IDENTITY, sel=0b0001),
            WBOp(0x0FFF),
        ]
    )
    assert [access.ack for access in cycle] == [ACK, ERR, ERR, ACK, ACK, ACK, ACK]
    assert [int(read.datrd) for read in cycle[4:]] == [0x01020304, int.from_bytes(b"PLLN"), 0]


@limited
async def network_never_answers_one_request_with_another(dut):
    bus = WishboneBus(await power_up(dut))
    for clocks in (1, 2, 3):
        for address, word in ((STATE + 3, None), (LIMIT, 1000 + clocks)):
            await begin(dut, address, word, clocks)
            dut.wb_cyc_i.value, dut.wb_adr_i.value, dut.wb_dat_i.value = 0, LIMIT + 1, 0
            assert await bus.read(IDENTITY) == int.from_bytes(b"PLLN")
        assert await bus.read(LIMIT) == 1000 + clocks


@limited
async def network_can_be_reset_during_a_request(dut):
    bus = WishboneBus(await power_up(dut))
    default = await bus.read(LIMIT)
    for clocks in (1, 2, 3):
        await begin(dut, LIMIT, default + 1, clocks)
        await reset(dut)
        dut.wb_cyc_i.value = dut.wb_stb_i.value = 0
        assert await bus.read(LIMIT) == default


@limited
async def filter_equals_the_model(dut):
    bus = WishboneBus(await power_up(dut))

    def check():
        driver = FilterDriver(bus)
        program, *_ = trial_programs(driver.design, ticks=8)
        assert driver.execute(program) == FilterModel().execute(program)

    await bridge(check)()
