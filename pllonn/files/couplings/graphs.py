"""A networkx graph, whose edges may have a weight and a delay."""

from typing import Any

import numpy as np

from pllonn.errors import InputError
from pllonn.files.delays.units import in_degrees, named_unit
from pllonn.files.edges import Couplings, from_edges
from pllonn.types import Floats


def from_graph(graph: Any, frequency: float | None) -> Couplings:
    place = {node: index for index, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    keys = {key for *_, data in edges for key in data if "delay" in str(key).lower()}
    if len(keys) > 1:
        names = ", ".join(sorted(map(str, keys)))
        raise InputError(f"the graph's edges have several delays, {names}; keep one")

    def numbers(key: str, default: float) -> Floats:
        try:
            return np.array([float(data.get(key, default)) for *_, data in edges])
        except (TypeError, ValueError) as error:
            raise InputError(f"each edge's {key} must be a number: {error}") from None

    degrees = None
    for key in keys:
        unit = named_unit([str(key)], "the graph")
        degrees = in_degrees(numbers(key, 0), unit, frequency, f"the graph's {key}")
    ends = np.array([[place[edge[end]] for edge in edges] for end in (0, 1)], np.int64)
    weights = numbers("weight", 1)
    return from_edges(list(graph), ends, weights, degrees, directed=graph.is_directed())
