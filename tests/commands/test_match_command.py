"""`pllonn match`, and the template search behind it."""

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from pllonn.files.signals import tables as signal_tables
from pllonn.orthogonal import matching
from pllonn.orthogonal.matching import Template, find_matches
from pllonn.sim.orthogonal.model import FilterModel

DIGITS = [3, 1, 4, 1, 5, 9, 2, 6]
DIP = [0, -1, -5, -9, 4, 0, 2, -3]


@pytest.fixture(autouse=True)
def signal(tmp_path, monkeypatch):
    """Noise on an offset, with the digits at samples 21 and 193 and the dip, smaller, at 96."""
    monkeypatch.chdir(tmp_path)
    samples = 100 + np.random.default_rng(1).normal(0, 0.1, 200)
    samples[20:28] += DIGITS
    samples[95:103] += np.multiply(DIP, 0.5)
    samples[192:] += DIGITS
    table = np.c_[np.arange(200) / 10, samples]
    np.savetxt("signal.csv", table, "%.1f,%.4f", header="time,volts", comments="")
    np.savetxt("digits.csv", DIGITS)
    return samples


def places(report):
    return [(match["template"], match["sample"]) for match in report["matches"]]


@given(st.lists(st.integers(-50, 50), min_size=3, max_size=30).filter(np.ptp), st.booleans())
def test_scores_equal_the_exact_cosine(template, centre):
    samples = np.random.default_rng(0).normal(1, 1, 60)
    windows = np.lib.stride_tricks.sliding_window_view(samples, len(template))
    windows = windows - centre * windows.mean(axis=1, keepdims=True)
    stored = template - centre * np.mean(template)
    cosines = windows @ stored / np.linalg.norm(windows, axis=1) / np.linalg.norm(stored)
    np.testing.assert_allclose(
        Template(template, centre=centre).scores(samples), cosines, atol=1e-3
    )


@pytest.mark.slow
@given(st.integers(3, 30), st.floats(0, 1), st.booleans())
def test_giving_up_early_loses_no_window_that_reaches_the_threshold(length, least, centre):
    samples = np.random.default_rng(length).normal(size=150).cumsum()
    template = Template(samples[40 : 40 + length], centre=centre)
    full, quick = template.scores(samples), template.scores(samples, least)
    assert ((np.abs(quick - full) < 1e-12) | ((quick == -1) & (full < least))).all()


def test_most_windows_of_noise_reach_only_one_module():
    class Counting(FilterModel):
        def execute(self, program):
            frames.append(len(program.deviations))
            return super().execute(program)

    frames, samples = [], np.random.default_rng(0).normal(size=1000)
    found = find_matches(samples, {"cut": Template(samples[300:364], engine=Counting())})
    assert [match.start for match in found] == [300]
    assert sum(frames) < 1.5 * len(samples)


def test_every_period_of_a_tone_is_found_though_they_touch():
    tone = np.sin(2 * np.pi * np.arange(190) / 20)
    found = find_matches(tone, {"period": Template(tone[:22])}, threshold=0.8)
    assert [match.start for match in found] == list(range(0, 180, 20))


def test_flat_stretches_match_nothing_and_overlaps_count_once():
    ramp = {"ramp": Template(range(11))}
    assert find_matches(np.full(30, 0.1), ramp, threshold=0) == []
    samples = np.r_[np.zeros(20), np.arange(11), np.full(20, 10)]
    found = find_matches(np.c_[-samples, samples], ramp, threshold=0.8)
    assert [(match.start, match.channel) for match in found] == [(20, 1)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("digits,3,1,4,1,5,9,2,6\ndip,0,-1,-5,-9,4,0,2,-3", ("digits", "dip")),
        ("3 1 4 1 5 9 2 6\n0 -1 -5 -9 4 0 2 -3", ("both 1", "both 2")),
        ("up;down\n" + "\n".join(map("{};{}".format, DIGITS, DIP)), ("up", "down")),
        ("digits,3,1,4,1,5,9,2,6\ndip,0,-1,-5,-9,4,0,2", ("digits", "dip")),
        (",t,a,b\n" + "\n".join(map("{0},{0},{1},{2}".format, range(8), DIGITS, DIP)), "ab"),
        ("t,a,b\n" + "\n".join(map("{},{},{}".format, range(8), DIGITS, DIP)), ("a", "b")),
    ],
)
@pytest.mark.parametrize("piece", [5, 24, 1000])
def test_templates_are_found_across_pieces(cli, tmp_path, monkeypatch, text, names, piece):
    monkeypatch.setattr(signal_tables, "PIECE_FRAMES", piece)
    monkeypatch.setattr(matching, "GATHERED", 10)
    (tmp_path / "both.csv").write_text(text)
    report = cli.json("match", "signal.csv", "both.csv", "--threshold", 0.98)
    assert places(report) == [(names[0], 21), (names[1], 96), (names[0], 193)]
    assert [match["time"] for match in report["matches"]] == ["2.0", "9.5", "19.2"]


