"""Hidden neurons that find the nearest stored pattern by comparing patterns in pairs.

A *judge* hears the pixels in which two patterns differ, and so says which of them is nearer. Each
pattern has a *champion*, which is on only if the pattern wins before all its judges. The champion
that is on draws its pattern on the pixels; while none is, the pixels' sums are zero and they wait.

The nearest pattern wins every comparison. If there are too few judges for all pairs, another may
win all of its own too. So judges go to the pairs that most often need one, and between the other
pairs the champion that is more often right turns the other off.
"""

import math

import numpy as np
from numpy.typing import NDArray

from pllonn.memory.adam import Reals
from pllonn.patterns import flip, overlaps
from pllonn.program.hidden import Hidden
from pllonn.runs.quantise import Weights, split_evenly, weight_limit
from pllonn.types import Bits, Spins

Pairs = NDArray[np.intp]

# Judges settle within two periods, and champions in the next.
RELEASE = 2.5
# The copies on which pairs are chosen.
COPIES, DAMAGE = 16_000, 0.25
# The share of those that may end on another pattern than the nearest. Past it, descent does better.
MOST_MISSES = 0.08
# With fewer judges than this for each pattern, or with more patterns, there is no need to try.
FEWEST_JUDGES, MOST_PATTERNS = 2, 512
_COPIES_AT_ONCE = 1000


def tournament(
    patterns: Spins, hidden: int, bits: int, rng: np.random.Generator
) -> tuple[Weights, Hidden] | None:
    """A network for distinct patterns, or ``None`` if it would need more hidden neurons."""
    count = len(patterns)
    biases, all_pairs = math.ceil(count / weight_limit(bits)), math.comb(count, 2)
    judges = min(hidden - biases - count, all_pairs)
    if judges < min(FEWEST_JUDGES * count, all_pairs) or count > MOST_PATTERNS:
        return None
    if judges == all_pairs:
        pairs, vetoes = np.transpose(np.triu_indices(count, 1)), np.zeros((count, count), bool)
    else:
        nearness = _nearness(patterns, rng)
        pairs, unbeaten = _choose_pairs(patterns, nearness, judges)
        vetoes, misses = _choose_vetoes(nearness, unbeaten)
        if misses.mean() > MOST_MISSES or misses[:count].any():
            return None
    return _wire(patterns, pairs, vetoes, biases, hidden)


def _nearness(patterns: Spins, rng: np.random.Generator) -> Reals:
    """(patterns, copies) Overlaps with whole, then damaged, copies. Ties go to the earlier one."""
    sources = np.resize(np.arange(len(patterns)), COPIES).reshape(-1, _COPIES_AT_ONCE)
    parts = [overlaps(patterns, flip(patterns[rows], DAMAGE, rng)) for rows in sources]
    parts.insert(0, overlaps(patterns, patterns))
    return np.hstack(parts) - np.arange(len(patterns))[:, None] / len(patterns)


def _choose_pairs(patterns: Spins, nearness: Reals, judges: int) -> tuple[Pairs, Bits]:
    """Each next pair is the one whose judge knocks out most of those that are still unbeaten."""
    unbeaten = np.ones(nearness.shape, bool)
    knockouts = np.array([np.count_nonzero(own < nearness, axis=1) for own in nearness])
    # Less than one knockout, so it only breaks ties: in favour of patterns that are alike.
    likeness = overlaps(patterns, patterns) / (4 * patterns.shape[1])
    likeness[np.tril_indices(len(patterns))] = -np.inf
    pairs = []
    for _ in range(judges):
        pair = divmod(int((knockouts + knockouts.T + likeness).argmax()), len(patterns))
        pairs.append(pair)
        likeness[pair] = -np.inf
        for loser, winner in (pair, pair[::-1]):
            lost = np.flatnonzero(unbeaten[loser] & (nearness[loser] < nearness[winner]))
            knockouts[loser] -= np.count_nonzero(nearness[loser, lost] < nearness[:, lost], axis=1)
            unbeaten[loser, lost] = False
    return np.array(pairs), unbeaten


def _choose_vetoes(nearness: Reals, unbeaten: Bits) -> tuple[Bits, Bits]:
    """Whether champion j turns off champion i, and which copies still go astray."""
    nearest = nearness == nearness.max(axis=0)
    rivalries = unbeaten.astype(np.float32) @ nearest.T
    vetoes = rivalries > rivalries.T
    left = unbeaten & (vetoes.astype(np.float32) @ unbeaten == 0)
    return vetoes, (left != nearest).any(axis=0)


def _wire(
    patterns: Spins, pairs: Pairs, vetoes: Bits, biases: int, hidden: int
) -> tuple[Weights, Hidden]:
    count, width = patterns.shape
    ends = np.cumsum([0, width, biases, count, len(pairs)])
    pixels, bias, champions, judges = map(slice, ends[:-1], ends[1:])
    weights = np.zeros((width + hidden, width + hidden), np.int16)
    offsets = np.zeros(len(weights), int)
    first, second = pairs.T

    weights[judges, pixels] = (patterns[first] - patterns[second]) // 2
    # Only an even number of pixels can tie.
    offsets[judges] = np.count_nonzero(weights[judges], axis=1) % 2 == 0
    verdicts = weights[champions, judges]
    verdicts[first, np.arange(len(pairs))], verdicts[second, np.arange(len(pairs))] = 1, -1
    weights[champions, champions] -= vetoes
    offsets[champions] = 1 - np.count_nonzero(weights[champions], axis=1)
    weights[pixels, champions] = patterns.T
    offsets[pixels] = patterns.sum(axis=0)
    offsets[judges.stop :] = 1  # Spare neurons follow the biases.
    weights[:, bias] = split_evenly(offsets, biases)
    # Once let go, the biases keep in step by opposing the champions, most of which are off.
    weights[bias, champions] = -(count > 2)

    starts = np.ones(len(weights), np.int8)
    starts[champions], starts[judges] = -1, _even_verdicts(pairs, count)
    return weights, Hidden(starts[width:], biases, RELEASE)


def _even_verdicts(pairs: Pairs, count: int) -> list[int]:
    """Starts that share out the wins, so that no champion turns on before the judges have heard."""
    wins, verdicts = [0] * count, []
    for first, second in pairs.tolist():
        verdicts.append(verdict := 1 if wins[first] < wins[second] else -1)
        wins[first] += verdict
        wins[second] -= verdict
    return verdicts
