"""Hidden neurons, unknown pixels and classifiers, through the commands and the C header."""

import ctypes
import subprocess

import numpy as np
import pytest
from PIL import Image

from pllonn import Design, ModelEngine, Network, RtlEngine, flip, glyphs, hide, train
from pllonn.bus import Read, Write, pack_bits
from pllonn.files.patterns import read_probes

LETTERS = glyphs.letters()
PICTURES = LETTERS.spins.reshape(-1, *LETTERS.shape)
FIRMWARE = """
#include <stdint.h>
static uint32_t (*bus)(uint32_t offset, uint32_t writes, uint32_t word);
#define NET_READ(base, offset) ((void)(base), bus((offset), 0, 0))
#define NET_WRITE(base, offset, value) ((void)(base), bus((offset), 1, (value)))
#include "net.h"

int load(uint32_t (*given)(uint32_t, uint32_t, uint32_t), const int16_t *weights)
{
    bus = given;
    net_configure(0);
    return net_upload(0, weights);
}

int recall(const uint32_t *probe, const uint32_t *known, uint32_t *answer)
{
    if (known ? net_start_partial(0, probe, known) : net_start(0, probe))
        return -2;
#ifdef NET_CLASSES
    (void)answer;
    return net_finish_class(0, probe);
#else
    return known ? net_finish_partial(0, probe, known, answer, NET_PIXELS)
        : net_finish(0, probe, answer);
#endif
}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("letters.npz", patterns=PICTURES, names=LETTERS.names)
    train(LETTERS, hidden=64).save("net.npz")


def matches(cli, *arguments):
    return [result["match"] for result in cli.json("recall", *arguments)["results"]]


def test_train_suggests_hidden_neurons_only_where_they_would_help(cli):
    plain = cli("train", "letters.npz", "--rule", "storkey", "-o", "net.npz")
    assert "try --hidden 64" in plain.stderr
    hidden = cli("train", "letters.npz", "--hidden", 64, "-o", "net.npz")
    assert "(64 hidden)" in hidden.stdout and not hidden.stderr
    result = cli.json("recall", "net.npz", "letters.npz", "--flip", "10%")["results"][3]
    assert (result["match"], result["pattern"]) == ("D", LETTERS.spins[3].tolist())


def test_every_way_to_mark_unknown_pixels_gives_the_same_run(cli, tmp_path):
    probe = hide(LETTERS.spins[1], 0.5, 0).reshape(LETTERS.shape)
    unknown = np.isnan(probe)
    np.save("nan.npy", probe)
    np.save("ones.npy", np.where(unknown, 1, probe))
    np.save("mask.npy", unknown)
    Image.fromarray(~unknown).save("mask.png")
    for name, (white, black) in (("grid.txt", ".#"), ("bits.txt", "01")):
        marks = np.where(unknown, "?", np.where(probe > 0, black, white))
        (tmp_path / name).write_text("\n".join(map("".join, marks)))
    np.savetxt("nan.csv", probe, delimiter=",")
    (tmp_path / "row.csv").write_text("B;" + ";".join(marks.ravel()))
    (tmp_path / "cells.txt").write_text("\n".join(map(" ".join, marks)))
    ways = [["nan.npy"], ["grid.txt"], ["bits.txt"], ["nan.csv"], ["row.csv"], ["cells.txt"]]
    ways += [["ones.npy", "--mask", mask] for mask in ("mask.npy", "mask.png")]
    first, *rest = (cli.json("recall", "net.npz", *way)["results"][0] for way in ways)
    assert first["match"] == "B" and all(each["phases"] == first["phases"] for each in rest)
    drawn = cli("recall", "net.npz", "grid.txt").stdout
    assert "?" in drawn
    assert not set("▀▄█") & set(drawn)  # The answer is drawn at the probe's height.
    assert "only a probe" in cli.error("train", "grid.txt", "-o", "other.npz")
    assert "10 masks for 1" in cli.error("recall", "net.npz", "ones.npy", "--mask", "letters.npz")


@pytest.mark.parametrize("part", [np.s_[:3], np.s_[7:], np.s_[:, :3], np.s_[:, 7:], np.s_[1:]])
@pytest.mark.parametrize("white", ["0", "-1"])
def test_whole_rows_and_columns_of_a_table_may_be_unknown(tmp_path, part, white):
    cells, wanted = np.where(PICTURES[1] > 0, "1", white), PICTURES[1].astype(float)
    cells[part], wanted[part] = "?", np.nan
    (tmp_path / "probe.csv").write_text("\n".join(map(",".join, cells)))
    probes = read_probes("probe.csv", Network.load("net.npz"))
    assert np.array_equal(probes, wanted.reshape(1, -1), equal_nan=True)


def test_probes_and_masks_may_have_the_size_that_the_patterns_were_scaled_from(cli):
    large = PICTURES.repeat(3, axis=1).repeat(3, axis=2)
    unknown = np.zeros((30, 30), bool)
    unknown[20:] = True
    arrays = {"large": large, "one": large[1], "flat": large.reshape(10, -1), "mask": unknown}
    for name, array in arrays.items():
        np.save(name, array)
    cli("train", "large.npy", "--size", "10x10", "--rule", "projection", "-o", "small.npz")
    assert matches(cli, "small.npz", "flat.npy") == [f"large-{n}" for n in range(1, 11)]
    # The seventh row is partly covered, and so unknown.
    assert cli("recall", "small.npz", "one.npy", "--mask", "mask.npy").stdout.count("?") == 40


def test_a_delay_for_each_wire_needs_a_network_to_export(cli):
    np.save("late.npy", np.arange(64).reshape(8, 8))
    assert "network file" in cli.error("export", "--neurons", 8, "--delay", "late.npy", "-o", "out")


def test_evaluate_hides_pixels(cli):
    report = cli.json("evaluate", "net.npz", "--hide", "50%", "--hide", "97%", "--trials", 50)
    easy, hard = report["results"]
    assert (easy["hide"], easy["flip"]) == (0.5, 0)
    assert easy["accuracy"] > 0.9 > hard["accuracy"]


@pytest.mark.slow
def test_plots_and_sweeps_take_hidden_neurons_and_the_theory_refuses_them(cli):
    np.save("probe.npy", hide(LETTERS.spins[0], 0.5, 0))
    plots = "--plot", "a.png", "--plot", "a.gif", "--lattice", "b.png"
    assert matches(cli, "net.npz", "probe.npy", *plots) == ["A"]
    cli("sweep", "net.npz", "--vary", "weight-bits=4,5", "--trials", 10, "-o", "swept")
    assert np.genfromtxt("swept/sweep.csv", delimiter=",", names=True)["recall"].tolist() == [1, 1]
    assert "hidden" in cli.error("analyze", "net.npz")


@pytest.mark.slow
def test_a_classifier_learns_from_greys_and_is_scored_on_a_test_set(cli, tmp_path):
    labels, rng = np.arange(120) % 3, np.random.default_rng(0)
    ink = flip(LETTERS.spins[labels], 0.1, rng).reshape(-1, *LETTERS.shape) > 0
    greys = (ink * 200 + rng.integers(40, size=ink.shape)).astype(np.uint8)
    np.save("train.npy", greys[:90])
    np.savez("test.npz", images=greys[90:], labels=labels[90:])
    np.save("labels.npy", labels[:90])
    learn = "train", "train.npy", "--classify", "--hidden", 32, "-o", "net.npz"
    assert "has none" in cli.error(*learn)
    assert cli.json(*learn, "--labels", "labels.npy")["names"] == ["0", "1", "2"]
    assert matches(cli, "net.npz", "test.npz") == list(map(str, labels[90:]))
    report = cli.json("evaluate", "net.npz", "--test", "test.npz", "-o", "scores")
    assert report["accuracy"] == report["linear_accuracy"] == report["nearest_accuracy"] == 1
    assert report["results"][0]["confusion_matrix"]["counts"][1] == [0, 10, 0, 0]
    assert (tmp_path / "scores" / "evaluation-confusion.png").stat().st_size


@pytest.mark.parametrize(
    "text",
    [
        "x\ny\nx\n",
        "Label\r\nx\r\ny\r\nx\r\n\r\n",
        "x,y,x",
        "label,note\nx,first\ny,\nx,last\n",
        ",label\n0,x\n1,y\n2,x\n",
        "file;class\nC.png;x\nA.png;x\nB.png;y\n",
        "label,name\ny,B\nx,A\nx,C\n",
    ],
)
def test_labels_are_read_in_order_or_by_name(cli, tmp_path, text):
    np.savez("three.npz", patterns=PICTURES[:3], names=LETTERS.names[:3])
    (tmp_path / "labels.csv").write_text(text)
    store = "--labels", "labels.csv", "--rule", "hebb", "-o", "net.npz"
    assert cli.json("train", "three.npz", *store)["classes"] == ["x", "y", "x"]
    assert "labels.csv: has" in cli.error("train", "letters.npz", *store)


@pytest.mark.slow
@pytest.mark.parametrize("classify", [False, True])
def test_the_gateware_and_the_c_header_give_the_models_answers(cli, tmp_path, classify):
    patterns = np.array([[1, 1, 1, 1, -1, -1], [1, -1, -1, 1, 1, 1], [-1, -1, 1, -1, -1, 1]])
    network = train(patterns, classes="abc", classify=classify, hidden=10)
    network.save("net.npz")
    assert cli.json("verify", "net.npz", "--engine", "rtl", "--build", "lean")["equal"]
    cli("export", "net.npz", "--build", "lean", "--name", "net", "-o", ".")
    (tmp_path / "firmware.c").write_text(FIRMWARE)
    flags = "-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-shared", "-fPIC"
    subprocess.run(["cc", *flags, "firmware.c", "-o", "firmware.so"], check=True)
    library, answer = ctypes.CDLL(str(tmp_path / "firmware.so")), np.zeros(1, np.uint32)
    probes = flip(patterns, 1 / 6, 1)
    wanted = Network.load("net.npz").recall(probes, engine=ModelEngine(build="lean"))
    with RtlEngine(build="lean") as engine:
        driver = engine.driver(Design(16, build="lean"))

        @ctypes.CFUNCTYPE(ctypes.c_uint32, *[ctypes.c_uint32] * 3)
        def access(offset, writes, word):
            request = Write(offset // 4, np.uint32([word])) if writes else Read(offset // 4, 1)
            words = driver._bus.transact([request])
            return 0 if writes else int(words[0][0])

        assert library.load(access, np.array(network.weights, np.int16).ctypes) == 0
        for run, probe in enumerate(probes):
            result = library.recall(pack_bits(probe > 0).ctypes, None, answer.ctypes)
            assert result == (wanted.indices[run] if classify else 1)
            assert classify or answer == pack_bits(wanted[run].pattern > 0)
        if not classify:
            # The last pixel is unknown. The first is wrong, but it is known, so it stays.
            probe, known = pack_bits(np.array([0, 1, 1, 1, 0, 1], bool)), np.uint32([0b011111])
            assert library.recall(probe.ctypes, known.ctypes, answer.ctypes) == 1
            assert answer[0] == 0b001110
