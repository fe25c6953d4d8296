"""What a real board needs: its pins, its bridge's baud rates and its flash. Nothing is routed."""

import json
import re
import subprocess
import sys

import pytest
from amaranth.hdl import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pllonn.boards.catalog import find_board
from pllonn.boards.flow.clocking import plan_clock
from pllonn.boards.flow.pins import Pinned

SMALL = "--neurons", 2, "--build", "lean"
OWN_PLATFORMS = """
from amaranth_boards.ice40_hx8k_b_evn import ICE40HX8KBEVNPlatform as Other
from amaranth_boards.tang_nano_9k import TangNano9kPlatform
from amaranth_boards.ulx3s import ULX3S_45F_Platform

class Tang(TangNano9kPlatform):
    pass

class Ulx(ULX3S_45F_Platform):
    pass

class Clashing(Ulx):
    scope_pins = "L2"

class Flashing(Other):
    flasher = "iceprog -I B"
"""


@pytest.fixture(autouse=True)
def own_platforms(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(OWN_PLATFORMS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


class Loopback(wiring.Component):
    rx: In(1)
    tx: Out(1)
    button: In(1)
    leds: Out(3)
    scope: Out(8)

    def elaborate(self, platform):
        m = Module()
        m.d.sync += self.tx.eq(self.rx)
        return m


class Joined(Loopback):
    inputs: In(6)
    start_in: In(1)
    start_out: Out(1)


def constraints(name, top=Loopback):
    """The attributes of each package pin that a build uses."""
    board = find_board(name)
    platform = board.new_platform()
    platform.prepare(Pinned(top(), board, plan_clock(platform, None)), "top")
    return {pin: attrs for _, pin, attrs in platform.iter_port_constraints_bits()}


@pytest.mark.parametrize("name", ["ulx3s-12f", "ulx3s-85f", "mine:Ulx"])
def test_no_revision_of_the_ulx3s_leaves_the_esp32s_gpio0_low(name):
    pins = constraints(name)
    assert [pins[pin]["PULLMODE"] for pin in ("L2", "F1", "M1")] == ["UP"] * 3


def test_a_scope_pin_cannot_take_the_esp32s(cli):
    assert "uses physical pin L2" in cli.error("build", *SMALL, "--board", "mine:Clashing")


@pytest.mark.parametrize("name", ["tang-nano-9k", "mine:Tang"])
def test_each_pin_of_the_tang_nano_has_its_banks_voltage(name):
    standards = {int(pin): attrs["IO_TYPE"] for pin, attrs in constraints(name).items()}
    low = {pin: standards.pop(pin) for pin in (3, 10, 11, 13)}
    assert set(low.values()) == {"LVCMOS18"}
    assert set(standards.values()) == {"LVCMOS33"}


@pytest.mark.parametrize("name", ["icebreaker", "ulx3s-85f", "tang-nano-9k", "arty-a7-35"])
def test_every_board_has_free_pins_for_six_outside_neurons(name):
    board, pins = find_board(name), constraints(name, Joined)
    for *neurons, start in (board.input_pins.split(), board.output_pins.split()):
        assert {*neurons[:6], start} <= pins.keys()


def test_the_tang_nanos_pins_for_outside_neurons_avoid_its_low_voltage_bank():
    board, pins = find_board("tang-nano-9k"), constraints("tang-nano-9k", Joined)
    for pin in (*board.input_pins.split(), *board.output_pins.split()):
        assert pins[pin]["IO_TYPE"] == "LVCMOS33"
        assert 25 <= int(pin) <= 77  # Bank 3 has pins 79 to 86, and those of the LEDs and buttons.
    assert {pins[pin]["PULL_MODE"] for pin in board.input_pins.split()} == {"UP"}


@pytest.mark.parametrize(
    ("name", "baud", "nearest"),
    [
        ("ulx3s-85f", 4_000_000, 3_000_000),
        ("ulx3s-85f", 2_400_000, 2_000_000),
        ("ulx3s-85f", 1_843_200, 2_000_000),
        ("ulx3s-85f", 1_450_000, 1_411_765),
        ("tang-nano-9k", 3_200_000, 3_000_000),
        ("arty-a7-35", 9_600_000, 8_000_000),
    ],
)
def test_a_rate_that_the_bridge_cannot_make_is_refused(cli, tmp_path, name, baud, nearest):
    message = cli.error("build", *SMALL, "--board", name, "--baud", baud)
    assert f"cannot make {baud} baud: the nearest is {nearest}" in message
    assert not (tmp_path / "build").exists()


@pytest.mark.parametrize("name", ["icebreaker", "ulx3s-12f", "tang-nano-9k", "arty-a7-35"])
def test_the_usual_rates_are_allowed(name):
    for baud in (9600, 115_200, 460_800, 921_600, 1_000_000, 1_500_000, 2_000_000, 3_000_000):
        find_board(name).bridge.require(baud, name)


# A whole process, since the programmer writes to its standard output.
BUILD_AT_ONCE = """
from pathlib import Path
from pllonn.boards import flow
from pllonn.scripts.cli import main
from pllonn.scripts.commands import build

for suffix in ("bin", "bit", "fs"):
    Path(f"made.{suffix}").write_text("bits")
build.build = lambda *_, **__: flow.BuildReport("", 1, Path("made.bit"))
main()
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "options", "command"),
    [
        ("ulx3s-25f", "--program", "openFPGALoader -b ulx3s -m"),
        ("ulx3s-25f", "--program --flash", "openFPGALoader -b ulx3s -f"),
        ("tang-nano-9k", "--flash", "openFPGALoader -b tangnano9k -f"),
        ("icebreaker", "--program --flash", "iceprog"),
        ("mine:Ulx", "--flash", "openFPGALoader -b ulx3s -f"),
        ("mine:Flashing", "--flash", "iceprog -I B"),
    ],
)
def test_the_programmer_is_told_where_to_write(tmp_path, monkeypatch, name, options, command):
    programmer = tmp_path / command.split()[0]
    programmer.write_text(
        '#!/bin/sh\nfor last; do :; done\necho "${0##*/} $* has $(cat "$last")"\n'
    )
    programmer.chmod(0o755)
    monkeypatch.setenv(programmer.name.upper(), str(programmer))
    arguments = f"build --neurons 2 --json --board {name} {options}".split()
    done = subprocess.run(
        [sys.executable, "-c", BUILD_AT_ONCE, *arguments], capture_output=True, text=True
    )
    assert re.search(rf"^{command} /\S+ has bits$", done.stderr, re.MULTILINE), done.stderr
    assert json.loads(done.stdout)["bitstream"] == "made.bit"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("arty-a7-100", "`openFPGALoader -b arty_a7_100t -f pllonn_arty_a7_100.bit`"),
        ("mine:Other", "give its platform one, such as flasher ="),
    ],
)
def test_a_flash_that_we_cannot_write_is_named_before_the_build(cli, tmp_path, name, message):
    assert message in cli.error("build", *SMALL, "--board", name, "--program", "--flash")
    assert not (tmp_path / "build").exists()
