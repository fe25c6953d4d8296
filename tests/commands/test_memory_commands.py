import csv
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pllonn import glyphs
from pllonn.network import Network, train
from pllonn.patterns import flip, random_patterns
from pllonn.scripts.cli import main
from pllonn.sim.model import ModelEngine

LETTERS = glyphs.letters()


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    main(["demo", "--save", str(folder)], standalone_mode=False)
    return folder


@pytest.fixture(autouse=True)
def in_demo_folder(saved, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(saved, tmp_path / "work"))


@pytest.fixture
def quick_demo(monkeypatch):
    network = Network.load("letters.npz")
    monkeypatch.setattr("pllonn.scripts.commands.demo.train", lambda *_, **__: network)


def test_recall_keeps_the_json_contract(cli):
    (result,) = cli.json("recall", "letters.npz", "probe.png", "--delay", "0..30")["results"]
    assert (result["outcome"], result["match"], result["clocks"]) == ("recalled", "A", None)
    assert (result["pattern"], result["correction"]) == (LETTERS["A"].tolist(), "calibrated")
    assert 0 < result["periods"] < 10
    assert len(result["phases"]) == 100
    assert result["frequencies"] == pytest.approx([1] * 100, abs=0.1)


def test_recall_draws_probe_and_result(cli):
    text = cli("recall", "letters.npz", "letters/H.png", "--flip", "10%").stdout
    assert "H: recalled H after" in text
    assert text.count("██······██\n") == 4


def test_initial_phases_replace_the_probe(cli):
    np.savetxt("phases.csv", np.where(LETTERS["C"] > 0, 40, 215))
    result = cli.json("recall", "letters.npz", "letters/A.png", "--phases", "phases.csv")
    assert result["results"][0]["match"] == "C"
    np.savetxt("phases.csv", np.zeros(7))
    assert "has 7 phases" in cli.error(
        "recall", "letters.npz", "probe.png", "--phases", "phases.csv"
    )


def test_the_animation_goes_from_probe_to_result(cli):
    cli("recall", "letters.npz", "probe.png", "--plot", "a.gif", "--plot", "a.svg")

    def pixels(picture):
        cells = np.asarray(picture.convert("L").resize((12, 12), Image.Resampling.NEAREST))
        return cells[1:-1, 1:-1].ravel() < 128

    with Image.open("a.gif") as animation, Image.open("probe.png") as probe:
        assert np.array_equal(pixels(animation), ~np.asarray(probe).ravel())
        animation.seek(animation.n_frames - 1)
        assert np.array_equal(pixels(animation), LETTERS["A"] > 0)
    assert "probe: recalled A" in Path("a.svg").read_text(encoding="utf-8")


def test_no_input_is_overwritten(cli, saved, tmp_path, quick_demo):
    assert "is an input" in cli.error("recall", "letters.npz", "probe.png", "--plot", "probe.png")
    assert "is an input" in cli.error("recall", "letters.npz", "letters", "--plot", "letters/A.png")
    assert "not a network file" in cli.error("train", "letters", "-o", "probe.png")
    assert "other content" in cli.error("demo", "--save", ".", "--letter", "B")
    cli("demo", "--save", ".")
    for name in ("probe.png", "letters/A.png"):
        assert (tmp_path / "work" / name).read_bytes() == (saved / name).read_bytes()


def test_train_names_what_it_cannot_hold(cli):
    shutil.copy("letters/A.png", "letters/again.png")
    notes = cli("train", "letters", "-o", "net", "--rule", "hebb").stderr
    blank = cli("train", "probe.png", "-o", "net", "--rule", "hebb", "--threshold", "0").stderr
    assert "probe is all white" in blank
    assert "again is a duplicate of A" in notes
    assert "not stable after quantisation: B, C, D" in notes
    assert "default rule" in notes
    assert cli.json("train", "letters", "-o", "net", "--rule", "projection")["unstable"] == []


def test_probes_are_scaled_as_the_patterns_were(cli):
    for name, size in (("A", (70, 50)), ("B", (200, 300))):
        with Image.open(f"letters/{name}.png") as small:
            small.convert("L").resize(size, Image.Resampling.BICUBIC).save(f"{name}.jpg")
    assert "--size" in cli.error("train", "A.jpg", "letters/B.png", "-o", "net")
    cli(
        "train",
        "A.jpg",
        "letters/B.png",
        "--size",
        "10x10",
        "--threshold",
        "-o",
        "net",
        "--rule",
        "hebb",
    )
    assert np.array_equal(Network.load("net").patterns, LETTERS.spins[:2])
    assert cli.json("recall", "net", "B.jpg")["results"][0]["match"] == "B"


