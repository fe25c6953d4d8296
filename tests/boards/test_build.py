"""`pllonn build`: the iCEBreaker's bitstream and netlist, the other flows, and what can fail."""

import json
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from amaranth.back import rtlil
from amaranth.hdl import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out
from conftest import Cli
from gate_bench import PAPER, PROBE

from pllonn.boards import flow
from pllonn.boards.catalog import BOARDS, find_board
from pllonn.boards.flow import building, programming
from pllonn.boards.resources.parts import ICE40, Resources
from pllonn.boards.resources.synthesis import recipe
from pllonn.design import Design
from pllonn.errors import ToolError
from pllonn.hdl.backend.tools import run_yosys, share_folder
from pllonn.sim.icarus import run_bench

# Few clocks to a bit keep gate-level simulation short.
BAUD = 3_000_000


@pytest.fixture(scope="module")
def icebreaker(tmp_path_factory):
    """The report of the paper's network, in the `full` build."""
    folder = tmp_path_factory.mktemp("icebreaker")
    PAPER.save(folder / "paper.npz")
    np.save(folder / "probe.npy", PROBE)
    preload = folder / "paper.npz", "--probe", folder / "probe.npy", "--delay", "0..30"
    options = "--board", "icebreaker", "--baud", BAUD, "--keep-files", "-o", folder
    return Cli().json("build", *preload, *options)


@pytest.mark.slow
@pytest.mark.timeout(3000)
def test_the_papers_network_fits_the_icebreaker_and_meets_timing(icebreaker):
    assert (icebreaker["design"]["neurons"], icebreaker["design"]["build"]) == (20, "full")
    assert icebreaker["fmax_mhz"] >= icebreaker["clock_mhz"] > 12
    assert 2000 < icebreaker["luts"] <= 5280
    assert 4 < icebreaker["brams"] <= 30
    # The iCE40's synchronisation word.
    assert bytes.fromhex("7eaa997e") in Path(icebreaker["bitstream"]).read_bytes()[:100]


@pytest.mark.slow
@pytest.mark.timeout(3000)
def test_the_icebreakers_netlist_recalls_at_gate_level(icebreaker):
    folder = Path(icebreaker["bitstream"]).parent
    steps = [
        "read_json pllonn_icebreaker.json; hierarchy -top pllonn_icebreaker",
        # Icarus is much faster with a net for each bit.
        "splitnets; opt_clean -purge",
        "chtype -map SB_PLL40_PAD locked_pll; write_verilog -noattr netlist.v",
    ]
    run_yosys("; ".join(steps), folder)
    assert (folder / "netlist.v").read_text().count("SB_RAM40_4K #") == icebreaker["brams"]
    pins, cells = (
        Path(__file__).parents[1] / "data/icebreaker.v",
        share_folder() / "ice40/cells_sim.v",
    )
    run_bench(
        [pins, folder / "netlist.v", cells],
        "icebreaker",
        "gate_bench",
        folder,
        build_args=["-g2012", "-DNO_ICE40_DEFAULT_ASSIGNMENTS"],
        environment={"CLOCKS_PER_BIT": str(icebreaker["clock_mhz"] * 1e6 / BAUD)},
    )


class Counter(wiring.Component):
    """A top that builds in moments. Its carry chain sets its Fmax."""

    rx: In(1)
    tx: Out(1)
    button: In(1)
    leds: Out(3)
    scope: Out(8)

    def __init__(self, clock_hz):
        super().__init__()

    def elaborate(self, platform):
        m = Module()
        count = Signal(64)
        m.d.sync += count.eq(count + self.rx + self.button)
        m.d.sync += [self.tx.eq(count[-1]), self.leds.eq(count[-3:]), self.scope.eq(count[-8:])]
        return m


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "mhz", "suffix"),
    [("icebreaker", 18, ".bin"), ("ulx3s-12f", 65, ".bit"), ("tang-nano-9k", 18, ".fs")],
)
def test_each_open_flow_makes_a_bitstream_on_its_pll(tmp_path, name, mhz, suffix):
    report = flow.build_top(Counter, BOARDS[name], tmp_path, clock_mhz=mhz)
    assert report.clock_mhz == mhz
    assert report.bitstream.suffix == suffix
    assert report.bitstream.stat().st_size > 50_000
    assert report.used.ffs >= 64
    assert (report.fmax_mhz is None) == (name == "tang-nano-9k")
    assert "count" in report.critical_path
    log = next(tmp_path.glob("*.tim")).read_text()
    assert re.search(r"PLL\w*:\s+1/", log)
    assert "HeAP Placer Time" in log
    if name == "ulx3s-12f":
        # nextpnr works the clock out from the PLL's dividers, and keeps pins that nothing reads.
        derived = re.search(r"Derived frequency constraint of (\S+) MHz for net clocking.clk", log)
        assert float(derived[1]) == mhz
        assert len(re.findall(r"pin 'pllonn_pulled_up.* constrained", log)) == 2


