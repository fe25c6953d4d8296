"""A delay for every wire, in degrees."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pllonn.errors import InputError
from pllonn.types import Floats, Weights

MOST_DEGREES = 36000


@dataclass(frozen=True, eq=False)
class WireDelays:
    """What ``Settings.delay`` makes of a matrix, and ``read_delays`` of a matrix or an edge list.

    Attributes:
        degrees: The delay from neuron j to neuron i at ``[i, j]``, dense or scipy.sparse.
        listed: The rows and columns are an edge list's numbers, which ``fitted`` makes sense of.
        notes: How such a list was understood.
    """

    degrees: Any
    listed: bool = False
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        shape = np.shape(self.degrees)
        if len(shape) != 2 or shape[0] != shape[1] or not shape[0] or np.ma.is_masked(self.degrees):
            raise InputError(
                f"delays of shape {shape} are neither one for each neuron nor a whole square matrix"
            )
        if self.sparse:
            from scipy import sparse

            degrees = sparse.csr_array(self.degrees, dtype=float, copy=True)
            degrees.sum_duplicates()
        else:
            degrees = np.array(self.degrees, dtype=float, order="C")
        object.__setattr__(self, "degrees", degrees)
        low, high = self.extremes
        if not 0 <= low <= high <= MOST_DEGREES:
            raise InputError(f"every wire's delay must be from 0 to {MOST_DEGREES} degrees")

    @classmethod
    def drawn(cls, weights: Weights, low: float, high: float, seed: int = 0) -> "WireDelays":
        """A random layout for these weights. A neuron's wire to itself has no delay.

        Layouts of one seed differ only in scale.
        """
        rng = np.random.default_rng((seed, 3))
        if isinstance(weights, np.ndarray):
            degrees = np.asarray(rng.uniform(low, high, weights.shape))
            np.fill_diagonal(degrees, 0)
            return cls(degrees)
        rows, columns = weights.tocsr().nonzero()
        values = rng.uniform(low, high, len(rows)) * (rows != columns)
        return cls.of_wires(values, rows, columns, weights.shape[0])

    @classmethod
    def of_wires(
        cls, degrees: Floats, targets: NDArray, sources: NDArray, neurons: int
    ) -> "WireDelays":
        from scipy import sparse

        return cls(sparse.coo_array((degrees, (targets, sources)), (neurons, neurons)))

    @property
    def sparse(self) -> bool:
        return hasattr(self.degrees, "nnz")

    @cached_property
    def extremes(self) -> tuple[float, float]:
        return float(self.degrees.min()), float(self.degrees.max())

    @cached_property
    def digest(self) -> str:
        """Tells one set of delays from another, in a report or a journal."""
        held = self.degrees
        parts = (held.data, held.indices, held.indptr) if self.sparse else (held,)
        digest = hashlib.sha256(bytes([self.listed]))
        for part in parts:
            digest.update(np.ascontiguousarray(part, "<f8").data)
        return digest.hexdigest()[:16]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, WireDelays) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __str__(self) -> str:
        return f"up to {self.extremes[1]:g} on each wire (digest {self.digest})"

    def dense(self) -> Floats:
        return self.degrees.toarray() if self.sparse else self.degrees

    def at(self, targets: NDArray, sources: NDArray) -> Floats:
        """The delays of these wires."""
        return self.degrees[targets, sources] if len(targets) else np.zeros(0)

    def fitted(self, weights: Weights) -> "WireDelays":
        """These delays with a row and a column for each neuron of a network, or a refusal."""
        neurons, size = weights.shape[0], self.degrees.shape[0]
        if not self.listed:
            if size != neurons:
                raise InputError(f"{size}x{size} delays were given for {neurons} neurons")
            return self
        wires = self.degrees.tocoo()
        ends = np.array(wires.coords, np.int64)
        first = _first_number(int(ends.min()), int(ends.max()), neurons)
        (targets, sources), degrees, notes = ends - first, wires.data, self.notes
        rows, columns = np.array(weights.nonzero(), np.int64)
        wanted = (rows * neurons + columns)[rows != columns]
        given, back = targets * neurons + sources, sources * neurons + targets
        between = targets != sources
        if not np.isin(wanted, given).all() and not np.isin(back[between], given).any():
            targets, sources = np.r_[targets, sources[between]], np.r_[sources, targets[between]]
            degrees, given = np.r_[degrees, degrees[between]], np.r_[given, back]
            notes += ("a delay that is listed one way was given to the wire back as well",)
        if len(lacking := wanted[~np.isin(wanted, given)]):
            target, source = np.add(divmod(lacking[0], neurons), first)
            raise InputError(
                f"the list of delays leaves out {len(lacking):,} of the network's {len(wanted):,} "
                f"wires, such as that from {source} to {target}: list every wire, with a delay "
                "of 0 if it has none"
            )
        return replace(self.of_wires(degrees, targets, sources, neurons), notes=notes)


def _first_number(least: int, most: int, neurons: int) -> int:
    """Whether a list counts the neurons from 0 or from 1."""
    if most > neurons - (least == 0):
        raise InputError(f"the list of delays names neurons {least} to {most}, of {neurons}")
    if least and most < neurons:
        raise InputError(
            f"the list of delays may count the {neurons} neurons from 0 or from 1: add a row "
            f"that names neuron 0 or neuron {neurons}, with a delay of 0 if need be"
        )
    return min(least, 1)
