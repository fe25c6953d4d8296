"""`pllonn filter`, and the signal files that it reads and writes."""

import tracemalloc

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from pllonn.errors import InputError
from pllonn.files.signals import tables as signal_tables
from pllonn.files.tables import sheets
from pllonn.orthogonal import filtering
from pllonn.orthogonal.algebra import default_weights, loop_matrix, spectrum
from pllonn.orthogonal.filtering import OrthogonalFilter

CLEAN = "left,right\n0.5,-1.25\n2,3\n0,0\n"


def snr(found, exact):
    return 20 * np.log10(np.linalg.norm(exact) / np.linalg.norm(found - exact))


def exact(weights, samples):
    matrix = loop_matrix(weights)
    return np.linalg.solve(
        matrix, np.pad(samples, [(0, 0), (0, len(matrix) - samples.shape[1])]).T
    ).T


def record(path, channels, frames=2000):
    """Noise that fades by 60 dB, with silence in it. Returns the samples as they were stored."""
    samples = np.random.default_rng(channels).uniform(-1, 1, (frames, channels))
    samples *= np.logspace(0, -3, frames)[:, None]
    samples[10:20] = 0
    soundfile.write(path, samples, 44100, "PCM_24")
    return soundfile.read(path, always_2d=True)[0]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def filter_text(cli, tmp_path):
    def run(text, *options):
        (tmp_path / "in.csv").write_bytes(text.encode())
        cli("filter", "in.csv", "-o", "out.csv", *options)
        return (tmp_path / "out.csv").read_text().splitlines()

    return run


@pytest.mark.parametrize(("channels", "size"), [(1, 2), (2, 2), (3, 4), (6, 8), (8, 8), (33, 64)])
def test_recording_comes_through_at_60_db_and_back(cli, channels, size):
    samples = record("in.wav", channels, frames=1000)
    report = cli.json("filter", "in.wav", "-o", "out.wav")
    outputs, rate = soundfile.read("out.wav")
    wanted = exact(default_weights(size), samples)
    assert (rate, outputs.shape) == (44100, (1000, size))
    assert report["snr_db"] == pytest.approx(snr(outputs, wanted), abs=0.01)
    assert snr(outputs, wanted) > 60
    assert snr(outputs[-100:], wanted[-100:]) > 60
    assert not outputs[10:20].any()
    assert "padding" not in cli("filter", "out.wav", "-o", "back.wav", "--inverse").stderr
    assert snr(soundfile.read("back.wav", always_2d=True)[0], samples) > 60


def test_a_wav_file_remembers_its_weights(cli):
    samples = record("in.wav", 2, frames=200)
    cli("filter", "in.wav", "-o", "out.wav", "--weights", "[1, -1, 1e-5, 1, 1, 1, 0.5, 1]")
    wanted = exact([1, -1, 1e-5, 1, 1, 1, 0.5, 1], samples)
    assert snr(soundfile.read("out.wav")[0], wanted) > 60
    cli("filter", "out.wav", "-o", "back.wav", "--inverse")
    assert snr(soundfile.read("back.wav")[0], samples) > 60
    wrong = cli("filter", "out.wav", "-o", "back.wav", "--inverse", "--weights", "3,1,1,1,1,1,1,1")
    assert "did not come back silent" in wrong.stderr


def test_a_wav_file_remembers_every_filter_in_turn(cli):
    samples = record("0.wav", 1, frames=30)
    cli("filter", "0.wav", "-o", "1.wav", "--weights", "1,1")
    cli("filter", "1.wav", "-o", "2.wav", "--weights", "2,-1,1,1")
    cli("filter", "2.wav", "-o", "3.wav", "--inverse", "--columns", "1,2,3,4")
    assert not cli("filter", "3.wav", "-o", "4.wav", "--inverse").stderr
    assert snr(soundfile.read("4.wav", always_2d=True)[0], samples) > 60


def test_a_long_chain_of_filters_keeps_the_latest(cli):
    record("0.wav", 8, frames=2)
    weights = [5, *np.random.default_rng(0).normal(size=7).tolist()]
    for done in range(13):
        cli("filter", f"{done}.wav", "-o", f"{done + 1}.wav", "--weights", weights)
    assert cli.json("filter", "13.wav", "-o", "back.wav", "--inverse")["weights"] == weights


