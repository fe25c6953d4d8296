"""Choosing how a memory's hidden neurons are trained, and how many to suggest."""

import math

import numpy as np
from threadpoolctl import threadpool_limits

from pllonn.errors import InputError, require_within
from pllonn.memory.hidden import unrolled
from pllonn.memory.hidden.tournament import tournament
from pllonn.patterns import MAX_PIXELS
from pllonn.program.hidden import Hidden
from pllonn.runs.quantise import Weights
from pllonn.types import Progress, Spins

# A tournament of letters needs about this factor times this power of their number.
_FACTOR, _POWER = 2.35, 1.35
_MOST_SUGGESTED = 1024


def learn_hidden(
    patterns: Spins, hidden: int, bits: int, seed: int, progress: Progress
) -> tuple[Weights, Hidden, str]:
    """The weights, the hidden neurons, and the name of the rule that was used."""
    pixels = patterns.shape[1]
    what = f"the number of hidden neurons beside {pixels} pixels"
    require_within(what, hidden, 1, MAX_PIXELS - pixels)
    distinct = patterns[np.sort(np.unique(patterns, axis=0, return_index=True)[1])]
    rng = np.random.default_rng(seed)
    # One thread, so that the order of sums, and with it the result, is the same on every run.
    with threadpool_limits(1):
        if built := tournament(distinct, hidden, bits, rng):
            progress(1)
            return *built, "tournament"
        if pixels + hidden > unrolled.MAX_NEURONS:
            raise InputError(
                f"{hidden} hidden neurons are too few to compare {len(distinct)} patterns in "
                f"pairs, and descent trains at most {unrolled.MAX_NEURONS} neurons in all, not "
                f"{pixels + hidden}; use more hidden neurons, fewer patterns or smaller pictures"
            )
        return *unrolled.descend(distinct, hidden, bits, rng, progress), "descent"


def suggested_hidden(count: int) -> int:
    """A number of hidden neurons that suits so many patterns."""
    wanted = min(_FACTOR * count**_POWER, 2 + count + math.comb(count, 2), _MOST_SUGGESTED)
    return 16 * math.ceil(wanted / 16)
