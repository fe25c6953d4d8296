"""Files that could be misread without a word, and the nearest ones that must still be read."""

import numpy as np
import pytest
from scipy import io
from scipy.io import wavfile

from pllonn import read_delays, read_graph, read_patterns, read_qubo
from pllonn.errors import InputError
from pllonn.files.couplings.reading import read_couplings
from pllonn.files.signals import read_signal
from pllonn.files.signals.templates import read_templates


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "a.csv").write_text(text)
        return tmp_path / "a.csv"

    return write


def samples(path, header=None):
    _, pieces = read_signal(path, header=header)
    return np.concatenate([piece.samples for piece in pieces]).tolist()


@pytest.mark.parametrize("read", [read_delays, samples])
@pytest.mark.parametrize("top", ["", "delay\n"])
@pytest.mark.parametrize("cell", ["about 7.2", "approx. 7", "~7", "<0.5", "maybe 7.2", "?", "TBD"])
def test_a_wordy_first_value_is_no_title(file, read, top, cell):
    with pytest.raises(InputError, match=f"line {1 + bool(top)}: (.* is not a number|has 2)"):
        read(file(f"{top}{cell}\n3.5\n18\n"))


@pytest.mark.parametrize("top", ["Channel 1", "Bench run 7\n", "CH1", "Taken at 1.5 GHz"])
def test_a_title_over_one_column_may_hold_a_number(file, top):
    assert samples(file(f"{top}\n3.5\n18\n")) == [[3.5], [18]]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("1.5,2,3\n,,\n4,5,6\n", 2),
        ("a;b\n;\n4;5\n", 2),
        ('""\n1.5\n2.5\n', 1),
        ("volts\n1.5\n2\n\n2.5\n", 4),
        pytest.param("1.5,2\n" * 7000 + ",\n3,4\n", 7001, id="late"),
    ],
)
def test_a_frame_without_samples_does_not_shift_the_later_ones(file, text, line):
    with pytest.raises(InputError, match=f"line {line}: has no value"):
        samples(file(text))


@pytest.mark.parametrize(
    "text",
    [
        "Run 3,\n,\na,b\n1.5,2\n3,4\n,\n,\n",
        "t,a,b\n0,1.5,2\n,,\n1,3,4\n",
        "time,440,880\nJan 4,1.5,2\nJan 5,3,4\n",
        ",a,b\n1.5,2\n3,4\n",
        '"left\nside",b\n1.5,2\n3,4\n',
    ],
)
def test_empty_cells_that_hide_no_sample_are_skipped(file, text):
    assert samples(file(text)) == [[1.5, 2], [3, 4]]


def test_a_first_value_with_a_remark_is_kept(file):
    assert read_delays(file("7.2 (guess)\n3.5\n18\n")) == (7.2, 3.5, 18)


def test_a_double_spaced_column_is_whole(file):
    assert samples(file("1.5\n\n2\n\n3\n\n")) == [[1.5], [2], [3]]


def test_whole_samples_may_start_at_zero(file):
    assert samples(file("0\n5\n-7\n")) == [[0], [5], [-7]]
    assert samples(file("0\n5\n-7\n"), header=True) == [[5], [-7]]


def test_a_quoted_name_may_hold_a_line_break(file):
    assert read_patterns(file('"big\nA",1,0,1\nB,0,1,1\n')).names == ("big A", "B")
    assert next(iter(read_graph(file('"New\nYork",Rome,2\nRome,Lima,1\n')).labels)) == "New York"
    with pytest.raises(InputError, match="line 2: a quote is not closed"):
        read_graph(file('a,b,2\n"b,c,1\nc,a,1\n'))


def test_accents_are_the_same_however_they_are_stored(file):
    assert read_patterns(file("Zoe\u0308,1,0,1\nB,0,1,1\n")).names == ("Zo\u00eb", "B")


def test_a_pattern_may_be_called_as_times_are(file):
    assert read_patterns(file("T,1,0,1,1\n7,0,1,1,0\nL,1,1,0,0\n")).names == ("T", "7", "L")


def test_a_title_may_start_with_a_number(file):
    matrix = [[0, 4, 2], [4, 0, 3], [2, 3, 0]]
    assert read_couplings(file("2024, run B\n0,4,2\n4,0,3\n2,3,0\n")).matrix.tolist() == matrix
    # With as many cells as a row, it may be one.
    with pytest.raises(InputError, match=r"line 1: .* a title, begin it with #"):
        read_couplings(file("2024, run B\n0,4\n4,0\n"))


def test_an_empty_corner_costs_no_column(file):
    assert read_couplings(file(",a,b\n0,4\n5,0\n")).matrix.tolist() == [[0, 4], [5, 0]]
    assert read_delays(file(",delay,note\n0,4,\n1,5,\n")) == (4, 5)
    with pytest.raises(InputError, match="first column may hold pixels"):
        read_patterns(file(",b,c,d\n1,0,1,1\n0,1,1,0\n1,1,0,0\n"))


def test_three_rows_of_three_are_edges_only_if_they_can_be_no_matrix(file):
    path = file("1,2,5\n2,3,4\n3,1,7\n")
    assert read_graph(path).edges.sum() == 16
    with pytest.raises(InputError, match="3×3 matrix or a list"):
        read_qubo(path)
    assert [read_qubo(path, way).value([1, 1, 1]) for way in ("list", "matrix")] == [16, 28]


def test_a_short_first_template_under_a_title_is_kept(file):
    rows = "Shapes\nblip,0,4,1\n" + "".join(f"{name},3,1,4,1,5,9,2,6\n" for name in "ab")
    found = read_templates({file(rows): None})
    assert {name: len(values) for name, values in found.items()} == {"blip": 3, "a": 8, "b": 8}


@pytest.mark.parametrize(
    "text",
    [
        "4 4\n2 4\n1 3\n2 4\n1 3\n",
        "% K4\n4 6\n2 3 4\n1 3 4\n1 2 4\n1 2 3\n",
        "3 2 1\n2 5\n1 5 3 7\n2 7\n",
        "90 90\n" + "".join(f"{(i - 1) % 90 + 1} {(i + 1) % 90 + 1}\n" for i in range(90)),
    ],
    ids=["ring", "complete", "weighted", "long"],
)
def test_metis_graphs_are_named(file, text):
    with pytest.raises(InputError, match="a METIS graph"):
        read_graph(file(text))


def test_old_matlab_files_are_read_and_64_bit_sound_is_named(tmp_path):
    io.savemat(tmp_path / "a.mat", {"w": [[0, 4], [5, 0]]}, format="4")
    assert read_couplings(tmp_path / "a.mat").matrix.tolist() == [[0, 4], [5, 0]]
    wavfile.write(tmp_path / "a.wav", 8000, np.arange(9, dtype=np.int64))
    with pytest.raises(InputError, match="64-bit integers"):
        read_signal(tmp_path / "a.wav")


@pytest.mark.parametrize("text", ["10,5\n20\n35,5\n", "delay\n20\n10,5\n35\n40\n"])
def test_decimal_commas_among_whole_numbers_are_named(file, text):
    with pytest.raises(InputError, match=r"if the commas are decimal, .*sep=;"):
        read_delays(file(text))
    assert 10.5 in read_delays(file(f"sep=;\n{text}"))


def test_text_that_cannot_be_decoded_gets_one_message(tmp_path, caplog):
    (tmp_path / "mac.csv").write_bytes("from,to\nKöln,Åre\n".encode("mac_roman"))
    with pytest.raises(InputError, match="save it as CSV in UTF-8"):
        read_graph(tmp_path / "mac.csv")
    assert not caplog.records
