"""A delay on every wire, through the commands and the top-level names."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from pllonn import (
    InputError,
    Network,
    Settings,
    Spread,
    WireDelays,
    flip,
    open_engine,
    random_patterns,
    run,
    sweep,
    train,
)
from pllonn.lab.trials import score
from pllonn.sim.theory import dynamics
from pllonn.sim.theory.loop import steady_gain


def layout(neurons, longest, seed=0):
    return WireDelays.drawn(np.ones((neurons, neurons)), 0, longest, seed).dense()


@pytest.fixture
def small(tmp_path, monkeypatch):
    """Files of three patterns of 24 pixels, and of their wires."""
    monkeypatch.chdir(tmp_path)
    patterns, wires = random_patterns(3, 24, 0), layout(24, 120).round()
    np.save("patterns.npy", patterns)
    np.savetxt("wires.csv", wires, delimiter=",")
    train(patterns, rule="projection").save("plain.npz")
    return patterns, wires


@pytest.mark.slow
@pytest.mark.parametrize(
    ("count", "longest", "right", "recalled"),
    [(10, 340, 0.9, 0.5), (20, 90, 0.95, 0.5), (20, 30, 0.95, 0.95), (10, 720, 0.9, 0.5)],
)
def test_delay_aware_weights_recall_through_their_wires(count, longest, right, recalled):
    network = train(random_patterns(count, 100, 7), delay=layout(100, longest, 7))
    result = score(network, Settings(periods=24), flip=0.15, trials=100)
    assert result.right >= 100 * right and result.correct >= 100 * recalled
    assert not network.unstable()


@pytest.mark.parametrize("periods", [24, None])
def test_ordinary_weights_are_reported_to_fail_on_long_wires(periods):
    network = train(random_patterns(10, 100, 0), rule="projection")
    settings = Settings(delay=layout(100, 340), periods=periods, timeout=24)
    assert score(network, settings, flip=0.15, trials=10).correct == 0


def test_a_network_file_keeps_its_wires_and_runs_with_them(cli, small):
    patterns, wires = small
    assert (
        "keeps its delays" in cli("train", "patterns.npy", "--delay", "wires.csv", "-o", "n").stdout
    )
    network = Network.load("n")
    assert network.rule == "delay-aware" and (network.delay.dense() == wires).all()
    assert network.feedback == train(patterns, delay=wires).feedback
    recall = ("recall", "n", "patterns.npy", "--periods", 12)
    found = cli.json(*recall)
    assert found["correction"] == "stored"
    assert [result["outcome"] for result in found["results"]] == ["recalled"] * 3
    assert found == cli.json(*recall, "--delay", "wires.csv")
    assert found != cli.json(*recall, "--delay", "0")
    assert cli.json("evaluate", "n", "--trials", 9, "--flip", 0.05)["accuracy"] == 1


def test_a_delay_for_each_neuron_is_kept_and_calibrated():
    network = train(random_patterns(2, 12, 0), rule="hebb", delay=np.arange(12) * 22.5)
    runs = network.recall(network.patterns).runs
    assert runs.settings.correction_used == "calibrated"
    assert runs.delays[0].tolist() == (np.arange(12) * 22.5).tolist()


def test_a_matrix_an_edge_list_and_a_sparse_array_are_the_same_wires(cli, small):
    patterns, wires = small
    rows = [f"{j + 1},{i + 1},{wires[i, j]}" for i, j in np.argwhere(~np.eye(24, dtype=bool))]
    Path("list.csv").write_text("\n".join(["source,target,delay_deg", *rows[::-1]]))
    sparse.save_npz("sparse.npz", sparse.csr_array(wires))
    np.save("means.npy", wires.mean(axis=1))
    np.save("turned.npy", wires.T)

    def phases(name):
        found = cli.json("recall", "plain.npz", "patterns.npy", "--periods", 4, "--delay", name)
        return [result["phases"] for result in found["results"]]

    runs = Network.load("plain.npz").recall(patterns, Settings(delay=wires, periods=4)).runs
    assert np.allclose(phases("wires.csv"), runs.phases)
    assert phases("wires.csv") == phases("list.csv") == phases("sparse.npz")
    assert phases("means.npy") != phases("wires.csv") != phases("turned.npy")


@given(st.integers(0, 1000), st.sampled_from(["off", "calibrated"]))
def test_rows_of_equal_wires_are_a_delay_for_each_neuron(seed, correction):
    rng = np.random.default_rng(seed)
    weights, late = rng.integers(1, 8, (5, 5)) * rng.choice([-1, 1], (5, 5)), rng.uniform(0, 340, 5)
    ends = [
        run(weights, [1, -1, 1, 1, -1], Settings(delay=delay, correction=correction, periods=3))
        for delay in (late, np.repeat(late[:, None], 5, axis=1))
    ]
    assert (ends[0].phases == ends[1].phases).all() and ends[0].design == ends[1].design


@pytest.mark.slow
@pytest.mark.parametrize(("detector", "ticks_off"), [("multiplier", 1), ("pfd", 2)])
def test_a_slow_loop_follows_the_theory_with_the_exact_matrix(detector, ticks_off):
    """A PFD hears a median of the edges where the theory has a mean, so it is allowed more."""
    rng, tick = np.random.default_rng(2), 3.6
    weights = rng.integers(1, 16, (24, 24)) * ~np.eye(24, dtype=bool)
    wires = tick * (rng.integers(0, 8, (24, 24)) + rng.integers(0, 12, (24, 1)))
    wires += tick * rng.integers(0, 6, 24)
    settings = Settings.preset("paper", detector=detector, delay=wires, periods=150)
    runs, gain = run(weights, np.ones(24), settings), steady_gain(settings)
    theory = partial(dynamics.multiplier, wave="square")
    theory = dynamics.zero_crossing if detector == "pfd" else theory

    def misses(delay):
        path = dynamics.integrate(theory(weights, delay, gain=gain), np.zeros(24), 150)
        degrees = (path.phases[-1] - path.phases[-1, 0] - runs.phases[0] + 180) % 360 - 180
        slowing = (1 - runs.frequencies.mean()) / (1 - path.frequencies.mean())
        return abs(degrees - degrees.mean()).max() / tick, slowing

    assert misses(wires)[0] < ticks_off and misses(wires)[1] == pytest.approx(1, abs=0.05)
    assert misses(wires.T)[0] > 5


def test_a_core_without_wires_refuses_and_names_the_build(small):
    patterns, wires = small
    with open_engine(array="event") as engine, pytest.raises(InputError, match="--array wires"):
        Network.load("plain.npz").recall(patterns, Settings(delay=wires), engine=engine)


@pytest.mark.slow
def test_the_gateware_runs_a_delay_aware_network_as_the_model_does(cli, tmp_path):
    network = train(random_patterns(1, 8, 0), delay=layout(8, 200))
    network.save(tmp_path / "net")
    assert cli.json("verify", tmp_path / "net", "--engine", "rtl", "--periods", 4)["equal"]
    model, rtl = (
        network.recall(network.patterns, Settings(periods=6), engine=name).runs
        for name in ("model", "rtl")
    )
    assert rtl.design.wired and (rtl.phases == model.phases).all()


@pytest.mark.slow
def test_analyze_runs_every_design_on_the_wires(cli, small):
    cli("train", "patterns.npy", "--delay", "wires.csv", "-o", "n")
    found = cli.json("analyze", "n", "--trials", 4, "--periods", 12, "--flip", 0.05)
    designs = {row["design"]: row for row in found["designs"]}
    assert list(designs) == ["multiplier", "type-ii", "sampled", "calibrated", "stored"]
    assert designs["stored"]["recalled"] == 4 > designs["type-ii"]["recalled"]


@pytest.mark.slow
def test_a_sweep_trains_for_each_spread_among_wires(tmp_path):
    network = train(random_patterns(4, 60, 0), rule="projection")
    axes = {"wire_spread": [0, 340], "rule": ["projection", "delay-aware"]}
    choices = {"trials": 20, "workers": 1, "folder": tmp_path}
    result = sweep(network, axes, Settings(periods=24), **choices)
    assert [row["right_at_end"] for row in result.rows] == [20, 20, 0, 20]
    assert [row["correction"] for row in result.rows] == ["off", "stored", "calibrated", "stored"]
    assert sweep(network, axes, Settings(periods=24), **choices).resumed == 80


@pytest.mark.slow
def test_reports_tell_right_from_recalled_and_advise_only_what_works(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("patterns.npy", random_patterns(14, 40, 0))
    np.save("wires.npy", layout(40, 60))
    assert "--hidden" in cli("train", "patterns.npy", "-o", "net.npz").output
    assert (
        "--hidden"
        not in cli("train", "patterns.npy", "--delay", "wires.npy", "-o", "net.npz").output
    )
    job = "evaluate", "net.npz", "--flip", 0.1, "--periods", 24, "--trials", 40
    found = cli.json(*job)
    right, unlocked = found["right_at_end"], found["right_at_end"] - found["correct"]
    assert 0 < unlocked <= found["unlocked"]
    assert f"at the end of {right} trials, of which {unlocked} were unlocked" in cli(*job).stdout


def test_no_axis_or_delay_replaces_a_networks_wires_without_a_word():
    patterns, wires, few = random_patterns(2, 12, 0), layout(12, 200), {"trials": 2, "workers": 1}
    trained, plain = (train(patterns, rule=rule, delay=wires) for rule in (None, "hebb"))
    for axis in ("delay", "spread"):
        for network, rules in ((trained, {}), (plain, {"rule": ["hebb", "delay-aware"]})):
            with pytest.raises(InputError, match="vary wire_spread"):
                sweep(network, {axis: [0, 30]} | rules, **few)
    for network, axis in ((plain, "spread"), (trained, "wire_spread")):
        notes = sweep(network, {axis: [0]}, **few).notes
        assert notes == (f"{axis} took the place of the delays that the network keeps",)
    for delay, other in (
        (wires, False),
        (sparse.csr_array(wires), False),
        (wires.T, True),
        (9, True),
    ):
        notes = trained.recall(patterns, Settings(delay=delay, timeout=2)).runs.notes
        assert any("trained for other wires" in note for note in notes) == other


def test_another_rule_takes_no_feedback_from_a_delay_aware_network():
    trained = train(random_patterns(2, 12, 0), delay=layout(12, 200))
    rows = sweep(trained, {"wire_spread": [0, 90], "rule": ["hebb"]}, trials=2, workers=1).rows
    assert [row["correction"] for row in rows] == ["off", "calibrated"]


def test_a_rule_gets_no_wires_whose_delays_are_unknown():
    ring = sparse.csr_array(np.roll(np.eye(4), 1, axis=0))
    network = Network.from_weights(ring, patterns=[[1, 1, 1, 1]], delay=ring * 30)
    with pytest.raises(InputError, match="only for this network's own wires"):
        sweep(network, {"rule": ["hebb"]}, trials=2, workers=1)


def test_hidden_neurons_keep_a_delay_for_each_neuron_but_not_for_each_wire(tmp_path):
    patterns, late = random_patterns(3, 24, 0), np.linspace(0, 180, 32)
    train(patterns, hidden=8, delay=late).save(tmp_path / "net.npz")
    recalls = Network.load(tmp_path / "net.npz").recall(flip(patterns, 0.1, 0))
    assert recalls.are(np.arange(3)).all()
    np.testing.assert_allclose(recalls.runs.delays[0], late, atol=360 / 64)
    with pytest.raises(InputError, match="24 delays were given for 32 neurons"):
        train(patterns, hidden=8, delay=late[:24])
    with pytest.raises(InputError, match="cannot be trained for a delay on each wire"):
        train(patterns, hidden=8, delay=layout(32, 90))


@pytest.mark.slow
def test_a_journal_never_joins_other_wires_or_their_means(small, tmp_path):
    network, wires = Network.load("plain.npz"), small[1]

    def swept(delay, folder):
        choices = {"trials": 2, "workers": 1, "folder": tmp_path / folder}
        return sweep(network, {"flip": [0.1]}, Settings(delay=delay, timeout=4), **choices)

    swept(wires.mean(axis=1), "means")
    assert (swept(wires, "exact").resumed, swept(wires.copy(), "exact").resumed) == (0, 2)
    heading = json.loads((tmp_path / "means" / "sweep.jsonl").read_text().splitlines()[0])
    assert "feedback" not in heading["settings"]
    for delay, folder in ((wires, "means"), (wires.T, "exact")):
        with pytest.raises(InputError, match="choose another folder"):
            swept(delay, folder)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda p: train(p, delay=np.ones((3, 3))), "3x3 delays were given for 4 neurons"),
        (lambda p: train(p, delay=np.ones((4, 3))), "square"),
        (lambda p: train(p, delay=-np.ones((4, 4))), "from 0 to 36000"),
        (lambda p: train(p, delay=np.full((4, 4), np.nan)), "from 0 to 36000"),
        (lambda p: train(p, delay=Spread(0, 30)), "not a range"),
        (lambda p: train(p, rule="delay-aware"), "a delay for each wire"),
        (lambda p: train(p, rule="hebb").recall(p, Settings(correction="stored")), "train --delay"),
    ],
)
def test_wires_that_do_not_fit_are_refused(make, cause):
    with pytest.raises(InputError, match=cause):
        make([[1, -1, 1, 1]])
