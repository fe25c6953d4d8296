"""Groups of pixels that agree, or are opposite, in every pattern, such as a font's margin."""

import numpy as np
from numpy.typing import NDArray

from pllonn.types import Spins


class PixelGroups:
    """The groups, largest first. Every learning rule gives a group couplings of one size.

    Attributes:
        of_pixel: (neurons,) Each pixel's group.
        first: (groups,) Each group's first pixel.
        sizes: (groups,)
        signs: (neurons,) -1 for a pixel that is the opposite of its group's first.
        offsets: (neurons,) Spread evenly from -1/2 to 1/2 in each group. Equal couplings would all
            round the same way, and their errors add up; with these added first, their sum is right.
    """

    def __init__(self, patterns: Spins) -> None:
        columns = np.ascontiguousarray(np.packbits(patterns == patterns[0], axis=0).T)
        _, first, groups, sizes = np.unique(
            columns.view(f"V{columns.shape[1]}").ravel(), True, True, True
        )
        order = np.argsort(-sizes, kind="stable")
        self.first, self.sizes = first[order], sizes[order]
        self.of_pixel: NDArray[np.intp] = np.argsort(order)[groups]
        places = np.argsort(np.argsort(self.of_pixel, kind="stable"))
        ranks = places - (self.sizes.cumsum() - self.sizes)[self.of_pixel]
        self.signs = patterns[0] * patterns[0, self.first[self.of_pixel]]
        spread = (ranks + 0.5) / self.sizes[self.of_pixel] - 0.5
        self.offsets = spread.astype(np.float32) * self.signs

    def spread(self, values: NDArray) -> NDArray:
        """From a column for each group to a column for each pixel."""
        columns = values.take(self.of_pixel, axis=1)
        columns *= self.signs
        return columns