@pytest.mark.slow
@pytest.mark.parametrize("width", [5, 13])
def test_no_preloaded_bit_is_lost_from_a_block_ram_that_is_part_used(tmp_path, width):
    m = Module()
    m.submodules.memory = memory = Memory(shape=width, depth=200, init=[2**width - 1] * 200)
    ports = memory.read_port(), memory.write_port()
    signals = [signal for port in ports for signal in (port.addr, port.data, port.en)]
    (tmp_path / "top.il").write_text(rtlil.convert(m, ports=signals))
    before, options = recipe(ICE40, BOARDS["icebreaker"].part, "top")
    run_yosys(f"read_rtlil top.il; {before}; synth_ice40 {options} -json top.json", tmp_path)
    cells = json.loads((tmp_path / "top.json").read_text())["modules"]["top"]["cells"]
    (ram,) = (cell["parameters"] for cell in cells.values() if cell["type"] == "SB_RAM40_4K")
    assert sum(ram[f"INIT_{row:X}"].count("1") for row in range(16)) == 200 * width


@pytest.fixture
def counting(monkeypatch):
    """Builds get a counter in place of their core."""
    monkeypatch.setattr(building, "_board_top", lambda *arguments: Counter(arguments[-1]))


@pytest.mark.slow
def test_another_placer_can_be_chosen(cli, counting, tmp_path):
    cli.json("build", "--board", "ulx3s-12f", "--neurons", 4, "--placer", "static", "-o", tmp_path)
    assert "Running Static placer" in next(tmp_path.glob("*.tim")).read_text()


@pytest.mark.slow
def test_a_missed_clock_is_named_and_leaves_no_bitstream(cli, counting, tmp_path):
    options = "--board", "icebreaker", "--neurons", 4, "--clock", 150, "-o", tmp_path
    message = cli.error("build", *options)
    assert re.search(r"misses timing .* MHz of 150, .* path from .*; try --clock \d+", message)
    assert [path.name for path in tmp_path.iterdir()] == ["failed"]
    assert {path.suffix for path in (tmp_path / "failed").iterdir()} == {".rpt", ".tim"}


@pytest.mark.slow
def test_a_build_that_chooses_its_clock_slows_down_to_meet_it(counting, tmp_path):
    board = replace(BOARDS["icebreaker"], clock_mhz={"lean": 150})
    report = building.build(Design(4, build="lean"), board, tmp_path)
    assert 0.7 * report.fmax_mhz < report.clock_mhz <= report.fmax_mhz < 150


def test_synthesis_that_overflows_the_part_names_what_is_short(tmp_path):
    board = BOARDS["icebreaker"]
    board = replace(board, part=replace(board.part, capacity=Resources(5280, 60, 30, 8)))
    with pytest.raises(flow.DoesNotFit, match=r"it needs \d+ flip-flops of 60"):
        flow.build_top(Counter, board, tmp_path)


def test_a_hopeless_size_is_refused_at_once_with_one_that_would_fit(cli, tmp_path):
    message = cli.error("build", "--board", "icebreaker", "--neurons", 500, "-o", tmp_path)
    assert "does not fit the icebreaker: it would need about" in message
    whole, lean = map(int, re.findall(r"--neurons (\d+) --build", message))
    assert 16 <= whole < lean < 200
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_the_vivado_plan_is_complete(cli, tmp_path):
    options = "--board", "Arty A7-35", "--neurons", 4, "--build", "lean", "--clock", 80
    report = cli.json("build", *options, "-o", tmp_path)
    assert (report["bitstream"], report["luts"], report["clock_mhz"]) == (None, None, 80)
    subprocess.run(["sh", "-n", report["script"]], check=True)
    top = "pllonn_arty_a7_35"
    tcl, xdc = ((tmp_path / f"{top}.{suffix}").read_text() for suffix in ("tcl", "xdc"))
    assert "xc7a35ticsg324-1L" in tcl
    assert tcl.index("route_design") < tcl.index("Timing is not met") < tcl.index("write_bitstream")
    assert re.search(r"create_clock .* -period 10\.0 .*clk100_0__io", xdc)
    # Every cell is one of the vendor's, with the right ports, and every pin has a place.
    libraries = "read_verilog -lib +/xilinx/cells_sim.v +/xilinx/cells_xtra.v"
    steps = f"read_verilog {top}.v; hierarchy -check -top {top}; tee -o ports portlist {top}"
    run_yosys(f"{libraries}; {steps}", tmp_path)
    highest_bits = re.findall(r"\[(\d+):0\]", (tmp_path / "ports").read_text())
    places = re.findall(r"set_property LOC (\w+) ", xdc)
    assert len(set(places)) == sum(int(bit) + 1 for bit in highest_bits) > 8
    assert xdc.count("IOSTANDARD") == len(places)


