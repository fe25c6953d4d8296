"""A network as lists of wires: their delays in ticks, and the room that they take in a core."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pllonn.design import Design
from pllonn.errors import InputError
from pllonn.program.weights import as_weights
from pllonn.settings import PerNeuron, Settings, extremes
from pllonn.types import Integers, Weights
from pllonn.wire_delays import WireDelays


class Wiring(NamedTuple):
    """Weights with their delays, in whole ticks.

    Attributes:
        weights: From ``wire_list``, if there are ``delays``.
        delays: For each stored weight, how late it is beyond ``shared``. None if none is.
        shared: For each neuron, the delay that all its wires have. It goes on the neuron's tap.
        feedback: For each neuron, the feedback delay that was chosen for these wires, or None.
    """

    weights: Weights
    delays: Integers | None = None
    shared: Integers | int = 0
    feedback: Integers | None = None

    @property
    def needs_wires(self) -> bool:
        """Whether only the wires array can run it."""
        return self.delays is not None or self.feedback is not None

    @property
    def longest(self) -> int:
        """The longest delay of any wire or feedback."""
        wires = self.shared
        if self.delays is not None:
            wires = self.delays + np.repeat(self.shared, np.diff(self.weights.indptr))
        return max(int(np.max(each)) for each in (wires, self.feedback) if each is not None)


def wiring_for(weights: Weights | Wiring, settings: Settings) -> Wiring:
    """The weights with these settings' wires and feedback. A job may work this out just once."""
    if isinstance(weights, Wiring):
        return weights
    weights, delay, stored = (
        as_weights(weights),
        settings.delay,
        settings.correction_used == "stored",
    )
    if stored and settings.feedback is None:
        raise InputError("the stored correction needs a network from `train --delay MATRIX`")
    delays = delay.fitted(weights) if isinstance(delay, WireDelays) else None
    return wiring_in_ticks(weights, delays, settings.feedback if stored else None, settings.ticks)


def wiring_in_ticks(
    weights: Weights, delays: WireDelays | None, feedback: ArrayLike | None, ticks: int
) -> Wiring:
    neurons = weights.shape[0]
    if feedback is not None:
        if np.shape(feedback) != (neurons,):
            raise InputError(f"{np.size(feedback)} feedback delays do not fit {neurons} neurons")
        feedback = _whole_ticks(feedback, ticks)
    if delays is None:
        return Wiring(weights, feedback=feedback)
    wires = wire_list(weights)
    if not wires.nnz:
        return Wiring(weights, feedback=feedback)
    counts, shared = np.diff(wires.indptr), np.zeros(neurons, np.int64)
    late = _whole_ticks(delays.at(np.repeat(np.arange(neurons), counts), wires.indices), ticks)
    # A tap's delay is added to the feedback's by calibration, and a chosen one is already whole.
    if feedback is None:
        shared[counts > 0] = np.minimum.reduceat(late, wires.indptr[:-1][counts > 0])
        late -= np.repeat(shared, counts)
    if late.any():
        return Wiring(wires, late, shared, feedback)
    return Wiring(weights, None, shared, feedback)


def tap_delay(settings: Settings) -> PerNeuron:
    """The degrees that the settings give to each neuron, rather than to each wire."""
    return 0.0 if isinstance(settings.delay, WireDelays) else settings.delay


def sample_ticks(settings: Settings) -> int:
    matched = settings.correction_used == "sampled" and settings.matched
    return int(nearest(settings.ticks / settings.divide)) if matched else 0


def longest_delay(settings: Settings, wiring: Wiring) -> int:
    late = int(nearest(extremes(tap_delay(settings))[1] * settings.ticks / 360)) + wiring.longest
    chosen = 0 if wiring.feedback is None else int(wiring.feedback.max())
    return max(late, sample_ticks(settings) + chosen)


def wire_list(weights: Weights) -> Weights:
    """The weights as a scipy CSR array that stores each non-zero one once, in order."""
    from scipy import sparse

    wires = sparse.csr_array(weights, copy=True)
    wires.sum_duplicates()
    wires.eliminate_zeros()
    return wires


def degrees(weights: Weights) -> Integers:
    """How many wires come into each neuron."""
    if isinstance(weights, np.ndarray):
        return np.count_nonzero(weights, axis=1)
    return np.diff(wire_list(weights).indptr).astype(np.int64)


def rows_taken(counts: Integers, design: Design) -> Integers:
    """(slots, lanes) The rows of its lane's list that each neuron takes; never none."""
    padded = np.pad(counts, (0, -len(counts) % design.lanes))
    return np.maximum(1, -(-padded // design.columns)).reshape(-1, design.lanes)


def wires_needed(counts: Integers, design: Design) -> int:
    """``design.wires`` if that holds neurons with so many wires, or else a number that does."""
    busiest, total = int(rows_taken(counts, design).sum(axis=0).max()), int(counts.sum())
    enough = max(total, design.wires)
    while replace(design, wires=enough).list_rows < busiest:
        enough += enough // 16 + 1
    return enough


def least_wires(counts: Integers, design: Design) -> int:
    """About the fewest wires with which a design of the wires array holds these neurons."""
    return wires_needed(counts, replace(design, wires=1))


def _whole_ticks(degrees: ArrayLike, ticks: int) -> Integers:
    values = np.asarray(degrees, dtype=float)
    if not ((values >= 0) & (values <= 36000)).all():
        raise InputError("delays of wires and of feedback must be from 0 to 36000 degrees")
    return nearest(values * ticks / 360)


def nearest(values: ArrayLike) -> Integers:
    return np.floor(np.asarray(values) + 0.5).astype(np.int64)
