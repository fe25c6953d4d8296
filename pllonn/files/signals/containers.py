"""What a sound file's container promises. libsndfile reads a damaged one without a word."""

import io
import re
from dataclasses import dataclass
from typing import Any, BinaryIO, Literal

from pllonn.errors import InputError
from pllonn.types import FilePath

# A program that writes to a pipe cannot go back for the size, and leaves one just by these.
_NO_SIZE = (0x7F000000, 2**31, 2**32, 2**63, 2**64)
# A chunk's name or a tag's, perhaps after bytes that align it.
_TAG = re.compile(rb"(?s)\0*\Z|(.?|\0*)([\w ]{4}|ID3|TAG)")
# What scipy writes for numpy's default integers.
_INT64 = re.compile(rb"(?s)\x01\0.{12}\x40\0")
_OGG_FIRST, _OGG_LAST = 2, 4


@dataclass(frozen=True)
class _Form:
    """How the chunks of one family of files are laid out, in bytes."""

    first: int = 12
    name: int = 4
    size: int = 4
    alignment: int = 2
    order: Literal["little", "big"] = "little"
    samples: bytes = b"data"
    counted: int = 0  # Bytes of a chunk's heading that its size includes.


_FORMS = {
    b"RIFF": _Form(),
    b"RF64": _Form(),
    b"RIFX": _Form(order="big"),
    b"FORM": _Form(order="big", samples=b"SSND"),
    b"riff": _Form(first=40, name=16, size=8, alignment=8, counted=24),
}


class Container(io.FileIO):
    """A sound file, which reads as if a size that its header lacks had been filled in.

    Attributes:
        missing: Bytes of samples that the header announces and the file does not hold.
        patches: The bytes that are filled in, by their place.
        estimated: The count of frames is a guess, as in an MP3 file that does not state it.
    """

    def __init__(self, path: FilePath) -> None:
        super().__init__(path)
        self.missing, self.estimated = 0, False
        self.patches: dict[int, bytes] = {}
        try:
            self._inspect(path)
        except BaseException:
            self.close()
            raise
        self.seek(0)

    def readinto(self, buffer: Any) -> int:
        start, count = self.tell(), super().readinto(buffer)
        for place, patch in self.patches.items():
            for index, byte in enumerate(patch, place - start):
                if 0 <= index < count:
                    memoryview(buffer)[index] = byte
        return count

    def _inspect(self, path: FilePath) -> None:
        if not self.seekable():
            raise InputError(f"{path}: sound cannot be read from a pipe; save it as a file")
        end, start = self.seek(0, io.SEEK_END), _read(self, 0, 10)
        if start[:4] in _FORMS:
            self._inspect_chunks(path, _FORMS[start[:4]], end)
        elif start.startswith(b"OggS"):
            _check_pages(path, self, end)
        else:
            tag = 10 + sum(byte << 7 * (3 - i) for i, byte in enumerate(start[6:]))
            frame = _read(self, tag if start.startswith(b"ID3") else 0, 48)
            self.estimated = not re.search(rb"^fLaC|Xing|Info", frame)

    def _inspect_chunks(self, path: FilePath, form: _Form, end: int) -> None:
        place, long_size = form.first, None
        while (body := place + form.name + form.size) <= end:
            heading = _read(self, place, body - place)
            size = max(0, int.from_bytes(heading[form.name :], form.order) - form.counted)
            if heading.startswith(form.samples):
                break
            if heading.startswith(b"fmt ") and _INT64.match(_read(self, body, 16)):
                raise InputError(
                    f"{path}: is a WAV file of 64-bit integers, which is not read here; "
                    "save its samples as int16, int32 or floats"
                )
            if heading.startswith(b"ds64"):
                long_size = body + 8
            place = body + size + -size % form.alignment
        else:
            return
        field, width = (long_size, 8) if long_size else (body - form.size, form.size)
        if long_size:
            size = int.from_bytes(_read(self, field, width), form.order)
        whole = int.from_bytes(_read(self, form.name, form.size), form.order) + 8 == end
        tagged = _TAG.match(_read(self, min(body + size, end), 4096))
        if not (size or (whole and tagged)) or any(abs(size - mark) <= 2**16 for mark in _NO_SIZE):
            if (held := end - body + form.counted) >= 256**width:
                raise InputError(f"{path}: is too long for its format; save it as RF64 or FLAC")
            self.patches[field] = held.to_bytes(width, form.order)
        elif body + size > end:
            self.missing = body + size - end
        elif not (whole or tagged):
            raise InputError(
                f"{path}: has {end - body - size:,} bytes more than its header announces, so its "
                "recording may not have been closed; repair it in a sound editor"
            )


def _check_pages(path: FilePath, file: BinaryIO, end: int) -> None:
    """An Ogg stream marks its first and last pages, and libsndfile reads only one stream."""
    place, flags = 0, 0
    while len(page := _read(file, place, 282)) > 27 and page.startswith(b"OggS"):
        if flags & _OGG_LAST and page[5] & _OGG_FIRST:
            raise InputError(f"{path}: holds several Ogg streams in a row; save them as one")
        place, flags = place + 27 + page[26] + sum(page[27 : 27 + page[26]]), page[5]
    if place > end or not flags & _OGG_LAST:
        raise InputError(f"{path}: is cut short or damaged: its Ogg stream has no last page")


def _read(file: BinaryIO, place: int, count: int) -> bytes:
    file.seek(place)
    return file.read(count)
