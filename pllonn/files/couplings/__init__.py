"""A network as users give it: a matrix, a networkx graph, or the file of either."""

import os
from typing import Any

from pllonn.files.edges import Couplings, from_matrix


def is_graph(source: object) -> bool:
    """Whether this is more than a matrix: a networkx graph, a file's name or ``Couplings``."""
    return hasattr(source, "is_multigraph") or isinstance(source, str | os.PathLike | Couplings)


def as_couplings(source: Any, frequency: float | None = None) -> Couplings:
    """``frequency``, in hertz, converts delays that are given in time."""
    if isinstance(source, str | os.PathLike):
        from pllonn.files.couplings.reading import read_couplings

        return read_couplings(source, frequency)
    if hasattr(source, "is_multigraph"):
        from pllonn.files.couplings.graphs import from_graph

        return from_graph(source, frequency)
    return source if isinstance(source, Couplings) else from_matrix(source)
