import numpy as np
import pytest

from pllonn.glyphs import five_and_seven, letters
from pllonn.network import train

G2 = [5, 8, 9, 10, 11, 17, 18, 19]
G1 = [neuron for neuron in range(1, 21) if neuron not in G2]


@pytest.fixture
def saved(tmp_path):
    def save(patterns, rule):
        train(patterns, rule=rule).save(path := tmp_path / "net.npz")
        return path

    return save


def test_five_and_seven(cli, saved):
    report = cli.json("analyze", saved(five_and_seven(), "hebb"), "--matrix-c")
    assert [pattern["name"] for pattern in report["patterns"]] == ["5", "7"]
    for pattern in report["patterns"]:
        assert (pattern["stable"], pattern["verdict"]) == (False, "neutral")
        assert pattern["clusters"] == [G1, G2]
        assert pattern["eigenvalues"] == pytest.approx([0] + [-1] * 18)
        assert pattern["cluster_frequencies"]["square"] == pytest.approx([0.996, 1 - 0.004 / 1.5])
        assert pattern["lambda_min"] == sum(pattern["matrix_c"][4]) == 8 * 15
        assert pattern["hardware"]["verdict"] == "holds"


@pytest.mark.parametrize(
    ("patterns", "rule", "theory", "hardware"),
    [
        (letters().spins[:1], "hebb", "stable", "holds"),
        (letters(), "hebb", "unstable", "loses"),
        (letters(), "projection", "unstable", "holds"),
    ],
)
def test_the_hardware_is_judged_beside_the_theory(cli, saved, patterns, rule, theory, hardware):
    net = saved(patterns, rule)
    name = getattr(patterns, "names", "1")[0]
    text = cli("analyze", net, "--pattern", name, "--periods", 32).stdout
    row = next(line for line in text.splitlines() if line.startswith(f"| {name}"))
    assert f"| {theory} " in row and f"| {hardware} " in row
    assert ("weighted median" in text) == ((theory, hardware) == ("unstable", "holds"))


def test_detuning_parts_a_neutral_pattern(cli, saved):
    detune = ",".join("2%" if neuron in G2 else "0" for neuron in range(1, 21))
    report = cli.json("analyze", saved(five_and_seven(), "hebb"), "--detune", detune)
    assert [pattern["hardware"]["verdict"] for pattern in report["patterns"]] == ["loses"] * 2


@pytest.mark.slow
def test_four_designs_on_a_layout_in_time(cli, saved, tmp_path):
    picoseconds = np.random.default_rng(0).permutation(np.linspace(0, 800, 20))
    np.savetxt(path := tmp_path / "layout.csv", picoseconds, header="delay_ps", comments="")
    net = saved(five_and_seven(), "hebb")
    report = cli.json("analyze", net, "--delay", path, "--frequency", "1GHz", "--trials", 6)
    rows = [(row["design"], row["correction"], row["recalled"]) for row in report["designs"]]
    assert rows == [
        ("multiplier", "off", 0),
        ("type-ii", "off", 0),
        ("sampled", "sampled", 0),
        ("calibrated", "calibrated", 6),
    ]
    assert report["designs"][-1]["theory"]["held"] == 2
    assert any("rounded to whole ticks" in note for note in report["notes"])


def test_the_core_and_the_theory_both_see_each_wire_of_a_matrix(cli, saved, tmp_path):
    """Every row has a mean of 22.5°, but the only wires that carry anything differ by group."""
    inside = np.isin(np.arange(1, 21), G1)
    matrix = np.full((20, 20), 22.5)
    matrix[np.ix_(inside, inside)] += 8
    matrix[np.ix_(inside, ~inside)] -= 11
    np.savetxt(path := tmp_path / "wires.csv", matrix, delimiter=",")
    net = saved(five_and_seven(), "hebb")
    report = cli.json("analyze", net, "--delay", path, "--trials", 2, "--build", "full")
    uncorrected, _, calibrated = report["designs"]
    assert (uncorrected["recalled"], uncorrected["theory"]["held"]) == (0, 0)
    assert uncorrected["theory"]["frequency_spread"] == pytest.approx(1.25 * 8 / 360, rel=1e-3)
    assert (calibrated["recalled"], calibrated["theory"]["held"]) == (2, 2)
    assert "cannot run the multiplier" in report["notes"][-1]


def test_bad_input(cli, saved, tmp_path):
    net = saved(five_and_seven(), "hebb")
    (short := tmp_path / "short.csv").write_text("1\n2\n3\n")
    assert "20 neurons need" in cli.error("analyze", net, "--delay", short)
    assert "no pattern named '6'" in cli.error("analyze", net, "--pattern", 6)
    assert "too long" in cli.error("analyze", net, "--delay", 20000)
    assert "leave out --divide" in cli.error("analyze", net, "--delay", 30, "--divide", 4)
