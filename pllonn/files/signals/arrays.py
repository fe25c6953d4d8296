"""Signals in arrays that numpy or MATLAB saved."""

from collections.abc import Iterator

from numpy.typing import NDArray

from pllonn.errors import InputError
from pllonn.files.arrays import read_array
from pllonn.files.signals import MAX_COLUMNS, PIECE_FRAMES, Layout, Piece
from pllonn.types import FilePath


def _read_samples(path: FilePath) -> NDArray:
    """(frames, channels). MATLAB has no vectors, so a single row is one channel too."""
    values = read_array(path).squeeze()
    if values.ndim > 2:
        raise InputError(f"{path}: must be frames by channels, not of shape {values.shape}")
    return values if values.ndim == 2 else values.reshape(-1, 1)


def read_signal_array(path: FilePath) -> tuple[Layout, Iterator[Piece]]:
    frames, channels = (values := _read_samples(path)).shape
    if channels > MAX_COLUMNS:
        raise InputError(f"{path}: has over {MAX_COLUMNS} columns; a signal runs down the columns")
    starts = range(0, frames, PIECE_FRAMES)
    pieces = (Piece(values[first : first + PIECE_FRAMES].astype(float)) for first in starts)
    return Layout(channels, frames), pieces


def read_waveforms(path: FilePath, layout: str | None) -> NDArray:
    """(templates, samples). Without a ``layout``, three columns or more lie in rows."""
    values = _read_samples(path)
    return values if layout == "rows" or (not layout and values.shape[1] > 2) else values.T
