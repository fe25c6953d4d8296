"""The board top as Verilog, with the real core preloaded, against an independent UART model."""

from dataclasses import replace

import pytest
from uart_bench import BAUD, CLOCK_HZ, PACE, PROGRAM

from pllonn.boards.cores import blueprint
from pllonn.boards.standalone import free_run
from pllonn.boards.top import BoardTop
from pllonn.design import Design
from pllonn.errors import InputError
from pllonn.hdl.backend.netlist import verilog
from pllonn.sim.icarus import run_bench


@pytest.mark.slow
def test_stand_alone_and_under_a_host(tmp_path):
    on_press = free_run(PROGRAM, clock_hz=CLOCK_HZ, tick_hz=CLOCK_HZ / PACE)
    top = BoardTop(blueprint(PROGRAM).make(), clock_hz=CLOCK_HZ, baud=BAUD, on_press=on_press)
    (tmp_path / "board.v").write_text(verilog(top, "board"))
    run_bench([tmp_path / "board.v"], "board", "uart_bench", tmp_path)


@pytest.mark.parametrize("tick_hz", [0, 300, 600_000, float("nan")])
def test_a_tick_rate_that_cannot_be_kept_is_refused(tick_hz):
    with pytest.raises(InputError, match="tick rate in Hz must be from 367 to 545454"):
        free_run(PROGRAM, clock_hz=24e6, tick_hz=tick_hz)


def test_the_default_tick_rate_gives_way_to_a_large_core():
    large = replace(PROGRAM, design=Design(1024, build="lean", fold=8))
    paces = [free_run(program, clock_hz=24e6)[-2].words[0] for program in (PROGRAM, large)]
    assert paces == [750, 1024 + 8 + 32]