def test_chosen_channels_keep_the_files_weights(cli):
    record("in.wav", 4, frames=30)
    cli("filter", "in.wav", "-o", "out.wav", "--weights", "1,1,1,1")
    report = cli.json("filter", "out.wav", "-o", "back.wav", "--inverse", "--columns", "1,2")
    assert report["weights"] == [1, 1, 1, 1]


def test_default_weights_do_not_undo_a_table_that_shows_them_wrong(cli, filter_text, tmp_path):
    header, *rows = filter_text("1,2,3\n4,5,6\n", "--weights", "1,1,1,1")
    (tmp_path / "out.csv").write_text("\n".join([header.partition(" [")[0], *rows]))
    assert "give the --weights" in cli.error("filter", "out.csv", "-o", "back.csv", "--inverse")
    assert not (tmp_path / "back.csv").exists()
    filter_text(CLEAN)
    assert "default ones" in cli("filter", "out.csv", "-o", "back.csv", "--inverse").stderr


@given(
    st.sampled_from([2, 4, 8, 9]).flatmap(
        lambda count: st.lists(st.floats(-1, 1), min_size=count - 1, max_size=count - 1)
    ),
    st.floats(0.7, 5),
    st.integers(-90, 90),
)
def test_any_damped_filter_is_accurate_at_any_scale(others, loss, exponent):
    weights = np.r_[loss, others] * 10.0**exponent
    plls = OrthogonalFilter(weights)
    frames = np.random.default_rng(0).normal(size=(20, plls.channels)) * 10.0**exponent
    assert snr(plls(frames), spectrum(weights, frames)) > 60


def test_frames_do_not_depend_on_each_other():
    frames = np.random.default_rng(0).normal(size=(4000, 8))
    plls = OrthogonalFilter(default_weights(8))
    assert (plls(frames)[[0, 2000, -1]] == [plls(frames[i]) for i in (0, 2000, -1)]).all()


@pytest.mark.slow
@pytest.mark.parametrize("options", [[], ["--array", "serial"]])
def test_gateware_writes_the_same_file(cli, options):
    record("in.wav", 6, frames=60)
    cli("filter", "in.wav", "-o", "model.wav")
    cli("filter", "in.wav", "-o", "rtl.wav", "--engine", "rtl", *options)
    assert (soundfile.read("model.wav")[0] == soundfile.read("rtl.wav")[0]).all()


def test_multiplier_and_window(cli):
    record("in.wav", 8, frames=100)
    short, long, carriers = (
        cli.json("filter", "in.wav", "-o", "out.wav", *options)["snr_db"]
        for options in (["--window", 256], ["--window", 2048], ["--detector", "multiplier"])
    )
    assert long - short > 12
    assert carriers > 60


def test_lost_lock_is_reported_and_nothing_is_written(cli, tmp_path, monkeypatch):
    # The second frame's energy is spread over all outputs; the third's is all in one.
    monkeypatch.setattr(filtering, "LEVEL", 1.2)
    frames = np.array([np.zeros(8), np.ones(8), np.eye(8)[0]]) @ loop_matrix(default_weights(8)).T
    np.savetxt("in.csv", frames, delimiter=",")
    (tmp_path / "out.csv").write_text("kept")
    assert "lost lock on frame 3" in cli.error("filter", "in.csv", "-o", "out.csv")
    assert (tmp_path / "out.csv").read_text() == "kept"


def test_csv_keeps_its_header_and_gives_known_values(filter_text):
    header, *rows = filter_text(CLEAN)
    assert header == "left,right"
    found = np.loadtxt(rows, delimiter=",")
    np.testing.assert_allclose(found, [[0.025, -0.425], [0.9, 0.7], [0, 0]], atol=1e-3)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffleft;right\r\n0,5;-1,25\r\n2;3\r\n\r\n0;0",
        'Bench run 7\n\n"left"\t"right"\n5e-1\t-1.25\n2\t3\n0\t0\n',
        "# scope\nleft right\n  0.5  -1.25\n2 3\n0 0\n",
    ],
)
def test_csv_as_people_save_it(filter_text, text):
    assert filter_text(text) == filter_text(CLEAN)


