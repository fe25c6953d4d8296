import csv
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pllonn.glyphs import letters
from pllonn.lab.axes import parse_axis
from pllonn.lab.sweeps import sweep
from pllonn.memory.intervals import wilson_interval
from pllonn.network import Network, train
from pllonn.patterns import random_patterns
from pllonn.settings import Settings, Spread

NETWORK = train(letters(), rule="projection")
AXES = {"spread": [0, 200], "flip": [0.05, 0.3]}


@pytest.fixture
def net(tmp_path):
    NETWORK.save(path := tmp_path / "net.npz")
    return path


@pytest.fixture(scope="module")
def alone():
    return sweep(NETWORK, AXES, trials=20, workers=1).rows


def test_the_command_writes_a_table_with_intervals_and_a_picture(cli, net, tmp_path):
    vary = ("--vary", "spread=0:200:200", "--vary", "Correction=off,Calibrated")
    report = cli.json("sweep", net, *vary, "--trials", 20, "--flip", 0.05, "-o", tmp_path / "out")
    rows = list(csv.DictReader((tmp_path / "out/sweep.csv").read_text().splitlines()))
    assert [(row["spread"], row["correction"], row["recalled"]) for row in rows] == [
        ("0", "off", "20"),
        ("0", "calibrated", "20"),
        ("200", "off", "0"),
        ("200", "calibrated", "20"),
    ]
    assert [point["recall_low"] for point in report["points"]][2:] == [
        0,
        wilson_interval(20, 20)[0],
    ]
    assert (tmp_path / "out/sweep.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("flip", 0.05, 0.5),
        ("detuning", 0, 0.2),
        ("jitter", 0, 30),
        ("gain", 0.75, 0.001),
        ("load", 0.05, 0.95),
        ("load", 5, 95),
    ],
)
def test_each_axis_has_its_effect(name, good, bad):
    settings = Settings(periods=8)
    rows = sweep(NETWORK, {name: [good, bad]}, settings, flip=0.15, trials=20, workers=1).rows
    assert rows[0]["recalled"] > rows[1]["recalled"]


def test_weight_bits_train_the_network_again():
    def recalled(network, axes):
        return [row["recalled"] for row in sweep(network, axes, trials=20, workers=1).rows]

    patterns = random_patterns(40, 100, 0)
    wide, narrow = (train(patterns, rule="projection", weight_bits=bits) for bits in (6, 2))
    swept = recalled(wide, {"weight-bits": [6, 2]})
    assert swept == [*recalled(wide, {"flip": [0.1]}), *recalled(narrow, {"flip": [0.1]})]
    assert swept[0] > swept[1]


def test_a_delay_that_is_too_fine_for_the_tick_is_reported():
    rows = sweep(NETWORK, {"delay": [3.6], "T": [16, 100]}, trials=1, workers=1).rows
    assert "too fine" in rows[0]["notes"] and "too fine" not in rows[1]["notes"]
    assert {row["correction"] for row in rows} == {"calibrated"}


def test_a_share_that_flips_no_pixel_is_reported():
    rows = sweep(NETWORK, {"flip": [0, 0.001, 0.01]}, trials=1, workers=1).rows
    assert ["flips none" in row["notes"] for row in rows] == [False, True, False]


@pytest.mark.slow
@pytest.mark.parametrize("ticks", [16, 200])
def test_axes_give_what_the_options_of_their_names_give(cli, net, tmp_path, ticks):
    conditions = {"detector": "multiplier", "ticks": ticks}
    shared = ("--correction", "off", "--delay", 100, "--periods", 4)

    def point(varied):
        words = [f"--{'vary=' * (name in varied)}{name}={x}" for name, x in conditions.items()]
        words += ["--vary=flip=0.1", "--trials=2", "-o", tmp_path / "-".join(["out", *varied])]
        row = cli.json("sweep", net, *shared, *words)["points"][0]
        return row["frequency_spread"], row["notes"]

    assert point(["ticks"]) == point([]) == point(["detector", "ticks"])
    # The multiplier takes the ticks of the other detector only if they are finer than its own.
    assert (point(["detector"]) == point([])) == (ticks > 100)


def test_each_point_gets_the_default_loop_for_its_own_ticks_and_detuning():
    def row(axes, **settings):
        rows = sweep(NETWORK, axes, Settings(periods=4, **settings), trials=2, workers=1).rows
        return rows[0]["frequency_spread"]

    axes = {"ticks": [72], "detune": [0.02]}
    loop = Settings(ticks=72, detune=0.02, periods=4)
    assert row(axes) == row(axes, ki=loop.ki, leak=loop.leak) != row(axes, ki=1 / 16, leak=1 / 8)


