"""Find templates in a signal with memory modules."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from pllonn.engines import FilterEngineChoice
from pllonn.errors import InputError, require_within
from pllonn.files.signals import PIECE_FRAMES, Piece
from pllonn.files.signals.templates import MAX_TEMPLATE
from pllonn.orthogonal.algebra import MODULE_SIZE
from pllonn.orthogonal.filtering import LostLockError, OrthogonalFilter
from pllonn.orthogonal.memory_module import MemoryModule
from pllonn.types import Floats, Progress, no_progress

THRESHOLD = 0.95
# The most that a core with narrow weights may move a score, and one with 16-bit weights.
TOLERANCE, FINE_TOLERANCE = 0.01, 0.001
# Samples searched at once. Few windows reach the later modules, and each visit has a fixed cost.
GATHERED = 50_000


@dataclass(frozen=True, order=True)
class Match:
    """A template that fits the samples of one channel from ``start`` on; both count from 0.

    ``labels`` are the times and text that the file has beside the first of these samples.
    """

    start: int
    channel: int
    template: str
    score: float
    labels: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Part:
    """Eight samples of a template, from ``first`` on, which have this share of its energy."""

    first: int
    energy: float
    module: MemoryModule
    plls: OrthogonalFilter


class Template:
    """A waveform, stored eight samples to a memory module.

    Args:
        centre: Take the mean from the template and from each window, so that a score is their
            correlation. Otherwise it is the cosine between them.
    """

    def __init__(
        self, samples: ArrayLike, *, centre: bool = True, engine: FilterEngineChoice = None
    ) -> None:
        values = np.asarray(samples, dtype=float)
        if values.ndim != 1 or not np.isfinite(values).all():
            raise InputError("a template must be a row of finite samples")
        require_within("a template's length", len(values), 3, MAX_TEMPLATE)
        if (values == values[0] * centre).all():
            raise InputError("a flat template has no shape to find")
        self.length, self._centre = len(values), centre
        values = values / np.abs(values).max()
        values -= values.mean() * centre
        self._shape = values / np.linalg.norm(values)
        parts = np.pad(self._shape, (0, -len(values) % MODULE_SIZE)).reshape(-1, MODULE_SIZE)
        energies = np.square(parts).sum(axis=1)
        # The strongest parts rule out the most windows. The faintest cannot move a score.
        self._parts = []
        for index in np.argsort(-energies, kind="stable").tolist():
            if energies[index] > 1e-18:
                module = MemoryModule.storing(parts[index])
                plls = OrthogonalFilter(module.weights, engine=engine, rounding=TOLERANCE)
                self._parts.append(_Part(index * MODULE_SIZE, energies[index], module, plls))

    def scores(self, signal: ArrayLike, least: float = -1.0) -> Floats:
        """The score, from -1 to 1, of the window at each start. A flat window scores 0.

        A window is given up, and scores -1, as soon as it is sure to stay below ``least``.
        """
        samples = np.asarray(signal, dtype=float)
        if samples.ndim != 1 or not np.isfinite(samples).all():
            raise InputError("a signal to score must be one row of finite samples")
        if len(samples) < self.length:
            return np.empty(0)
        windows = sliding_window_view(samples / (np.abs(samples).max() or 1), self.length)
        means, norms = self._means_and_norms(windows)
        alive = np.arange(len(windows))
        # The product so far, and the shares of energy in what has not been compared yet.
        products, unseen, unstored = np.zeros(len(windows)), np.ones(len(windows)), 1.0
        for part in self._parts:
            frames = (windows[alive, part.first : part.first + MODULE_SIZE] - means) / norms
            try:
                products += part.module.product(part.plls(frames))
            except LostLockError as error:
                raise LostLockError(int(alive[error.frame])) from None
            unseen -= np.square(frames).sum(axis=1)
            unstored -= part.energy
            # By Cauchy and Schwarz, the remaining modules can add no more than this root.
            hopeful = products + np.sqrt(np.abs(unseen * unstored)) >= least - TOLERANCE
            alive, products, unseen = alive[hopeful], products[hopeful], unseen[hopeful]
            means, norms = means[hopeful], norms[hopeful]
            if not len(alive):
                break
        scores = np.full(len(windows), -1.0)
        scores[alive] = np.clip(products, -1, 1)
        return scores

    def scores_against(self, signal: Floats, threshold: float) -> Floats:
        """Like ``scores``, but arithmetic settles those too close to ``threshold`` to call."""
        scores = self.scores(signal, threshold)
        error = FINE_TOLERANCE if self._parts[0].plls.design.weight_bits >= 16 else TOLERANCE
        close = np.flatnonzero(np.abs(scores - threshold) <= error)
        step = (1 << 16) // self.length
        for first in range(0, len(close), step):
            starts = close[first : first + step]
            windows = sliding_window_view(signal, self.length)[starts]
            windows /= np.abs(windows).max(initial=1e-300, axis=1, keepdims=True)
            means, norms = self._means_and_norms(windows)
            # A copy that was saved with fewer digits still scores 1.
            scores[starts] = ((windows - means) / norms @ self._shape).round(6)
        return scores

    def _means_and_norms(self, windows: Floats) -> tuple[Floats, Floats]:
        """As columns. The norm of a flat window is infinite, which scales it to silence."""
        means, norms = np.zeros((2, len(windows), 1))
        step = (1 << 16) // self.length
        for first in range(0, len(windows), step):
            some = slice(first, first + step)
            # From its first sample a flat window is exactly 0, which a rounded mean would spoil.
            origins = windows[some, :1] * self._centre
            values = windows[some] - origins
            offsets = values.mean(axis=1, keepdims=True) * self._centre
            values -= offsets
            sizes = np.sqrt(np.vecdot(values, values))
            # Beside a huge spike, such as a logger's mark for no data, squares underflow.
            faint = (sizes < 1e-150) & values.any(axis=1)
            sizes[faint] = np.hypot.reduce(values[faint], axis=1)
            means[some], norms[some, 0] = origins + offsets, sizes
        return means, np.where(norms > 0, norms, np.inf)


def find_matches(
    signal: ArrayLike | Iterator[Piece],
    templates: Mapping[str, Template],
    threshold: float = THRESHOLD,
    *,
    frames: int = 0,
    progress: Progress = no_progress,
) -> list[Match]:
    """Search an array, (samples,) or (samples, channels), or the pieces of a file.

    A match is a peak of the score. Of a template's matches in a channel that overlap by over half,
    only the best is kept. With pieces, ``progress`` needs the number of ``frames`` in them all.
    """
    require_within("the threshold", threshold, 0, 1)
    require_within("the number of templates", len(templates), 1, math.inf)
    overlap = max(template.length for template in templates.values()) - 1
    peaks = _Peaks()
    recent, seen = None, 0
    if not isinstance(signal, Iterator):
        frames, signal = len(np.atleast_1d(signal)), _pieces(signal)
    for piece in _gathered(signal):
        recent = piece if recent is None else recent.last(overlap).followed_by(piece)
        seen += len(piece.samples)
        for name, template in templates.items():
            fresh = recent.last(len(piece.samples) + template.length - 1)
            peaks.add(_candidates(fresh, seen - len(fresh.samples), name, template, threshold))
        progress(len(piece.samples) / (frames or math.inf))
    if seen <= overlap:
        raise InputError(f"the signal has {seen} samples, fewer than a template's {overlap + 1}")
    return _best_of_overlaps(peaks.found, templates)


def _pieces(signal: ArrayLike) -> Iterator[Piece]:
    samples = np.asarray(signal, dtype=float)
    if samples.ndim not in (1, 2):
        raise InputError(f"a signal must be (samples,) or (samples, channels), not {samples.shape}")
    for first in range(0, len(samples), PIECE_FRAMES):
        yield Piece(np.column_stack([samples[first : first + PIECE_FRAMES]]))


def _gathered(pieces: Iterator[Piece]) -> Iterator[Piece]:
    for piece in pieces:
        while piece.samples.size < GATHERED and (following := next(pieces, None)):
            piece = piece.followed_by(following)
        yield piece


def _candidates(
    piece: Piece, first: int, name: str, template: Template, threshold: float
) -> Iterable[Match]:
    for channel, samples in enumerate(piece.samples.T):
        try:
            scores = template.scores_against(samples, threshold)
        except LostLockError as error:
            raise LostLockError(first + error.frame) from None
        for start in np.flatnonzero((scores >= threshold) & (scores > 0)).tolist():
            labels = piece.labels[start] if piece.labels else ()
            yield Match(first + start, channel, name, float(scores[start]), labels)


class _Peaks:
    """Of windows that come in order, those that score higher than their neighbours."""

    def __init__(self) -> None:
        self.found: set[Match] = set()
        self._latest: dict[tuple[str, int], Match] = {}

    def add(self, candidates: Iterable[Match]) -> None:
        for match in candidates:
            before = self._latest.get((match.template, match.channel))
            self._latest[match.template, match.channel] = match
            if before and before.start == match.start - 1:
                if before.score >= match.score:
                    continue
                self.found.discard(before)
            self.found.add(match)


def _best_of_overlaps(found: Iterable[Match], templates: Mapping[str, Template]) -> list[Match]:
    # Kept matches are a reach apart, so each stretch of that length holds at most one.
    kept: dict[tuple[str, int, int], Match] = {}
    for match in sorted(found, key=lambda match: (-match.score, match.start)):
        reach = -(-templates[match.template].length // 2)
        stretch = match.start // reach
        near = (kept.get((match.template, match.channel, stretch + step)) for step in (-1, 0, 1))
        if not any(other and abs(other.start - match.start) < reach for other in near):
            kept[match.template, match.channel, stretch] = match
    return sorted(kept.values())
