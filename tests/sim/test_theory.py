import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pllonn.errors import InputError
from pllonn.glyphs import five_and_seven
from pllonn.memory.learning import hebb
from pllonn.sim.theory.clusters import measured_clusters, predicted_clusters, predicted_offsets
from pllonn.sim.theory.dynamics import integrate, multiplier, phases_of, zero_crossing
from pllonn.sim.theory.stability import matrix_a, matrix_c, stability
from pllonn.sim.theory.waves import WAVES, coupling

FIVE, SEVEN = five_and_seven().spins
WEIGHTS = hebb(five_and_seven().spins)
G2 = [4, 7, 8, 9, 10, 16, 17, 18]
G1 = [neuron for neuron in range(20) if neuron not in G2]
seeds = st.integers(0, 2**32)


@given(st.floats(-720, 720))
def test_the_coupling_is_the_mean_product_of_the_waves(lead):
    angles = np.linspace(0, 2 * np.pi, 20000, endpoint=False) + 1e-5
    other, own = np.sin(angles + np.radians(lead)), np.cos(angles)
    assert coupling(lead, "sine") == pytest.approx(2 * np.mean(other * own), abs=1e-9)
    assert coupling(lead, "square") == pytest.approx(np.mean(np.sign(other * own)), abs=1e-3)


@pytest.mark.parametrize("wave", WAVES)
def test_the_multiplier_recalls_without_delay(wave):
    start = phases_of(FIVE)
    start[[0, 8]] += 179
    path = integrate(multiplier(WEIGHTS, wave=wave), start)
    assert (path.patterns == FIVE).all()
    assert path.frequencies == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("wave", WAVES)
def test_a_uniform_delay_splits_the_multiplier_twelve_to_eight(wave):
    offsets = integrate(multiplier(WEIGHTS, 7.2, wave=wave), phases_of(FIVE)).frequencies - 1
    largest = -0.05 * {"sine": np.sin(np.radians(7.2)), "square": 7.2 / 90}[wave]
    assert measured_clusters(offsets) == predicted_clusters(matrix_c(WEIGHTS, FIVE)) == [G1, G2]
    assert offsets[G1] == pytest.approx(largest, rel=1e-4)
    assert offsets[G2] == pytest.approx(largest * 8 / 12, rel=1e-4)


def test_equation_12_holds_for_unequal_delays():
    delays = np.random.default_rng(0).uniform(0, 30, 20)
    path = integrate(multiplier(WEIGHTS, delays, wave="square"), phases_of(SEVEN))
    predicted = predicted_offsets(matrix_c(WEIGHTS, SEVEN), delays, gain=0.05, wave="square")
    assert path.frequencies - 1 == pytest.approx(predicted, rel=1e-3)


def test_zero_crossings_turn_a_uniform_delay_into_one_offset():
    path = integrate(zero_crossing(WEIGHTS, 7.2, gain=0.1), phases_of([FIVE, SEVEN]))
    assert path.frequencies == pytest.approx(1 - 0.1 * 7.2 / 360)
    assert (path.patterns == [FIVE, SEVEN]).all()


def test_unequal_delays_part_only_groups_that_are_not_coupled():
    delays = np.random.default_rng(0).uniform(0, 30, 20)
    apart = integrate(zero_crossing(WEIGHTS, delays, gain=0.5), phases_of(FIVE))
    joined = integrate(zero_crossing(np.outer(FIVE, FIVE), delays, gain=0.5), phases_of(FIVE))
    assert measured_clusters(apart.frequencies) == [G1, G2]
    assert measured_clusters(joined.frequencies) == [list(range(20))]


@pytest.mark.parametrize("model", [multiplier, zero_crossing])
def test_each_wire_has_its_own_delay_and_direction(model):
    """Neuron 2 follows neuron 1 over a wire of 40°; the other wires carry nothing."""
    path = integrate(model([[0, 0], [1, 0]], [[5, 70], [40, 9]]), [0, 0], detune=0.001, periods=600)
    assert path.frequencies == pytest.approx(1.001)
    assert path.phases[-1, 1] - path.phases[-1, 0] == pytest.approx(-40, abs=0.01)


def test_delays_must_fit_the_network():
    with pytest.raises(InputError, match="20 neurons need"):
        zero_crossing(WEIGHTS, [1, 2, 3])


@given(seeds)
def test_matrix_a_is_the_slope_of_the_zero_crossing_model(seed):
    rng = np.random.default_rng(seed)
    pattern = rng.choice([-1, 1], 6)
    weights = rng.uniform(-0.15, 1, (6, 6)) * np.outer(pattern, pattern) + np.eye(6)
    nudged = phases_of(pattern) + 1e-4 * np.eye(6)[1:]
    speeds = 360 * zero_crossing(weights, gain=1)(nudged)
    slopes = (speeds[:, 1:] - speeds[:, :1]).T / 1e-4
    assert matrix_a(matrix_c(weights, pattern)) == pytest.approx(slopes, abs=1e-5)


def test_five_and_seven_are_neutral_not_stable():
    for pattern in (FIVE, SEVEN):
        result = stability(matrix_c(WEIGHTS, pattern))
        assert result.verdict == "neutral"
        assert result.eigenvalues == pytest.approx([0] + [-1] * 18)
        assert set(result.lambdas[G1]) == {24} and set(result.lambdas[G2]) == {16}


@pytest.mark.parametrize(
    ("c", "verdict"),
    [
        ([[0, 1], [1, 0]], "stable"),
        ([[0, 0], [1, 0]], "stable"),
        ([[0, 0], [0, 0]], "neutral"),
        ([[2, -1], [-1, 2]], "unstable"),
        ([[0, -1], [-1, 0]], "unstable"),
        ([[1, -1], [1, 1]], "unstable"),
    ],
)
def test_verdicts(c, verdict):
    assert stability(np.array(c, float)).verdict == verdict
