import json
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pllonn import glyphs
from pllonn.errors import InputError
from pllonn.files.patterns import read_patterns
from pllonn.memory import learning
from pllonn.memory.baselines import hopfield, nearest_pattern
from pllonn.memory.evaluation import evaluate
from pllonn.memory.intervals import median_interval, wilson_interval
from pllonn.memory.pixel_groups import PixelGroups
from pllonn.network import Network, train
from pllonn.patterns import flip, random_patterns
from pllonn.patterns.pictures import Fitting
from pllonn.runs.readout import split_phases
from pllonn.runs.running import run
from pllonn.settings import Settings

LETTERS, DIGITS = glyphs.letters(), glyphs.five_and_seven()
seeds = st.integers(0, 2**32)


@pytest.fixture(scope="module")
def letters():
    return train(LETTERS)


def test_the_digits_differ_at_the_papers_second_cluster():
    differing = np.flatnonzero(DIGITS["5"] != DIGITS["7"]) + 1
    assert differing.tolist() == [5, 8, 9, 10, 11, 17, 18, 19]


def test_hebbs_rule_is_exact_and_keeps_its_diagonal():
    expected = (np.outer(DIGITS["5"], DIGITS["5"]) + np.outer(DIGITS["7"], DIGITS["7"])) // 2 * 15
    assert np.array_equal(train(DIGITS, rule="hebb").weights, expected)


@given(seeds)
def test_storkeys_rule_equals_its_definition(seed):
    patterns, w = random_patterns(3, 6, seed), np.zeros((6, 6))
    for p in patterns:
        h = np.zeros((6, 6))
        for i, j, k in product(range(6), repeat=3):
            h[i, j] += w[i, k] * p[k] * (k not in (i, j))
        w += (np.outer(p, p) - p[:, None] * h.T - h * p) / 6
        np.fill_diagonal(w, 0)
    assert np.allclose(learning.storkey(patterns), w, atol=1e-5)


@given(seeds)
def test_projection_equals_the_pseudo_inverse_even_with_duplicates(seed):
    patterns = random_patterns(4, 9, seed)[[0, 1, 2, 3, 0]]
    expected = np.linalg.pinv(patterns.astype(float), rcond=1e-8) @ patterns
    np.fill_diagonal(expected, 0)
    assert np.allclose(learning.projection(patterns), expected, atol=1e-5)


def test_diederich_opper_leaves_every_field_at_one_or_more():
    fields = LETTERS.spins @ learning.diederich_opper(LETTERS.spins).T
    assert (fields * LETTERS.spins).min() >= 1 - 1e-5


@pytest.mark.slow
@pytest.mark.parametrize("rule", learning.RULES)
@pytest.mark.parametrize("patterns", [[[1, -1]], [[1, 1], [1, -1]], random_patterns(300, 3, 0)])
def test_every_rule_copes_with_tiny_and_overloaded_networks(rule, patterns):
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        network = train(patterns, rule=rule)
    assert abs(network.weights).max() <= 15
    assert len(patterns) > 1 or not network.unstable()


@pytest.mark.slow
def test_basin_training_beats_projection(letters):
    basin, plain = (
        evaluate(network, flip=0.3, trials=600).score
        for network in (letters, train(LETTERS, rule="projection"))
    )
    assert basin.interval[0] > plain.interval[1]