@pytest.mark.parametrize(
    ("heading", "times"),
    [
        ("Time (s)", ["0", "0.001", "0.002"]),
        ("timestamp_ns", [f"170000000012345678{digit}" for digit in "123"]),
        ("when", [f"2024-05-01 12:00:0{second}" for second in "123"]),
        ("", ["0", "1", "2"]),
    ],
)
def test_times_pass_through_in_every_piece(filter_text, monkeypatch, heading, times):
    def with_times(lines):
        return [f"{time},{line}" for time, line in zip([heading, *times], lines, strict=True)]

    expected = with_times(filter_text(CLEAN))
    monkeypatch.setattr(signal_tables, "PIECE_FRAMES", 2)
    assert filter_text("\n".join(with_times(CLEAN.splitlines()))) == expected


@pytest.mark.parametrize(
    ("top", "row", "header", "labels"),
    [
        ("Time,left,right\n(ms),(V),(V)", "{t},{0},{1}", "Time,left,right", "{t}"),
        ("Source,CH1,CH2\nSecond,Volt,Volt", "{t},{0},{1}", "Source,CH1,CH2", "{t}"),
        ("x-axis,1,2\nsecond,Volt,Volt", "{t},{0},{1}", "x-axis,1,2", "{t}"),
        ("X,A,B,Start\nSequence,Volt,Volt,-6e-3", "{t},{0},{1},", "X,Start,A,B", "{t},"),
        ("Model,DPO\nInterval,1e-9\n\nTIME,CH1,CH2", "{t},{0},{1}", "TIME,CH1,CH2", "{t}"),
        ("# t a b", "{t} {0} {1}", "t,a,b", "{t}"),
        ("time,440,880", "{t},{0},{1}", "time,440,880", "{t}"),
        (",t,a,b", "{i},{t},{0},{1}", ",t,a,b", "{i},{t}"),
        (",0,1", "{i},{0},{1}", ",0,1", "{i}"),
        ("a,b,time", "{0},{1},{t}", "time,a,b", "{t}"),
        ("date,time,S,T", "1 May,12:0{i},{0},{1}", "date,time,S,T", "1 May,12:0{i}"),
        ("t,a,state,b,notes", "{t},{0},on,{1},", "t,state,notes,a,b", "{t},on,"),
    ],
)
def test_files_of_instruments_and_programs(filter_text, top, row, header, labels):
    def lines(form, frames):
        return [form.format(*x.split(","), i=i, t=i / 2) for i, x in enumerate(frames[1:])]

    expected = [header, *lines(labels + ",{0},{1}", filter_text(CLEAN))]
    assert filter_text("\n".join([top, *lines(row, CLEAN.splitlines())])) == expected


def test_only_a_last_row_of_totals_is_left_out(filter_text):
    text = "kind,a,b\nx,1,2\ntotal,3,4\ny,5,6\n"
    assert len(filter_text(text)) == 4
    assert filter_text(text + "Total,9,12\n") == filter_text(text)


def test_text_cannot_become_a_formula(filter_text):
    assert filter_text('note,=a,b\n"=1+1, or so",0,0\n') == ["note,'=a,b", '"\'=1+1, or so",0,0']


def test_an_unnamed_column_that_may_be_times_is_not_guessed(cli, filter_text, tmp_path):
    text = "".join(f"{i / 100},{i % 3},{i % 5}\n" for i in range(20))
    (tmp_path / "in.csv").write_text(text)
    assert "--columns 2,3 if it is times" in cli.error("filter", "in.csv", "-o", "out.csv")
    assert filter_text(text, "--columns", "2,3")[-1].startswith("0.19,")
    assert len(filter_text(text, "--columns", "1,2,3")[-1].split(",")) == 4


def test_csv_padding_comes_off_once_only(filter_text):
    padded = filter_text("1,2,3\n4,5,6\n")
    assert padded[0] == "channel 1,channel 2,channel 3,padding 1"
    restored = np.loadtxt(filter_text("\n".join(padded), "--inverse")[1:], delimiter=",")
    np.testing.assert_allclose(restored, [[1, 2, 3], [4, 5, 6]], atol=0.01)
    twice = filter_text("\n".join(padded))
    assert filter_text("\n".join(twice), "--inverse")[1].count(",") == 3


def test_columns_choose_channels(filter_text):
    wide = "a,Right,left\n9,-1.25,0.5\nn/a,3,2\n9,0,0\n"
    assert filter_text(wide, "--columns", "3,right")[1:] == filter_text(CLEAN)[1:]


