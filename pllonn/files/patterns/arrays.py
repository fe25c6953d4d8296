"""Patterns, and their classes, in the array files of numpy, MATLAB and MNIST."""

import math
import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pllonn.errors import InputError
from pllonn.files.arrays import Arrays, checked, read_array, read_arrays
from pllonn.files.patterns.contents import CLASS_TITLES, Contents, Request, as_label

_PATTERN_TITLES = ("patterns", "probes", "images", "x", "data")


def is_idx(path: Path) -> bool:
    """Whether this is named as MNIST's files are."""
    return bool(re.search(r"(?i)(idx\d?|ubyte)(\.gz)?$", path.name))


def is_idx_labels(path: Path) -> bool:
    """Whether this is MNIST's file of labels, which is read with its pictures."""
    return bool(re.search(r"labels[-.]idx1", path.name))


def read_array_file(path: Path, request: Request) -> Contents:
    found = read_arrays(path)
    stem = re.sub(r"images([-.])idx3", r"labels\1idx1", path.name).removesuffix(".gz")
    for twin in (path.with_name(stem), path.with_name(f"{stem}.gz")):
        if is_idx_labels(twin) and not is_idx_labels(path) and twin.exists() and "" in found:
            found = {"images": found[""], "labels": read_array(twin)}
    titled = {title.lower(): array for title, array in found.items()}
    # Settings are often saved beside the data.
    arrays = {title: each for title, each in found.items() if math.prod(each.shape) > 1} or found
    if len(arrays) > 1 and len({array.shape for array in arrays.values()}) == 1:
        return _one_in_each(path, arrays, request)
    names = titled.get("names")
    classes = next((titled[title] for title in (*CLASS_TITLES, "y") if title in titled), None)
    rest = [each for each in arrays.values() if each is not names and each is not classes]
    rest = [each for each in rest if any(each is titled.get(t) for t in _PATTERN_TITLES)] or rest
    if len(arrays) == 1 and not rest:
        rest, names, classes = list(arrays.values()), None, None
    elif len(rest) == 2 and classes is None:
        small, large = sorted(rest, key=lambda array: math.prod(array.shape))
        if large.ndim > 1 and math.prod(small.shape) == large.shape[0]:
            rest, classes = [large], small
    if len(rest) != 1:
        raise InputError(
            f"{path}: holds {', '.join(list(arrays)[:8]) or 'no arrays'}; "
            "call the array to read 'patterns', and any classes 'labels'"
        )
    values = _as_pictures(path, checked(path, rest[0], nan=True), request)
    names, classes = (_labels(path, each, len(values)) for each in (names, classes))
    return Contents(path, values, names or classes, classes)


def _one_in_each(path: Path, arrays: Arrays, request: Request) -> Contents:
    """Arrays of one shape are a pattern each, unless they are stacks or their rows fit."""
    parts, names = [], []
    for title, array in arrays.items():
        values = checked(path, array, nan=True)
        if values.ndim == 2 and 1 not in values.shape and values.shape[1] not in request.layouts:
            values = values[None]
        parts.append(part := _as_pictures(path, values, request))
        names += [title + f"-{n + 1}" * (len(part) > 1) for n in range(len(part))]
    return Contents(path, np.concatenate(parts), names)


def _labels(path: Path, array: NDArray | None, count: int) -> list[str] | None:
    if array is None:
        return None
    if not isinstance(array, np.ndarray) or array.size != count:
        size = " by ".join(map(str, array.shape or (1,)))
        raise InputError(f"{path}: has {size} labels or names for {count} patterns")
    # In MATLAB's cell arrays, each item is an array too.
    return ["".join(map(as_label, np.ravel(item).tolist())) for item in array.ravel()]


def _as_pictures(path: Path, array: NDArray, request: Request) -> NDArray:
    if array.ndim in (2, 4) and array.shape[-1] == 1:
        array = array[..., 0]  # A column vector, or pictures with one channel.
    if not 1 <= array.ndim <= 3:
        raise InputError(f"{path}: must be (count, neurons) or (count, height, width)")
    if array.ndim == 2 and array.shape not in request.layouts.values():
        return array[:, None]
    return array.reshape((1,) * (3 - array.ndim) + array.shape)
