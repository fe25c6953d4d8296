"""Labelled sets of patterns, and the formats that other programs write them in."""

import gzip
import json
import struct
import zlib
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from PIL import Image
from scipy.io import savemat

import pllonn
from pllonn import Network

SPINS = pllonn.random_patterns(6, 36, 1)
INK = (SPINS > 0) * 255
LABELS = ["7", "2", "7", "1", "2", "7"]
QUICK = ("-o", "net", "--rule", "projection")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_table(rows, name="set.csv", encoding="utf-8"):
    Path(name).write_text("".join(",".join(map(str, row)) + "\n" for row in rows), encoding)


def labelled(pixels, labels=LABELS):
    return [[label, *row] for label, row in zip(labels, pixels, strict=True)]


def save_picture(spins, path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(spins.reshape(6, 6) < 0).save(path)


TABLES = {
    "headed": [["label", *(f"p{n}" for n in range(36))], *labelled(SPINS)],
    "no header": labelled(SPINS),
    "MNIST's layout": labelled(INK),
    "floats": [[f"{float(cell):.18e}" for cell in row] for row in labelled(SPINS)],
    "label last": [[*row[1:], row[0]] for row in labelled(INK)],
    "pandas": [["", *range(37)], *([n, *row] for n, row in enumerate(labelled(INK)))],
    "pandas, no index": [range(37), *labelled(SPINS)],
    "pandas, own title": [[*range(36), "y"], *([*row[1:], row[0]] for row in labelled(SPINS))],
    "pandas, label added": [
        ["", *range(36), "label"],
        *([n, *row[1:], row[0]] for n, row in enumerate(labelled(SPINS))),
    ],
}


@pytest.mark.parametrize("layout", TABLES)
def test_a_labelled_table_scores_fully_on_itself(cli, layout):
    write_table(TABLES[layout])
    assert cli.json("train", "set.csv", *QUICK)["classes"] == LABELS
    assert np.array_equal(Network.load("net").patterns, SPINS)
    for number, (label, spins) in enumerate(zip(LABELS, SPINS, strict=True)):
        save_picture(spins, f"test/{label}/{number}.png")
    for test in ("test", "set.csv"):
        report = cli.json("evaluate", "net", "--test", test)
        assert (report["correct"], report["trials"]) == (6, 6)
    results = cli.json("recall", "net", "set.csv")["results"]
    assert [result["class"] for result in results] == LABELS
    assert "recalled 7-2 (class 7)" in cli("recall", "net", "set.csv").stdout


def test_names_and_classes_may_both_be_words():
    kinds = ["cat", "dog", "cat", "3", "dog", "cat"]
    rows = [[f"n{n}", *SPINS[n], kinds[n]] for n in range(6)]
    write_table([["name", *(f"p{n}" for n in range(36)), "Class"], *rows])
    patterns = pllonn.read_patterns("set.csv")
    assert (patterns.names[1], patterns.classes) == ("n1", tuple(kinds))
    assert pllonn.evaluate(pllonn.train(patterns, rule="projection"), test=patterns).correct.all()


@pytest.mark.parametrize("given", ["data", "data/*", "data/*/*", "data/.."])
def test_class_folders_need_no_common_file_names(cli, given):
    # The file called 2 is of class 7, and must not answer for class 2.
    for number, (label, spins) in enumerate(zip(LABELS, SPINS, strict=True)):
        save_picture(spins, f"data/{label}/{number}.png")
    report = cli.json("train", *sorted(Path().glob(given)), *QUICK)
    assert report["classes"] == sorted(LABELS)
    assert cli.json("evaluate", "net", "--test", "data")["correct"] == 6
    Path("data/7/2.png").rename("data/2/2.png")
    assert cli.json("evaluate", "net", "--test", "data")["wrong"] == 1


def test_flat_rows_are_shaped_and_then_scaled_and_so_are_probes(cli):
    large = np.kron(INK.reshape(6, 6, 6), np.ones((2, 2), int)).reshape(6, -1)
    write_table(labelled(np.where(large, 200, 9) + np.arange(144) % 5))
    grey = ("train", "set.csv", *QUICK, "--threshold", "50%")
    assert "--shape WxH" in cli.error(*grey, "--size", "6x6")
    assert cli.json(*grey, "--size", "6x6", "--shape", "12x12")["classes"] == LABELS
    assert np.array_equal(Network.load("net").patterns, SPINS)
    assert cli.json("evaluate", "net", "--test", "set.csv")["correct"] == 6


def test_a_first_column_of_small_greys_has_two_readings(cli):
    write_table(labelled(np.where(INK, 200, 0) + np.eye(6, 36, dtype=int)))
    grey = ("train", "set.csv", *QUICK, "--threshold", "50%")
    assert "may hold labels or pixels" in cli.error(*grey)
    assert cli.json(*grey, "--shape", "6x6")["classes"] == LABELS
    assert cli.json(*grey, "--shape", "37x1")["neurons"] == 37


def test_the_header_option_settles_a_first_row_that_counts(cli):
    write_table([[0, 1], [1, 1], [1, 0]])
    assert "--no-header" in cli.error("train", "set.csv", *QUICK)
    assert cli.json("train", "set.csv", *QUICK, "--header")["neurons"] == 4
    assert cli.json("train", "set.csv", *QUICK, "--no-header")["neurons"] == 6


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_names_survive_every_encoding(encoding):
    write_table([["", *range(36)], *labelled(SPINS, "äöüéèß")], encoding=encoding)
    assert pllonn.read_patterns("set.csv").names == tuple("äöüéèß")


def save_idx(name, array):
    head = struct.pack(f">4B{array.ndim}I", 0, 0, 8, array.ndim, *array.shape)
    Path(name).write_bytes(gzip.compress(head + array.astype(np.uint8).tobytes()))


def save_mnist():
    save_idx("set-images-idx3-ubyte.gz", np.where(INK, 220, 30).reshape(6, 6, 6))
    save_idx("set-labels-idx1-ubyte.gz", np.array(LABELS, int))


def save_workbook():
    book = openpyxl.Workbook()
    for row in [["label", *range(36)], *labelled(SPINS.tolist())]:
        book.active.append(row)
    book.save("set.xlsx")


WRITERS = {
    "idx": save_mnist,
    "xlsx": save_workbook,
    "csv.gz": lambda: np.savetxt("set.csv.gz", np.array(labelled(INK), float), delimiter=","),
    "npz": lambda: np.savez_compressed("set.npz", images=INK, labels=LABELS, seed=3),
    "npz without names": lambda: np.savez("set.npz", SPINS, np.array(LABELS, int)),
    "mat": lambda: savemat("set.mat", {"X": SPINS, "y": np.array(LABELS, float)}),
    "mat with cells": lambda: savemat("set.mat", {"P": SPINS, "labels": np.array(LABELS, object)}),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_other_programs_files_are_read_with_their_classes(kind):
    WRITERS[kind]()
    patterns = pllonn.read_patterns(".")
    assert (patterns.spins.tolist(), list(patterns.classes)) == (SPINS.tolist(), LABELS)


def test_arrays_of_one_shape_are_a_pattern_each_and_others_are_refused(cli):
    np.savez("set.npz", X=SPINS[0].reshape(6, 6), Y=SPINS[1].reshape(6, 6))
    patterns = pllonn.read_patterns("set.npz")
    assert (patterns.names, patterns.shape) == (("X", "Y"), (6, 6))
    np.savez("set.npz", early=SPINS[:4], late=SPINS[4:])
    assert "holds early, late" in cli.error("train", "set.npz", *QUICK)


def test_a_folder_may_hold_its_network_and_gzipped_pictures(cli):
    save_picture(SPINS[0], "a.png")
    Path("b.png.gz").write_bytes(gzip.compress(Path("a.png").read_bytes()))
    for _ in range(2):
        assert cli.json("train", ".", "-o", "net.npz", "--rule", "hebb")["names"] == ["a", "b"]


@pytest.mark.parametrize(("colour_type", "channels"), [(0, 1), (2, 3)])
def test_a_deep_pictures_clear_colour_is_white(colour_type, channels):
    def chunk(kind, data):
        return len(data).to_bytes(4) + kind + data + zlib.crc32(kind + data).to_bytes(4)

    levels = np.where(SPINS[0] > 0, 9000, 300).reshape(6, 6).repeat(channels, axis=1)
    Path("a.png").write_bytes(
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">2I5B", 6, 6, 16, colour_type, 0, 0, 0))
        + chunk(b"tRNS", (300).to_bytes(2) * channels)
        + chunk(b"IDAT", zlib.compress(b"".join(b"\0" + r.astype(">u2").tobytes() for r in levels)))
        + chunk(b"IEND", b"")
    )
    assert np.array_equal(pllonn.read_patterns("a.png").spins[0], SPINS[0])


