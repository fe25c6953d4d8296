"""What a classifier is measured against. Both learn from its examples, and give class numbers."""

import numpy as np
from numpy.typing import NDArray

from pllonn.memory.adam import Adam
from pllonn.memory.classify.examples import Examples
from pllonn.memory.classify.training import softmax_errors
from pllonn.types import Spins

_BATCH, _STEPS, _LEARNING_RATE = 512, 3000, 0.01
_OVERLAPS_AT_ONCE = 2**24


def nearest_neighbour(examples: Examples, probes: Spins) -> NDArray[np.integer]:
    """The class of the example that differs from each probe in the fewest known pixels."""
    stored, step = examples.spins.T.astype(np.float32), _OVERLAPS_AT_ONCE // len(examples.labels)
    parts = np.array_split(probes, -(-len(probes) // max(1, step)))
    return examples.labels[np.concatenate([(part @ stored).argmax(axis=1) for part in parts])]


def linear(examples: Examples, probes: Spins) -> NDArray[np.integer]:
    """By multinomial logistic regression. An unknown pixel counts as its mean."""
    rng, mean = np.random.default_rng(0), examples.spins.mean(axis=0).astype(np.float32)
    weights = np.zeros((len(mean) + 1, examples.labels.max() + 1), np.float32)
    adam, inputs = (
        Adam(weights, _LEARNING_RATE, _STEPS),
        np.ones((_BATCH, len(weights)), np.float32),
    )
    for _ in range(_STEPS):
        rows = rng.integers(len(examples.labels), size=_BATCH)
        inputs[:, :-1] = examples.spins[rows] - mean
        adam.step(inputs.T @ softmax_errors(inputs @ weights, examples.labels[rows]))
    return (((probes - mean) * (probes != 0)) @ weights[:-1] + weights[-1]).argmax(axis=1)
