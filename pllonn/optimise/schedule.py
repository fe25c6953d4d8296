"""One rule that chooses the loop's gain, the pull and the effort from an instance."""

import math
from dataclasses import dataclass

import numpy as np

from pllonn.optimise.problems import Sparse
from pllonn.optimise.scaling import Scaled
from pllonn.types import Floats

# Each pair serves problems of up to _SMALL nodes and from _LARGE, with a blend between them. A
# short anneal has no time to waste on a gentle loop or a strong pull.
_SMALL, _LARGE = 100, 800
# The force, in half-ranges of the phase, that a sum of one spread makes.
_FORCE = (0.65, 0.38)
# The first pull, in spreads, and the last, in the sums of the most weakly held node.
_FIRST_PULL, _LAST_PULL = (1.95, 2.3), (0.7, 0.55)
# Two nodes that hear little but each other freeze at once unless the pull begins at this many of
# their edge. It is raised by no more than the second figure, to leave time for the light edges.
_PAIR_PULL, _MOST_RAISE = 2.5, 3
# Below this many of the least sum that is not 0, the pull turns no neuron that has a sum.
_IDLE_PULL = 1.5
# With more gain than these, the whole network swings in step, or the ends of its heaviest edge do.
_MOST_COLLECTIVE_GAIN, _MOST_PAIR_GAIN = 1.5, 0.6
# The detector saturates, so a weight counts for no more than this many of a typical node's sums.
_HEAVIEST = 2
_POWER_STEPS = 40

_PERIODS_A_NODE, _LEAST_PERIODS, _MOST_PERIODS = 1.5, 100, 5000
# A loop that those limits make weaker than this needs longer in proportion.
_HARMLESS_WEAKENING = 4
# Linear terms mostly come with penalties. A network crosses their barriers slowly, and they nearly
# cancel in a good state, whose sums are then small.
_BIASED_STRETCH, _BIASED_PULL = 4, 0.6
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
    nodes, heaviest = len(biases), float(abs(weights.data).max(initial=0))
    held = np.sqrt(weights.power(2).sum(axis=1) + biases**2)
    weakest = float(held[held > 0].min()) if held.any() else 1.0
    eigenvalue = _collective_eigenvalue(weights) if heaviest else 0.0
    spread = _spread(weights) if heaviest else weakest
    force, first, last = (
        float(np.interp(math.log(nodes), np.log([_SMALL, _LARGE]), pair))
        for pair in (_FORCE, _FIRST_PULL, _LAST_PULL)
    )
    gain = 1 / max(spread / force, eigenvalue / _MOST_COLLECTIVE_GAIN, heaviest / _MOST_PAIR_GAIN)
    periods = max(_LEAST_PERIODS, _PERIODS_A_NODE * nodes)
    periods *= max(1, force / (gain * spread) / _HARMLESS_WEAKENING)
    periods = min(periods * (_BIASED_STRETCH if biases.any() else 1), _MOST_PERIODS)
    anneals = min(_EFFORT / (nodes * periods), _MOST_RUNS, _MOST_RUNS_A_NODE * nodes)
    last_pull = last * min(weakest, spread)
    if biases.any():
        last_pull *= _BIASED_PULL
    else:
        least_sum = 1 if (weights.sum(axis=1) % 2).any() else 2
        last_pull = max(last_pull, _IDLE_PULL * min(least_sum, spread))
    return Rule(
        gain=gain,
        first_pull=_first_pull(first * spread, weights, held),
        last_pull=last_pull,
        periods=round(periods / 10) * 10,
        anneals=max(1, round(anneals / _LEAST_RUNS)) * _LEAST_RUNS,
    )


def _first_pull(usual: float, weights: Sparse, held: Floats) -> float:
    """An edge counts by its share in the sum of its busier end, so a hub's edges count little."""
    heavy = (abs(weights) > usual / _PAIR_PULL).nonzero()
    if not len(heavy[0]):
        return usual
    pair = float((weights[heavy] ** 2 / held[np.array(heavy)].max(axis=0)).max())
    return min(max(usual, _PAIR_PULL * pair), _MOST_RAISE * usual)


def _spread(weights: Sparse) -> float:
    """The sum that a typical node sees in a random state, without the collective mode's share.

    Heavy edges are clipped and the mean is geometric, so that a few do not set the scale for all.
    """
    squares = weights.power(2).sum(axis=1)
    coupled = squares > 0
    most, light = _HEAVIEST * math.sqrt(np.median(squares[coupled])), weights.copy()
    light.data = light.data.clip(-most, most)
    squares = light.power(2).sum(axis=1)[coupled]
    typical = np.exp(np.log(np.maximum(squares, squares.mean() / 256)).mean())
    return math.sqrt(typical * max(1 - _collective_eigenvalue(light) ** 2 / squares.sum(), 1 / 16))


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
