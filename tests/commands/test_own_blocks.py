"""A user's loop filter and detector, through every command that makes a core."""

import pytest
from own_blocks import Halved, Level, halved, level

import pllonn

NETWORK = pllonn.train([[1, 1, -1, -1]], rule="hebb")
BLOCKS = "--loop-filter", "own_blocks:Halved", "--phase-detector", "own_blocks:Level"
FILTER_TWIN = "--loop-filter-twin", "own_blocks:halved"
DETECTOR_TWIN = "--phase-detector-twin", "own_blocks:level"
SMALL = "--neurons", 4, "--build", "lean"


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["icarus", "rtl"])
def test_own_blocks_equal_their_twins_and_not_the_defaults(cli, tmp_path, engine):
    NETWORK.save(tmp_path / "net.npz")
    job = "verify", tmp_path / "net.npz", "--engine", engine, "--build", "lean", *BLOCKS
    job += "--periods", 3, "--flip", 0.25
    assert cli.json(*job, *FILTER_TWIN, *DETECTOR_TWIN)["ticks"] == 96
    assert "in the gateware and" in cli.error(*job, *FILTER_TWIN)
    assert "in the gateware and" in cli.error(*job, *DETECTOR_TWIN)


@pytest.mark.slow
def test_an_emulated_board_holds_them():
    from pllonn.boards.link_bus import LinkBus

    design = pllonn.Design(4, build="lean")
    board = pllonn.EmulatedBoard.of(design, loop_filter=Halved, detector=Level)
    program = pllonn.plan(NETWORK.weights, [[1, 1, 1, -1]], pllonn.Settings(periods=1), design)
    driver = pllonn.Driver(LinkBus(board))
    assert pllonn.compare(driver, program, loop_filter=halved, detector=level) == 32


@pytest.mark.slow
def test_an_export_holds_them_and_names_its_licence(cli, tmp_path):
    cli("export", *SMALL, *BLOCKS, "-o", tmp_path / "command")
    design = pllonn.Design(4, build="lean")
    own = pllonn.export(design, tmp_path / "own", loop_filter=Halved, detector=Level).verilog
    plain = pllonn.export(design, tmp_path / "plain").verilog
    assert (tmp_path / "command" / own.name).read_text() == own.read_text()
    assert own.read_text().splitlines()[1:] != plain.read_text().splitlines()[1:]
    for file in own.parent.iterdir():
        # FuseSoC's file must begin with its format.
        lines = file.read_text().removeprefix("CAPI=2:\n").splitlines()
        assert "SPDX-License-Identifier: BSD-2-Clause" in lines[1]


@pytest.mark.parametrize(
    "command", [("export", "-o", "out"), ("emulate",), ("build", "--board", "icebreaker")]
)
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((*SMALL, "--loop-filter", "nowhere:Thing"), "cannot load nowhere:Thing"),
        ((*SMALL, "--loop-filter", "own_blocks:Level"), "not a subclass of pllonn.LoopFilter"),
        (("--neurons", 4, "--build", "multiplier", *BLOCKS), "has no detector to replace"),
        (("--filter", 2, *BLOCKS), "has no loop filter to replace"),
    ],
)
def test_a_block_that_cannot_be_used_is_refused(
    cli, tmp_path, monkeypatch, command, arguments, cause
):
    monkeypatch.chdir(tmp_path)
    assert cause in cli.error(*command, *arguments)
