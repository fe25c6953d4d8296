"""Held and hidden neurons, unknown pixels and classifiers, through the Python API."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import pllonn
from pllonn import InputError, Network, Settings, Spread, evaluate, flip, glyphs, hide, run, train
from pllonn.memory.hidden import unrolled

LETTERS = glyphs.letters()
PIXELS = LETTERS.spins.shape[1]


@pytest.fixture(scope="module")
def memory():
    return train(LETTERS, hidden=48)


@pytest.fixture(scope="module")
def wired():
    return train(LETTERS.spins[:4], delay=np.random.default_rng(0).uniform(0, 90, (PIXELS, PIXELS)))


@pytest.fixture(scope="module")
def plain():
    return train(LETTERS, rule="projection")


def parity(count, seed):
    """Rows whose class, the parity of two of their values, no linear rule can find."""
    rows = pllonn.random_patterns(count, 8, seed)
    return rows, np.where(rows[:, 2] == rows[:, 5], "even", "odd")


@pytest.fixture(scope="module")
def classifier():
    rows, classes = parity(1500, 0)
    return train(rows, classes=classes, classify=True, hidden=40)


def test_a_held_neuron_leads_until_it_is_released():
    # The first neuron hears the other two, which hear only each other.
    weights, probe = [[0, 1, 1], [0, 0, 1], [0, 1, 0]], [-1, 1, 1]
    held = run(weights, probe, held=[1, 0, 0])
    assert held.locked[0] and held.patterns[0].tolist() == probe
    released = run(weights, probe, held=[1, 0, 0], release=5)
    assert released.patterns[0].tolist() == [1, 1, 1] and released.settled[0] > 5


@pytest.mark.parametrize("periods", [None, 40])
def test_held_neurons_that_drift_do_not_count_against_lock(periods):
    weights = np.zeros((3, 3), int)
    weights[2, 0] = 1
    settings = Settings(detune=(0.0, 0.02, 0.0), periods=periods)
    assert run(weights, [1, 1, -1], settings, held=[1, 1, 0]).locked[0]
    assert not run(weights, [1, 1, -1], settings).locked[0]


def test_a_hold_that_does_not_fit_is_refused():
    for keywords in ({"release": 2}, {"held": [1]}, {"held": [1, -1]}):
        with pytest.raises(InputError, match="held"):
            run([[0, 1], [1, 0]], [1, 1], **keywords)


@given(st.integers(1, 7), st.integers(6, 30), st.sampled_from([2, 3, 5]), st.integers(0, 99))
def test_with_a_judge_for_every_pair_the_answer_is_a_nearest_pattern(count, pixels, bits, seed):
    patterns, probes = (pllonn.random_patterns(n, pixels, (seed, n)) for n in (count, 8))
    # With a pattern's inverse stored too, no probe is taken for a negative.
    patterns = np.vstack([patterns, -patterns[:1]])
    recalls = train(patterns, hidden=48, weight_bits=bits).recall(probes, detail=False)
    best = (probes.astype(int) @ patterns.T).max(axis=1)
    assert recalls.recalled.all()
    assert (recalls.runs.patterns * probes).sum(axis=1).tolist() == best.tolist()


def test_fewer_judges_than_pairs_recall_nearly_as_well_and_better_than_none(memory, plain):
    result = evaluate(memory, flip=0.3, trials=400)
    assert (memory.rule, memory.neurons, memory.unstable()) == ("tournament", PIXELS + 48, {})
    assert result.score.accuracy > result.nearest.accuracy - 0.03
    assert result.score.accuracy > evaluate(plain, flip=0.3, trials=400).score.accuracy + 0.1


@pytest.mark.parametrize(
    "settings",
    [
        Settings(detune=Spread(-0.02, 0.02)),
        Settings(delay=Spread(0, 180)),
        Settings(periods=24),
        Settings.preset("fast"),
    ],
)
def test_hidden_neurons_recall_in_other_settings(memory, settings):
    assert evaluate(memory, settings, trials=40).score.accuracy >= 0.95


def test_negatives_and_phases_are_taken_as_in_a_plain_network(memory):
    probes = flip(LETTERS, 0.05, 0)
    assert [(each.match, each.inverted) for each in memory.recall(-probes)] == [
        (name, True) for name in LETTERS.names
    ]
    turned = memory.recall(probes, phases=np.where(probes > 0, 70, 250))
    assert np.array_equal(turned.runs.patterns, LETTERS.spins)


@pytest.mark.slow
def test_too_few_for_a_tournament_are_trained_by_descent(plain, monkeypatch):
    monkeypatch.setattr(unrolled, "STEPS", 300)
    shares = []
    network = train(LETTERS, hidden=20, progress=shares.append)
    assert network.rule == "descent" and sum(shares) == pytest.approx(1)
    scores = [evaluate(each, flip=0.3, trials=300).score.accuracy for each in (network, plain)]
    assert scores[0] > scores[1] + 0.05


def test_nan_and_masks_mean_the_same_and_what_lies_under_a_mask_is_ignored(plain):
    probes = hide(LETTERS, 0.6, 0)
    unknown = np.isnan(probes)
    wanted = plain.recall(probes)
    assert np.array_equal(wanted.runs.patterns, LETTERS.spins)
    masked = np.ma.masked_array(np.where(unknown, 7, LETTERS.spins > 0), unknown)
    for form in (masked, list(masked), [list(row) for row in masked]):
        assert np.array_equal(plain.recall(form).runs.phases, wanted.runs.phases)
    thin = Network.from_weights(sparse.csr_array(plain.weights), patterns=LETTERS)
    assert np.array_equal(thin.recall(probes).runs.phases, wanted.runs.phases)


@pytest.mark.parametrize("name", ["plain", "memory", "wired"])
def test_known_pixels_stay_and_each_probe_is_answered_as_if_alone(name, request):
    network = request.getfixturevalue(name)
    probes = flip(LETTERS.spins[:4], 0.1, 0).astype(float)
    probes[::2] = hide(probes[::2], 0.6, 0)
    together = network.recall(probes, trace_every=0.5)
    for probe, recall in zip(probes, together, strict=True):
        alone = network.recall(probe)[0]
        assert (str(alone), alone.phases.tolist()) == (str(recall), recall.phases.tolist())
    known = ~np.isnan(probes[::2])
    assert np.array_equal(together.runs.patterns[::2][known], probes[::2][known])
    assert together.indices[1::2].tolist() == [1, 3]


def test_a_plan_has_the_networks_own_delays_and_one_release(wired, memory):
    design = pllonn.Design(PIXELS, array="wires")
    program = wired.plan(wired.patterns, Settings(), design)
    assert program.wire_delays.max() == 8 and program.registers["release"] > 8
    with pytest.raises(InputError, match="--array wires"):
        wired.plan(wired.patterns, Settings(), pllonn.Design(PIXELS))
    with pytest.raises(InputError, match="one release"):
        mixed = [LETTERS.spins[0], hide(LETTERS.spins[1], 0.5, 0)]
        memory.plan(mixed, Settings(), pllonn.Design(memory.neurons))


def test_sparse_weights_fill_in_unknown_pixels_as_dense_ones_do():
    weights = sparse.random_array((150, 150), density=0.03, rng=0, format="csr").sign().astype(int)
    probes = hide(np.ones((3, 150)), 0.5, 0)
    first, second = (
        Network.from_weights(each).plan(probes, Settings(), pllonn.Design(150)).probes
        for each in (weights, weights.toarray())
    )
    assert np.array_equal(first, second) and not first.all()


@pytest.mark.parametrize("negatives_are_a_class", [False, True])
def test_a_classifier_inverts_negatives_unless_it_learnt_from_some(negatives_are_a_class):
    labels = np.arange(90) % 3
    strokes = np.where(np.arange(30) // 6 == labels[:, None], 1, -1)
    strokes[labels == 2] = -strokes[0] if negatives_are_a_class else strokes[2]
    network = train(flip(strokes, 0.05, 0), classes=labels, classify=True, hidden=24)
    recalls = network.recall([strokes[0], strokes[1], -strokes[0]])
    assert recalls.indices.tolist() == [0, 1, 2 if negatives_are_a_class else 0]
    assert bool(recalls.runs.notes) != negatives_are_a_class


def test_hidden_neurons_fill_in_unknown_pixels(memory):
    result = evaluate(memory, hide=0.7, trials=200)
    assert (result.flip, result.hide) == (0, 0.7) and result.score.accuracy > 0.9


def test_a_classifier_learns_what_a_linear_rule_cannot(classifier):
    rows, classes = parity(300, 1)
    result = evaluate(classifier, test=pllonn.Patterns.of(rows, classes=classes))
    assert result.score.accuracy == result.nearest.accuracy == 1
    assert result.baselines["linear"].accuracy < 0.7
    assert result.confusion_matrix().tolist() == [
        [(classes == "even").sum(), 0, 0],
        [0, (classes == "odd").sum(), 0],
    ]
    recall = classifier.recall(rows[0])[0]
    assert (recall.match, recall.pattern.tolist()) == (classes[0], rows[0].tolist())


def test_training_follows_the_seed():
    rows, classes = parity(50, 0)
    first, again, other = (
        train(rows, classes=classes, classify=True, hidden=8, seed=seed).weights
        for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again) and not np.array_equal(first, other)


@pytest.mark.parametrize("name", ["memory", "classifier"])
def test_files_keep_the_hidden_neurons(name, request, tmp_path):
    network = request.getfixturevalue(name)
    network.save(tmp_path / "net.npz")
    loaded, probes = Network.load(tmp_path / "net.npz"), flip(network.patterns, 0.2, 0)
    assert np.array_equal(loaded.recall(probes).runs.phases, network.recall(probes).runs.phases)
    assert name == "memory" or np.array_equal(loaded.examples.spins, network.examples.spins)
    with pytest.raises(InputError, match="weights must be"):
        replace(network, hidden=None)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"hidden": 9000}, "from 1 to"),
        ({"hidden": -1}, "from 1 to"),
        ({"hidden": 2.5}, "whole number"),
        ({"hidden": 8, "rule": "hebb"}, "rules of their own"),
        ({"classify": True}, "'A' has none"),
        ({"classify": True, "classes": "a" * 10}, "number of classes"),
        ({"classify": True, "classes": LETTERS.names, "hidden": 9}, "from 17 to"),
        ({"classify": True, "classes": LETTERS.names, "hidden": 5000}, "from 33 to"),
    ],
)
def test_what_cannot_be_trained_is_refused(keywords, message):
    with pytest.raises(InputError, match=message):
        train(LETTERS, **keywords)


def test_a_descent_too_large_and_a_probe_with_nothing_known_are_refused(plain):
    with pytest.raises(InputError, match="at most 2048 neurons"):
        train(pllonn.random_patterns(40, 2040, 0), hidden=16)
    with pytest.raises(InputError, match="no known pixel"):
        plain.recall(np.full(PIXELS, np.nan))
    with pytest.raises(InputError, match="only probes"):
        train(hide(LETTERS, 0.1))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_the_estimator_passes_the_checks_of_scikit_learn():
    checks = pytest.importorskip("sklearn.utils.estimator_checks")
    from pllonn.estimator import PllClassifier

    checks.check_estimator(PllClassifier(hidden=16, levels=8))