def test_a_users_matrix_is_imported(cli):
    np.savetxt(
        "w.csv", train(LETTERS, rule="projection", weight_bits=12).weights / 7, delimiter=";"
    )
    report = cli.json("train", "letters", "--weights", "w.csv", "-o", "net")
    assert 0 < report["quantisation_error"] < 0.2
    assert cli.json("recall", "net", "letters/D.png")["results"][0]["match"] == "D"
    assert "Quantisation error" in cli("train", "--weights", "w.csv", "-o", "net").stdout
    assert "no patterns" in cli.error("evaluate", "net")


def test_evaluate_accounts_for_every_trial(cli, tmp_path):
    arguments = ("evaluate", "letters.npz", "--flip", "0.38", "--trials", 200, "--seed", 3)
    report = cli.json(*arguments, "-o", "out")
    assert report == cli.json(*arguments)
    assert sum(report[key] for key in ("correct", "wrong", "spurious", "unlocked")) == 200
    assert sum(pair["count"] for pair in report["results"][0]["confusions"]) == report["wrong"] > 0
    assert report["accuracy_low"] < report["accuracy"] < report["nearest_accuracy"]
    (row,) = csv.DictReader((tmp_path / "work/out/evaluation.csv").read_text().splitlines())
    assert (int(row["correct"]), row["seed"], row["correction"]) == (report["correct"], "3", "off")
    assert f"{100 * report['accuracy']:.1f} (" in (tmp_path / "work/out/evaluation.md").read_text()


def test_evaluate_scores_class_named_folders(cli, tmp_path):
    for label, letters in (("A", "AAC"), ("b", "B")):
        (folder := tmp_path / "test" / label).mkdir(parents=True)
        np.save(folder / "probes.npy", flip([LETTERS[name] for name in letters], 0.05, 0))
    (result,) = cli.json("evaluate", "letters.npz", "--test", tmp_path / "test")["results"]
    assert (result["correct"], result["trials"], result["hopfield_accuracy"]) == (3, 4, 0.75)
    assert result["confusions"] == [{"class": "A", "recalled": "C", "count": 1}]
    folder.rename(folder.with_name("Z"))
    assert "'Z' names no stored" in cli.error("evaluate", "letters.npz", "--test", folder.parent)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train -o net", "give the patterns"),
        ("train missing -o net", "missing: there is no such file"),
        ("train letters -o net --size 10", "such as 16x12"),
        ("train letters -o net --size 500x500", "8,192"),
        ("train letters -o net --weight-bits 1", "weight bits"),
        ("recall probe.png probe.png", "not a network file"),
        ("recall letters.npz probe.png --plot a.doc", "must end in"),
        ("recall letters.npz probe.png --plot a.pgf", "must end in"),
        ("evaluate letters.npz --flip 25", "0.25 or 25%"),
        ("evaluate letters.npz --trials 99999999999", "trials must be"),
    ],
)
def test_mistakes_get_their_cause(cli, command, cause):
    assert cause in cli.error(*command.split())


@pytest.mark.slow
def test_the_demo_runs_gateware_that_equals_the_model(cli, quick_demo):
    report = cli.json("demo")
    assert (report["engine"], report["equals_model"]) == ("rtl", True)
    assert report["results"][0]["match"] == "A"
    assert report["results"][0]["clocks"] > 0


def test_the_demo_notices_an_engine_that_differs(cli, quick_demo, monkeypatch):
    faulty = ModelEngine(lag=5)
    faulty.name, faulty.close = "rtl", lambda: None
    monkeypatch.setattr("pllonn.sim.rtl.RtlEngine", lambda **_: faulty)
    assert "differ" in cli.error("demo")


def test_train_measures_the_damage_that_it_mends(cli):
    one, tenth, quarter = cli.json("train", "letters", "-o", "net", "--rule", "projection")[
        "mending"
    ]
    assert (one["flipped"], tenth["flipped"], quarter["flipped"]) == (1, 10, 25)
    assert one["trials"] == one["correct"] >= tenth["correct"] > quarter["correct"] > 0
    np.save("full.npy", random_patterns(40, 16, 0))
    result = cli("train", "full.npy", "-o", "net")
    assert "1 of 16 pixels flipped: none recalled" in result.stdout
    assert "mends no damage" in result.stderr


def test_recall_prints_each_batch_before_it_runs_the_next(cli, monkeypatch):
    np.savetxt("phases.csv", 90 - 90 * LETTERS.spins[::-1].astype(int))
    arguments = ("recall", "letters.npz", "letters", "--phases", "phases.csv")
    whole, printed, recall = cli.json(*arguments), [], Network.recall

    def watched(*args, **keywords):
        printed.append(sys.stdout.buffer.getvalue().count(b'"probe"'))
        return recall(*args, **keywords)

    monkeypatch.setattr(Network, "recall", watched)
    monkeypatch.setattr("pllonn.scripts.commands.recall.BATCH_PIXELS", 400)
    assert cli.json(*arguments) == whole
    assert printed == [0, 4, 8]
