"""The steps that turn a grey picture into a pattern. A network keeps them for its probes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pllonn.errors import InputError, require_within
from pllonn.patterns import as_spins
from pllonn.types import Shape, Spins

Greys = NDArray[np.float32]

MID_GREY = 127.5
# A picture whose dark pixels are within this share of its light ones is blank, with some noise.
# It is a share, as masks of 0 and 1 and 12-bit cameras use only the bottom of a file's range.
MIN_CONTRAST = 0.1


@dataclass(frozen=True)
class Fitting:
    """How pictures become patterns.

    Attributes:
        shape: (height, width) to scale every picture to. ``None`` leaves sizes alone.
        threshold: Pixels darker than this grey level, of 0 to 255, are black. ``None`` chooses a
            level for each picture, by Otsu's method.
        source_shape: (height, width) of patterns before they are scaled, for arrays and tables.
    """

    shape: Shape | None = None
    threshold: float | None = None
    source_shape: Shape | None = None

    def __post_init__(self) -> None:
        for shape in (self.shape, self.source_shape):
            if shape is not None and (len(shape) != 2 or min(shape) < 1):
                raise InputError(f"a size must be a height and a width of 1 or more, not {shape}")
        if self.threshold is not None:
            require_within("threshold", self.threshold, 0, 255)

    def apply(self, greys: Greys) -> Spins:
        """From (height, width) grey levels, where 0 is black and 255 is white."""
        scaled = greys
        if self.shape and greys.shape != self.shape:
            from PIL import Image

            picture = Image.fromarray(greys).resize(self.shape[::-1], Image.Resampling.BOX)
            scaled = np.asarray(picture)
        if self.threshold is not None:
            return as_spins(scaled < self.threshold)
        # Scaling makes thin strokes faint, so only the full picture can show that it is blank.
        if _is_blank(scaled) and (not np.ptp(scaled) or _is_blank(greys)):
            return as_spins(np.full(scaled.shape, scaled.mean() < MID_GREY))
        return as_spins(scaled < _otsu(scaled))


class MaskFitting(Fitting):
    """For a mask of unknown pixels: a scaled pixel is black if any that it covers is."""

    def apply(self, greys: Greys) -> Spins:
        white = Fitting().apply(greys) < 0
        return Fitting(self.shape, threshold=254.99).apply(white * np.float32(255))


def _is_blank(greys: Greys) -> bool:
    if not np.ptp(greys):
        return True
    dark = greys < _otsu(greys)
    ink, paper = greys.mean(where=dark, dtype=float), greys.mean(where=~dark, dtype=float)
    return bool(paper - ink <= MIN_CONTRAST * abs(paper))


def _otsu(greys: Greys) -> float:
    """The level that leaves the most variance between the dark pixels and the light ones."""
    levels, counts = np.unique(greys, return_counts=True)
    dark = np.cumsum(counts)[:-1]
    excess = np.cumsum(counts * (levels - greys.mean(dtype=float)))[:-1]
    return float(levels[np.argmax(excess**2 / (dark * (greys.size - dark))) + 1])
