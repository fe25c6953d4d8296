"""Signals as recorders and libraries store them, and as they come back from a filter."""

import base64
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import soundfile
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

# 0.5 and -0.25, filtered by release 0.1.0 with the weights 1,1 and then 2,-1,1,1.
RELEASED_WAV = """
UklGRuwAAABXQVZFZm10IBAAAAADAAQAQB8AAAD0AQAQACAAZmFjdAQAAAACAAAATElTVGQAAABJTkZPSUNNVFgAAABwbGxv
bm4gZmlsdGVyLCBmb3JtYXQgMTsgd2VpZ2h0cyAxLjAsMS4wIHBhZGRpbmcgMTsgd2VpZ2h0cyAyLjAsLTEuMCwxLjAsMS4w
IHBhZGRpbmcgMgAAUEVBSygAAAABAAAArbo7aw9y2z0AAAAArC8SPQAAAABprng3AQAAAIhMkj0AAAAAZGF0YSAAAAAPcts9
rC8SvV8gVbeITJK9z3BbvWA+kjxprng3n1ESPQ==
"""
# 1,2,3 and -4,5,6, filtered by it with the default weights, and with 1,1,1,1.
RELEASED_CSV = """\
time,x,y,z,padding 1
0,0.6667652,0.6667055,0.4999445,-0.1665818
0.1,-0.08324947,2.083256,1.416327,0.2499469
"""
RELEASED_WALSH_CSV = """\
time,x,y,z,padding 1
0,1.500169,0.9999439,4.476425e-05,-0.500524
0.1,1.750496,3.748906,1.249805,0.7485704
"""
NOISE = np.random.default_rng(0).uniform(-0.5, 0.5, (30_000, 2))


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def numbers(name, header=True):
    return np.loadtxt(name, delimiter=",", skiprows=int(header), ndmin=2)


def there_and_back(cli, source, *options):
    cli("filter", source, "-o", "mixed.csv", *options)
    cli("filter", "mixed.csv", "-o", "back.csv", "--inverse")


def test_a_released_wav_file_inverts(cli):
    Path("2.wav").write_bytes(base64.b64decode(RELEASED_WAV))
    cli("filter", "2.wav", "-o", "1.wav", "--inverse")
    cli("filter", "1.wav", "-o", "0.wav", "--inverse")
    assert soundfile.read("0.wav")[0] == pytest.approx([0.5, -0.25], abs=1e-3)


@pytest.mark.parametrize(
    ("text", "options"), [(RELEASED_CSV, []), (RELEASED_WALSH_CSV, ["--weights", "1,1,1,1"])]
)
def test_a_released_csv_file_inverts(cli, text, options):
    Path("mixed.csv").write_text(text)
    cli("filter", "mixed.csv", "-o", "back.csv", "--inverse", *options)
    np.testing.assert_allclose(numbers("back.csv"), [[0, 1, 2, 3], [0.1, -4, 5, 6]], atol=0.01)


@pytest.mark.parametrize("header", ["p,q\n", ""])
@pytest.mark.parametrize("weights", ["1,1", "2,-1e-5"])
def test_a_csv_file_remembers_its_weights(cli, header, weights):
    Path("in.csv").write_text(header + "5,-2\n3,7\n")
    there_and_back(cli, "in.csv", "--weights", weights)
    assert numbers("mixed.csv", bool(header)).shape == (2, 2)
    assert Path("back.csv").read_text().startswith(header)
    np.testing.assert_allclose(numbers("back.csv", bool(header)), [[5, -2], [3, 7]], atol=0.01)


def test_weights_pass_between_formats_and_outlast_a_spreadsheet(cli):
    Path("0.csv").write_text("5\n-2\n")
    cli("filter", "0.csv", "-o", "1.wav", "--weights", "1,1", "--rate", 10)
    cli("filter", "1.wav", "-o", "2.csv")
    cli("filter", "2.csv", "-o", "3.csv", "--weights", "2,1,-1,1")
    top, body = Path("3.csv").read_text().replace(",", ";").split("\n", 1)
    Path("3.csv").write_text(f"{top}\n{body.replace('.', ',')}")
    for done in (3, 2, 1):
        cli("filter", f"{done}.csv", "-o", f"{done - 1}.csv", "--inverse")
    np.testing.assert_allclose(numbers("0.csv"), [[5], [-2]], atol=0.02)


