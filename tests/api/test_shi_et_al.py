"""The paper's claims, and ours, on the model and on gateware."""

import numpy as np
import pytest
from scipy.linalg import hadamard

from pllonn.engines import open_engine
from pllonn.glyphs import five_and_seven
from pllonn.lab.trials import score
from pllonn.network import train
from pllonn.patterns import flip, random_patterns
from pllonn.settings import Settings, Spread
from pllonn.sim.theory.clusters import measured_clusters, predicted_clusters, predicted_offsets
from pllonn.sim.theory.loop import frequency_in_time, locked_frequency
from pllonn.sim.theory.stability import matrix_c

DIGITS = train(five_and_seven(), rule="hebb")
G1 = np.array([1, 2, 3, 4, 6, 7, 12, 13, 14, 15, 16, 20]) - 1
G2 = np.array([5, 8, 9, 10, 11, 17, 18, 19]) - 1


@pytest.fixture(scope="module", params=["model", pytest.param("rtl", marks=pytest.mark.slow)])
def engine(request):
    """Few lanes simulate fastest, and the fold changes no result."""
    with open_engine(request.param, fold=5) as engine:
        yield engine


@pytest.fixture(scope="module")
def large_engine(engine):
    with open_engine(engine.name, fold=25) as large:
        yield large


def trials(engine, *, model, rtl):
    """The model runs a batch for the price of one run; gateware pays for each."""
    return model if engine.name == "model" else rtl


@pytest.fixture(scope="module")
def twenty_patterns():
    return train(random_patterns(20, 100, 7))


def paper(**changes):
    return Settings.preset("paper", **changes)


@pytest.mark.slow
def test_the_multiplier_recalls_without_delay(engine):
    runs = trials(engine, model=40, rtl=2)
    assert score(DIGITS, paper(detector="multiplier"), trials=runs, engine=engine).correct == runs


def test_a_uniform_delay_splits_the_multiplier_twelve_to_eight(engine):
    probes = [DIGITS.patterns[0], flip(DIGITS.patterns[1], 0.1, 0)]
    for answer in DIGITS.recall(probes, paper(detector="multiplier", delay=7.2), engine=engine):
        offsets = answer.frequencies - 1
        assert answer.outcome == "unlocked"
        assert measured_clusters(offsets) == [G1.tolist(), G2.tolist()]
        assert offsets[G1].mean() / offsets[G2].mean() == pytest.approx(12 / 8, rel=0.02)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("patterns", "clusters"),
    [
        (random_patterns(2, 20, 0), 2),
        (np.repeat(hadamard(4), [2, 4, 6, 8], axis=1) * random_patterns(1, 20, 0), 4),
    ],
    ids=["two random", "four orthogonal"],
)
def test_matrix_c_predicts_the_clusters_of_other_patterns(engine, patterns, clusters):
    network = train(patterns, rule="hebb")
    answer = network.recall(patterns[0], paper(detector="multiplier", delay=7.2), engine=engine)[0]
    c = matrix_c(network.weights, patterns[0])
    assert len(predicted_clusters(c)) == clusters
    assert measured_clusters(answer.frequencies) == predicted_clusters(c)
    predicted = predicted_offsets(c, 7.2, gain=0.05, wave="square")
    assert answer.frequencies - 1 == pytest.approx(predicted, rel=0.1)


def test_clusters_of_equal_size_share_a_frequency(engine):
    patterns = np.repeat(hadamard(2), 10, axis=1)
    network = train(patterns, rule="hebb")
    answer = network.recall(patterns[0], paper(detector="multiplier", delay=7.2), engine=engine)[0]
    c = matrix_c(network.weights, patterns[0])
    predicted = predicted_offsets(c, 7.2, gain=0.05, wave="square")
    assert len(predicted_clusters(c)) == 2
    assert len(measured_clusters(predicted)) == len(measured_clusters(answer.frequencies)) == 1


@pytest.mark.slow
def test_type_two_locks_under_a_uniform_delay_at_the_offset_of_a_leaky_loop(engine):
    settings = paper(delay=7.2)
    recalls = DIGITS.recall(flip(DIGITS.patterns, 0.1, 0), settings, engine=engine)
    assert [answer.match for answer in recalls] == ["5", "7"]
    assert np.ptp(recalls.runs.frequencies) < 5e-5
    offset = locked_frequency(settings, 7.2) - 1
    assert recalls.runs.frequencies - 1 == pytest.approx(offset, rel=0.03)


@pytest.mark.slow
def test_a_pure_integrator_ramps_instead(engine):
    settings = paper(delay=7.2, leak=0)
    trace = DIGITS.recall(DIGITS.patterns[0], settings, engine=engine, trace_every=50).runs.trace
    offsets = np.diff(trace.turns[0].mean(axis=1)) / 50 - 1
    assert (np.diff(offsets) < -0.002).all()
    predicted = frequency_in_time(settings, 7.2, trace.periods[1:] - 25) - 1
    assert offsets == pytest.approx(predicted, rel=0.03)


@pytest.mark.slow
def test_type_two_does_not_lock_under_random_delays(engine):
    result = score(
        DIGITS, paper(delay=Spread(0, 30)), trials=trials(engine, model=40, rtl=3), engine=engine
    )
    assert result.unlocked >= 0.9 * result.trials
    assert np.median(result.spreads) > 1e-3


