"""One rule that chooses the loop's gain, the pull and the effort from an instance."""

import math
from dataclasses import dataclass

import numpy as np

from pllonn.optimise.problems import Sparse
from pllonn.optimise.scaling import Scaled

# Each pair serves problems of up to _SMALL nodes and from _LARGE, with a blend between them. A
# short anneal has no time to waste on a gentle loop or a strong pull.
_SMALL, _LARGE = 100, 800
# The force, in half-ranges of the phase, that a sum of one spread makes.
_FORCE = (0.55, 0.38)
# The first pull, in spreads, and the last, in the sums of the most weakly held node.
_FIRST_PULL, _LAST_PULL = (1.8, 2.3), (0.65, 0.55)
# With more gain than this on its collective mode, the whole network swings in step.
_MOST_COLLECTIVE_GAIN = 1.5
_POWER_STEPS = 40

_PERIODS_A_NODE, _LEAST_PERIODS, _MOST_PERIODS = 1.5, 100, 5000
# Linear terms mostly come with penalties, over whose barriers a network moves slowly.
_BIASED_STRETCH = 4
# Steps of one neuron in a default job, which are a second or two on the model.
_EFFORT = 300_000_000
_LEAST_RUNS, _MOST_RUNS, _MOST_RUNS_A_NODE = 16, 1024, 32


@dataclass(frozen=True)
class Rule:
    """How to anneal an instance, in the units of its integer weights.

    Attributes:
        gain: The force of a sum of 1, in half-ranges of the phase.
        first_pull, last_pull: The pull, as the sum that would make the same force.
        periods: The default length of one anneal.
        anneals: The default number of them.
    """

    gain: float
    first_pull: float
    last_pull: float
    periods: int
    anneals: int


def rule_for(problem: Scaled) -> Rule:
    weights, biases = problem.weights.astype(float), problem.biases.astype(float)
    nodes, squares = len(biases), weights.power(2).sum(axis=1)
    held = np.sqrt(squares + biases**2)
    weakest = float(held[held > 0].min()) if held.any() else 1.0
    if squares.any():
        eigenvalue = _collective_eigenvalue(weights)
        spread = _spread(squares[squares > 0], eigenvalue)
    else:
        eigenvalue = spread = weakest
    force, first, last = (
        float(np.interp(math.log(nodes), np.log([_SMALL, _LARGE]), pair))
        for pair in (_FORCE, _FIRST_PULL, _LAST_PULL)
    )
    gain = 1 / max(spread / force, eigenvalue / _MOST_COLLECTIVE_GAIN)
    periods = max(_LEAST_PERIODS, _PERIODS_A_NODE * nodes)
    periods = min(periods * (_BIASED_STRETCH if biases.any() else 1), _MOST_PERIODS)
    anneals = min(_EFFORT / (nodes * periods), _MOST_RUNS, _MOST_RUNS_A_NODE * nodes)
    return Rule(
        gain=gain,
        first_pull=first * spread,
        last_pull=last * min(weakest, spread),
        periods=round(periods / 10) * 10,
        anneals=max(1, round(anneals / _LEAST_RUNS)) * _LEAST_RUNS,
    )


def _spread(squares: np.ndarray, eigenvalue: float) -> float:
    """The sum that a typical node sees in a random state, without the collective mode's share.

    The mean is geometric, so that a hub or a few heavy edges do not set the scale for all.
    """
    mean = squares.mean()
    typical = np.exp(np.log(np.maximum(squares, mean / 256)).mean())
    return math.sqrt(typical * max(1 - eigenvalue**2 / squares.sum(), 1 / 16))


def _collective_eigenvalue(weights: Sparse) -> float:
    """The largest eigenvalue of minus the weights, by power iteration shifted towards it."""
    vector = np.random.default_rng(0).normal(0.5, 1, weights.shape[0])
    shift = 0.0
    for _ in range(_POWER_STEPS):
        image = -(weights @ vector)
        shift = max(shift, 1.01 * float(np.linalg.norm(image) / np.linalg.norm(vector)))
        vector = image + shift * vector
        vector /= np.linalg.norm(vector)
    return max(-float(vector @ (weights @ vector)), 0.0)