def test_an_axis_does_not_discard_the_delays_given(cli, net, tmp_path):
    arguments = ("--delay", 20, "--vary", "spread=0,30", "-o", tmp_path)
    assert "leave out --delay" in cli.error("sweep", net, *arguments)


def test_the_numbers_do_not_depend_on_who_runs_them(alone):
    assert sweep(NETWORK, AXES, trials=20, workers=3).rows == alone
    with ThreadPoolExecutor(2) as executor:
        assert sweep(NETWORK, AXES, trials=20, executor=executor).rows == alone
    assert sweep(NETWORK, {"spread": [200], "flip": [0.3]}, trials=20).rows == alone[-1:]
    assert sweep(NETWORK, AXES, Settings(seed=1), trials=20, workers=1).rows != alone


def test_an_interrupted_sweep_resumes(tmp_path, alone):
    shares = []

    def interrupt(share):
        shares.append(share)
        if sum(shares) >= 0.75:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sweep(NETWORK, AXES, trials=20, folder=tmp_path, workers=1, progress=interrupt)
    journal = tmp_path / "sweep.jsonl"
    journal.write_bytes(journal.read_bytes()[:-9])
    for expected in (40, 80):
        result = sweep(NETWORK, AXES, trials=20, folder=tmp_path, workers=1)
        assert (result.resumed, result.rows) == (expected, alone)


def test_other_work_in_the_folder_is_neither_reused_nor_lost(cli, net, tmp_path):
    arguments = ("sweep", net, "--vary", "flip=0.1", "--trials", 2, "-o")
    (tmp_path / "sweep.csv").write_text("mine")
    assert "not from this sweep" in cli.error(*arguments, tmp_path)
    assert (tmp_path / "sweep.csv").read_text() == "mine"
    assert "2/2" in cli(*arguments, tmp_path / "out").stdout
    assert "another" in cli.error(*arguments, tmp_path / "out", "--kp", 0.5)
    table = (tmp_path / "out/sweep.csv").read_text()
    assert "other axes" in cli.error(*arguments, tmp_path / "out", "--vary", "jitter=1")
    assert (tmp_path / "out/sweep.csv").read_text() == table


@pytest.mark.parametrize(
    ("axes", "cause"),
    [
        (["colour=1"], "name of an axis"),
        (["flip"], "looks like"),
        (["flip="], "no values"),
        (["flip=lots"], "not a number"),
        (["flip=0.1,10"], "flipped pixels"),
        (["flip=0.1,0.9"], "flipped pixels must be from 0 to 0.5"),
        (["spread=30:0:10"], "rising"),
        (["spread=0:1e9:1"], "over 20,000"),
        (["load=0.5:1:0.25"], "not both"),
        (["ticks=32.5"], "whole number"),
        (["delay=0,30000"], "too long"),
        (["correction=magic"], "one of"),
        (["delay=1", "spread=1"], "same thing"),
        (["flip=0.1", "flips=0.2"], "twice"),
        (["ki=0.1,1e-9"], "too fine"),
        (["detector=pfd,multiplier", "correction=sampled"], "lacks"),
        (["divide=4,8"], "--correction sampled"),
        (["detector=multiplier", "gain=0.05", "ki=0.1"], "same thing"),
    ],
)
def test_bad_axes_are_refused_before_any_work(cli, net, tmp_path, axes, cause):
    vary = [f"--vary={axis}" for axis in axes]
    assert cause in cli.error("sweep", net, *vary, "-o", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_imported_weights_without_patterns_are_refused(cli, tmp_path):
    Network.from_weights(np.ones((3, 3))).save(net := tmp_path / "net.npz")
    assert "no patterns" in cli.error("sweep", net, "--vary", "flip=0", "-o", tmp_path)


@given(st.integers(0, 50), st.integers(0, 20), st.integers(1, 9))
def test_steps_land_on_the_last_value(first, count, step):
    hundredths = range(first, first + count * step + 1, step)
    text = f"flip={first / 100}:{hundredths[-1] / 100}:{step}%"
    assert parse_axis(text) == ("flip", [value / 100 for value in hundredths])


def test_a_delay_may_be_a_range():
    assert parse_axis("delay=7.2, 0..30") == ("delay", [7.2, Spread(0, 30)])
