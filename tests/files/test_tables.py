import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from pllonn.errors import InputError
from pllonn.files.table_output import markdown_table, write_csv
from pllonn.files.tables.neurons import read_table
from pllonn.files.tables.sheets import Sheet


def read(path):
    sheet = Sheet(path)
    sheet.find_form()
    return read_table(sheet, lambda shape: True)


def table_of(folder, text):
    (folder / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read(folder / "t.csv")


@pytest.mark.parametrize(
    "text",
    [
        "0.5,-2\n3,4\n",
        "\ufeff0.5,-2\r\n3,4",
        "0.5,-2\r3,4\r",
        "0,5;-2\n3;4\n",
        "sep=;\n0,5;-2;;\n;;;\n3;4;;\n",
        "0.5\t-2\n\n3\t4\t\n",
        "  5e-1   −2\n  3  +4\n",
        '"0,5","-2"\n"3","4"\n',
        "Table 1\n\na,b\n0.5,-2\n3,4\n",
        "Größe\na;b\n0,5;-2\n3;4\n".encode("cp1252"),
        "a\tb\r\n0,5\t-2\r\n3\t4\r\n".encode("utf-16"),
        "0,5 -2\n3\t4\n",
        "Unnamed: 0,a,b\n0,0.5,-2\n1,3,4\n",
        ",400,500\n0,0.5,-2\n1,3,4\n",
        "0.5,-2,x\n3,4,y\n",
        "# made by savetxt\n0.5 -2\n3 4\n",
        ",0,1\n0,0.5,-2\n1,3,4\n",
        ",a,b\nx,0.5,-2\ny,3,4\n",
        ",1,2\nx,0.5,-2\ny,3,4\n",
        ",0.5,-2\n,3,4\n",
        "a&amp;b,0.5,-2\nsp|P2,3,4\n",
        "a\tb,0.5,-2\nc,3,4\n",
        "a, b;0,5;-2\nc;3;4\n",
    ],
)
def test_tables_read_alike_however_they_were_saved(tmp_path, text):
    assert table_of(tmp_path, text).values.tolist() == [[0.5, -2], [3, 4]]


def test_header_and_labels_are_kept(tmp_path):
    table = table_of(tmp_path, "Title\nname,a,b\nx,1,2\n\ny,3,4\n")
    assert (table.header, table.labels) == (["a", "b"], ["x", "y"])
    with pytest.raises(InputError, match="line 5: 'z' is not"):
        table_of(tmp_path, "Title\nname,a,b\nx,1,2\n\ny,3,z\n")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows of numbers"),
        ("1,2\n3\n4,5\n", "line 2: has no value in column 2"),
        ("1,2,3\n4,x,6\n7,8,9\n", "line 2: 'x' is not a number"),
        ("1,x,3\n4,5,6\n7,8,9\n", "line 1: 'x' is not a number"),
        ("x,2,3\n4,5,6\n7,8,9\n", "line 1: 'x' is not a number"),
        ("1,2,3\n4,,6\n7,8,9\n", "line 2: has no value in column 2"),
        (",,3\n4,5,6\n7,8,9\n", "line 1: has no value in column 1"),
        (",1\n4,5,6\n7,8,9\n", "line 1: has no value in column 1"),
        ("1,,2,3\n4,5,6\n7,8,9\n", "line 1: has 4 values, not 3"),
        ("1,2\n#DIV/0!,4\n5,6\n", "line 2: '#DIV/0!' is not a number"),
        ("#N/A,2\n3,4\n5,6\n", "line 1: '#N/A' is not a number"),
        ("1,2\nnan,3\n", "line 2: 'nan' is not finite"),
        ("1,234;2\n3;4\n", "decimals or thousands"),
        ("0,5;1.234\n3;4\n", "decimals or thousands"),
        ("0,1\n0.5,3\n", "line 1: .*--header or --no-header"),
        ("1 000\t2\n3\t4 000\n", "is not a number"),
        (b"1,2\n\x81\x00", "text other than UTF-8"),
        (b"\x1f\x8b\x08 cut short", "damaged gzip"),
        (b"\x89HDF\r\n", "HDF5"),
        (b"PAR1\x15\x04", "Parquet"),
        (b"\x80\x04\x95", "pickle"),
        ("[[0, 1], [1, 0]]", "JSON"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"t.csv: .*{cause}"):
        table_of(tmp_path, text)


@given(arrays(float, (3, 4), elements=st.floats(allow_nan=False, allow_infinity=False)))
def test_written_numbers_read_back_exactly(tmp_path_factory, values):
    path = tmp_path_factory.mktemp("table") / "t.csv"
    write_csv(path, list("abcd"), values)
    assert np.array_equal(read(path).values, values)


def test_names_stay_text(tmp_path):
    write_csv(tmp_path / "t.csv", None, [["=1+1", "a,b", -1, "-2.5"]])
    assert list(csv.reader((tmp_path / "t.csv").read_text().splitlines())) == [
        ["'=1+1", "a,b", "-1", "-2.5"]
    ]
    assert markdown_table(["name"], [["a|\nb"]]).splitlines()[2] == r"| a\| b |"


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("plain_rows", [0, 40_000])
def test_names_survive_wherever_they_stand_in_a_long_file(tmp_path, encoding, plain_rows):
    names = ("plain",) * plain_rows + tuple(f"€üü{row}" for row in range(40_000))
    text = "".join(f"{name},5\r\n" for name in names)
    table = table_of(tmp_path, text.encode(encoding))
    assert table.labels == list(names)
    with pytest.raises(InputError, match=f"line {len(names) + 1}: 'z' is not"):
        table_of(tmp_path, f"{text}last,z".encode(encoding))


def test_numbered_columns_beside_a_label_are_a_header(tmp_path):
    table = table_of(tmp_path, "0,1,2,label\n1,0,1,cat\n0,0,1,dog\n")
    assert (table.header, table.labels) == (["0", "1", "2"], ["cat", "dog"])
