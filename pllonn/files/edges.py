"""A network's weights as they were given, with any delays: from a matrix, or from edges."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pllonn.design import MAX_NEURONS
from pllonn.errors import InputError
from pllonn.patterns import MAX_PIXELS, SIZE_LIMITS, require_unmasked
from pllonn.types import Floats, Shape
from pllonn.wire_delays import WireDelays


@dataclass(frozen=True, eq=False)
class Couplings:
    """Weights before they are quantised.

    Attributes:
        matrix: Dense or scipy.sparse; ``[i, j]`` is from neuron j to neuron i.
        shape: (height, width), if the nodes were named as the points of a grid.
        notes: How a file was understood, for showing to the user.
    """

    matrix: Any
    delay: WireDelays | None = None
    shape: Shape | None = None
    notes: tuple[str, ...] = ()


def require_size(neurons: int, *, dense: bool) -> None:
    if not 2 <= neurons <= (MAX_PIXELS if dense else MAX_NEURONS):
        raise InputError(
            f"a network has from 2 to {SIZE_LIMITS}, one for each pixel, not {neurons:,}"
            + "; `train --size WxH` scales pictures" * (dense and neurons > 2)
        )


def from_matrix(source: Any) -> Couplings:
    require_unmasked("weights", source)
    matrix = source if hasattr(source, "nnz") else np.asarray(source)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"the weights must be a square matrix, not of shape {matrix.shape}")
    require_size(matrix.shape[0], dense=not hasattr(matrix, "nnz"))
    values = matrix
    if hasattr(matrix, "nnz"):
        from scipy import sparse

        matrix = sparse.csr_array(matrix, copy=True)
        matrix.sum_duplicates()
        values = matrix.data
    if matrix.dtype.kind not in "biuf" or not np.isfinite(values).all():
        raise InputError("the weights must all be finite real numbers")
    return Couplings(matrix)


def from_edges(
    nodes: Sequence[Hashable],
    ends: NDArray,
    weights: Floats,
    degrees: Floats | None,
    *,
    directed: bool,
) -> Couplings:
    """From (2, edges) places in ``nodes``, the sources first. Parallel edges add up."""
    from scipy import sparse

    neurons = len(nodes)
    require_size(neurons, dense=False)
    places, shape = neuron_places(nodes)
    sources, targets = places[ends]
    edges = np.arange(len(weights))
    if not directed:
        back = np.flatnonzero(sources != targets)
        sources, targets = np.r_[sources, targets[back]], np.r_[targets, sources[back]]
        edges = np.r_[edges, back]
    matrix = sparse.coo_array((weights[edges], (targets, sources)), (neurons, neurons))
    if degrees is None:
        return Couplings(from_matrix(matrix).matrix, shape=shape)
    degrees = degrees[edges]
    _, first, same = np.unique(targets * neurons + sources, return_index=True, return_inverse=True)
    delay = WireDelays.of_wires(degrees[first], targets[first], sources[first], neurons)
    if (clashes := degrees != degrees[first][same]).any():
        source, target = (nodes[end] for end in ends[:, edges[clashes.argmax()]])
        raise InputError(f"the wire from {source} to {target} is given with two delays")
    return Couplings(from_matrix(matrix).matrix, delay, shape)


def neuron_places(nodes: Sequence[Hashable]) -> tuple[NDArray[np.int64], Shape | None]:
    """Each node's neuron, and the shape of the grid that the nodes fill, if they do.

    Names that count, as 0, 1, ... or n1, n2, ... or (0, 0), (0, 1), ... do, are put in that order.
    Any others keep the order that they have.
    """
    numbers = name_numbers(nodes)
    if numbers is not None and numbers.shape[1] <= 2:
        numbers = numbers - numbers.min(axis=0)
        sides = [int(side) + 1 for side in numbers.max(axis=0)]
        if np.prod(sides) == len(nodes) == len(np.unique(numbers, axis=0)):
            places = np.ravel_multi_index(tuple(numbers.T), sides).astype(np.int64)
            return places, (sides[0], sides[1]) if len(sides) == 2 else None
    return np.arange(len(nodes)), None


def name_numbers(nodes: Sequence[Hashable]) -> NDArray[np.int64] | None:
    """(nodes, count) The numbers that tell these names apart, if nothing else does."""
    parts = [re.split(r"(\d{1,9})", str(node).lower()) for node in nodes]
    if len({tuple(words[::2]) for words in parts}) > 1 or len(parts[0]) == 1:
        return None
    numbers = np.array([words[1::2] for words in parts]).astype(np.int64)
    changing = np.ptp(numbers, axis=0) > 0
    return numbers[:, changing] if changing.any() else numbers[:, -1:]
