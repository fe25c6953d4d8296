import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pllonn.errors import InputError
from pllonn.files.delays import parse_frequency, read_delays
from pllonn.settings import Spread


@pytest.fixture
def read_file(tmp_path):
    def read(text, frequency=None):
        (path := tmp_path / "delays.csv").write_bytes(text.encode())
        return read_delays(str(path), frequency)

    return read


@pytest.mark.parametrize(
    ("text", "frequency", "expected"),
    [
        ("7.2", None, 7.2),
        (" 7.2° ", None, 7.2),
        ("7.2 DEG", 1e9, 7.2),
        ("0", None, 0),
        ("0..30", None, Spread(0, 30)),
        ("0.5..1.5", None, Spread(0.5, 1.5)),
        ("20ps", 1e9, 7.2),
        ("2e-11", 1e9, 7.2),
        ("10..80 ps", 1e9, Spread(3.6, 28.8)),
        ("500ps..1ns", 1e8, Spread(18, 36)),
    ],
)
def test_numbers_and_ranges(text, frequency, expected):
    assert read_delays(text, frequency) == expected


@pytest.mark.parametrize(
    ("text", "frequency", "cause"),
    [
        ("-1", None, "not negative"),
        ("1e999", None, "finite"),
        ("30..0", None, "low to high"),
        ("20ps", None, "--frequency"),
        ("2e-11", None, "--frequency"),
        ("20", 1e9, "name the unit"),
        ("20 miles", None, "unit must be"),
        ("0..", None, "not a number"),
        ("1..2..3", None, "not a number"),
        ("nan", None, "not a number"),
        ("", None, "not a number"),
        ("missing.csv", None, "or a file"),
    ],
)
def test_what_cannot_be_a_delay_is_refused(text, frequency, cause):
    with pytest.raises(InputError, match=cause):
        read_delays(text, frequency)


@pytest.mark.parametrize(
    ("text", "frequency"),
    [
        ("7.2\n0\n18\n", None),
        ("7.2,0,18", None),
        ("\ufeffLayout B\r\n\r\nneuron;delay\r\n1;7,2\r\n2;0\r\n3;18\r\n", None),
        ("neuron,delay\n2,18\n0,7.2\n1,0\n", None),
        ("name,delay\nn1,7.2\nn2,0\nn3,18\n", None),
        ("name,delay\nn3,18\nn1,7.2\nn2,0\n", None),
        ("2e-11\n0\n5e-11\n", 1e9),
        ("neuron,Delay (ps)\n1,20\n2,0\n3,50\n", 1e9),
        ("delay_ns\n0.02\n0\n0.05\n", 1e9),
        ("delay_deg\n7.2\n0\n18\n", 1e9),
        ("Delay (ps)\n20\n0\n50\n", 1e9),
        ("# delay_ps\n20\n0\n50\n", 1e9),
        ("Delays in ps, at a period of 1 ns\nneuron,delay\n1,20\n2,0\n3,50\n", 1e9),
        ("Ann's layout, 1 ns period\nneuron,delay\n1,7.2\n2,0\n3,18\n", None),
        ("delay [s]\n2e-11\n0\n5e-11\n", 1e9),
        ("20ps\n0\n50 PS\n", 1e9),
        ("n1,7.2°\nn2,0°\nn3,18 deg\n", None),
        ("neuron,delay,unit\n1,20,ps\n2,0,ps\n3,50,ps\n", 1e9),
        ("delay_ps,20,0,50\n", 1e9),
        ("neuron,3,1,2\ndelay_ps,50,20,0\n", 1e9),
        ("delay_ps,neuron\n50,3\n20,1\n0,2\n", 1e9),
        ("Neuron,slew_ps,Delay (deg),note\n1,9,7.2,ok\n2,9,0,\n3,9,18,long\n", None),
        ("delay,note\n7.2,ok\n0,ok\n18,long\n", None),
        ("n3,n1,n2\n18,7.2,0\n", None),
        ("neuron,delay (psec)\n1,20\n2,0\n3,50\n", 1e9),
        ("neuron,DelayPs\n1,20\n2,0\n3,50\n", 1e9),
        ("20\n0\n50\n# all in ps\n", 1e9),
        ("The second layout\n7.2\n0\n18\n", None),
        ("neuron,delay,unit,note\n1,20,ps,ok\n2,0,ps,ok\n3,50,ps,long\n", 1e9),
        ("neuron,delay,note\n1,20ps,ok\n2,0ps,ok\n3,50ps,long\n", 1e9),
        ("neuron,delay,slew\n1,7.2,20ps\n2,0,3ps\n3,18,4ps\n", None),
        ("Neuron delays\n7.2\n0\n18\n", None),
        ("Neuron delays\n7.2,0,18\n", None),
        ("Delay per neuron\n1,7.2\n2,0\n3,18\n", None),
        ("Delay table\n1,7.2\n2,0\n3,18\n", None),
        ("Delays in ps, layout B\n1,20\n2,0\n3,50\n", 1e9),
        ("Report\nLayout 7\nsink,slew,delay\nn1,1,7.2\nn2,1,0\nn3,1,18\n", None),
        ("name,delay\ncore0/n3/in,18\ncore0/n1/in,7.2\ncore0/n2/in,0\n", None),
        ("index,neuron,delay\n0,3,18\n1,1,7.2\n2,2,0\n", None),
        ("Neuron #,delay,x\n3,18,1\n1,7.2,1\n2,0,1\n", None),
        ("neuron slew (ps) delay (ps) load (fF)\n1 9 20 4\n2 9 0 4\n3 9 50 4\n", 1e9),
        ("delay,osc\n18,3\n7.2,1\n0,2\n", None),
    ],
)
def test_a_delay_for_each_neuron_however_it_is_saved(read_file, text, frequency):
    delays = read_file(text, frequency)
    assert delays == (7.2, 0, 18)