def save_bdf(box):
    glyph = "STARTCHAR c\nENCODING {0}\nBBX 8 1 0 {1}\nBITMAP\n{0:02X}\nENDCHAR\n"
    glyphs = "".join(glyph.format(code, -(code == ord("g"))) for code in range(32, 127))
    Path("a.bdf").write_text(f"STARTFONT 2.1\nFONTBOUNDINGBOX {box}\n{glyphs}ENDFONT\n")


def test_a_range_may_join_any_characters(cli):
    save_bdf("8 2 0 -1")
    assert len(cli.json("train", "a.bdf", "--chars", "!-~", *QUICK)["names"]) == 94
    assert len(cli.json("recall", "net", "a.bdf", "--timeout", 2)["results"]) == 94
    assert pllonn.read_patterns("a.bdf", chars="-+0-2*-").names == tuple("-+012*")
    assert "backwards" in cli.error("train", "a.bdf", "--chars", "a-Z", *QUICK)


def test_the_cell_grows_to_hold_glyphs_outside_the_bounding_box():
    save_bdf("8 1 0 0")
    assert pllonn.read_patterns("a.bdf", chars="ab").shape == (1, 8)
    patterns = pllonn.read_patterns("a.bdf", chars="ag")
    assert np.packbits(patterns.spins > 0, axis=1).tolist() == [[ord("a"), 0], [0, ord("g")]]
    network = pllonn.train(patterns, rule="hebb")
    assert np.array_equal(pllonn.read_probes("a.bdf", network, chars="a").spins[0], patterns["a"])


