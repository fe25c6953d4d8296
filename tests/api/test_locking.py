"""What the default loop holds, and what counts as locked."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, sparse

from pllonn import Settings, Spread, evaluate, flip, random_patterns, run, train

DETUNED = Spread(-0.02, 0.02)
PAIR = np.array([[0, 9], [9, 0]])
TWO_PAIRS = linalg.block_diag(PAIR, PAIR)
PAIR_AND_LONER = linalg.block_diag(PAIR, [[0]])
TWO_LEADERS = np.array([[0, 0, 0], [0, 0, 0], [9, 5, 0]])
ONE_LEADER = np.array([[0, 0, 0], [9, 0, 0], [0, 9, 0]])


@pytest.fixture(scope="module")
def network():
    return train(random_patterns(20, 100, 3))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("conditions", "share"),
    [
        ({"ticks": 16}, 0.95),
        ({"ticks": 64}, 0.95),
        ({"ticks": 128}, 0.9),
        ({"delay": Spread(0, 340)}, 0.95),
    ],
    ids=str,
)
def test_the_default_loop_holds_against_detuning(network, conditions, share):
    settings = Settings(detune=DETUNED, periods=400, **conditions)
    assert evaluate(network, settings, flip=0.15, trials=60).score.accuracy >= share


@pytest.mark.parametrize("conditions", [{"ticks": 16}, {"delay": Spread(0, 340)}], ids=str)
def test_a_slip_is_not_taken_for_hunting(conditions):
    """The link between the pairs is too weak for a comparator to notice."""
    settings = Settings(detune=(0, 0, 0.005, 0.005), periods=200, **conditions)
    assert not run(TWO_PAIRS + np.eye(4, dtype=int)[::-1], np.ones(4), settings).locked.any()


@pytest.mark.parametrize("periods", [None, 400])
def test_a_detuned_grid_locks(periods):
    line = np.eye(8, k=1, dtype=int) + np.eye(8, k=-1, dtype=int)
    grid = np.kron(line, np.eye(8, dtype=int)) + np.kron(np.eye(8, dtype=int), line)
    assert run(grid, np.ones((20, 64)), Settings(detune=DETUNED, periods=periods)).locked.all()


@pytest.mark.parametrize("periods", [None, 4, 150])
@pytest.mark.parametrize(
    ("weights", "conditions", "locked"),
    [
        (np.zeros((5, 5), int), {"detune": np.linspace(-0.1, 0.1, 5)}, False),
        (np.eye(2, dtype=int), {"detune": (0, 0.0002)}, False),
        (np.zeros((5, 5), int), {}, True),
        (np.zeros((5, 5), int), {"detune": 0.05}, True),
        (TWO_PAIRS, {"detune": (0, 0, 0.004, 0.004)}, False),
        (sparse.csr_array(TWO_PAIRS), {"detune": (0, 0, 0.02, 0.02)}, False),
        (TWO_PAIRS, {"detune": (0.01, 0.02, 0.02, 0.01)}, True),
        (TWO_PAIRS, {"delay": (0, 0, 11.25, 11.25), "correction": "off"}, False),
        (PAIR_AND_LONER, {"detune": (0, 0, 0.01)}, False),
        (np.array([[9, 1], [1, 9]]), {"detune": (0, 0.01)}, False),
        (TWO_LEADERS, {"detune": (0, 0.01, 0)}, False),
        (TWO_LEADERS, {"detune": (0, 0, 0.01)}, True),
        (ONE_LEADER, {"detune": (0.01, 0, 0)}, True),
    ],
)
def test_neurons_that_nothing_ties_together_lock_only_at_one_frequency(
    weights, conditions, locked, periods
):
    runs = run(weights, np.ones(weights.shape[0]), Settings(periods=periods, **conditions))
    assert runs.locked.tolist() == [locked]


@given(st.floats(-1000, 1000), st.sampled_from([0, 30, 180]))
def test_only_the_differences_between_initial_phases_count(network, offset, scatter):
    probes = flip(network.patterns[:4], 0.25, 0)
    phases = 90 - 90.0 * probes + np.random.default_rng(0).uniform(-scatter, scatter, probes.shape)
    first, second = (
        network.recall(probes, Settings(timeout=4), phases=phases + turn).runs
        for turn in (0, offset)
    )
    for name in ("patterns", "locked", "periods", "phases", "frequencies"):
        assert np.array_equal(getattr(first, name), getattr(second, name))


def test_a_probes_own_phases_give_what_the_probe_gives(network):
    probes = flip(network.patterns, 0.3, 0)
    plain, turned = network.recall(probes), network.recall(probes, phases=200 - 90.0 * probes)
    assert np.array_equal(plain.runs.phases, turned.runs.phases)
    assert np.array_equal(plain.runs.periods, turned.runs.periods)
