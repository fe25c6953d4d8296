"""The cocotb bench that ``verify_verilog`` runs. Its job and its verdict are files."""

import pickle
from pathlib import Path
from typing import Any

import cocotb
from cocotb.task import bridge

from pllonn.boards.driver import Driver
from pllonn.boards.filter_driver import FilterDriver
from pllonn.design import Design
from pllonn.errors import PllonnError
from pllonn.sim.benches.peek import PeekingBus
from pllonn.sim.cocotb_bus import CocotbBus, start_and_reset
from pllonn.sim.scoreboard import compare

# Larger cores are too slow to read through their indexed port on every tick.
MOST_PORT_NEURONS = 12


@cocotb.test()
async def core_equals_model(dut: Any) -> None:
    programs, twins = pickle.loads(Path("job").read_bytes())
    design = programs[0].design
    is_network = isinstance(design, Design)
    peeks = is_network and design.neurons > MOST_PORT_NEURONS
    bus = PeekingBus(dut, design) if peeks else CocotbBus(dut)
    await start_and_reset(dut)

    def check() -> int | PllonnError:
        with Path("progress").open("w", buffering=1) as log:
            try:
                driver = (Driver if is_network else FilterDriver)(bus)
                return sum(
                    compare(
                        driver,
                        program,
                        progress=lambda share: log.write(f"{share:.9f}\n"),
                        **twins,
                    )
                    for program in programs
                )
            except PllonnError as error:
                return error

    Path("verdict").write_bytes(pickle.dumps(await bridge(check)()))