def test_between_csv_and_wav(cli, tmp_path):
    (tmp_path / "in.csv").write_text("1000,-2000\n3,4\n")
    assert "--rate" in cli.error("filter", "in.csv", "-o", "out.wav")
    cli("filter", "in.csv", "-o", "out.WAV", "--rate", 8000)
    cli("filter", "out.WAV", "-o", "back.csv", "--inverse")
    np.testing.assert_allclose(np.loadtxt("back.csv", delimiter=","), [[1e3, -2e3], [3, 4]], 2e-3)


def test_memory_does_not_grow_with_length(cli):
    peaks = []
    for frames in (100, 20_000, 100_000):
        record("in.wav", 2, frames)
        tracemalloc.start()
        cli("filter", "in.wav", "-o", "out.wav", "--window", 8)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", [], "is empty"),
        ("1,-2\n3,4\n5,6\n7,8\n9,x\n", [], "line 5: 'x' is not a number"),
        ("1,-2\n3,4\n5,6\n1,2,3\n4,5,6\n7,8,9\n", [], "line 4: has 3"),
        ("a,1,2\nb,3,4\nc,5,6\n1,2,3,4\n4,5,6,7\n", [], "line 4"),
        ("1,2\nnan,4\n", [], "line 2: 'nan' is not finite"),
        ("0,1,2\n0.5,1,2\n", [], "may number the columns"),
        ("a,b\n1,n/a\n3,4\n5,6\n", [], "line 2: 'n/a' is not a number"),
        ("t,a,b\n0,1,\n1,3,4\n2,5,\n", [], "line 2: has no value in column 3"),
        ("t,v\n0,1.5 V\n1,2.5 V\n", [], "no column of plain numbers"),
        ("volts\n0,5\n-1,25\n", [], "line 2: 0,5 may be one number"),
        ("0,5\n1,03\n", [], "line 1: 0,5 may be one number"),
        ("1,5\n-0,3\n", [], "line 1: 1,5 may be one number"),
        ("1e-50,2e-50", ["-o", "out.wav", "--rate", "10"], "too small for WAV"),
        ("1e50,2e50", ["-o", "out.wav", "--rate", "10"], "too large for WAV"),
        ("1,-2", ["--weights", "1," * 16], "has 11 weights, for 64 channels, not 16"),
        ("1," * 65, [], "at most 64 channels"),
        ("1,2,3", ["--weights", "3,1"], "3 channels, but these weights filter 2"),
        ("1,-2", ["--weights", "3,1,1"], "2, 4 or 8 weights"),
        ("1,-2", ["--weights", "three,1"], "must be numbers"),
        ("1,-2", ["--weights", "nan,1"], "finite"),
        ("1,-2", ["--weights", "-1,1"], "w0 must be above 0"),
        ("1,-2", ["--weights", "0.001,1"], "w0 is too small"),
        ("1,-2", ["--weights", "1,0.70711,0.3333,0.123", "--detector", "multiplier"], "9-bit"),
        ("1e308,1e308", ["--inverse"], "too large"),
        ("1,-2", ["--window", "0"], "window must be from 1"),
        (CLEAN, ["--columns", "centre"], "it has left, right, or 1 to 2"),
        (CLEAN, ["-o", "in.csv"], "is an input"),
        (CLEAN, ["-o", "out.mp3"], "must end in .wav or .csv"),
    ],
)
def test_bad_input_names_its_cause(cli, tmp_path, monkeypatch, text, options, message):
    monkeypatch.setattr(signal_tables, "PIECE_FRAMES", 3)
    monkeypatch.setattr(sheets, "_HEAD_ROWS", 3)
    (tmp_path / "in.csv").write_text(text)
    assert message in cli.error("filter", "in.csv", "-o", "out.csv", *options)
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_bad_sound_files(cli, tmp_path):
    assert "No such file" in cli.error("filter", "in.wav", "-o", "out.wav")
    (tmp_path / "in.wav").write_text("not sound")
    assert "cannot be read as sound" in cli.error("filter", "in.wav", "-o", "out.wav")
    soundfile.write("in.wav", [[0, 0], [np.inf, 0]], 8000, "FLOAT")
    assert "frame 2 is not finite" in cli.error("filter", "in.wav", "-o", "out.wav")
    assert "does not resample" in cli.error("filter", "in.wav", "-o", "out.wav", "--rate", 100)
    with pytest.raises(InputError, match="finite"):
        OrthogonalFilter([3, 1])([1, np.nan])
