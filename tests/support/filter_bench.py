"""A cocotb bench for any exported orthogonal-filter core, which tells the bench what it is."""

from typing import Any

import cocotb
from cocotb.task import bridge

from pllonn.boards.filter_driver import FilterDriver
from pllonn.sim.cocotb_bus import CocotbBus, start_and_reset
from pllonn.sim.orthogonal.model import FilterModel
from pllonn.sim.orthogonal.trials import trial_programs


@cocotb.test()
async def core_equals_model(dut: Any) -> None:
    bus = CocotbBus(dut)
    await start_and_reset(dut)
    for name in ("done", "locked", "outputs", "bus__ready", "bus__read_data"):
        assert getattr(dut, name).value.is_resolvable, f"{name} is unknown after reset"

    def check() -> None:
        driver = FilterDriver(bus)
        for program in trial_programs(driver.design, ticks=24):
            readings = driver.execute(program)
            assert readings == FilterModel().execute(program)
            assert readings.phases is not None
            top_bits = readings.phases[-1, -1, program.ring - 1] >> driver.design.phase_bits - 1
            assert int(dut.outputs.value) == sum(
                bit << i for i, bit in enumerate(top_bits.tolist())
            )
            assert int(dut.locked.value) == readings.locked[-1, -1].all()
            assert int(dut.done.value)

    await bridge(check)()
