"""Arrays saved by numpy, scipy and MATLAB, and in MNIST's idx and Matrix Market formats."""

import io
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from pllonn.errors import InputError
from pllonn.files.opening import open_bytes, parsing, suffix_of
from pllonn.types import FilePath

MAX_ARRAY_VALUES = 2**27
_MAX_BYTES = 8 * MAX_ARRAY_VALUES + 2**20
_IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}
# Version 4 has no mark: a type, two sizes, whether it is complex, and a name with its length.
_MATLAB_4 = re.compile(rb"(?s)[\0-\x34]\0{3}.{8}[\0\1]\0{3}[\2-\x40]\0{3}[A-Za-z]")
Arrays = dict[str, Any]


def is_array_file(path: FilePath) -> bool:
    """Whether ``read_arrays`` knows this file's format."""
    return _format(path) is not None


def read_arrays(path: FilePath) -> Arrays:
    """Each array by name, as it was saved: dense or sparse, of numbers or not.

    Nothing is unpickled. A format that holds a single array gives it an empty name.
    """
    if not (found := _format(path)):
        raise InputError(f"{path}: is not a numpy, MATLAB, idx or Matrix Market file")
    kind, load = found
    with open_bytes(path) as file, parsing(path, kind):
        if not isinstance(file, io.BufferedReader):
            file = io.BytesIO(file.read(_MAX_BYTES + 1))
        _limit(path, file.seek(0, io.SEEK_END), _MAX_BYTES)
        file.seek(0)
        return load(path, file)


def read_array(path: FilePath, name: str = "", *, dense: bool = True) -> Any:
    """The file's one array of numbers, or the one of this ``name`` among several."""
    return read_named_array(path, name, dense=dense)[1]


def read_named_array(path: FilePath, name: str, *, dense: bool = True) -> tuple[str, Any]:
    """The same with its full name, such as ``delay_ps`` for ``delay``."""
    arrays = {key: array for key, array in read_arrays(path).items() if array.dtype.kind in "biufc"}
    # Settings are often saved beside the data.
    large = [key for key, array in arrays.items() if math.prod(array.shape) > 1] or list(arrays)
    exact = [key for key in arrays if key.lower() == name]
    keys = exact or [key for key in large if key.lower().startswith(name)] or large
    if len(keys) > 1:
        choice = f"name one {name!r}, or " if name else ""
        raise InputError(f"{path}: holds the arrays {', '.join(keys)}; {choice}save one alone")
    if not keys:
        raise InputError(f"{path}: must hold only finite real numbers")
    return keys[0], checked(path, arrays[keys[0]], dense=dense)


def checked(path: FilePath, array: Any, *, dense: bool = True, nan: bool = False) -> Any:
    """The array, if it is real, finite or an allowed NaN, and not empty; ``dense`` fills it in."""
    if dense:
        _limit(path, math.prod(array.shape))
    if not math.prod(array.shape):
        raise InputError(f"{path}: is empty")
    is_sparse = not isinstance(array, np.ndarray)
    values = array.tocoo().data if is_sparse else array
    if array.dtype.kind not in "biuf" or (np.isinf(values) if nan else ~np.isfinite(values)).any():
        raise InputError(f"{path}: must hold only finite real numbers")
    return array.toarray() if is_sparse and dense else array


def _limit(path: FilePath, count: int, most: int = MAX_ARRAY_VALUES) -> None:
    if count > most:
        raise InputError(f"{path}: is too large: an array may have {MAX_ARRAY_VALUES:,} values")


def _npy(path: FilePath, file: Any) -> Arrays:
    return {"": np.lib.format.read_array(file)}


def _npz(path: FilePath, file: Any) -> Arrays:
    with np.load(file) as members:
        _limit(path, sum(member.file_size for member in members.zip.infolist()), _MAX_BYTES)
        if not {"format", "shape", "data"} <= set(members):
            return {name: np.asarray(members[name]) for name in members}
    from scipy.sparse import load_npz

    file.seek(0)
    return {"": load_npz(file)}


def _matlab(path: FilePath, file: Any) -> Arrays:
    from scipy.io import loadmat, whosmat

    _limit(path, sum(math.prod(shape) for _, shape, kind in whosmat(file) if kind != "sparse"))
    return {name: array for name, array in loadmat(file).items() if not name.startswith("__")}


def _matrix_market(path: FilePath, file: Any) -> Arrays:
    from scipy.io import mminfo, mmread

    # scipy's reader may touch its stream after an error, when the file would be closed.
    text = file.read().removeprefix(b"\xef\xbb\xbf")
    _limit(path, mminfo(io.BytesIO(text))[2])
    return {"": mmread(io.BytesIO(text))}


def _idx(path: FilePath, file: Any) -> Arrays:
    *_, kind, axes = file.read(4)
    shape = np.frombuffer(file.read(4 * axes), ">u4").tolist()
    values = np.frombuffer(file.read(), _IDX_TYPES[kind]).reshape(shape)
    return {"": values.astype(values.dtype.newbyteorder("="))}


def _format(path: FilePath) -> tuple[str, Callable[[FilePath, Any], Arrays]] | None:
    """The first bytes decide, because text files end in .mat too. A pipe is left unread."""
    if not Path(path).is_file():
        return None
    with open_bytes(path) as file:
        start, suffix = file.read(32), suffix_of(path)
    if start.startswith(b"\x93NUMPY") or suffix == ".npy":
        return "a .npy array of numbers", _npy
    if suffix == ".npz":
        return "a .npz file of numbers", _npz
    if start.startswith(b"MATLAB 5.0 MAT") or _MATLAB_4.match(start):
        return "a MATLAB file", _matlab
    if re.match(rb"(\xef\xbb\xbf)?%%?MatrixMarket", start):
        return "a whole Matrix Market file", _matrix_market
    if re.match(rb"\0\0[\x08\x09\x0b-\x0e][\x01-\x04]", start):
        return "a whole idx file", _idx
    return None
