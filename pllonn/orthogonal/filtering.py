"""Pass frames of samples through an orthogonal filter of PLLs."""

import numpy as np
from numpy.typing import ArrayLike

from pllonn.engines import FilterEngineChoice, open_filter_engine
from pllonn.errors import DeviceError, InputError
from pllonn.orthogonal.algebra import as_weights, channel_count, inverse_weights, weight_count
from pllonn.orthogonal.design import CHANNELS
from pllonn.orthogonal.program import FilterProgram
from pllonn.orthogonal.tuning import LEVEL, ROUNDING, tune
from pllonn.types import Floats


class LostLockError(DeviceError):
    """The PLLs slipped on this frame, counted from 0, so their output means nothing."""

    def __init__(self, frame: int) -> None:
        super().__init__(f"the PLLs lost lock on frame {frame + 1:,}")
        self.frame = frame


def filter_size(channels: int) -> int:
    """The channels of the smallest filter that takes this many."""
    if channels > CHANNELS[-1]:
        raise InputError(f"a filter has at most {CHANNELS[-1]} channels, not {channels}")
    return next(size for size in CHANNELS if size >= channels)


class OrthogonalFilter:
    """Computes ``y = A⁻¹ d`` for each frame ``d``, or with ``inverse`` ``d = A y``.

    Each frame is scaled into the hold range on its own and runs from reset. So quiet frames come
    through as well as loud ones, and no frame depends on another.

    Args:
        weights: ``w0, w1, ...``; their number sets the channels.
        engine: ``model``, which is the default, ``rtl``, or one from ``open_filter_engine``.
        window: Ticks over which each output is averaged. Twice as many give 6 dB more.
        rounding: The share by which the core's integers may miss the weights.
    """

    def __init__(
        self,
        weights: ArrayLike,
        *,
        inverse: bool = False,
        engine: FilterEngineChoice = None,
        window: int | None = None,
        rounding: float = ROUNDING,
    ) -> None:
        values = as_weights(weights)
        if len(values) > (most := weight_count(CHANNELS[-1])):
            raise InputError(
                f"the largest filter has {most} weights, for {CHANNELS[-1]} channels, "
                f"not {len(values)}"
            )
        self.channels = channel_count(len(values))
        self.weights = inverse_weights(values) if inverse else values
        self._engine = engine
        with open_filter_engine(engine) as opened:
            self.design = opened.design_for(self.channels, 1)
        self.tuning = tune(self.design, self.weights, window, rounding=rounding)

    def __call__(self, frames: ArrayLike) -> Floats:
        """Filter (frames, channels) or one frame. Missing channels count as silent.

        Raises ``LostLockError`` instead of returning what unlocked PLLs gave.
        """
        given = np.asarray(frames, dtype=float)
        if given.ndim not in (1, 2) or given.shape[-1] > self.channels:
            raise InputError(f"frames must have up to {self.channels} channels, not {given.shape}")
        if not np.isfinite(given).all():
            raise InputError("every sample must be finite")
        inputs = np.zeros((len(np.atleast_2d(given)), self.channels))
        inputs[:, : given.shape[-1]] = given
        peaks = np.abs(inputs).max(axis=1)
        heard = np.flatnonzero(peaks)
        try:
            inputs[heard] = self._run(inputs[heard] / peaks[heard, None]) * peaks[heard, None]
        except LostLockError as error:
            raise LostLockError(int(heard[error.frame])) from None
        return inputs if given.ndim == 2 else inputs[0]

    def _run(self, frames: Floats) -> Floats:
        """Filter frames whose largest sample is 1."""
        weights, stage = self.tuning.weights, self.tuning.stage
        size = np.linalg.norm(weights)
        # Two bounds on the largest output, neither of which needs the answer.
        bounds = np.minimum(np.linalg.norm(frames, axis=1) / size, np.abs(weights).sum() / size**2)
        gains = (LEVEL * self.design.detection.full_scale / bounds)[:, None]
        deviations = np.rint(frames * gains).astype(np.int64)
        program = FilterProgram(
            self.design,
            weights[None],
            deviations[:, None],
            (stage,),
            lock_ticks=stage.settle + stage.window,
        )
        with open_filter_engine(self._engine) as engine:
            readings = engine.execute(program)
        if not readings.locked.all():
            raise LostLockError(int(readings.locked.argmin()))
        return readings.sums[:, 0, 0] * (self.tuning.scale / stage.window) / gains