OWN_PLATFORM = """
from amaranth.build import Clock, Pins, Resource
from amaranth.vendor import XilinxPlatform
from amaranth_boards.resources import UARTResource

class Silent(XilinxPlatform):
    device, package, speed, default_clk = "xc7z020", "clg400", "1", "clk"
    resources, connectors = [Resource("clk", 0, Pins("H16", dir="i"), Clock(125e6))], []

class MyBoard(Silent):
    resources = [*Silent.resources, UARTResource(0, rx="Y18", tx="Y19")]
    scope_pins = "W14 Y14"

class Listed(MyBoard):
    scope_pins = ["W14", "Y14"]

class Clashing(MyBoard):
    scope_pins = "W14 Y18"
"""


@pytest.mark.slow
def test_a_users_platform_is_found_in_the_working_folder(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "restores the path")
    Path("own_platform.py").write_text(OWN_PLATFORM)
    Path("mistyped.py").write_text("class MyBoard(:")
    options = "--neurons", 2, "--build", "lean", "--board"
    assert "as one string" in cli.error("build", *options, "own_platform:Listed")
    assert "uses physical pin Y18" in cli.error("build", *options, "own_platform:Clashing")
    assert not Path("build").exists()
    text = cli("build", *options, "own_platform:MyBoard").stdout
    assert "125 MHz" in text
    assert "run `sh build_pllonn_myboard.sh` in build" in text
    assert find_board("own_platform:MyBoard").part.name == "xc7z020"
    assert "LOC Y14" in Path("build/pllonn_myboard.xdc").read_text()
    assert "needs a resource named uart" in cli.error("build", *options, "own_platform:Silent")
    assert "cannot load the platform" in cli.error("build", *options, "own_platform:Absent")
    assert "mistyped.py, line 1" in cli.error("build", *options, "mistyped:MyBoard")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--board", "de10"], "board must be one of icebreaker, "),
        (["--board", "pathlib:Path"], "not an Amaranth platform"),
        (["--board", "arty-a7-35", "--program"], "needs vendor tools"),
        (["--board", "icebreaker", "--clock", 3], "slowest clock is 12 MHz"),
        (["--board", "icebreaker", "--clock", "nan"], "slowest clock is 12 MHz"),
        (["--board", "icebreaker", "--clock", 12, "--baud", 3_000_000], "baud must be from"),
        (["--board", "tang-nano-9k", "--placer", "static"], "have no static placer"),
        (["--board", "arty-a7-35", "--placer", "heap"], "have no heap placer"),
        (["--board", "icebreaker", "--tick-rate", 1000], "need a network to preload"),
        (["--board", "icebreaker", "--delay", 10], "preloaded with a network"),
    ],
)
def test_a_bad_request_is_named_and_writes_nothing(cli, tmp_path, arguments, message):
    assert message in cli.error("build", "--neurons", 4, *arguments, "-o", tmp_path / "out")
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_program_hands_the_bitstream_to_the_boards_programmer(cli, counting, tmp_path, monkeypatch):
    programmer = tmp_path / "iceprog"
    monkeypatch.setenv("ICEPROG", str(programmer))
    programmer.write_text(f'#!/bin/sh\ncp "$1" "{tmp_path}/loaded"\n')
    programmer.chmod(0o755)
    cli("build", "--board", "icebreaker", "--neurons", 4, "-o", tmp_path, "--program")
    bitstream = tmp_path / "pllonn_icebreaker.bin"
    assert (tmp_path / "loaded").read_bytes() == bitstream.read_bytes()

    programmer.write_text("#!/bin/sh\nexit 1\n")
    with pytest.raises(ToolError, match="is the icebreaker plugged in"):
        programming.program(BOARDS["icebreaker"], bitstream)
    programmer.unlink()
    with pytest.raises(ToolError, match="iceprog is needed to load"):
        programming.program(BOARDS["icebreaker"], bitstream)


@pytest.mark.parametrize("name", ["pllonn_icebreaker.bin", "failed/pllonn_icebreaker.rpt"])
def test_a_build_does_not_replace_its_input(cli, tmp_path, name):
    PAPER.save(tmp_path / "net.npz")
    (tmp_path / "failed").mkdir()
    net = (tmp_path / "net.npz").rename(tmp_path / name)
    assert "is an input" in cli.error("build", net, "--board", "icebreaker", "-o", tmp_path)
