"""Hidden neurons: those of a network that are not pixels. They are numbered after the pixels."""

from dataclasses import dataclass, field

import numpy as np

from pllonn.design import RELEASE_BITS
from pllonn.errors import InputError, require_within
from pllonn.settings import Settings, extremes
from pllonn.types import Spins

# Periods by which the release is put off for each period that the neurons hear late.
# Fewer do not always let the judges and then the champions settle, if they are the latest.
_DELAY_PATIENCE = 8
# A weaker loop than this is given no longer to settle.
_SLOWEST_KP = 0.05


@dataclass(frozen=True, eq=False)
class Hidden:
    """How a network's hidden neurons are started, held and read.

    Attributes:
        starts: (hidden,) ±1, the state in which each starts.
        biases: So many of them, the first, are held with the pixels, and give sums their offsets.
        release: Periods for which the default loop holds those. ``None`` is for ever.
        codewords: (classes, outputs) ±1, in a classifier. The last neurons are its outputs.
    """

    starts: Spins = field(repr=False)
    biases: int
    release: float | None
    codewords: Spins | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.starts.ndim != 1 or not len(self.starts):
            raise InputError("there must be a start for each hidden neuron")
        require_within("the number of bias neurons", self.biases, 0, len(self))
        if self.release is not None:
            require_within("the release, in periods,", self.release, 1, 64)
        words = self.codewords
        if words is not None and (words.ndim != 2 or not 0 < words.shape[1] <= len(self)):
            raise InputError("a codeword must have a value for each output neuron")

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def held(self) -> np.ndarray:
        return np.arange(len(self)) < self.biases

    def release_for(self, settings: Settings) -> float | None:
        """The release in these settings: a slower loop, or one that hears late, needs longer."""
        if self.release is None:
            return None
        slowness = max(1, Settings().kp / max(settings.kp, _SLOWEST_KP))
        late = extremes(settings.delay)[1] / 360
        periods = self.release * slowness + _DELAY_PATIENCE * late
        return min(periods, (2**RELEASE_BITS - 1) // settings.ticks)
