"""From probes, which are pictures, to where each neuron starts and whether it is held."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from pllonn.patterns import overlaps
from pllonn.settings import Settings
from pllonn.types import Bits, Floats, Spins, Weights

if TYPE_CHECKING:
    from pllonn.network import Network

# Passes over the unknown pixels. A large picture needs few, as its errors average out.
_MOST_PASSES, _FEWEST_PASSES, _PASS_PIXELS = 16, 2, 4096
_BLOCK_PIXELS = 64
# Rows are rounded at this length. Sums are then exact, so a start does not depend on its batch.
_ROW_LENGTH = 256
# A probe is a negative if it leans that way by so many standard deviations of a random picture.
_NEGATIVE_DEVIATIONS = 2
# For a classifier, if its overlap with the usual colours is this share of the pixels, but negative.
_NEGATIVE_OVERLAP = 0.25


@dataclass(frozen=True, eq=False)
class Start:
    """What ``run`` and ``plan`` take as ``probes``, ``held`` and ``release``."""

    spins: Spins
    held: Bits | None
    release: float | None


def needs_two_jobs(network: "Network", probes: Spins, settings: Settings) -> bool:
    """A job has one release, but whole probes may be let go, and known pixels never are."""
    hidden, whole = network.hidden, probes.all(axis=1)
    released = hidden.release if hidden else settings.correction_used == "stored"
    return bool(released and whole.any() and not whole.all())


def upright(network: "Network", probes: Spins) -> Spins:
    """Invert a classifier's probes that are plainly negatives, unless an example is as much so."""
    if not network.examples:
        return probes
    usual, least = _usual_colours(network)[None], _NEGATIVE_OVERLAP * network.pixels
    negative = overlaps(probes, usual) < -least
    if negative.any():
        examples = overlaps(network.examples.spins, usual)
        if examples.min() >= -least and np.median(examples) > least:
            return np.where(negative, -probes, probes)
    return probes


def _usual_colours(network: "Network") -> Spins:
    return np.where(network.patterns.sum(axis=0) > 0, np.int8(1), np.int8(-1))


def start(network: "Network", probes: Spins, settings: Settings) -> Start:
    """Start from probes in which 0 is an unknown pixel.

    In a probe with unknown pixels, the known ones are trusted: they are held to the end.
    """
    hidden, known = network.hidden, probes != 0
    partial = not known.all()
    if hidden is None:
        pixels = probes + _balanced(network.effective_weights(), ~known) if partial else probes
        return Start(pixels, known & ~known.all(axis=1, keepdims=True) if partial else None, None)
    starts = np.tile(hidden.starts, (len(probes), 1))
    if hidden.codewords is not None:
        # A classifier draws no picture, so an unknown pixel keeps its usual colour.
        pixels, known = np.where(known, probes, _usual_colours(network)), np.ones_like(known)
    else:
        pixels = probes + _balanced(network.effective_weights(), ~known) if partial else probes
        starts[_negatives(network.patterns, probes)] *= -1
    held = np.hstack([known, np.tile(hidden.held, (len(probes), 1))])
    return Start(
        np.hstack([pixels, starts]), held, None if partial else hidden.release_for(settings)
    )


def _balanced(weights: Weights, unknown: Bits) -> Spins:
    """Colours for the unknown pixels that nearly cancel in every sum, and 0 for the known ones.

    The network then hears the known pixels alone. The colours follow from the mask and the
    weights, by a short anneal, and never from what the known pixels show.
    """
    masks, of_probe = np.unique(unknown, axis=0, return_inverse=True)
    pixels = masks.shape[1]
    weights = weights.astype(float) if isinstance(weights, np.ndarray) else weights.tocsc() * 1.0
    scales = _ROW_LENGTH / np.sqrt((weights[:, :pixels] ** 2).sum(axis=1)).clip(1)[:, None]
    blocks = [slice(at, min(at + _BLOCK_PIXELS, pixels)) for at in range(0, pixels, _BLOCK_PIXELS)]

    def heard(block: slice) -> tuple[slice | np.ndarray, Floats]:
        """The neurons that hear these pixels, and their weights."""
        columns = weights[:, block]
        if isinstance(columns, np.ndarray):
            return slice(None), np.rint(scales * columns)
        rows = np.unique(columns.indices)
        return rows, np.rint(scales[rows] * columns[rows].toarray())

    grams = [(columns := heard(block)[1]).T @ columns for block in blocks]
    warmth = np.sqrt(2 * np.mean([np.mean(np.triu(gram, 1) ** 2) for gram in grams]))
    colours, sums = np.zeros(masks.shape), np.zeros((len(masks), len(scales)))
    rng = np.random.default_rng(0)
    passes = np.clip(_PASS_PIXELS // pixels, _FEWEST_PASSES, _MOST_PASSES)
    for temperature in np.linspace(warmth, 0, passes):
        for block, gram in zip(blocks, grams, strict=True):
            rows, columns = heard(block)
            pulls, changes = sums[:, rows] @ columns, np.zeros((len(masks), len(gram)))
            for place, (old, free) in enumerate(zip(colours.T[block], masks.T[block], strict=True)):
                pull = pulls[:, place] + changes @ gram[place] - old * gram[place, place]
                new = np.where(pull < temperature * rng.logistic(), 1, -1) * free
                changes[:, place] = new - old
            colours[:, block] += changes
            sums[:, rows] += changes @ columns.T
    return colours.astype(np.int8)[of_probe.ravel()]


def _negatives(patterns: Spins, probes: Spins) -> Bits:
    """Which probes are plainly white on black, if the patterns are black on white.

    The biases tell black from white, so for these the hidden neurons must start inverted too.
    """
    spins = patterns.astype(float)
    gram = spins.T @ spins if len(spins) > spins.shape[1] else spins @ spins.T
    gram += np.eye(len(gram))
    # The direction in which every stored pattern lies equally far.
    if len(spins) > spins.shape[1]:
        upright = np.linalg.solve(gram, spins.sum(axis=0))
    else:
        upright = np.linalg.solve(gram, np.ones(len(spins))) @ spins
    if (spins @ upright).min() < 0.5:
        return np.zeros(len(probes), bool)
    return probes @ upright < -_NEGATIVE_DEVIATIONS * np.sqrt(abs(probes) @ upright**2)