def test_random_delays_do_not_part_neurons_that_are_all_coupled():
    network = train(random_patterns(1, 21, 0), rule="hebb")
    assert score(network, paper(delay=Spread(0, 30), periods=200), trials=10).correct == 10


@pytest.mark.slow
def test_the_sampling_flop_recalls_five_and_seven_over_twenty_seeds(engine):
    """Each run has flips and delays of its own."""
    settings = paper(delay=Spread(0, 30), correction="sampled")
    result = score(
        DIGITS, settings, flip=2 / 20, trials=trials(engine, model=40, rtl=20), engine=engine
    )
    assert result.correct == result.trials
    assert max(result.spreads) < 1e-4


@pytest.mark.slow
def test_the_sampling_flop_works_up_to_one_sample_period_and_no_further(engine):
    """A sample period is 12 or 13 ticks of 3.6°, so a delay of 12 already races the fast clock."""
    recalled = {}
    for longest in (39.6, 43.2, 46.8):
        delays = np.zeros(20)
        delays[G1], delays[G2] = np.linspace(0, 39.6, 12), longest
        settings = paper(delay=delays, correction="sampled")
        recalled[longest] = score(DIGITS, settings, trials=1, engine=engine).correct
    assert recalled == {39.6: 1, 43.2: 0, 46.8: 0}


@pytest.mark.slow
def test_without_any_delay_the_sampling_flop_lets_seven_slip_into_five():
    """Every edge then races the fast clock, and G2 gains a sample period whenever it wins."""
    assert DIGITS.recall(DIGITS.patterns[1], paper(correction="sampled"))[0].match == "5"


def test_detuning_neuron_1_moves_the_sampling_instants(engine):
    """Neurons 3 and 4 hear only each other, so neuron 1 reaches them by its fast clock alone."""
    weights = np.zeros((20, 20))
    weights[2:4, 2:4] = 1
    network = DIGITS.from_weights(weights)

    def pulse_ends(detuned):
        detune = np.zeros(20)
        detune[detuned] = 0.02
        settings = paper(delay=7.2, correction="sampled", detune=detune, periods=5)
        runs = network.recall(np.ones(20), settings, engine=engine, trace_every=0.01).runs
        slowed = np.diff(runs.trace.turns[0, :, 2]) < 0.01 * (1 - settings.kp / 2)
        return np.flatnonzero(slowed[:-1] > slowed[1:])

    assert pulse_ends([1]).tolist() == pulse_ends([]).tolist()
    # A clock that is 2 % fast gains two ticks in each period of 100.
    gained = pulse_ends([])[:4] - pulse_ends([0])[:4]
    assert np.diff(gained) == pytest.approx(2, abs=1)


@pytest.mark.parametrize("detector", ["multiplier", "pfd"])
def test_gateware_equals_the_model_under_every_imperfection(detector):
    faults = {"delay": Spread(0, 100), "detune": Spread(-0.02, 0.02), "jitter": 5, "periods": 20}
    settings = paper(detector=detector, correction="calibrated", **faults)
    probes = flip(DIGITS.patterns, 0.1, 0)
    expected = DIGITS.recall(probes, settings, trace_every=1).runs
    with open_engine("rtl", fold=5) as gateware:
        found = DIGITS.recall(probes, settings, engine=gateware, trace_every=1).runs
    assert (found.trace.turns == expected.trace.turns).all()


def test_jitter_and_detuning_have_the_size_asked_for(engine):
    """Neurons without inputs run freely, and a random walk grows as the root of the time."""
    free, probes = DIGITS.from_weights(np.zeros((20, 20))), np.ones((20, 20))
    loop = {"kp": 0, "ki": 0, "periods": 16}
    runs = free.recall(probes, Settings(jitter=3, **loop), engine=engine, trace_every=16).runs
    assert 360 * runs.trace.turns[:, -1].std() == pytest.approx(3 * 16**0.5, rel=0.1)
    detune = np.linspace(-0.02, 0.02, 20)
    answer = free.recall(probes[0], Settings(detune=detune, **loop), engine=engine)[0]
    assert answer.frequencies == pytest.approx(1 + detune, abs=1e-4)


@pytest.mark.slow
def test_calibration_recalls_under_delays_of_up_to_340_degrees(large_engine, twenty_patterns):
    def recall(settings, runs):
        return score(twenty_patterns, settings, flip=0.15, trials=runs, engine=large_engine)

    result = recall(Settings(delay=Spread(0, 340)), trials(large_engine, model=1000, rtl=100))
    assert result.correct >= 0.98 * result.trials
    assert recall(Settings(delay=Spread(0, 340), correction="off"), 2).correct == 0


@pytest.mark.slow
def test_the_default_loop_holds_a_pattern_against_detuning(large_engine, twenty_patterns):
    settings = Settings(detune=Spread(-0.02, 0.02), periods=400)
    runs = trials(large_engine, model=200, rtl=20)
    result = score(twenty_patterns, settings, flip=0.15, trials=runs, engine=large_engine)
    assert result.correct >= 0.95 * runs
    assert np.median(result.spreads) < 1e-3
