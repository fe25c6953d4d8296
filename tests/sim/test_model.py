"""The model, pinned to answers worked out by hand."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pllonn import Anneal, Settings, Spread, run
from pllonn.runs.readout import split_phases
from pllonn.sim.model import blocks


def pulses(detector, reference, feedback, *options):
    """`U`, `D` or `.` for each tick of two inputs written as `_` and `-`."""
    state, shown = blocks.Pfd(*np.zeros((4, 1), bool)), ""
    for ours, theirs in zip(reference, feedback, strict=True):
        state = detector(state, np.array([ours == "-"]), np.array([theirs == "-"]), *options)
        shown += "U" if state.up[0] else "D" if state.down[0] else "."
    return shown


@pytest.mark.parametrize(
    ("reference", "feedback", "textbook", "slip_free", "both_edges"),
    [
        ("_----____", "___----__", ".UU......", ".UU......", ".UU..UU.."),
        ("___----__", "_----____", ".DD......", ".DD......", ".DD..DD.."),
        ("_----____", "_----____", ".........", ".........", "........."),
        # A sum that crosses zero twice: only the textbook detector takes it for a lost cycle.
        ("_-___----", "_____----", ".UUUU....", ".U.......", ".U......."),
    ],
)
def test_detector_pulses(reference, feedback, textbook, slip_free, both_edges):
    assert pulses(blocks.textbook_pfd, reference, feedback) == textbook
    assert pulses(blocks.slip_free_pfd, reference, feedback, False) == slip_free
    assert pulses(blocks.slip_free_pfd, reference, feedback, True) == both_edges


@pytest.mark.parametrize(
    ("integrator", "error", "leak", "wanted"),
    [
        (32, 1, False, (39, 102)),
        (32, -1, True, (23, -98)),
        (-1, 0, True, (0, -1)),
        (125, 1, False, (127, 107)),
        (-125, -1, False, (-128, -108)),
    ],
)
def test_loop_filter(integrator, error, leak, wanted):
    gains = blocks.Gains(kp=100, ki=7, integrator_bits=8)
    found = blocks.pi_filter(np.array([integrator]), np.array([error]), leak, gains)
    assert tuple(int(value[0]) for value in found) == wanted


def test_noise_is_marsaglias_sequence():
    assert blocks.xorshift(np.array([2463534242], np.uint32))[0] == 723471715


def test_a_weight_couples_its_column_to_its_row():
    weights = np.array([[0, 0], [15, 0]])
    runs = run(weights, [[1, 1]], Settings(periods=64, detune=(0.02, -0.01)))
    assert runs.frequencies[0] == pytest.approx([1.02, 1.02], abs=2e-3)


def test_a_negative_weight_locks_in_antiphase():
    runs = run([[0, -15], [-15, 0]], [[1, 1]], Settings(periods=16), phases=[0, 60])
    assert runs.phases[0, 1] == pytest.approx(180, abs=360 / 32)


def test_a_neuron_without_inputs_runs_freely():
    runs = run(np.zeros((3, 3), int), [[1, -1, 1]], Settings(periods=8), phases=[0, 90, 225])
    assert runs.frequencies.tolist() == [[1, 1, 1]]
    assert runs.phases.tolist() == [[0, 90, 225]]


@pytest.mark.parametrize(("ticks", "kp"), [(16, 0.25), (16, 0.5), (32, 0.5)])
def test_dither_alone_does_not_move_the_mean_frequency(ticks, kp):
    anneal = Anneal(200, 200)
    settings = Settings(ticks=ticks, kp=kp, ki=0, both_edges=True, periods=200, anneal=anneal)
    runs = run(np.zeros((64, 64), int), np.ones((2, 64)), settings, weight_bits=8)
    assert runs.frequencies.std() > 0.002
    assert runs.frequencies.mean() == pytest.approx(1, abs=0.01)


def test_jitter_wanders_as_far_as_asked():
    settings = Settings(periods=100, jitter=2)
    runs = run(np.zeros((64, 64), int), np.ones((32, 64)), settings, trace_every=100)
    wander = (runs.trace.turns[:, -1] - runs.trace.turns[:, 0]) * 360
    assert wander.std() == pytest.approx(2 * 100**0.5, rel=0.05)


@given(st.floats(0, 1))
def test_readout_ignores_a_common_rotation(rotation):
    turns = np.array([[0.99, 0.0, 0.01, 0.49, 0.5, 0.52]])
    [bits] = split_phases(turns + rotation)
    assert (bits == bits[0]).tolist() == [True] * 3 + [False] * 3


@given(st.integers(0, 2**32), st.sampled_from(["off", "sampled", "calibrated"]))
def test_a_run_does_not_depend_on_the_rest_of_its_batch(seed, correction):
    rng = np.random.default_rng(seed)
    weights, probes = rng.integers(-15, 16, (9, 9)), rng.choice([-1, 1], (5, 9))
    settings = Settings(delay=tuple(rng.uniform(0, 40, 9)), correction=correction, timeout=4)
    together = run(weights + weights.T >> 1, probes, settings)
    alone = run(weights + weights.T >> 1, probes[-1:], settings)
    for name in ("patterns", "locked", "periods", "phases", "frequencies"):
        assert np.array_equal(getattr(together, name)[-1], getattr(alone, name)[0])


def test_the_seed_decides_everything_random():
    def phases(seed):
        settings = Settings(periods=4, delay=Spread(0, 90), detune=Spread(-0.02, 0.02), seed=seed)
        return run(np.ones((6, 6), int), np.ones((2, 6)), settings).phases

    assert np.array_equal(phases(1), phases(1))
    assert not np.array_equal(phases(1), phases(2))
