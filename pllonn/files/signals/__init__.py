"""Recordings of several channels, read and written a piece at a time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pllonn.errors import InputError
from pllonn.files.arrays import is_array_file
from pllonn.types import FilePath

SOUND_SUFFIXES = (".wav", ".wave", ".w64", ".rf64", ".flac", ".aif", ".aiff", ".ogg", ".mp3")
MAX_COLUMNS = 1024
PIECE_FRAMES = 6144
# A weight, as a filtered file records it.
NUMBER = r"-?\d+\.?\d*(?:e[+-]\d+)?"


@dataclass(frozen=True)
class Pass:
    """A filter that a signal went through.

    Attributes:
        padding: The last channels that were silent before it mixed them in.
        weights: ``None`` if the file does not say.
    """

    padding: int
    weights: tuple[float, ...] | None = None


# Stands for the filters that a file had no room to record.
FORGOTTEN = Pass(0, ())


def known_passes(passes: tuple[Pass, ...]) -> list[Pass]:
    """Nothing can be undone past a filter of unknown weights, so a record starts after it."""
    return list(takewhile(lambda made: made.weights, reversed(passes)))[::-1]


@dataclass(frozen=True)
class Layout:
    """What a file says besides its samples.

    Attributes:
        frames: How many there are; for a table, an estimate.
        names: The channels' names, if the file has a header.
        rate: Frames a second.
        labels: The heading, perhaps empty, of each column of times, counters or text.
        time: Which of those says when a frame was taken.
        passes: The filters that made this file, as far as it says; the latest is last.
    """

    channels: int
    frames: int
    names: tuple[str, ...] | None = None
    rate: int | None = None
    labels: tuple[str, ...] = ()
    time: int | None = None
    passes: tuple[Pass, ...] = ()

    @property
    def padding(self) -> int:
        return self.passes[-1].padding if self.passes else 0

    @property
    def weights(self) -> tuple[float, ...] | None:
        return self.passes[-1].weights if self.passes else None

    def name(self, channel: int) -> str:
        return (self.names and self.names[channel]) or f"channel {channel + 1}"


@dataclass(frozen=True)
class Piece:
    """Finite samples, (frames, channels), with the labels of each frame if the file has any.

    ``wide`` samples mix channels of such unlike sizes that single precision would lose one.
    """

    samples: NDArray[np.float64]
    labels: list[tuple[str, ...]] = field(default_factory=list)
    wide: bool = False

    def last(self, frames: int) -> "Piece":
        return Piece(self.samples[-frames:], self.labels[-frames:])

    def followed_by(self, other: "Piece") -> "Piece":
        return Piece(np.concatenate([self.samples, other.samples]), self.labels + other.labels)


def is_sound(path: FilePath) -> bool:
    return Path(path).suffix.lower() in SOUND_SUFFIXES


def is_table(path: FilePath) -> bool:
    return not (is_sound(path) or is_array_file(path))


def read_signal(
    path: FilePath, columns: Sequence[str] = (), header: bool | None = None
) -> tuple[Layout, Iterator[Piece]]:
    """Open a sound file, an array or a table. ``columns`` picks channels by name or number."""
    if is_table(path):
        from pllonn.files.signals.tables import read_signal_table

        return read_signal_table(path, columns, header)
    if is_sound(path):
        from pllonn.files.signals.sounds import read_sound as read
    else:
        from pllonn.files.signals.arrays import read_signal_array as read
    layout, pieces = read(path)
    if not columns:
        return layout, pieces
    chosen = [find_channel(path, [], layout.channels, column) for column in columns]
    names = tuple(map(layout.name, chosen))
    if chosen != list(range(layout.channels)):
        # The weights still hold for a choice of channels, but the padding is no longer last.
        layout = replace(layout, passes=(Pass(0, layout.weights),) if layout.weights else ())
    layout = replace(layout, channels=len(chosen), names=names)
    return layout, (Piece(piece.samples[:, chosen]) for piece in pieces)


def find_channel(path: FilePath, names: Sequence[str], channels: int, wanted: str) -> int:
    """The place of a name, in any letter case, or of a channel's number."""
    numbers = [str(number + 1) for number in range(channels)]
    folded = [name.casefold() for name in names]
    for known, word in ((names, wanted), (folded, wanted.casefold()), (numbers, wanted)):
        if known.count(word) == 1:
            return known.index(word)
    choices = f"{', '.join(names[:channels])}, or " if names else ""
    raise InputError(f"{path}: has no one channel {wanted!r}; it has {choices}1 to {channels}")


def write_signal(path: FilePath, layout: Layout, pieces: Iterable[Piece]) -> None:
    """Write a WAV or CSV file, whole or not at all."""
    suffix = Path(path).suffix.lower()
    if suffix == ".wav":
        from pllonn.files.signals.sounds import write_sound as write
    elif suffix == ".csv":
        from pllonn.files.signals.csv_output import write_signal_table as write
    else:
        raise InputError(f"{path}: the output's name must end in .wav or .csv")
    write(path, layout, pieces)