def test_basin_training_depends_only_on_its_seed():
    first, again, other = (train(DIGITS, seed=seed).weights for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_basin_training_holds_patterns_one_pixel_apart():
    patterns = np.vstack([DIGITS.spins, flip(DIGITS["5"], 0.05, 0)])
    assert train(patterns).recall(patterns).indices.tolist() == [0, 1, 2]


@pytest.mark.slow
def test_an_alphabet_on_100_neurons_meets_the_headline_targets():
    rest = read_patterns(Path(__file__).parents[1] / "data" / "letters-k-to-z.txt")
    network = train(np.vstack([glyphs.letters(), rest]))
    assert network.patterns.shape == (26, 100)
    light, heavy = (evaluate(network, flip=share, trials=2600) for share in (0.1, 0.25))
    assert light.score.accuracy >= 0.99
    assert light.settling[0] <= 4
    assert heavy.score.accuracy >= 0.9


@pytest.mark.parametrize("rule", learning.RULES)
def test_two_short_patterns(rule):
    stored = [list(map(int, bits)) for bits in ("0101010101", "1111100000")]
    network = train(stored, rule=rule)
    assert network.recall(list(map(int, "0101010111")))[0].match == "1"
    single_flips = np.array(stored)[:, None] ^ np.eye(10, dtype=int)
    assert network.recall(single_flips).indices.tolist() == [0] * 10 + [1] * 10


@pytest.mark.slow
@pytest.mark.parametrize("rule", ["basin", "projection", "diederich-opper"])
def test_rounding_errors_do_not_add_up_over_a_wide_margin(rule):
    pictures = np.pad(
        LETTERS.spins.reshape(-1, 10, 10), [(0, 0), (8, 8), (8, 8)], constant_values=-1
    )
    network = train(pictures, rule=rule)
    assert not network.unstable()
    assert not network.weights.diagonal().any()
    assert network.recall(pictures).indices.tolist() == list(range(10))


@given(seeds, st.floats(-3, 3))
def test_a_groups_rounded_couplings_keep_their_sum(seed, coupling):
    patterns = random_patterns(3, 40, seed)
    groups = PixelGroups(patterns)
    assert np.array_equal(groups.spread(patterns[:, groups.first]), patterns)
    rounded = np.rint(coupling * groups.signs + groups.offsets) * groups.signs
    assert abs(np.bincount(groups.of_pixel, rounded) - coupling * groups.sizes).max() < 0.501


@given(seeds, st.floats(0, 1))
def test_the_readout_ignores_a_common_turn_and_the_wrap_at_zero(seed, turn):
    black = DIGITS["5"] > 0
    phases = 0.5 * ~black + np.random.default_rng(seed).choice([-0.1, -1e-9, 0, 1e-9, 0.1], 20)
    assert np.array_equal(split_phases((phases + turn) % 1), black)


@pytest.mark.parametrize("periods", [None, 20])
def test_a_neuron_without_inputs_runs_freely(periods):
    network = Network.from_weights([[0, 1, 0], [1, 0, 0], [0, 0, 0]])
    for result in network.recall([[1, 1, -1], [1, 1, 1]], Settings(periods=periods)):
        assert result.outcome == "spurious"
        assert result.frequencies.tolist() == [1, 1, 1]
        assert result.phases[2] == (0 if result.pattern[2] > 0 else 180)


def test_a_batch_gives_what_its_probes_give_alone(letters):
    probes = flip(np.tile(LETTERS, (3, 1)), 0.3, 0)
    for probe, together in zip(probes, letters.recall(probes), strict=True):
        alone = letters.recall(probe)[0]
        assert all(np.array_equal(vars(alone)[key], vars(together)[key]) for key in vars(alone))


def test_a_flipped_first_pixel_does_not_invert_the_answer(letters):
    probes = LETTERS.spins.copy()
    probes[:, 0] *= -1
    assert np.array_equal(letters.recall(probes).runs.patterns, LETTERS)


def test_a_negative_is_recalled_and_marked_as_inverted(letters):
    result = letters.recall(-flip(LETTERS["C"], 0.1, 0))[0]
    assert (result.outcome, result.match, result.inverted) == ("recalled", "C", True)
    assert np.array_equal(result.pattern, -LETTERS["C"])


def test_a_stored_inverse_keeps_its_own_name():
    network = train([DIGITS["5"], -DIGITS["5"], DIGITS["5"]], rule="hebb", names="abc")
    assert network.twins() == [("b", "a", True), ("c", "a", False)]
    assert [result.match for result in network.recall(network.patterns)] == ["a", "b", "a"]
    assert evaluate(network, trials=30).score.correct == 30


def test_a_second_copy_of_an_inverse_counts_as_recalled():
    network = train([DIGITS["5"], -DIGITS["5"], -DIGITS["5"]], rule="hebb")
    assert evaluate(network, trials=30).score.correct == 30


def test_phases_are_a_picture_or_a_row_for_each_probe():
    network, phases = train(DIGITS, rule="hebb"), 90 - 90.0 * DIGITS.spins[::-1]
    assert network.recall(DIGITS, phases=phases).indices.tolist() == [1, 0]
    assert network.recall(DIGITS, phases=phases[0].reshape(5, 4)).indices.tolist() == [1, 1]
    with pytest.raises(InputError, match="do not fit"):
        network.recall(DIGITS, phases=phases.T)


def test_a_threshold_from_numpy_is_saved(tmp_path):
    train(DIGITS, rule="hebb", fitting=Fitting(None, np.float32(99))).save(tmp_path / "net")
    assert Network.load(tmp_path / "net").fitting.threshold == 99


def test_failures_are_called_spurious_or_unlocked(letters):
    spurious = train(LETTERS, rule="hebb").recall(LETTERS["A"])[0]
    assert (spurious.outcome, spurious.match) == ("spurious", None)
    assert spurious.distance > 0
    hurried = letters.recall(flip(LETTERS["A"], 0.3, 0), Settings(timeout=1))[0]
    assert (hurried.outcome, hurried.match, hurried.settled) == ("unlocked", None, None)


def test_imported_weights_keep_their_direction_and_the_callers_array():
    matrix = np.array([[0.5, 0], [-1.5, 0]])
    network = Network.from_weights(matrix)
    assert matrix.tolist() == [[0.5, 0], [-1.5, 0]]
    assert (network.weights.tolist(), network.quantisation_error) == ([[5, 0], [-15, 0]], 0)
    assert network.recall([1, 1])[0].pattern.prod() == -1


def test_the_quantisation_error_is_relative_rms():
    assert Network.from_weights([[0, 1], [0.4, 0]], weight_bits=2).quantisation_error == (
        pytest.approx(0.4 / np.hypot(1, 0.4))
    )


def test_version_1_files_still_open():
    network = Network.load(Path(__file__).parents[1] / "data" / "network-version-1.npz")
    assert (network.names, network.shape, network.rule) == (("5", "7"), (5, 4), "hebb")
    assert (network.fitting, network.weight_bits) == (Fitting((5, 4), 100), 5)
    assert network.recall(flip(DIGITS["7"], 0.05, 0))[0].match == "7"


def test_damaged_and_newer_files_are_refused(tmp_path):
    path = tmp_path / "net.npz"
    train(DIGITS, rule="hebb").save(path)
    whole = path.read_bytes()
    with np.load(path) as archive:
        members = dict(archive)
    newer = json.dumps(json.loads(str(members["header"])) | {"version": 3})
    for change, cause in (
        ({"header": newer}, "format version 3"),
        ({"weights": members["weights"] * 2}, "damaged.*within ±15"),
        ({"weights": np.array([{}])}, "damaged"),
    ):
        np.savez(path, **members | change)
        with pytest.raises(InputError, match=cause):
            Network.load(path)
    for content in (b"", whole[:500], whole[:1500] + b"?" + whole[1501:]):
        path.write_bytes(content)
        with pytest.raises(InputError, match=r"net.npz: is"):
            Network.load(path)


@given(seeds, st.integers(0, 20))
def test_flip_changes_exactly_its_share(seed, count):
    assert ((flip(DIGITS, count / 20, seed) != DIGITS.spins).sum(axis=1) == count).all()


@given(seeds)
def test_the_hopfield_baseline_equals_a_plain_loop(seed):
    weights = np.random.default_rng(seed).integers(-3, 4, (7, 7))
    probes = random_patterns(3, 7, seed)
    expected = probes.copy()
    for state, _, i in product(expected, range(64), range(7)):
        state[i] = np.sign(weights[i] @ state) or state[i]
    assert np.array_equal(hopfield(weights, probes), expected)


def test_the_nearest_pattern_may_be_an_inverse():
    stored = DIGITS.spins * np.int8([[1], [-1]])
    assert np.array_equal(nearest_pattern(DIGITS.spins, flip(stored, 0.1, 0)), stored)


def test_intervals_match_published_values():
    assert wilson_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson_interval(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)
    assert median_interval([*range(1, 101), np.nan]) == (50.5, 40, 61)


def test_a_descent_that_is_cut_short_is_kept_only_if_it_helps(monkeypatch):
    monkeypatch.setattr("pllonn.memory.basins.WORK", 0)
    projected = train(LETTERS)
    monkeypatch.setattr("pllonn.memory.basins.WORK", 5e5)
    short = train(LETTERS)
    assert evaluate(short, flip=0.3).score.correct > evaluate(projected, flip=0.3).score.correct
    monkeypatch.setattr("pllonn.memory.basins.LEARNING_RATE", 50)
    assert np.array_equal(train(LETTERS).weights, projected.weights)


@pytest.mark.parametrize("wrap", [lambda rows: rows, list, lambda rows: list(map(list, rows))])
def test_masked_values_are_refused_except_in_probes(wrap):
    network = train(DIGITS, rule="hebb")
    spins = wrap(np.ma.masked_array(DIGITS.spins, np.eye(2, 20)))
    weights = wrap(np.ma.masked_array(network.weights, np.eye(20)))
    for call in (
        lambda: train(spins),
        lambda: flip(spins, 0.1),
        lambda: network.recall(DIGITS, phases=spins),
        lambda: Network.from_weights(weights),
        lambda: run(weights, DIGITS.spins),
        lambda: run(network.weights, spins),
    ):
        with pytest.raises(InputError, match="masked values"):
            call()
    assert network.recall(np.ma.masked_array(DIGITS.spins)).recalled.all()
