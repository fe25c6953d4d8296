"""Reading one file of any kind, and turning its greys or numbers into black and white."""

import math
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pllonn.design import MAX_NEURONS
from pllonn.errors import InputError
from pllonn.files.arrays import is_array_file
from pllonn.files.network_file import is_network_file
from pllonn.files.opening import suffix_of
from pllonn.files.patterns.arrays import is_idx, is_idx_labels, read_array_file
from pllonn.files.patterns.contents import Contents, Request
from pllonn.files.patterns.drawings import is_drawing, read_drawing
from pllonn.files.patterns.fonts import is_font, read_glyphs
from pllonn.files.patterns.images import picture_suffixes, read_greys
from pllonn.files.patterns.rows import read_rows
from pllonn.files.tables.lines import read_lines
from pllonn.files.tables.sheets import Sheet
from pllonn.patterns import SIZE_LIMITS, as_spins, describe_shape
from pllonn.patterns.pictures import Fitting, MaskFitting
from pllonn.types import Spins

_ARRAY_SUFFIXES = {".npy", ".npz", ".mat"}
_TEXT_SUFFIXES = {".csv", ".tsv", ".txt", ".dat", ".xlsx"}
_UNREAD = {
    ".pcf": "a PCF font; pcf2bdf makes a BDF font of it",
    ".svg": "an SVG drawing; save it as PNG",
    ".pdf": "a PDF document; save its pictures as PNG",
}
# A text file is judged a drawing or a table by so many lines.
_HEAD_LINES = 200


def holds_patterns(path: Path) -> bool:
    """Whether a file that lies in a folder is one to read."""
    if suffix_of(path) in _ARRAY_SUFFIXES or is_idx(path):
        return not (is_idx_labels(path) or is_network_file(path))
    return is_font(path) or suffix_of(path) in picture_suffixes() | _TEXT_SUFFIXES


def read_file(path: Path, request: Request) -> Contents:
    """A file's patterns, as ±1, with 0 for an unknown pixel."""
    if not path.is_file():
        raise InputError(f"{path}: is not a regular file")
    if not path.stat().st_size:
        raise InputError(f"{path}: is empty")
    if unread := _UNREAD.get(suffix_of(path)):
        raise InputError(f"{path}: is {unread}")
    fitting = request.fitting
    if suffix_of(path) in picture_suffixes():
        return _read_frames(path, fitting)
    if is_font(path):
        content = read_glyphs(path, request)
    elif is_array_file(path):
        content = read_array_file(path, request)
    else:
        content = _read_text(path, request)
    values = content.values
    if values.shape[1] == 1 and (shape := request.layouts.get(values.shape[2])):
        values = values.reshape(-1, *shape)
    _check_size(path, fitting.shape or values.shape[1:], content.note)
    if not is_font(path):
        content = replace(content, source_shape=(values.shape[1], values.shape[2]))
    pictures = is_font(path) or is_idx(path) or (request.greys and values.shape[1] > 1)
    if values.dtype.kind != "f" or not (unknown := np.isnan(values)).any():
        return replace(content, values=_fit_values(path, values, fitting, pictures))
    white = np.min(values, where=~unknown, initial=0)
    spins = _fit_values(path, np.where(unknown, white, values), fitting, pictures)
    mask = _fit_values(path, unknown, MaskFitting(fitting.shape), pictures)
    return replace(content, values=spins * (mask < 0))


def _read_text(path: Path, request: Request) -> Contents:
    lines = read_lines(path)
    head = list(islice(lines, _HEAD_LINES))
    if is_drawing(head):
        return read_drawing(path, chain(head, lines), request)
    return read_rows(Sheet(path, chain(head, lines), unknown=request.partial), request)


def _read_frames(path: Path, fitting: Fitting) -> Contents:
    frames: list[Spins] = []
    for greys in read_greys(path):
        _check_size(path, fitting.shape or greys.shape)
        frames.append(fitting.apply(greys))
        if frames[-1].shape != frames[0].shape:
            raise InputError(f"{path}: its frames differ in size")
    return Contents(path, np.stack(frames), source_shape=(greys.shape[0], greys.shape[1]))


def _check_size(path: Path, shape: tuple[int, ...], note: str | None = None) -> None:
    if not 0 < math.prod(shape) <= MAX_NEURONS:
        raise InputError(
            f"{path}: is {describe_shape((shape[0], shape[1]))}, and a network may have "
            f"{SIZE_LIMITS}; `train --size WxH` scales pictures" + f". {note}" * bool(note)
        )


def _fit_values(path: Path, values: NDArray, fitting: Fitting, pictures: bool) -> Spins:
    """Unlike in a picture, the larger of two numbers is the blacker.

    Greys need a threshold unless they are known to be ``pictures``, or a slip would pass for one.
    """
    scaled = fitting.shape not in (None, values.shape[1:])
    if scaled and fitting.shape and values.shape[1] == 1 < fitting.shape[0]:
        raise InputError(
            f"{path}: has flat patterns of {values.shape[2]} values; to scale them, "
            "give the size that they have with `train --shape WxH`"
        )
    top = values.max()
    try:
        black_or_white = top == 255 and ((values == 0) | (values == 255)).all()
        spins = as_spins(values > 0 if black_or_white else values)
    except InputError as error:
        if (fitting.threshold is None and not pictures) or values.min() < 0 or top > 255:
            hint = "; `train --threshold LEVEL` takes ink from 0 to 255" * bool(values.min() >= 0)
            raise InputError(f"{path}: {error}{hint}") from error
    else:
        if not scaled:
            return spins
        values, top = spins > 0, 1
    full = np.float32(255 if top <= 1 else 1)
    return np.stack([fitting.apply(255 - full * picture.astype(np.float32)) for picture in values])
