"""One rule that chooses the loop, the dither and the effort from an instance's couplings."""

import math
from dataclasses import dataclass

import numpy as np

from pllonn.optimise.problems import Sparse
from pllonn.optimise.scaling import MOST_BITS, MOST_DITHER
from pllonn.settings import Anneal, Settings
from pllonn.types import Floats

# Peak dither at the start and at the end, in spreads.
START, END = 1.2, 0.2
# Periods between draws. This slows a hot network as a whole, but finds optima more often.
REDRAW = 0.5
# Over a wider range than this, a straight ramp would rush through the small weights.
_LINEAR_RANGE = 12
# A loop faster than STIFF_GAIN / stiffness makes the whole network swing in step.
MOST_GAIN = 11 / 16
STIFF_GAIN = 3.8
# Every build holds a gain in these steps exactly, so all give the same answer.
_GAIN_STEPS = 256
# A node with this many times the rms weight of the others is as good as pinned.
_HUB = 3
_POWER_STEPS = 40


@dataclass(frozen=True)
class Schedule:
    """How to anneal an instance, in the units of its couplings.

    Attributes:
        spread: The rms sum that a node sees in a random state, without the collective mode
            and the heaviest edges.
        start, end: Peak dither.
        geometric: The dither falls by a steady share, not in a straight line.
        periods: The default length of one anneal.
        anneals: The default number of them.
    """

    spread: float
    start: float
    end: float
    geometric: bool
    kp: float
    periods: int
    anneals: int

    def settings(
        self, *, scale: float, lag: int, periods: float | None, restarts: int, seed: int
    ) -> Settings:
        """For weights that are ``scale`` times the couplings."""
        start = min(self.start * scale, MOST_DITHER)
        return Settings(
            ticks=4 * lag,
            kp=self.kp,
            ki=0,
            both_edges=True,
            periods=self.periods if periods is None else periods,
            anneal=Anneal(start, self.end * scale, restarts, REDRAW, geometric=self.geometric),
            seed=seed,
        )


def schedule_for(couplings: Sparse) -> Schedule:
    """The rule. ``couplings`` is symmetric, and not all zero."""
    heaviest = float(abs(couplings.data).max())
    # No core resolves less than this, so no time is spent cooling to it.
    couplings = _sizes_within(couplings, heaviest / 2**MOST_BITS, heaviest)
    free, fields = _split_off_hub(couplings)
    whole, light = _Scales.of(free), _Scales.of(_without_outliers(free))
    # A penalty term pushes many nodes the same way, so hard that they and the reference would
    # chase each other in step for ever, as would the ends of one heavy edge. Only dither as
    # strong as the push parts them.
    push = 0.0 if fields is None else abs(float(fields @ whole.mode)) / math.sqrt(whole.coupled)
    start = _rounded(max(START * whole.spread, whole.eigenvalue / 6 + 1.75 * push, 2 * heaviest))
    spread = _rounded(min(whole.spread, 1.3 * light.spread))
    # Linear terms can part the best answers by far less than any coupling.
    end = END * spread / (1 if fields is None else 4)
    geometric = start > _LINEAR_RANGE * end
    periods, anneals = _effort(couplings, math.log(start / end, START / END) if geometric else 1)
    kp = max(round(min(whole.gain, light.gain) * _GAIN_STEPS), 2) / _GAIN_STEPS
    return Schedule(spread, start, end, geometric, kp, periods, anneals)


@dataclass(frozen=True)
class _Scales:
    """The size of some couplings' disorder, and of their collective mode."""

    coupled: int
    spread: float
    eigenvalue: float
    mode: Floats

    @classmethod
    def of(cls, couplings: Sparse) -> "_Scales":
        coupled = int(np.count_nonzero(np.diff(couplings.indptr)))
        mean_square = float(np.square(couplings.data).sum() / coupled)
        eigenvalue, mode = _collective_mode(couplings)
        spread = math.sqrt(max(mean_square - eigenvalue**2 / coupled, mean_square / 16))
        return cls(coupled, _rounded(spread), eigenvalue, mode)

    @property
    def gain(self) -> float:
        # 2 for a spin glass; about the root of the node count if weights are dense and positive.
        stiffness = max(self.eigenvalue / self.spread, 1)
        return min(MOST_GAIN, STIFF_GAIN / stiffness)


def _without_outliers(couplings: Sparse) -> Sparse:
    """Heavy edges freeze early, and would hide the scale at which the others are decided."""
    norms = np.sqrt(couplings.power(2).sum(axis=1))
    return _sizes_within(couplings, 0, 1.5 * float(np.quantile(norms[norms > 0], 0.25)))


def _sizes_within(couplings: Sparse, least: float, most: float) -> Sparse:
    clipped = couplings.copy()
    clipped.data = np.copysign(abs(clipped.data).clip(least, most), clipped.data)
    return clipped


def _rounded(value: float) -> float:
    """Keep the last bits of a machine's arithmetic from reaching the registers."""
    return float(f"{value:.4g}")


def _split_off_hub(couplings: Sparse) -> tuple[Sparse, Floats | None]:
    """A reference oscillator hardly moves, so its couplings are fields, not disorder."""
    squares = couplings.power(2).sum(axis=1)
    hub = int(squares.argmax())
    others = np.arange(len(squares)) != hub
    if squares[hub] <= _HUB**2 * squares[others].mean():
        return couplings, None
    rest = couplings[others][:, others]
    if not rest.nnz:
        return couplings, np.zeros(len(squares))
    return rest, couplings[[hub]].toarray()[0, others]


def _collective_mode(couplings: Sparse) -> tuple[float, Floats]:
    """The largest eigenvalue and its vector, by power iteration that is shifted towards it."""
    vector = np.random.default_rng(0).normal(0.5, 1, couplings.shape[0])
    shift = 0.0
    for _ in range(_POWER_STEPS):
        image = couplings @ vector
        shift = max(shift, 1.01 * float(np.linalg.norm(image) / np.linalg.norm(vector)))
        vector = image + shift * vector
        vector /= np.linalg.norm(vector)
    return max(float(vector @ (couplings @ vector)), 0.0), vector


def _effort(couplings: Sparse, stretch: float) -> tuple[int, int]:
    """Anneals of about the length that reaches the optimum soonest, and how many of them.

    There are fewer where the problem is tiny, or so large that each period is slow.
    """
    nodes = couplings.shape[0]
    periods = int(min(round(stretch * max(150 * (nodes / 100) ** 1.8, 80), -1), 5000))
    total = np.interp(nodes, (0, 100, 200), (0, 160_000, 80_000))
    return periods, max(4, round(total * min(1, 2000 / nodes, 1e6 / couplings.nnz) / periods))
