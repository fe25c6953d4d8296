"""Weights, phases and delays as other programs save them by default."""

import gzip
import struct

import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

from pllonn import Network, Settings, read_delays

MATRIX = np.array([[0, 7, -3, 2], [1, 0, 5, -7], [4, 6, 0, 3], [-2, 1, 7, 0]])
NAMES = ["Zoë", "Zoé", "€", "d"]


def gzipped(save):
    def save_and_pack(path, values):
        save(plain := path.with_suffix(""), values)
        path.write_bytes(gzip.compress(plain.read_bytes()))

    return save_and_pack


def save_idx(path, values):
    sizes = struct.pack(f">4B{values.ndim}I", 0, 0, 11, values.ndim, *values.shape)
    path.write_bytes(sizes + values.astype(">i2").tobytes())


def named(values):
    return pd.DataFrame(values, NAMES, NAMES if values.ndim == 2 else None)


def save_twice(path, values):
    pd.DataFrame(values).to_csv(path)
    pd.read_csv(path).to_csv(path)


SAVERS = {
    "savetxt.txt": np.savetxt,
    "savetxt.txt.gz": np.savetxt,
    "save.npy": np.save,
    "save.npy.gz": gzipped(np.save),
    "savez.npz": np.savez,
    "beside.npz": lambda path, values: np.savez_compressed(path, x=values, seed=3, note="hi"),
    "sparse.npz": lambda path, values: sparse.save_npz(path, sparse.csr_matrix(values)),
    "savemat.mat": lambda path, values: io.savemat(path, {"x": values}),
    "dense.mtx": lambda path, values: io.mmwrite(path, np.atleast_2d(values)),
    "sparse.mtx.gz": gzipped(lambda path, values: io.mmwrite(path, sparse.coo_matrix(values))),
    "values-idx2-short": save_idx,
    "pandas.csv": lambda path, values: pd.DataFrame(values).to_csv(path),
    "twice.csv": save_twice,
    "pandas.xlsx": lambda path, values: pd.DataFrame(values).to_excel(path),
    "cp1252.csv": lambda path, values: named(values).to_csv(path, encoding="cp1252"),
    "utf16.txt": lambda path, values: named(values).to_csv(path, sep="\t", encoding="utf-16"),
    "german.csv": lambda path, values: named(values * 1.0).to_csv(path, sep=";", decimal=","),
}


@pytest.fixture
def net(cli, tmp_path):
    (tmp_path / "p.csv").write_text("1,-1,1,-1\n")
    cli("train", tmp_path / "p.csv", "-o", tmp_path / "net.npz")
    return tmp_path / "net.npz"


@pytest.mark.slow
@pytest.mark.parametrize("name", SAVERS)
def test_weights(cli, tmp_path, net, name):
    SAVERS[name](tmp_path / name, MATRIX)
    cli("train", tmp_path / "p.csv", "--weights", tmp_path / name, "--weight-bits", 4, "-o", net)
    assert (Network.load(net).weights != MATRIX).sum() == 0


@pytest.mark.slow
@pytest.mark.parametrize("name", SAVERS)
def test_phases(cli, tmp_path, net, name):
    SAVERS[name](tmp_path / name, np.array([0, 170, 45, 225]))
    (tmp_path / "plain.csv").write_text("0,170,45,225\n")
    recall = ("recall", net, tmp_path / "p.csv", "--periods", 2, "--phases")
    assert cli.json(*recall, tmp_path / name) == cli.json(*recall, tmp_path / "plain.csv")


@pytest.mark.parametrize("name", SAVERS)
def test_delays(tmp_path, name):
    SAVERS[name](tmp_path / name, np.array([20, 35, 12, 40]))
    assert read_delays(tmp_path / name) == (20, 35, 12, 40)
    SAVERS[name](tmp_path / name, abs(MATRIX))
    assert read_delays(tmp_path / name).dense().tolist() == abs(MATRIX).tolist()


def test_phases_are_sorted_as_delays_are(cli, tmp_path, net):
    (tmp_path / "a.csv").write_text("c0/n3/in,45\nc0/n1/in,0\nc0/n4/in,225\nc0/n2/in,170\n")
    (tmp_path / "b.csv").write_text("0,170,45,225\n")
    recall = ("recall", net, tmp_path / "p.csv", "--periods", 2, "--phases")
    assert cli.json(*recall, tmp_path / "a.csv") == cli.json(*recall, tmp_path / "b.csv")


@pytest.mark.slow
@pytest.mark.parametrize("command", ["recall", "analyze"])
def test_the_header_option_settles_a_delay_file(cli, tmp_path, command):
    np.save(tmp_path / "p.npy", [[1, -1]])
    cli("train", tmp_path / "p.npy", "-o", tmp_path / "two.npz")
    pd.DataFrame([[45, 0]]).to_csv(tmp_path / "d.csv", index=False)
    more = [tmp_path / "p.npy"] if command == "recall" else ["--trials", 1]
    run = (command, tmp_path / "two.npz", *more, "--delay", tmp_path / "d.csv")
    assert "--header or --no-header" in cli.error(*run)
    results = []
    for option, delays in (("--header", [45, 0]), ("--no-header", [[0, 1], [45, 0]])):
        np.save(tmp_path / "d.npy", delays)
        found, meant = cli(*run, option), cli(*run[:-1], tmp_path / "d.npy")
        assert (found.stdout, found.stderr) == (meant.stdout, meant.stderr)
        results.append(found.output)
    assert results[0] != results[1]


def test_an_array_is_chosen_by_its_name_which_may_give_the_unit(tmp_path):
    io.savemat(tmp_path / "a.mat", {"delay_ps": [20, 50], "slew": [3, 4]})
    assert read_delays(tmp_path / "a.mat", 1e9) == (7.2, 18)
    np.savez(tmp_path / "a.npz", a=[1, 2], b=[3, 4])
    with pytest.raises(ValueError, match="holds the arrays a, b"):
        read_delays(tmp_path / "a.npz")


@pytest.mark.parametrize("name", [name for name in SAVERS if not name.endswith(("txt", "csv"))])
def test_a_file_that_is_cut_short_is_refused(tmp_path, name):
    SAVERS[name](path := tmp_path / name, abs(MATRIX))
    path.write_bytes(path.read_bytes()[:-12])
    with pytest.raises(ValueError, match=f"{name}: is .*damaged"):
        read_delays(path)


def test_one_of_several_sheets_is_not_picked(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        for sheet in ("old", "new"):
            pd.Series([20, 30]).to_excel(book, sheet_name=sheet)
    with pytest.raises(ValueError, match=r"several sheets \(old, new\)"):
        read_delays(tmp_path / "a.xlsx")


def test_a_value_just_past_a_limit_does_not_look_like_the_limit():
    with pytest.raises(ValueError, match="to 1000000, not 1000001"):
        Settings(timeout=1_000_001)