@pytest.mark.parametrize(
    "text",
    [
        "digits,3,1,4,1,5,9,2,6\nTotal,3,1,4,1,5,9,2,6",
        "name,1,2,3,4,5,6,7,8\ndigits,3,1,4,1,5,9,2,6",
        "t (ms),0,.5,1,1.5,2,2.5,3,3.5,4\ndigits,3,1,4,1,5,9,2,6",
        "t,digits\n" + "".join(map("{},{}\n".format, range(8), DIGITS)) + "Total,31",
    ],
)
def test_totals_and_numbered_headings_are_no_templates(cli, tmp_path, text):
    (tmp_path / "sheet.csv").write_text(text)
    assert cli.json("match", "signal.csv", "sheet.csv")["templates"] == {"digits": 8}


def test_a_ramp_and_a_t_wave_are_templates(cli, tmp_path):
    for name, samples in (("ramp", "1,2,3,4"), ("T", "0,2,3,1")):
        (tmp_path / "two.csv").write_text(f"{name},{samples}\ndip,0,-1,-5,0")
        assert cli.json("match", "signal.csv", "two.csv")["templates"] == {name: 4, "dip": 4}


@pytest.mark.parametrize("spike", [9.9e37, 1e200, np.finfo(float).max])
def test_a_huge_spike_hides_no_match_elsewhere(signal, spike):
    signal[150] = spike
    found = find_matches(signal, {"digits": Template(DIGITS)}, threshold=0.98)
    assert [match.start for match in found] == [20, 192]


def test_gateware_finds_the_same(cli):
    report = cli.json("match", "signal.csv", "digits.csv")
    assert ("digits", 21) in places(report)
    assert cli.json("match", "signal.csv", "digits.csv", "--engine", "rtl") == report


def test_multiplier_finds_the_same_with_its_narrow_weights(cli, signal):
    np.savetxt("cut.csv", signal[90:111])
    (match,) = cli.json("match", "signal.csv", "cut.csv", "--detector", "multiplier")["matches"]
    assert (match["sample"], match["score"]) == (91, pytest.approx(1, abs=0.01))


def test_templates_from_sound_files_need_the_signals_rate(cli, signal):
    soundfile.write("signal.wav", signal / 200, 100, "FLOAT")
    for name, rate in (("dip.wav", 100), ("fast.wav", 200)):
        soundfile.write(name, np.divide(DIP, 10), rate)
    assert places(cli.json("match", "signal.wav", "dip.wav")) == [("dip", 96)]
    assert "signal is at 100 Hz" in cli.error("match", "signal.wav", "fast.wav")


def test_long_and_short_templates_in_a_sound_file(cli, signal, tmp_path):
    soundfile.write("signal.wav", signal / 200, 100, "FLOAT")
    np.savetxt("long.csv", signal[90:111])
    printed = cli("match", "signal.wav", "long.csv", "digits.csv", "--threshold", 0.99).stdout
    assert "long (21 samples): 1 found" in printed
    cli("match", "signal.wav", "long.csv", "-o", "found.csv")
    _, row = (tmp_path / "found.csv").read_text().splitlines()
    assert row.startswith("long,channel 1,91,0.9,")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("2,2,2,2", [], "template 'bad': a flat template"),
        ("1,2,x,4,5", [], "line 1: 'x' is not a number"),
        ("1,-2", [], "length must be from 3"),
        ("a,1,2,3\na,3,2,1", [], "already a template named 'a'"),
        ("s1,s2,s3\n1,2,4\n3,2,0\n1,1,2", [], "--layout"),
        ("0,3,1\n0.1,1,5\n0.2,4,9\n0.3,1,2", [], "may hold times or samples"),
        ("pulse\n0,5\n1,5\n0,25", [], "may be one number"),
        ("1,2," * 150, [], "200 samples, fewer than a template's 300"),
        pytest.param("1\n2\n" * 5000, [], "the signal is the first file", id="swapped"),
        ("1,2,3", ["--threshold", "95"], "threshold must be from 0 to 1"),
        ("1,2,3", ["-o", "bad.csv"], "is an input"),
    ],
)
def test_bad_input_names_its_cause(cli, tmp_path, text, options, message):
    (tmp_path / "bad.csv").write_text(text)
    assert message in cli.error("match", "signal.csv", "bad.csv", *options)


@pytest.mark.parametrize("options", [[], ["--no-centre"], ["--detector", "multiplier"]])
@pytest.mark.parametrize("length", [5, 8, 13, 30])
def test_a_threshold_of_one_finds_copies_and_nothing_less(cli, length, options):
    noise = np.random.default_rng(length).normal(size=(4, length))
    template, near = noise[0], noise[0] + 0.02 * noise[1]
    np.savetxt("cut.csv", template, "%.4f")
    np.savetxt("in.csv", np.r_[noise[2], 3 * template, noise[3], near])
    report = cli.json("match", "in.csv", "cut.csv", "--threshold", 1, *options)
    assert places(report) == [("cut", length + 1)]
