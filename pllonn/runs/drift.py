"""Parts of a network that nothing ties together, which the lock flag cannot see drifting apart."""

import numpy as np
from numpy.typing import NDArray

from pllonn.types import Floats, Integers, Weights


def leading_groups(weights: Weights, *, comparators: bool) -> list[Integers]:
    """The groups of neurons that hear each other and nobody else. All other neurons follow them."""
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components

    hears = sparse.csr_array(weights != 0)
    if comparators:
        # A sum whose own neuron outweighs all the others never changes sign for them.
        total = np.ravel(abs(weights).sum(axis=1))
        listens = 2 * weights.diagonal().astype(np.int64) < total
        hears = sparse.csr_array(hears.multiply(listens[:, np.newaxis]))
        hears.eliminate_zeros()
    count, labels = connected_components(hears, connection="strong")
    if count == 1:
        return [np.arange(len(labels))]
    listeners, speakers = (labels[ends] for ends in hears.nonzero())
    follows = np.zeros(count, bool)
    follows[listeners[listeners != speakers]] = True
    groups = np.split(np.argsort(labels), np.bincount(labels).cumsum()[:-1])
    return [groups[label] for label in np.flatnonzero(~follows)]


def lone_neurons_agree(groups: list[Integers], detuning: Integers) -> NDArray[np.bool_]:
    """For each run. A neuron that hears no other keeps its own frequency, however near theirs."""
    lone = detuning[:, [group[0] for group in groups if len(group) == 1]]
    return (lone == lone[:, :1]).all(axis=1)


def drift_between(groups: list[Integers], gained: Floats) -> Floats:
    """For each run, the most that one group has gained on another, from each neuron's turns."""
    return np.ptp([gained[:, group].mean(axis=1) for group in groups], axis=0)
