"""Filter a whole recording, in memory that does not grow with its length."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from pllonn.errors import InputError
from pllonn.files.signals import Layout, Pass, Piece
from pllonn.orthogonal.algebra import loop_matrix, spectrum
from pllonn.orthogonal.filtering import LostLockError, OrthogonalFilter
from pllonn.types import Floats, Progress

# Each channel may have this share of error, 50 dB, or ten times the first run's if that is more.
CHANNEL_ERROR = 10**-2.5
# A channel with this share of error is lost.
LOST = 0.05
# The share of a typical sample that is rounded away in single and in double precision.
SINGLE, DOUBLE = 2e-7, 1e-15
# Each run gains about 70 dB, so five reach double precision.
MAX_RUNS = 5


def filtered_layout(given: Layout, plls: OrthogonalFilter, *, inverse: bool) -> Layout:
    """Silent channels pad a signal to the filter's size, and the inverse takes them off again."""
    if given.channels > plls.channels:
        raise InputError(
            f"the signal has {given.channels} channels, but these weights filter {plls.channels}; "
            "give more weights, or choose channels with --columns"
        )
    padding = plls.channels - given.channels
    if inverse and (given.padding or not padding):
        return replace(given, channels=given.channels - given.padding, passes=given.passes[:-1])
    made = Pass(padding, None if inverse else tuple(plls.weights.tolist()))
    return replace(given, channels=plls.channels, passes=(*given.passes, made))


class Recording:
    """A signal on its way through the PLLs, and how it compares so far with the exact product.

    The PLLs' error is a share of the whole frame, and would drown a faint channel. So what they
    missed is run through them again, until each channel that goes in or comes out stands clear.

    Args:
        given, written: The layouts of the input and the output.
        one_precision: The output cannot change its precision after the first piece.

    Attributes:
        frames: Frames filtered.
        runs: Frames run on the PLLs, which counts some several times.
    """

    def __init__(
        self, plls: OrthogonalFilter, given: Layout, written: Layout, *, one_precision: bool
    ) -> None:
        self._plls, self._given, self._written = plls, given, written
        self._one_precision, self._wide = one_precision, False
        self._matrix = loop_matrix(plls.weights)
        self._gain = np.linalg.norm(plls.weights)
        self.frames = self.runs = 0
        self._length = given.frames or np.inf  # A pipe does not say.
        # Root sums of squares by channel, at the outputs' scale: row 0 of inputs, row 1 of outputs.
        self._sizes, self._errors = np.zeros((2, 2, plls.channels))
        self._real = np.arange(plls.channels) < [[given.channels], [written.channels]]

    def filtered(self, pieces: Iterable[Piece], progress: Progress) -> Iterator[Piece]:
        """Raises ``InputError`` at the end if the output cannot hold one of the channels."""
        for piece in pieces:
            try:
                with np.errstate(over="raise"):
                    outputs = self._filter(piece.samples)
            except LostLockError as error:
                raise LostLockError(self.frames + error.frame) from None
            except FloatingPointError:
                raise InputError("the samples are too large to filter with these weights") from None
            self.frames += len(outputs)
            progress(len(outputs) / self._length)
            yield Piece(outputs[:, : self._written.channels], piece.labels, self._wide)
        if worst := self._worst_input():
            channel, share = worst
            if share > max(LOST, 30 * self._share):
                raise InputError(
                    f"{self._given.name(channel)} is so faint beside the other channels that it "
                    "would be lost; scale it up, or leave it out with --columns"
                )

    @property
    def snr_db(self) -> float | None:
        """Of all outputs together. ``None`` if there is no error to measure, as in silence."""
        return _decibels(self._share)

    @property
    def worst_channel(self) -> tuple[str, float | None] | None:
        """The input channel that an exact inverse would give back worst, and its SNR then."""
        worst = self._worst_input()
        return worst and (self._given.name(worst[0]), _decibels(worst[1]))

    @property
    def padding_is_silent(self) -> bool:
        dropped = _norm(self._sizes[1, self._written.channels :])
        return dropped <= 0.01 * _norm(self._sizes[1]) + 10 * _norm(self._errors[1])

    @property
    def _share(self) -> float:
        return _norm(self._errors[1]) / (_norm(self._sizes[1]) or 1)

    def _worst_input(self) -> tuple[int, float] | None:
        heard = np.flatnonzero(self._sizes[0])
        with np.errstate(over="ignore"):
            shares = self._errors[0, heard] / self._sizes[0, heard]
        return (int(heard[shares.argmax()]), float(shares.max())) if len(heard) else None

    def _filter(self, samples: Floats) -> Floats:
        inputs = np.pad(samples, [(0, 0), (0, self._plls.channels - samples.shape[1])])
        exact = spectrum(self._plls.weights, inputs)
        sizes = np.array([_column_norms(inputs) / self._gain, _column_norms(exact)])
        self._sizes = np.hypot(self._sizes, sizes)
        typical, overall = (_norm(x[1]) / len(x[1]) ** 0.5 for x in (sizes, self._sizes))
        # An output this small is an exact zero but for rounding.
        heard = self._sizes > [[0], [100 * DOUBLE * overall]]
        if not (self._one_precision and self.frames):
            faintest = self._sizes[0].min(where=heard[0], initial=np.inf)
            self._wide = bool(faintest * CHANNEL_ERROR < SINGLE * overall)

        outputs, missed, allowed = np.zeros_like(inputs), inputs, None
        for _ in range(MAX_RUNS):
            outputs += self._plls(missed)
            self.runs += len(inputs)
            missed = inputs - outputs @ self._matrix.T
            errors = np.array([_column_norms(missed) / self._gain, _column_norms(outputs - exact)])
            if allowed is None:
                share = max(CHANNEL_ERROR, 10 * _norm(errors[1]) / (_norm(sizes[1]) or 1))
                # A silent channel may speak later, so it is kept as clean as a file can hold it.
                clean = SINGLE * typical * (share / CHANNEL_ERROR) ** 2
                allowed = np.where(heard, share * self._sizes, np.hypot(self._errors, clean))
                allowed = np.maximum(allowed, np.hypot(self._errors, 2 * DOUBLE * typical))
            if (np.hypot(self._errors, errors) <= allowed)[self._real].all():
                break
        # The file rounds each output by a share of itself, which falls on all inputs alike.
        rounding = np.array([np.full_like(sizes[1], typical), sizes[1]])
        errors = np.hypot(errors, rounding * (DOUBLE if self._wide else SINGLE))
        self._errors = np.hypot(self._errors, errors)
        return outputs


def _decibels(share: float) -> float | None:
    return -20 * float(np.log10(share)) if share else None


def _norm(values: Floats) -> float:
    return float(np.hypot.reduce(values, initial=0))


def _column_norms(values: Floats) -> Floats:
    """Scaled first, as the squares of very large or small samples leave the range of a float."""
    columns = np.ascontiguousarray(values.T)
    peaks = np.abs(columns).max(axis=1)
    scaled = columns / np.where(peaks, peaks, 1)[:, None]
    return peaks * np.sqrt(np.vecdot(scaled, scaled))
