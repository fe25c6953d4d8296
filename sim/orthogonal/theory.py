"""The continuous models of Citko and Sienko 2014: lossless networks, PLL networks and rings."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from pllonn.orthogonal.algebra import loop_matrix, spectrum
from pllonn.types import Floats

Field = Callable[[Floats], Floats]


def integrate(field: Field, start: ArrayLike, times: ArrayLike) -> Floats:
    """The state at each of these rising times, from ``start`` at time 0."""
    from scipy.integrate import solve_ivp

    moments = np.atleast_1d(np.asarray(times, dtype=float))
    solution = solve_ivp(
        lambda _, state: field(state),
        (0, moments[-1]),
        np.asarray(start, dtype=float),
        method="DOP853",
        t_eval=moments,
        rtol=1e-11,
        atol=1e-12,
    )
    return solution.y.T


def hamiltonian_network(
    weights: ArrayLike, inputs: ArrayLike = 0.0, activation: Field = np.tanh
) -> Field:
    """``dx/dt = (W - w0 I) Θ(x) + d``: lossless if ``w0`` is 0, else a filter (equations 2, 4)."""
    matrix = loop_matrix(weights)
    return lambda state: np.asarray(inputs) - matrix @ activation(state)


def tanh_energy(states: ArrayLike) -> Floats:
    """``H = Σ ln cosh x``, whose gradient is the default activation."""
    values = np.asarray(states, dtype=float)
    return (np.logaddexp(values, -values) - math.log(2)).sum(axis=-1)


def kuramoto_pair(offsets: ArrayLike) -> Field:
    """Two phases that attract each other (equation 22)."""
    return lambda phases: np.asarray(offsets) - np.sin(phases - phases[::-1])


def kuramoto_lock(offsets: Sequence[float]) -> float | None:
    """The first phase less the second once the pair has locked, or ``None`` if it cannot."""
    half = (offsets[0] - offsets[1]) / 2
    return math.asin(half) if abs(half) < 1 else None


def pll_network(weights: ArrayLike, offsets: ArrayLike, gain: float = 1.0) -> Field:
    """``dz/dt = Δω - g A sin z`` for phase errors z (equation 30). Two weights make the neuron."""
    return hamiltonian_network(gain * np.asarray(weights), offsets, np.sin)


def locked_errors(weights: ArrayLike, offsets: ArrayLike, gain: float = 1.0) -> Floats | None:
    """The stable phase errors, whose sines are the spectrum; ``None`` outside the hold range."""
    outputs = spectrum(weights, offsets) / gain
    return np.arcsin(outputs) if np.abs(outputs).max() < 1 else None


def pll_energy(errors: ArrayLike, outputs: ArrayLike) -> Floats:
    """What a PLL network that locks at ``outputs`` conserves if ``w0`` is 0, and else loses."""
    return -(np.cos(errors) + np.multiply(outputs, errors)).sum(axis=-1)


def delay_gain_limit(weights: ArrayLike, delay: float) -> float:
    """The loop gain above which this delay in the loop makes lock unstable."""
    loss, turning = _loss_and_turning(weights)
    return math.atan2(loss, turning) / (math.hypot(loss, turning) * delay)


def pole_gain_limit(weights: ArrayLike, time_constant: float) -> float:
    """The loop gain above which a one-pole loop filter makes lock unstable."""
    loss, turning = _loss_and_turning(weights)
    return loss / (time_constant * turning**2) if turning else math.inf


def _loss_and_turning(weights: ArrayLike) -> tuple[float, float]:
    values = np.asarray(weights, dtype=float)
    return values[0], math.hypot(*values[1:])


def holding_ring(weights: ArrayLike, gain: float = 1.0, link: float = math.pi / 2) -> Field:
    """A closed ring with a row of weights for each block. The state is every oscillator's phase."""
    matrices = gain * np.array([loop_matrix(row) for row in np.asarray(weights)])

    def field(state: Floats) -> Floats:
        return (matrices @ ring_outputs(state, len(matrices), link)[..., None]).ravel()

    return field


def loaded_ring(outputs: ArrayLike, blocks: int, link: float = math.pi / 2) -> Floats:
    """The state in which every block of an open ring is locked at ``outputs``."""
    return (np.arange(blocks)[:, None] * (link - np.arcsin(outputs))).ravel()


def ring_outputs(state: Floats, blocks: int, link: float = math.pi / 2) -> Floats:
    """The outputs of a closed ring, a row for each block."""
    phases = state.reshape(blocks, -1)
    return np.sin(np.roll(phases, 1, axis=0) + link - phases)