def test_a_filter_that_a_wav_file_has_forgotten_is_asked_for(cli):
    soundfile.write("0.wav", NOISE[:2], 10)
    for done in range(13):
        options = ["--weights", "1,1"] if done < 7 else ["--inverse"]
        cli("filter", f"{done}.wav", "-o", f"{done + 1}.wav", *options)
    assert "give its --weights" in cli.error("filter", "13.wav", "-o", "14.wav", "--inverse")


@pytest.mark.slow
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.integers(-5, 5), min_size=2, max_size=9), st.sampled_from(["csv", "wav"]))
def test_each_channel_survives_whatever_its_size(cli, exponents, kind):
    samples = np.random.default_rng(0).normal(size=(8, len(exponents))) * 10.0 ** np.r_[exponents]
    np.savetxt("in.csv", samples, delimiter=",", header=",".join("abcdefghi"[: len(exponents)]))
    report = cli.json("filter", "in.csv", "-o", f"mixed.{kind}", "--rate", 10)
    cli("filter", f"mixed.{kind}", "-o", "back.csv", "--inverse")
    back = np.genfromtxt("back.csv", delimiter=",")[-8:]
    shares = np.linalg.norm(back - samples, axis=0) / np.linalg.norm(samples, axis=0)
    assert shares.max() < 0.01
    assert report["worst_channel_snr_db"] > 46


def test_a_faint_channel_that_starts_late_survives(cli):
    samples = NOISE[:8000] * [1000, 0.01]
    samples[:7000, 1] = 0
    np.savetxt("in.csv", samples)
    there_and_back(cli, "in.csv")
    assert np.abs(numbers("back.csv", False) - samples)[:, 1].max() < 1e-4


def test_a_channel_too_faint_for_any_file_is_named(cli):
    Path("in.csv").write_text("volts,charge\n100,1e-19\n-90,3e-19\n")
    assert "charge is so faint" in cli.error("filter", "in.csv", "-o", "out.csv")
    assert not Path("out.csv").exists()


def test_like_channels_take_one_run(cli):
    np.savetxt("in.csv", NOISE[:100])
    assert cli.json("filter", "in.csv", "-o", "out.csv")["ticks_per_frame"] == 220


@pytest.mark.parametrize("kind", ["wav", "w64", "rf64", "aiff", "flac", "mp3", "ogg"])
@pytest.mark.parametrize("kept", [0.7, 0.999])
def test_a_cut_short_recording_is_refused(cli, kind, kept):
    soundfile.write(source := Path(f"in.{kind}"), NOISE, 48000)
    assert cli.json("filter", source, "-o", "whole.wav", "--window", 1)["frames"] == 30_000
    source.write_bytes(source.read_bytes()[: int(kept * source.stat().st_size)])
    message = cli.error("filter", source, "-o", "out.wav", "--window", 1)
    assert "cut short" in message
    assert kind == "ogg" or "of its 30,000 frames" in message
    assert not Path("out.wav").exists()


def test_sound_past_the_announced_end_is_not_dropped(cli):
    for name in ("in.ogg", "in.wav"):
        soundfile.write(name, NOISE[:500], 48000)
    Path("in.ogg").write_bytes(Path("in.ogg").read_bytes() * 2)
    assert "several Ogg streams" in cli.error("filter", "in.ogg", "-o", "out.wav")
    whole = Path("in.wav").read_bytes()
    Path("in.wav").write_bytes(whole + whole[44:])
    assert "2,000 bytes more" in cli.error("filter", "in.wav", "-o", "out.wav")
    Path("in.wav").write_bytes(whole + b"TAG" + b"\xe9" * 125)
    assert cli.json("filter", "in.wav", "-o", "out.wav")["frames"] == 500


@pytest.mark.parametrize(
    ("kind", "patches"),
    [
        ("wav", {4: b"\x24\0\0\0", 40: bytes(4)}),
        ("wav", {4: b"\xff" * 4, 40: b"\xff" * 4}),
        ("wav", {4: b"\x24\xf0\xff\x7f", 40: b"\0\xf0\xff\x7f"}),
        ("rf64", {20: bytes(24)}),
        ("aiff", {4: bytes(4), 22: bytes(4), 42: bytes(4)}),
        ("flac", {22: bytes(20)}),
    ],
)
def test_a_streamed_recording_without_a_length_is_read_whole(cli, kind, patches):
    soundfile.write(source := Path(f"in.{kind}"), NOISE[:300], 8000)
    cli("filter", source, "-o", "sized.csv")
    content = bytearray(source.read_bytes())
    for place, patch in patches.items():
        content[place : place + len(patch)] = patch
    source.write_bytes(content)
    cli("filter", source, "-o", "unsized.csv")
    assert Path("unsized.csv").read_text() == Path("sized.csv").read_text()


