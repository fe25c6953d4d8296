"""The two phase models of Shi et al., integrated in continuous time.

Time is in nominal periods and phases are in degrees, less the nominal rotation. A delay is a lag,
so it enters with the sign opposite to the paper's +δ and lowers the frequency.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pllonn.errors import InputError, require_within
from pllonn.sim.theory.waves import coupling, largest_sum
from pllonn.types import Floats, Spins

# From (..., neurons) phases, each neuron's frequency less nominal, as a share of nominal.
Model = Callable[[Floats], Floats]

# Where a neuron's inputs cancel it has no zero crossing. Its pull fades out below this share of
# its largest input, as a jump there would stall the solver.
_FAINT = 1e-3


@dataclass(frozen=True)
class Trajectory:
    """A solution, sampled evenly.

    Attributes:
        periods: (samples,) The time of each sample.
        phases: (..., samples, neurons) Degrees, not wrapped.
    """

    periods: Floats
    phases: Floats

    @property
    def frequencies(self) -> Floats:
        """(..., neurons) The mean over the last quarter; 1.0 is nominal."""
        start = 3 * (len(self.periods) - 1) // 4
        gained = self.phases[..., -1, :] - self.phases[..., start, :]
        return 1 + gained / 360 / (self.periods[-1] - self.periods[start])

    @property
    def patterns(self) -> Spins:
        """(..., neurons) ±1 at the end, along the axis that fits best, with neuron 1 at +1."""
        ends = np.radians(self.phases[..., -1, :])
        axis = np.angle(np.exp(2j * ends).sum(axis=-1, keepdims=True)) / 2
        near = np.cos(ends - axis) > 0
        return np.where(near == near[..., :1], 1, -1).astype(np.int8)


def phases_of(patterns: ArrayLike) -> Floats:
    """0° for a black pixel and 180° for a white one."""
    return np.where(np.asarray(patterns) > 0, 0.0, 180.0)


def wire_delays(delay: ArrayLike, neurons: int) -> Floats:
    """(neurons, neurons) from one delay for all, one for each neuron's input, or one per wire."""
    degrees = np.asarray(delay, dtype=float)
    if degrees.shape not in ((), (neurons,), (neurons, neurons)):
        raise InputError(
            f"{neurons} neurons need one delay, {neurons} or {neurons}x{neurons}, "
            f"not {'x'.join(map(str, degrees.shape))}"
        )
    if not np.isfinite(degrees).all():
        raise InputError("delays must be finite")
    return np.broadcast_to(degrees[:, None] if degrees.ndim == 1 else degrees, (neurons, neurons))


def input_delays(wires: Floats, weights: ArrayLike) -> Floats:
    """What calibration finds: each neuron's lower median delay, weighted by the weights' sizes."""
    order = wires.argsort(axis=1, kind="stable")
    arrived = np.take_along_axis(np.abs(weights), order, axis=1).cumsum(axis=1)
    middle = np.take_along_axis(order, (2 * arrived >= arrived[:, -1:]).argmax(1)[:, None], axis=1)
    return np.take_along_axis(wires, middle, axis=1)[:, 0]


def multiplier(
    weights: ArrayLike, delay: ArrayLike = 0.0, *, gain: float = 0.05, wave: str = "sine"
) -> Model:
    """Eq 2 and 5. ``gain`` is the share of the nominal frequency that the largest sum adds."""
    scaled = np.asarray(weights, dtype=float) * (gain / largest_sum(weights))
    if wave == "sine":
        inputs = _phasor_sums(scaled, delay)
        return lambda phases: inputs(phases).imag
    wires = wire_delays(delay, len(scaled))
    return lambda phases: np.vecdot(
        scaled, coupling(phases[..., None, :] - phases[..., :, None] - wires, wave)
    )


def zero_crossing(weights: ArrayLike, delay: ArrayLike = 0.0, *, gain: float = 0.05) -> Model:
    """Eq 15, 18 and 27, for sine waves. ``gain`` is k: the offset for a whole turn of error."""
    matrix = np.asarray(weights, dtype=float)
    largest = np.abs(matrix).sum(axis=1, keepdims=True)
    inputs = _phasor_sums(matrix / np.where(largest, largest, 1), delay)

    def offsets(phases: Floats) -> Floats:
        sums = inputs(phases)
        return gain * np.angle(sums) / (2 * np.pi) * np.minimum(np.abs(sums) / _FAINT, 1)

    return offsets


def integrate(
    model: Model,
    phases: ArrayLike,
    periods: float = 400,
    *,
    detune: ArrayLike = 0.0,
    samples: int = 201,
) -> Trajectory:
    """Follow a model from (neurons,) or (runs, neurons) phases."""
    from scipy.integrate import solve_ivp

    require_within("periods", periods, 1e-6, 1e9)
    require_within("samples", samples, 2, 1e6)
    start, errors = np.asarray(phases, dtype=float), np.asarray(detune, dtype=float)
    times = np.linspace(0, periods, samples)
    solution = solve_ivp(
        lambda _, flat: 360 * (model(flat.reshape(start.shape)) + errors).ravel(),
        (0, periods),
        start.ravel(),
        t_eval=times,
        # Phases grow without bound, so only the absolute tolerance means anything.
        rtol=1e-10,
        atol=1e-3,
        method="RK23",
    )
    return Trajectory(times, solution.y.reshape(*start.shape, samples).swapaxes(-1, -2))


def _phasor_sums(weights: Floats, delay: ArrayLike) -> Callable[[Floats], np.ndarray]:
    """Eq 17: each neuron's input as a complex number, seen from its own phase."""
    lagged = (weights * np.exp(-1j * np.radians(wire_delays(delay, len(weights))))).T

    def sums(phases: Floats) -> np.ndarray:
        outputs = np.exp(1j * np.radians(phases))
        return outputs @ lagged * outputs.conj()

    return sums
