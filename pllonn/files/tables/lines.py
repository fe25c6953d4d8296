"""The one decoder: a file of any length as numbered lines of text."""

import io
import logging
import re
from collections.abc import Iterator
from typing import Any

from pllonn.errors import InputError
from pllonn.files.opening import open_bytes, refuse_by_start, suffix_of, unread_format
from pllonn.files.workbooks import WORKBOOK_SUFFIXES, workbook_lines
from pllonn.types import FilePath

Line = tuple[int, str]

MAX_LINE_LENGTH = 4_000_000
_CHUNK_BYTES = 1 << 18


def read_lines(path: FilePath, *, markup: bool = False) -> Iterator[Line]:
    """Each line with its number, from 1. XML and the like are refused, unless ``markup``."""
    with open_bytes(path) as file:
        if suffix_of(path) in WORKBOOK_SUFFIXES:
            yield from enumerate(workbook_lines(path, file), 1)
            return
        refuse_by_start(path, file.peek(512), markup=markup)
        number, rest = 1, ""
        line_ends = io.IncrementalNewlineDecoder(None, translate=True)
        for text in _decoded(path, file):
            *lines, rest = (rest + line_ends.decode(text)).split("\n")
            yield from enumerate(lines, number)
            number += len(lines)
            if len(rest) > MAX_LINE_LENGTH:
                raise InputError(f"{path}: line {number} is over {MAX_LINE_LENGTH:,} characters")
        if rest:
            yield number, rest


def _decoded(path: FilePath, file: Any) -> Iterator[str]:
    known: list[str] = []
    while chunk := bytearray(file.read(_CHUNK_BYTES)):
        # End on a whole character, in UTF-8 and UTF-16 alike.
        while chunk[-1] > 127 and len(chunk) < 2 * _CHUNK_BYTES and (more := file.read(2)):
            chunk += more
        if chunk.isascii() and not known:
            text = chunk.decode()  # Spares the import.
        else:
            from bs4.dammit import UnicodeDammit

            # Its warning says that characters were replaced, but we refuse such a file.
            logging.getLogger("bs4.dammit").setLevel(logging.ERROR)
            decoded = UnicodeDammit(bytes(chunk), known, user_encodings=["utf-8", "cp1252"])
            text, known = decoded.unicode_markup or "", [decoded.original_encoding or ""]
            if decoded.contains_replacement_characters or not re.search("utf|1252", known[0]):
                text = "\0"
        if "\0" in text:
            raise unread_format(path, "binary, or text other than UTF-8, UTF-16 and Windows-1252")
        yield text