@pytest.mark.parametrize("text", ["0,1\n0.5,-4\n2,3\n", "0,1,2\n5,4,3\n7,8,9\n", "0\n0.5\n-1.0\n"])
def test_a_first_row_that_may_number_the_columns_is_asked_about(cli, text):
    Path("in.csv").write_text(text)
    assert "--header or --no-header" in cli.error("filter", "in.csv", "-o", "out.csv")
    assert cli.json("filter", "in.csv", "-o", "out.csv", "--header")["frames"] == 2
    assert cli.json("filter", "in.csv", "-o", "out.csv", "--no-header")["frames"] == 3


def test_a_recording_that_starts_with_silence_is_two_columns(cli):
    soundfile.write("in.wav", np.r_[np.zeros((1500, 2)), NOISE[:5]], 8000, "FLOAT")
    there_and_back(cli, "in.wav")
    np.testing.assert_allclose(numbers("back.csv", False)[1500:], NOISE[:5], atol=1e-3)


@pytest.mark.parametrize(
    ("top", "row"),
    [
        (",0,2", "{i},{0},{1}"),
        (",0,1,time", "{i},{0},{1},{i}.5"),
        ("0,1,time", "{0},{1},{i}.5"),
        (",Unnamed: 0,a,b", "{i},{i},{0},{1}"),
        (",a,b", "2020-01-01 00:00:{i:02},{0},{1}"),
    ],
)
def test_tables_of_pandas_are_signals_and_templates(cli, top, row):
    rows = [row.format(*frame, i=i) for i, frame in enumerate(NOISE[:12].tolist())]
    Path("in.csv").write_text("\n".join([top, *rows]))
    report = cli.json("match", "in.csv", "in.csv", "--threshold", 1)
    assert list(report["templates"].values()) == [12, 12]
    assert [match["sample"] for match in report["matches"]] == [1, 1]


def test_a_missing_sample_of_a_pandas_series_is_named(cli):
    Path("in.csv").write_text('volts\n1.5\n""\n2.5\n')
    assert "line 3: has no value" in cli.error("filter", "in.csv", "-o", "out.csv")


def test_header_is_about_the_table_that_is_in_doubt(cli):
    Path("in.csv").write_text("0,1\n" + "".join(f"{x},0.5\n" for x in [4, 0, 7, -2, 1, 5]))
    Path("cut.csv").write_text("0\n7\n-2\n1\n")
    report = cli.json("match", "in.csv", "cut.csv", "--header")
    assert (report["templates"], report["matches"][0]["sample"]) == ({"cut": 4}, 2)


def test_one_column_with_decimal_commas_has_two_readings(cli):
    Path("in.csv").write_text("7,5\n-2,25\n")
    message = cli.error("filter", "in.csv", "-o", "out.csv")
    assert all(words in message for words in ("decimal comma", "two columns", "--columns 1,2"))
    there_and_back(cli, "in.csv", "--columns", "1,2")
    np.testing.assert_allclose(numbers("back.csv"), [[7, 5], [-2, 25]], atol=0.05)
    Path("in.csv").write_text("sep=;\n7,5\n-2,25\n")
    there_and_back(cli, "in.csv")
    np.testing.assert_allclose(numbers("back.csv"), [[7.5], [-2.25]], atol=0.01)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("in.npy", np.save),
        ("in.npz", np.savez),
        ("in.mat", lambda name, values: scipy.io.savemat(name, {"x": values})),
        ("in.txt.gz", np.savetxt),
    ],
)
@pytest.mark.parametrize("samples", [NOISE[:20], NOISE[:20, 0]], ids=["two", "one"])
def test_arrays_are_signals_and_templates(cli, name, save, samples):
    save(name, samples)
    there_and_back(cli, name)
    back = np.genfromtxt("back.csv", delimiter=",")[-20:]
    np.testing.assert_allclose(back, samples, atol=1e-3)
    save(cut := name.replace("in", "cut"), NOISE[5:14, 0])
    assert [match["sample"] for match in cli.json("match", name, cut)["matches"]] == [6]
