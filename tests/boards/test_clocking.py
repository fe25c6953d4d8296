"""PLL settings, against the calculators that come with the open tools."""

import re
import subprocess

import pytest

from pllonn.boards.catalog import BOARDS
from pllonn.boards.flow.clocking import plan_clock
from pllonn.hdl.backend.tools import command_for


def calculated(tool, *arguments):
    command = [*command_for(tool), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def numbers(text, *labels):
    return tuple(int(re.search(rf"{label}\D*(\d+)", text)[1]) for label in labels)


@pytest.mark.parametrize("mhz", [16.5, 24, 48])
def test_ice40_dividers_are_icepll_s(mhz):
    clock = plan_clock(BOARDS["icebreaker"].new_platform(), mhz)
    divr, divf, divq = numbers(calculated("icepll", "-i", 12, "-o", mhz), "DIVR", "DIVF", "DIVQ")
    assert (clock.mhz, clock.dividers) == (mhz, (divr + 1, divf + 1, 2**divq))


@pytest.mark.slow
def test_the_ulx3s_has_fine_steps_within_the_limits_of_the_ecp5s_data_sheet():
    platform = BOARDS["ulx3s-85f"].new_platform()
    for mhz in range(50, 151):
        clock = plan_clock(platform, mhz)
        reference, feedback, output = clock.dividers
        assert 25 / reference >= 10
        assert 400 <= 25 / reference * feedback <= 800
        assert clock.mhz == pytest.approx(25 / reference * feedback / output)
        assert 0.98 * mhz < clock.mhz <= 1.001 * mhz
    assert [plan_clock(platform, mhz).mhz for mhz in (50, 65, 80, 150)] == [50, 65, 80, 150]


@pytest.mark.parametrize("mhz", [18, 54])
def test_gowin_dividers_are_gowin_pll_s(mhz):
    clock = plan_clock(BOARDS["tang-nano-9k"].new_platform(), mhz)
    text = calculated("gowin_pll", "-i", 27, "-o", mhz, "-d", "GW1NR-9 C6/I5")
    idiv, fbdiv, odiv = numbers(text, r"\.IDIV_SEL", r"\.FBDIV_SEL", r"\.ODIV_SEL")
    assert (clock.mhz, clock.dividers) == (mhz, (idiv + 1, fbdiv + 1, odiv))


@pytest.mark.parametrize("name", BOARDS)
def test_a_clock_is_never_faster_than_asked_and_the_oscillator_needs_no_pll(name):
    platform = BOARDS[name].new_platform()
    assert plan_clock(platform, platform.default_clk_frequency / 1e6).dividers is None
    for mhz in (17.3, 33.3, 61):
        assert 0.85 * mhz < plan_clock(platform, mhz).mhz <= 1.001 * mhz
