"""The orthogonal-filter core as Verilog, on an emulated board and in the experiments."""

import numpy as np
import pytest

from pllonn.hdl.backend.netlist import verilog
from pllonn.hdl.orthogonal.core import FilterCore
from pllonn.orthogonal.design import FilterDesign
from pllonn.sim.emulator import EmulatedBoard
from pllonn.sim.icarus import run_bench
from pllonn.sim.terminal import serve


@pytest.mark.slow
@pytest.mark.parametrize(
    "design",
    [
        FilterDesign(4, 3),
        FilterDesign(2, 1, "multiplier"),
        FilterDesign(16, 1, array="parallel"),
        FilterDesign(2, 2, "multiplier", "parallel", weight_bits=3),
    ],
    ids=lambda design: design.name,
)
def test_verilog_equals_the_model(design, tmp_path):
    source = tmp_path / "filter_core.v"
    source.write_text(verilog(FilterCore(design), "filter_core"))
    run_bench([source], "filter_core", "filter_bench", tmp_path)


@pytest.mark.slow
def test_a_board_filters_as_the_model_does(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savetxt("in.csv", np.random.default_rng(0).normal(size=(5, 3)))
    np.savetxt("wide.csv", np.ones((2, 9)))
    cli("filter", "in.csv", "-o", "model.csv")
    with serve(EmulatedBoard.of(FilterDesign())) as port:
        board = "-o", "board.csv", "--engine", "board", "--port", port
        cli("filter", "in.csv", *board)
        assert "built with 8" in cli.error("filter", "wide.csv", *board)
        assert "detector table" in cli.error("filter", "in.csv", *board, "--detector", "multiplier")
    assert (tmp_path / "board.csv").read_text() == (tmp_path / "model.csv").read_text()


def test_fm_experiment(cli, tmp_path):
    measured = cli.json("experiment", "fm", "-o", tmp_path)["measured"]
    snr = dict(zip(measured["shortest_period_ticks"], measured["snr_db"], strict=True))
    assert measured["locked"]
    assert snr[100] < 25 < snr[1000] < 39 < snr[10000]


@pytest.mark.slow
def test_hold_range_experiment_is_the_same_on_gateware(cli, tmp_path):
    measured = cli.json("experiment", "hold-range", "-o", tmp_path, "--trials", 30)["measured"]
    inside, locked = np.array(measured["largest_output"]) < 1, measured["locked"]
    assert locked["hold, w0 = 3"] == locked["hold, w0 = 1"] == (30 * inside).tolist()
    assert sum(locked["capture, w0 = 1"]) < sum(locked["capture, w0 = 3"]) < 30 * inside.sum()
    model, rtl = (
        cli.json("experiment", "hold-range", "-o", tmp_path, "--trials", 1, "--engine", engine)
        for engine in ("model", "rtl")
    )
    assert model["measured"] == rtl["measured"]


def test_ring_experiment(cli, tmp_path):
    measured = cli.json("experiment", "ring", "-o", tmp_path)["measured"]
    errors = measured["final_error"]
    assert max(errors.pop("2 blocks"), measured["listener_error"]) < 0.01
    assert len(errors) == 5
    assert min(errors.values()) > 0.2
