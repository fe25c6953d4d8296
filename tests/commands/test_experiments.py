import csv
import json

import pytest

from pllonn.glyphs import letters
from pllonn.network import train
from pllonn.scripts.experiments import delay_margin
from pllonn.settings import Settings

G2 = [5, 8, 9, 10, 11, 17, 18, 19]


@pytest.fixture
def measure(cli, tmp_path):
    def measure(name, *arguments):
        report = cli.json("experiment", name, "-o", tmp_path, *arguments)
        assert report == json.loads((tmp_path / f"{name}.json").read_text())
        assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        assert (tmp_path / f"{name}.csv").read_text().count("\n") > 2
        return report["measured"]

    return measure


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "matches"),
    [("fig3", ["5"]), ("fig5", [None]), ("fig11", ["5"]), ("fig15", [None, "5"])],
)
def test_figures_of_runs(measure, name, matches):
    assert [run["match"] for run in measure(name).values()] == matches


@pytest.mark.slow
def test_fig6_predicts_what_it_measures(measure):
    measured = measure("fig6")
    assert measured["predicted_clusters"] == measured["multiplier, 7.2°"]["clusters"]
    assert measured["predicted_clusters"][1] == G2


@pytest.mark.slow
def test_fig10_leaves_out_what_the_core_cannot_run(measure):
    runs = measure("fig10", "--build", "full")
    assert list(runs) == ["Type-II, leaky", "Type-II, pure integrator"]
    for run in runs.values():
        assert run["offsets"] == pytest.approx(run["theory"], rel=0.03)


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["model", pytest.param("rtl", marks=pytest.mark.slow)])
def test_fig13_shows_two_delays_made_equal(measure, engine):
    seen = measure("fig13", "--engine", engine, "--fold", 5)["delays_seen"]
    assert seen["off"] == [7.2, 25.2]
    assert seen["sampled"][0] == seen["sampled"][1] == pytest.approx(45, abs=3.6)


def test_the_delay_margin_on_a_small_grid(measure, monkeypatch, tmp_path):
    case = delay_margin.Case("letters", train(letters(), rule="projection"), Settings(), 0.05)
    monkeypatch.setattr(delay_margin, "cases", lambda seed: [case])
    monkeypatch.setattr(delay_margin, "SPREADS", (0, 340))
    margins = measure("delay-margin", "--trials", 4, "--build", "full")["margin_deg"]
    assert margins == {"letters": {"type-ii": 0, "sampled": 0, "calibrated": 340}}
    rows = csv.DictReader((tmp_path / "delay-margin.csv").read_text().splitlines())
    assert {row["correction"] for row in rows} == {"off", "sampled", "calibrated"}


@pytest.mark.slow
def test_the_margin_among_wires_on_a_small_grid(measure, monkeypatch):
    network = train(letters().spins[:3], rule="projection")
    case = delay_margin.Case("letters", network, Settings(periods=12), 0.05, among_wires=True)
    monkeypatch.setattr(delay_margin, "wire_cases", lambda seed: [case])
    monkeypatch.setattr(delay_margin, "SPREADS", (0, 340))
    margins = measure("wire-margin", "--trials", 3, "--build", "full")["right_margin_deg"]
    assert margins["letters"] == {"type-ii": 0, "sampled": 0, "calibrated": 0, "delay-aware": 340}


def test_a_curve_ends_where_the_taps_do_and_says_so(cli, monkeypatch, tmp_path):
    case = delay_margin.Case("letters", train(letters(), rule="projection"), Settings(), 0.05)
    monkeypatch.setattr(delay_margin, "cases", lambda seed: [case])
    monkeypatch.setattr(delay_margin, "SPREADS", (30, 340))
    core = ("--build", "full", "--tap-depth", 16)
    report = cli.json("experiment", "delay-margin", "--trials", 2, *core, "-o", tmp_path)
    assert report["measured"]["margin_deg"]["letters"]["calibrated"] == 30
    assert "no calibrated from 340°: a delay of 30 ticks" in report["notes"][-1]


@pytest.mark.slow
def test_only_its_own_files_are_replaced(cli, tmp_path):
    (mine := tmp_path / "fig13.png").write_text("my own figure")
    assert "not from this experiment" in cli.error("experiment", "fig13", "-o", tmp_path)
    assert list(tmp_path.iterdir()) == [mine] and mine.read_text() == "my own figure"
    mine.unlink()
    for _ in range(2):
        assert "sampled: [46.8, 46.8]" in cli("experiment", "fig13", "-o", tmp_path).stdout
