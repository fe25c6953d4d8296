"""The draws that every engine shares, and the integer rule that reads a held run."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from pllonn import Design, Settings, Spread, evaluate, plan, train
from pllonn.patterns import random_patterns
from pllonn.program.draws import drawn_flips, threefry
from pllonn.runs.readout import split_phases


@pytest.mark.parametrize(
    ("seed", "counter", "words"),
    [
        (0, (0, 0), [0x6B200159, 0x99BA4EFE]),
        (0x03707344_13198A2E, (0x243F6A88, 0x85A308D3), [0xC4923A9C, 0x483DF7A0]),
    ],
)
def test_the_generator_gives_random123s_known_answers(seed, counter, words):
    assert threefry(seed, *(range(n, n + 1) for n in counter)).ravel().tolist() == words


@given(st.integers(0, 2**63), st.integers(2, 70), st.floats(0, 0.5))
def test_a_probe_has_exactly_the_flips_asked_for_however_many_are_drawn(seed, pixels, share):
    network = train(random_patterns(1, pixels, 0), rule="hebb")
    few, many = (
        evaluate(network, Settings(seed=seed, timeout=1), flip=share, trials=count).recalls.probes
        for count in (2, 5)
    )
    assert ((many != network.patterns).sum(axis=1) == round(share * pixels)).all()
    assert np.array_equal(few, many[:2])


def test_every_set_of_pixels_is_as_likely():
    _, counts = np.unique(drawn_flips(1, 40_000, 6, 3), axis=0, return_counts=True)
    assert len(counts) == 20
    assert chisquare(counts).pvalue > 0.01


def test_delays_and_detuning_are_even_and_apart():
    settings = Settings(delay=Spread(0, 90), detune=Spread(-0.02, 0.02), seed=3)
    trims = plan(np.eye(50, dtype=int), np.ones((1000, 50)), settings, Design(50)).trims
    delays, shares = trims["delay"].ravel(), trims["detune"].ravel() / 2**15
    # Rounding gives each end of the range half a tick.
    wanted = np.array([0.5, *[1] * 7, 0.5]) / 8 * delays.size
    assert chisquare(np.bincount(delays), wanted).pvalue > 0.01
    assert (shares.min(), shares.max()) == pytest.approx((-0.02, 0.02), abs=1e-4)
    assert abs(shares.mean()) < 2e-4
    assert abs(np.corrcoef(delays, shares)[0, 1]) < 0.02


@given(st.integers(0, 2**32), st.floats(0, 1))
def test_scattered_phases_are_parted_as_trigonometry_parts_them(seed, turn):
    rng = np.random.default_rng(seed)
    turns = turn + rng.integers(2, size=60) / 2 + rng.normal(0, 0.07, 60).clip(-0.3, 0.3)
    lean = np.cos(2 * np.pi * turns - np.angle(np.exp(4j * np.pi * turns).sum()) / 2)
    clear = abs(lean) > 0.15
    agree = (split_phases(turns) == (lean > 0))[clear]
    assert agree.all() or not agree.any()