def test_outline_fonts_are_drawn_in_one_cell(cli):
    def bar(left, bottom, right, top):
        pen = TTGlyphPen(None)
        pen.moveTo((left, bottom))
        for corner in ((left, top), (right, top), (right, bottom)):
            pen.lineTo(corner)
        pen.closePath()
        return pen.glyph()

    # At 16 pixels to the em, a pixel is 64 units.
    bars = {".notdef": (0, 0, 64, 64), "I": (128, 0, 256, 384), "L": (0, 0, 384, 128)}
    font = FontBuilder(1024)
    font.setupGlyphOrder(list(bars))
    font.setupCharacterMap({ord("I"): "I", ord("L"): "L"})
    font.setupGlyf({name: bar(*box) for name, box in bars.items()})
    font.setupHorizontalMetrics({name: (384, box[0]) for name, box in bars.items()})
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({})
    font.setupPost()
    font.save("a.ttf")
    expected = np.full((2, 8, 8), -1)
    expected[0, 1:7, 3:5] = expected[1, 5:7, 1:7] = 1
    for scaling in ((), ("--size", "8x8")):
        cli("train", "a.ttf", "--chars", "IL", *QUICK, *scaling)
        assert np.array_equal(Network.load("net").patterns.reshape(2, 8, 8), expected)
        assert cli.json("recall", "net", "a.ttf", "--chars", "L")["results"][0]["match"] == "L"
    assert "no glyph for 'J'" in cli.error("train", "a.ttf", "--chars", "IJ", *QUICK)


def test_version_1_files_are_scored_by_their_names(cli):
    names = ["Symbol_A_01", "Symbol_A_02", "b/1", "b/2", "C", "C-2"]
    weights = pllonn.train(SPINS, rule="projection").weights
    header = {"format": "pllonn network", "version": 1, "weight_bits": 5, "names": names}
    header |= {"shape": [6, 6], "rule": "projection", "resize": False, "threshold": None}
    header |= {"quantisation_error": None}
    np.savez("old.npz", header=json.dumps(header), weights=weights, patterns=SPINS, notes=[1])
    network = Network.load("old.npz")
    assert (list(network.names), network.classes) == (names, (None,) * 6)
    assert np.array_equal(network.weights, weights)
    for number, label in enumerate("AAbbC"):
        save_picture(SPINS[number], f"test/{label}/{number}.png")
    assert cli.json("evaluate", "old.npz", "--test", "test")["correct"] == 5


def test_what_a_reader_does_not_know_is_refused_and_not_dropped(cli):
    pllonn.train(SPINS, rule="hebb", classes=LABELS).save("net.npz")
    with np.load("net.npz") as archive:
        members = dict(archive)
    header = json.loads(str(members["header"]))
    assert (header["version"], header["classes"]) == (2, LABELS)
    for change in ({"novelty": [1]}, {"header": json.dumps(header | {"novelty": 1})}):
        np.savez("net.npz", **members | change)
        assert "holds 'novelty'" in cli.error("evaluate", "net.npz")


def test_numbered_pixels_may_come_in_any_order_and_remarks_are_not_names():
    order = sorted(range(36), key=str)
    rows = ([f"n{n}", *SPINS[n, order], "checked"] for n in range(6))
    write_table([["name", *(f"p{n}" for n in order), "remark"], *rows])
    patterns = pllonn.read_patterns("set.csv")
    assert (patterns.names[0], patterns.spins.tolist()) == ("n0", SPINS.tolist())


def test_train_says_which_reading_of_a_bare_table_it_took(cli):
    write_table(SPINS)
    assert "for one picture of 36x6, give --shape 36x6" in cli("train", "set.csv", *QUICK).stderr
    assert "was read as" not in cli("train", "set.csv", *QUICK, "--shape", "36x6").stderr
    write_table(SPINS.T)
    assert "for 36 patterns of 6 values, give" in cli("train", "set.csv", *QUICK).stderr