@pytest.mark.parametrize(
    "text",
    [
        "0,10,20\n5,0,5\n30,40,0\n",
        ",0,1,2\n0,0,10,20\n1,5,0,5\n2,30,40,0\n",
        "to,s1,s2,s3\n1,0,10,20\n2,5,0,5\n3,30,40,0\n",
        "delay,n1,n2,n3\n1,0,10,20\n2,5,0,5\n3,30,40,0\n",
        "delay,a,b,c\na,0,10,20\nb,5,0,5\nc,30,40,0\n",
        ",n1,n3,n2\nn1,0,20,10\nn3,30,0,40\nn2,5,5,0\n",
        "to,s3,s1,s2\n3,0,30,40\n1,20,0,10\n2,5,5,0\n",
        ",c,a,b\na,20,0,10\nb,5,5,0\nc,0,30,40\n",
        "0,1,2\n0,10,20\n5,0,5\n30,40,0\n",
        "Neuron delays\n1,0,10,20\n2,5,0,5\n3,30,40,0\n",
        "Source: layout B\n0,10,20\n5,0,5\n30,40,0\n",
        "to\\from,n1,n2,n3\nn1,0,10,20\nn2,5,0,5\nn3,30,40,0\n",
        "from\\to,n1,n2,n3\nn1,0,5,30\nn2,10,0,40\nn3,20,5,0\n",
    ],
)
def test_a_matrix_is_kept(read_file, text):
    assert read_file(text).dense().tolist() == [[0, 10, 20], [5, 0, 5], [30, 40, 0]]


def test_only_a_header_makes_two_rows_of_two_a_list(read_file):
    assert read_file("0,4\n1,0\n").dense().tolist() == [[0, 4], [1, 0]]
    assert read_file("Neuron,delay\n0,4\n1,0\n") == (4, 0)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("5,2,3\n4,5,6\n", "2 rows of 3"),
        ("1,5\n2,5\n4,5\n", "one number with a decimal comma, or two columns"),
        ("delay_ps\n20\n30\n", "--frequency"),
        ("delay_ps,delay_deg\n20,7.2\n30,10.8\n", "more than one unit"),
        ("Delay (ps)\n20\n30\n", "--frequency"),
        ("900 ps\n1.2 ns\n", "more than one unit"),
        ("n1,0,20,10\nn3,30,0,40\nn2,5,5,0\n", "out of order"),
        ("neuron,delay\n1,\n2,\n", "no column of values"),
        ("name,delay,slew\nn1,,5\nn2,,7\n", "no rows of numbers"),
        ("neuron,delay\n10,5\n20,7\n", "must number every neuron once"),
        ("neuron,delay\n1,5\n2,6\nTotal,11\n", "'Total' is not a number"),
        ("7,2\n3,5\n", "one number with a decimal comma, or two columns"),
        ("0,1\n20,35\n", "--header or --no-header"),
        ("n1,n3,n2\n0,20,10\n30,0,40\n5,5,0\n", "out of order"),
        ("neuron\n1\n2\n", "no column of values"),
        ("5\n-5\n", "not negative"),
        ("", "empty"),
        ("7.2x\n0\n18\n", "'7.2x' is not a number"),
        ("#N/A\n0\n18\n", "'#N/A' is not a number"),
        ("neuron,delay_ticks\n1,2\n2,0\n3,5\n", "'ticks' is not a unit"),
        ("Delay in clock cycles\n2\n0\n5\n", "'cycles' is not a unit"),
        ("delay [1e-12 s]\n20\n0\n50\n", "not a unit"),
        ("neuron,delay,unit\n1,2,ticks\n2,0,ticks\n3,5,ticks\n", "'ticks'"),
        ("name,delay\nn1,18\nn3,7.2\nn3,0\n", "'n3' 2 times"),
        ("Delay (deg)\n7,2\n0,5\n18,1\n", "one number with a decimal comma, or two columns"),
    ],
)
def test_doubtful_tables_are_refused(read_file, text, cause):
    with pytest.raises(InputError, match=cause):
        read_file(text)


@given(st.integers(0, 5000), st.integers(1, 2000))
def test_time_and_frequency_give_degrees(picoseconds, megahertz):
    delays = read_delays(f"{picoseconds}ps", parse_frequency(f"{megahertz} MHz"))
    assert np.isclose(delays, picoseconds * megahertz * 360e-6)


def test_frequencies():
    assert {parse_frequency(text) for text in ("1e9", "1GHz", "1 g", "1000mhz", "1e6 kHz")} == {1e9}
    for text in ("0", "-1", "fast", "1 parsec", "inf", ""):
        with pytest.raises(InputError, match="frequency"):
            parse_frequency(text)
