"""Opening users' files: gzip, and the names of formats that are not read."""

import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pllonn.errors import InputError
from pllonn.types import FilePath

# Text that would pass for a table, and so is known by the end of its name.
_FORMAT_OF_SUFFIX = {
    ".cnf .wcnf": "a DIMACS CNF formula",
    ".adjlist .multiline_adjlist": "an adjacency list",
    ".qplib": "a QPLIB problem",
    ".lp .mps": "an LP or MPS model",
    ".tsp .atsp": "a TSPLIB problem",
    ".dot .gv": "a Graphviz graph",
    ".metis": "a METIS graph",
    ".g6 .s6": "a graph6 or sparse6 graph",
    ".json .jsonl": "JSON",
    ".yaml .yml": "YAML",
    ".sdf .spef": "an SDF or SPEF timing file",
    ".xls": "an Excel 97-2003 workbook",
    ".ods .numbers .xlsb": "an OpenDocument, Numbers or binary Excel spreadsheet",
    ".pt .pth .safetensors": "a PyTorch or safetensors file",
}
_FORMAT_OF_START = {
    rb"PK\x03\x04": "a zip archive",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf": "compressed by bzip2, xz, zstd or 7-Zip",
    rb"(?s).{257}ustar": "a tar archive",
    rb"\x89HDF|MATLAB 7\.3": "an HDF5 or MATLAB 7.3 file",
    rb"MATLAB \d\.\d MAT": "a MATLAB file",
    rb"\x93NUMPY": "a numpy array",
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"PAR1\x15|ARROW1": "a Parquet or Feather table",
    rb"SQLite format": "an SQLite database",
    rb"\xd0\xcf\x11\xe0": "an Excel 97-2003 or other Office file",
    rb"%PDF-": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "a picture",
    rb"RIFF|fLaC|OggS": "a sound or media file",
}
_MARKUP_OF_START = {
    rb"(?i)\s*<(\?xml|!doctype|html|table|svg)": "XML or HTML",
    rb'\s*(\{\s*"|\[\s*[\[{])': "JSON",
    rb"(?i)\*vertices\s": "a Pajek network",
}


def unread_format(path: FilePath, name: str) -> InputError:
    """The refusal of a file in a format such as ``a zip archive``."""
    return InputError(f"{path}: is {name}, which is not read here; save it as CSV in UTF-8")


def suffix_of(path: FilePath) -> str:
    """The end of a file's name in lower case, without any ``.gz``."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def refuse_by_suffix(path: FilePath) -> None:
    """Refuse a file whose name says that it is no table."""
    for suffixes, name in _FORMAT_OF_SUFFIX.items():
        if suffix_of(path) in suffixes.split():
            raise unread_format(path, name)


def refuse_by_start(path: FilePath, start: bytes, *, markup: bool) -> None:
    """Refuse a file whose first bytes say that it is no table, nor ``markup`` that is wanted."""
    for mark, name in (_FORMAT_OF_START | ({} if markup else _MARKUP_OF_START)).items():
        if re.match(mark, start):
            raise unread_format(path, name)


@contextmanager
def open_bytes(path: FilePath) -> Iterator[Any]:
    """A file's bytes, unpacked if it is gzipped. ``peek`` shows how they start."""
    with Path(path).open("rb") as file:
        try:
            yield gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{path}: is a damaged gzip file: {error}") from error


@contextmanager
def parsing(path: FilePath, kind: str) -> Iterator[None]:
    """Report whatever a library's parser raises as a file that is not of this ``kind``."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{path}: is damaged, or is not {kind}: {error}") from error
