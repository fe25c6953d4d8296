"""The identities behind orthogonal filters, and the continuous networks that compute them."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.linalg import hadamard

from pllonn.errors import InputError
from pllonn.orthogonal import algebra
from pllonn.orthogonal.algebra import default_weights, loop_matrix, skew_matrix, spectrum
from pllonn.orthogonal.memory_module import MemoryModule, creating_filter
from pllonn.sim.orthogonal import theory
from pllonn.sim.orthogonal.theory import integrate

Y = np.array([800, -600, 400, 200, -900, 500, 0, -300]) / 2047


def assert_within(found, exact, bound):
    np.testing.assert_allclose(found, exact, rtol=0, atol=bound)


def unit(vector):
    return vector / np.linalg.norm(vector)


def vectors(length=8):
    numbers = st.integers(-1000, 1000).map(lambda value: value / 100)
    return st.lists(numbers, min_size=length, max_size=length).map(np.array).filter(np.any)


def test_octonion_matrices_have_the_cayley_dickson_signs():
    assert skew_matrix(range(8)).tolist() == [
        [0, 1, 2, 3, 4, 5, 6, 7],
        [-1, 0, 3, -2, 5, -4, -7, 6],
        [-2, -3, 0, 1, 6, 7, -4, -5],
        [-3, 2, -1, 0, 7, -6, 5, -4],
        [-4, -5, -6, -7, 0, 1, 2, 3],
        [-5, 4, -7, 6, -1, 0, -3, 2],
        [-6, 7, 4, -5, -2, 3, 0, -1],
        [-7, -6, 5, 4, -3, -2, 1, 0],
    ]
    assert algebra.design_matrix(range(1, 9)).tolist() == [
        [1, 2, 3, 4, 5, 6, 7, 8],
        [-2, 1, -4, 3, -6, 5, 8, -7],
        [-3, 4, 1, -2, -7, -8, 5, 6],
        [-4, -3, 2, 1, -8, 7, -6, 5],
        [-5, 6, 7, 8, 1, -2, -3, -4],
        [-6, -5, 8, -7, 2, 1, 4, -3],
        [-7, -8, -5, 6, 3, -4, 1, 2],
        [-8, 7, -6, -5, 4, 3, -2, 1],
    ]


@pytest.mark.parametrize("channels", [2, 4, 8, 16, 32, 64, 128, 256])
def test_every_size_is_a_scaled_rotation(channels):
    rng = np.random.default_rng(channels)
    weights, inputs = rng.normal(size=algebra.weight_count(channels)), rng.normal(size=channels)
    skew, matrix, identity = skew_matrix(weights), loop_matrix(weights), np.eye(channels)
    assert_within(matrix, weights[0] * identity - skew, 0)
    assert_within(skew @ skew, -(weights[1:] @ weights[1:]) * identity, 1e-14)
    outputs = spectrum(weights, inputs)
    assert_within(outputs, np.linalg.solve(matrix, inputs), 1e-14)
    assert_within(spectrum(algebra.inverse_weights(weights), outputs), inputs, 1e-14)
    assert (np.count_nonzero(matrix, axis=1) == len(weights)).all()


@given(vectors(10))
def test_doubling_negates_the_lower_block(weights):
    half, link = skew_matrix(weights[:-1]), weights[-1] * np.eye(16)
    assert (skew_matrix(weights) == np.block([[half, link], [-link, -half]])).all()


def test_doubling_without_that_sign_is_not_orthogonal():
    half, link = skew_matrix(np.ones(8)), np.eye(8)
    values = np.linalg.svd(np.block([[half, link], [-link, half]]), compute_uv=False)
    assert set(values.round(3)) == {1.646, 3.646}


def test_unit_weights_give_the_walsh_transform():
    assert (8 * spectrum(np.ones(8), range(1, 9))).tolist() == [36, 0, 0, 0, 16, 4, 0, 8]
    rows = hadamard(8)[[0, 7, 6, 5, 4, 1, 3, 2]] * np.c_[[1, -1, -1, -1, -1, -1, -1, -1]]
    assert (rows == 8 * spectrum(np.ones(8), np.eye(8)).T).all()


@given(st.sampled_from([2, 4, 8]).flatmap(lambda n: st.tuples(vectors(n), vectors(n))))
def test_design_sends_the_input_to_the_output_if_a_stable_filter_can(pair):
    inputs, wanted = map(unit, pair)
    assume(abs(inputs @ wanted) > 1e-6)
    wanted = wanted * np.sign(inputs @ wanted)
    weights = algebra.design_weights(inputs, wanted)
    assert_within(spectrum(weights, inputs), wanted, 1e-14)
    with pytest.raises(InputError, match="no stable filter"):
        algebra.design_weights(inputs, -wanted)


def test_memory_module_of_known_weights():
    stored = np.array([3, 1, 4, 1, 5, 9, 2, 6])
    module = MemoryModule.storing(stored, all_ones=True)
    assert (8 * module.weights).tolist() == [31, -5, -5, 9, -9, 9, -3, 11]
    assert module.weights @ module.weights == 173 / 8
    with pytest.raises(InputError, match="no stable filter"):
        MemoryModule.storing(-stored, all_ones=True)


@given(vectors(), vectors())
def test_memory_module_is_a_damped_perceptron(stored, probe):
    stored, probe = unit(stored), 2 * unit(probe)
    module = MemoryModule.storing(stored)
    outputs = spectrum(module.weights, probe)
    assert_within(module.product(outputs), stored @ probe, 1e-13)
    assert_within(module.signs @ unit(outputs) / 8**0.5, stored @ unit(probe), 1e-13)
    assert module.weights[0] >= np.linalg.norm(module.weights) / 8**0.5 - 1e-12


@given(vectors().filter(lambda vector: vector.sum() > 1e-6))
def test_a_filter_creates_the_weights_of_a_memory_module(stored):
    weights, signs = creating_filter()
    created = signs * spectrum(weights, signs * stored)
    expected = MemoryModule.storing(stored, all_ones=True).weights
    assert_within(created, expected, 1e-13)
    skew = algebra.design_matrix(np.ones(8)) - np.eye(8)
    assert (skew == signs[:, None] * skew_matrix(weights) * signs).all()
    assert (skew @ skew == -7 * np.eye(8)).all()


def test_lossless_network_keeps_its_energy():
    weights = np.r_[0, np.ones(7) / 7**0.5]
    states = integrate(theory.hamiltonian_network(weights), 3 * Y, np.linspace(0, 100, 50))
    assert np.ptp(theory.tanh_energy(states)) < 1e-8
    assert np.ptp(states, axis=0).min() > 0.1


@pytest.mark.parametrize("activation", [lambda x: x, np.tanh, lambda x: x / 2 + np.tanh(x)])
def test_filter_settles_to_the_spectrum_whatever_its_activation(activation):
    weights = np.array([1, 2, -1, 0.5, 1, 0, 1, -2])
    field = theory.hamiltonian_network(weights, loop_matrix(weights) @ Y, activation)
    assert_within(activation(integrate(field, np.ones(8), 40)[0]), Y, 1e-9)


def test_kuramoto_pair_locks_only_within_its_range():
    (phases,) = integrate(theory.kuramoto_pair([1.3, -0.5]), [2, 0], 60)
    assert np.subtract(*phases) == pytest.approx(theory.kuramoto_lock([1.3, -0.5]))
    (phases,) = integrate(theory.kuramoto_pair([1.3, -0.8]), [0, 0], 60)
    assert theory.kuramoto_lock([1.3, -0.8]) is None
    assert np.subtract(*phases) > 4 * np.pi


def test_neuron_orbits_with_its_keys_open_and_settles_with_them_closed():
    offsets, times = [0.3, 0.1], np.linspace(0, 40, 200)
    orbit = integrate(theory.pll_network([0, 1], offsets), [0, 0], times)
    assert np.ptp(theory.pll_energy(orbit, spectrum([0, 1], offsets))) < 1e-9
    assert np.ptp(orbit[100:], axis=0).min() > 0.5
    spiral = integrate(theory.pll_network([1, 1], offsets), [0, 0], times)
    assert (np.diff(theory.pll_energy(spiral, spectrum([1, 1], offsets))) < 1e-12).all()
    assert_within(np.sin(spiral[-1]), [0.2, -0.1], 1e-9)


@pytest.mark.parametrize("peak", [0.95, 1.05])
def test_hold_range_ends_at_full_scale(peak):
    weights, gain = default_weights(8), 0.5
    offsets = gain * peak * loop_matrix(weights)[:, 0]
    (errors,) = integrate(theory.pll_network(weights, offsets, gain), np.zeros(8), 60)
    expected = theory.locked_errors(weights, offsets, gain)
    if peak < 1:
        assert_within(errors, expected, 1e-8)
    else:
        assert expected is None
        assert np.abs(errors).max() > 2 * np.pi


@pytest.mark.parametrize("share", [0.97, 1.03])
def test_gain_limits_part_stable_loops_from_unstable(share):
    from scipy.special import lambertw

    weights = default_weights(8)
    modes = np.linalg.eigvals(loop_matrix(weights))
    delayed = lambertw(-share * theory.delay_gain_limit(weights, 2.5) * modes * 2.5)
    gain = share * theory.pole_gain_limit(weights, 8)
    filtered = np.array([np.roots([8, 1, gain * mode]) for mode in modes])
    assert (delayed.real.max() < 0) == (filtered.real.max() < 0) == (share < 1)


def held(rows, link=np.pi / 2, time=30):
    field, start = theory.holding_ring(rows, link=link), theory.loaded_ring(Y, len(rows), link)
    return theory.ring_outputs(integrate(field, start, time)[0], len(rows), link)[-1]


def test_only_a_matched_pair_of_blocks_keeps_its_vector():
    weights = default_weights(8)
    assert_within(held([weights] * 2), Y, 1e-9)
    assert_within(held([weights] * 2, link=0), 0, 1e-9)
    assert np.abs(held([weights, 1.01 * weights], time=10) - Y).max() > 0.1
    for blocks in (3, 4, 6, 8):
        assert np.abs(held([weights] * blocks, time=10) - Y).max() > 0.2
