"""Sweeps that another release began. `data/sweep-format-1` was made by release 0.1.0."""

import json
import shutil
from pathlib import Path

import pytest

from pllonn.lab.trials import METHOD

RELEASED = Path(__file__).parents[1] / "data" / "sweep-format-1"
COMMAND = (
    *("sweep", RELEASED / "net.npz", "--vary", "ticks=32,64", "--vary", "flip=0.1,0.3"),
    *("--detune", "2%", "--periods", 20, "--trials", 4, "--workers", 1),
)


@pytest.fixture
def journal(tmp_path):
    return Path(shutil.copy(RELEASED / "sweep.jsonl", tmp_path))


@pytest.mark.parametrize("gains", [(), ("--ki", 0.0625, "--leak", 0.125)])
def test_a_finished_sweep_still_gives_its_table(cli, journal, gains):
    result = cli(*COMMAND, *gains, "-o", journal.parent)
    assert "made by pllonn 0.1.0" in result.stderr
    for name in ("sweep.csv", "sweep.jsonl"):
        assert (journal.parent / name).read_text() == (RELEASED / name).read_text()


def test_one_of_several_batches_is_read_whole_and_not_added_to(cli, tmp_path):
    """Its 520 trials are in batches of 250."""
    shutil.copy(RELEASED / "batches.jsonl", tmp_path / "sweep.jsonl")
    command = "sweep", RELEASED / "net.npz", "--vary", "flip=0.3", "-o", tmp_path
    [point] = cli.json(*command, "--trials", 520)["points"]
    assert (point["trials"], point["recalled"]) == (520, 405)
    assert "no runs can be added" in cli.error(*command, "--trials", 1000)


def test_it_does_not_answer_for_other_settings(cli, journal):
    assert "another" in cli.error(*COMMAND, "--ki", 0.125, "-o", journal.parent)


def test_an_unfinished_one_is_not_added_to_and_keeps_what_it_has(cli, journal):
    journal.write_text(before := journal.read_text().rpartition("\n")[0])
    assert "no runs can be added" in cli.error(*COMMAND, "-o", journal.parent)
    assert journal.read_text() == before
    finished = [str(word).replace("32,64", "32") for word in COMMAND]
    assert cli.json(*finished, "-o", journal.parent)["resumed"] == 8


def test_a_later_method_reads_todays_journal_but_adds_nothing(cli, tmp_path, monkeypatch):
    points = cli.json(*COMMAND, "-o", tmp_path)["points"]
    monkeypatch.setattr("pllonn.lab.journal.METHOD", METHOD + 1)
    assert cli.json(*COMMAND, "-o", tmp_path)["points"] == points
    assert "no runs can be added" in cli.error(*COMMAND, "--trials", 5, "-o", tmp_path)


def test_scores_change_only_with_the_method(cli, tmp_path):
    """If this fails, raise METHOD and then renew the figures."""
    points = cli.json(*COMMAND, "-o", tmp_path)["points"]
    spreads = [round(point["frequency_spread"], 6) for point in points]
    assert (METHOD, spreads) == (3, [0.00991, 0.008942, 0.004571, 0.012046])


@pytest.mark.parametrize(
    ("heading", "cause"),
    [
        (b"\xff\x00mine", "not a journal"),
        (b"[1, 2]", "not a journal"),
        (json.dumps({"format": 99, "pllonn": "9.0"}).encode(), "upgrade"),
    ],
)
def test_a_journal_that_cannot_be_read_is_left_alone(cli, journal, heading, cause):
    journal.write_bytes(heading)
    assert cause in cli.error(*COMMAND, "-o", journal.parent)
    assert journal.read_bytes() == heading
