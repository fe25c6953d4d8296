"""Sound files, through libsndfile."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain

import numpy as np
import soundfile

from pllonn.atomic import replacing
from pllonn.errors import InputError
from pllonn.files.signals import FORGOTTEN, NUMBER, PIECE_FRAMES, Layout, Pass, Piece, known_passes
from pllonn.files.signals.containers import Container
from pllonn.types import FilePath

# Past this a plain WAV file's 32-bit sizes overflow.
_PLAIN_WAV_BYTES = 2**32 - 2**16
_SIGNATURE = "pllonn filter, format 1"
_PASS = re.compile(rf"; weights ({NUMBER}(?:,{NUMBER})+) padding (\d\d?)")
# libsndfile reads no comment of over 2,048 bytes.
_MAX_PASSES = 6
_OLDER = "; and earlier ones"
_FLOAT = np.finfo(np.float32)
# What libsndfile gives as the length of a file that does not state one.
_UNKNOWN_FRAMES = 2**63 - 1
_SAMPLE_BYTES = {"PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8} | dict.fromkeys(
    ("PCM_S8", "PCM_U8", "ULAW", "ALAW"), 1
)


class _Stream(soundfile.SoundFile):
    def seekable(self) -> bool:
        """soundfile would seek after every read, which fails at an end that was not announced."""
        return False


@contextmanager
def _opened(path: FilePath) -> Iterator[tuple[_Stream, Container]]:
    with Container(path) as file:
        try:
            # libsndfile reads a descriptor more quickly than it calls back into Python.
            with _Stream(file if file.patches else file.fileno(), closefd=False) as sound:
                yield sound, file
        except soundfile.LibsndfileError as error:
            raise InputError(f"{path}: cannot be read as sound: {error.error_string}") from error


def read_sound(path: FilePath) -> tuple[Layout, Iterator[Piece]]:
    """Full scale reads as 1, whatever the file's sample format."""
    with _opened(path) as (sound, file):
        frames = sound.frames
        if file.missing:
            width = _SAMPLE_BYTES.get(sound.subtype, 0) * sound.channels
            raise _cut_short(path, frames, frames - (-file.missing // width) if width else None)
        if frames == _UNKNOWN_FRAMES:
            frames = sum(len(piece.samples) for piece in _pieces(path))
        if not frames:
            raise InputError(f"{path}: has no samples")
        passes = _read_comment(sound.comment, sound.channels)
        layout = Layout(sound.channels, frames, rate=sound.samplerate, passes=passes)
    return layout, _pieces(path)


def _cut_short(path: FilePath, held: int, announced: int | None) -> InputError:
    share = f"{held:,} of its {announced:,}" if announced else f"{held:,}"
    return InputError(
        f"{path}: is cut short or damaged after {share} frames; "
        "to use what is left, save it again in a sound editor"
    )


def _read_comment(comment: str, channels: int) -> tuple[Pass, ...]:
    passes = tuple(
        Pass(int(padding), tuple(map(float, weights.split(","))))
        for weights, padding in _PASS.findall(comment)
    )
    # An editor may keep the comment and drop channels.
    fits = not passes or passes[-1].padding < channels
    if not (fits and comment.startswith(f"{_SIGNATURE};")):
        return ()
    return (FORGOTTEN, *passes) if comment.endswith(_OLDER) else passes


def _comment(passes: tuple[Pass, ...]) -> str:
    kept = known_passes(passes)[-_MAX_PASSES:]
    record = "".join(
        f"; weights {','.join(map(str, made.weights or ()))} padding {made.padding}"
        for made in kept
    )
    older = len(passes) > len(kept) and passes[-len(kept) - 1].weights is not None
    return _SIGNATURE + record + _OLDER * older if record or older else ""


def _pieces(path: FilePath) -> Iterator[Piece]:
    with _opened(path) as (sound, file):
        done = 0
        announced = None if file.estimated or sound.frames == _UNKNOWN_FRAMES else sound.frames
        try:
            while len(samples := sound.read(PIECE_FRAMES, always_2d=True)):
                if not np.isfinite(samples).all():
                    frame = done + 1 + np.isfinite(samples).all(axis=1).argmin()
                    raise InputError(f"{path}: frame {frame:,} is not finite")
                yield Piece(samples)
                done += len(samples)
        except soundfile.LibsndfileError as error:
            raise _cut_short(path, done, announced) from error
        if done < (announced or 0):
            raise _cut_short(path, done, announced)


def write_sound(path: FilePath, layout: Layout, pieces: Iterable[Piece]) -> None:
    """Write floats, which neither clip nor lose a quiet signal: 64-bit if the first piece asks."""
    if layout.rate is None:
        raise InputError(f"{path}: a WAV file needs a sample rate (--rate)")
    first = next(pieces := iter(pieces))
    subtype = "DOUBLE" if first.wide else "FLOAT"
    size = _SAMPLE_BYTES[subtype] * layout.frames * layout.channels
    kind = "WAV" if size < _PLAIN_WAV_BYTES else "RF64"
    try:
        with (
            replacing(path) as scratch,
            soundfile.SoundFile(
                scratch, "w", layout.rate, layout.channels, subtype, format=kind
            ) as sound,
        ):
            if comment := _comment(layout.passes):
                sound.comment = comment
            peak = 0.0
            for piece in chain([first], pieces):
                if (peak := np.abs(piece.samples).max(initial=peak)) > _FLOAT.max:
                    raise InputError(f"{path}: a sample is too large for WAV; write CSV")
                sound.write(piece.samples)
            if 0 < peak < _FLOAT.tiny:
                raise InputError(f"{path}: the samples are too small for WAV; write CSV")
    except soundfile.LibsndfileError as error:
        raise InputError(f"{path}: cannot be written: {error.error_string}") from error
