"""The network file: an .npz of ``weights``, ``patterns`` and a JSON ``header``. No pickle.

A feature adds an optional member or header key, which is written only by networks that use it.
A reader refuses any that it does not know, as a network without it would give other answers.
"""

import json
import zipfile
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pllonn.atomic import refuse_foreign, replacing
from pllonn.design import MAX_NEURONS
from pllonn.errors import InputError, require_within
from pllonn.types import FilePath

FORMAT = "pllonn network"
VERSION = 2
MAX_UNPACKED_BYTES = 2**29
# A sparse matrix is stored as its values, and a member NAME_wires of their rows and columns.
_ARRAYS = {
    *("weights", "patterns", "weights_wires", "delays", "delays_wires", "feedback"),
    *("hidden_starts", "codewords", "examples", "example_labels"),
}
_KEYS = {
    *("format", "version", "weight_bits", "names", "shape", "rule", "resize", "threshold"),
    *("quantisation_error", "classes", "source_shape", "biases", "release"),
}
_REQUIRED_MEMBERS = {"header.npy", "weights.npy", "patterns.npy"}
# What zipfile, numpy and json raise on damaged content.
DAMAGE = (
    ValueError,
    TypeError,
    LookupError,
    EOFError,
    RuntimeError,
    zipfile.BadZipFile,
    zlib.error,
)


def is_network_file(path: FilePath) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return set(archive.namelist()) >= _REQUIRED_MEMBERS
    except DAMAGE:
        return False


def check_replaceable(path: FilePath) -> None:
    """A network may replace an older network, but no other file."""
    refuse_foreign([path], is_network_file, "a network file")


def write_network(path: FilePath, header: dict[str, Any], arrays: dict[str, Any]) -> None:
    check_replaceable(path)
    text = json.dumps({"format": FORMAT, "version": VERSION, **header})
    for name, matrix in list(arrays.items()):
        if hasattr(matrix, "nnz"):
            entries = matrix.tocoo()
            arrays = arrays | {name: entries.data, f"{name}_wires": np.int32(entries.coords)}
    if sum(array.nbytes for array in arrays.values()) > MAX_UNPACKED_BYTES:
        raise InputError(f"{path}: a network file may hold {MAX_UNPACKED_BYTES >> 20} MiB")
    # Given a name instead of a file, numpy would add ".npz" to it.
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, header=np.array(text), **arrays)


def stored_matrix(arrays: dict[str, NDArray], name: str, neurons: int) -> Any:
    """The member of this name as it was given to ``write_network``, or ``None``."""
    if (wires := arrays.get(f"{name}_wires")) is None:
        return arrays.get(name)
    from scipy import sparse

    require_within("the number of neurons", neurons, 2, MAX_NEURONS)
    return sparse.csr_array((arrays[name], tuple(wires)), (neurons, neurons))


def read_network(path: FilePath) -> tuple[dict[str, Any], dict[str, NDArray]]:
    """The header and the arrays. Version 1 is version 2 without its optional keys."""
    if not is_network_file(path):
        raise InputError(
            f"{path}: is not a network file, or is cut short; `pllonn train` makes one"
        )
    try:
        with np.load(path, allow_pickle=False) as archive:
            if sum(member.file_size for member in archive.zip.infolist()) > MAX_UNPACKED_BYTES:
                raise ValueError(f"it unpacks to over {MAX_UNPACKED_BYTES >> 20} MiB")
            header = json.loads(str(archive["header"]))
            unknown = sorted({*archive.files} - _ARRAYS - {"header"} | {*header} - _KEYS)
            if (version := header["version"]) > VERSION:
                novelty = f"has format version {version}, and this pllonn reads up to {VERSION}"
            elif version > 1 and unknown:  # Version 1 let users keep their own notes in the file.
                novelty = f"holds {unknown[0]!r}, which this pllonn does not know"
            else:
                return header, {name: archive[name] for name in archive.files if name in _ARRAYS}
    except (*DAMAGE, OSError, MemoryError) as error:
        raise InputError(f"{path}: is damaged: {error}") from error
    raise InputError(f"{path}: {novelty}; upgrade it")
