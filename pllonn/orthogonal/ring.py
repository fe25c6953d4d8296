"""The self-sustaining memory: two equal filters in a ring, and others that listen to it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pllonn.engines import FilterEngineChoice, open_filter_engine
from pllonn.errors import DeviceError, InputError
from pllonn.orthogonal.algebra import as_weights, channel_count, loop_matrix
from pllonn.orthogonal.program import FilterProgram, Stage
from pllonn.orthogonal.tuning import LEVEL, tune
from pllonn.types import Floats

RING = 2


@dataclass(frozen=True)
class Held:
    """What a ring holds after its input has gone.

    Attributes:
        vector: The frequencies at which the ring's oscillators run, in the input's units.
        spectrum: The output of the ring's own filter.
        analyses: The output of each listening filter, a row each.
    """

    vector: Floats
    spectrum: Floats
    analyses: Floats


class MemoryRing:
    """Two blocks with ``weights``, and a listening block for each row of ``listeners``."""

    def __init__(
        self,
        weights: ArrayLike,
        listeners: Sequence[ArrayLike] = (),
        *,
        engine: FilterEngineChoice = None,
    ) -> None:
        self._weights = [as_weights(row) for row in (*[weights] * RING, *listeners)]
        if len(counts := {len(row) for row in self._weights}) > 1:
            raise InputError(f"every block needs the same number of weights, not {sorted(counts)}")
        self._engine = engine
        with open_filter_engine(engine) as opened:
            self.design = opened.design_for(channel_count(counts.pop()), len(self._weights))
        # With one gain for all, the vector fills every block's hold range alike.
        size = min(np.linalg.norm(tune(self.design, row).weights) for row in self._weights)
        self._tunings = [tune(self.design, row, size=float(size)) for row in self._weights]

    def hold(self, vector: ArrayLike, ticks: int = 0) -> Held:
        """Load a vector, close the ring, silence the input, and read ``ticks`` after it settles."""
        values = np.asarray(vector, dtype=float)
        if values.shape != (self.design.channels,) or not np.isfinite(values).all():
            raise InputError(f"this ring holds {self.design.channels} finite numbers")
        weights = np.array([tuning.weights for tuning in self._tunings])
        reach = LEVEL * self.design.detection.full_scale * np.linalg.norm(weights, axis=1).min()
        unit = np.hypot.reduce(values) / reach
        deviations = np.zeros((1, 2, len(values)), np.int64)
        deviations[0, 0] = np.rint(values / (unit or 1))
        # Each block of the chain settles only after the one before it.
        settle = (RING + 1) * max(tuning.stage.settle for tuning in self._tunings)
        window = max(tuning.stage.window for tuning in self._tunings)
        stages = Stage(settle, 1), Stage(settle + ticks, window, hold=True)
        program = FilterProgram(self.design, weights, deviations, stages, RING, lock_ticks=window)
        with open_filter_engine(self._engine) as engine:
            readings = engine.execute(program)
        if not (locked := readings.locked[0, -1]).all():
            raise DeviceError(f"block {locked.argmin() + 1} of the ring lost lock")
        scales = np.array([[tuning.scale] for tuning in self._tunings])
        outputs = readings.sums[0, -1] / window * scales * unit
        return Held(loop_matrix(self._weights[0]) @ outputs[1], outputs[1], outputs[RING:])
