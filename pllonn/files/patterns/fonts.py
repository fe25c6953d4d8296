"""Glyphs of a BDF, TrueType or OpenType font, all in one cell.

Pillow's BDF reader keeps only the first 256 code points, so this one follows Adobe's BDF 2.1.
"""

import io
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pllonn.errors import InputError
from pllonn.files.opening import open_bytes, parsing, suffix_of
from pllonn.files.patterns.contents import Contents, Request
from pllonn.files.tables.lines import read_lines

MAX_CELL_SIDE = 1024
MAX_FONT_BYTES = 2**28
MAX_CHARACTERS = 8192
# Pixels to the em at which outlines are drawn: to be used as they are, and to be scaled.
EM, FINE_EM = 16, 128
_SUFFIXES = {".bdf", ".ttf", ".otf", ".ttc", ".woff"}

_Box = tuple[int, int, int, int]  # Width, height, and the lower left corner's x and y.
_Glyphs = dict[str, tuple[NDArray[np.uint8], _Box]]


def is_font(path: Path) -> bool:
    return suffix_of(path) in _SUFFIXES


def expand_ranges(chars: str) -> str:
    """``A-D7`` is ``ABCD7``. A hyphen that does not join two characters in order is itself."""

    def spell_out(found: re.Match[str]) -> str:
        if found[1] > found[2] and (found[1] + found[2]).isalnum():
            raise InputError(f"the range of characters {found[0]} runs backwards")
        return "".join(map(chr, range(ord(found[1]), ord(found[2]) + 1))) or found[0]

    return "".join(dict.fromkeys(re.sub(r"(.)-(.)", spell_out, chars)))


def read_glyphs(path: Path, request: Request) -> Contents:
    """Ink from 0 to 255. The cell holds the stored characters too, so that probes fit."""
    if not (chars := request.chars):
        raise InputError(f"{path}: is a font, so name its characters, as in --chars A-Z")
    if len(chars) > MAX_CHARACTERS:
        raise InputError(f"{path}: at most {MAX_CHARACTERS:,} characters may be taken from a font")
    wanted = set(chars + request.stored_chars)
    if suffix_of(path) == ".bdf":
        glyphs, cell = _read_bitmaps(path, wanted)
        boxes, margin = [cell], 0
    else:
        em = FINE_EM if request.fitting.shape else EM
        glyphs, boxes, margin = _draw_outlines(path, wanted, em), [], em // EM
    if missing := "".join(char for char in chars if char not in glyphs):
        raise InputError(f"{path}: has no glyph for {missing[:40]!r}")
    inked = {char: _trimmed(*glyph) for char, glyph in glyphs.items() if glyph[0].any()}
    corners = np.array(boxes + [box for _, box in inked.values()] or [(0, 0, 0, 0)])
    left, bottom = corners[:, 2:].min(axis=0) - margin
    right, top = (corners[:, 2:] + corners[:, :2]).max(axis=0) + margin
    if max(right - left, top - bottom) > MAX_CELL_SIDE:
        raise InputError(f"{path}: its glyphs need a cell with sides of over {MAX_CELL_SIDE:,}")
    cells = np.zeros((len(chars), top - bottom, right - left), np.uint8)
    for char, picture in zip(chars, cells, strict=True):
        if char in inked:
            ink, (width, height, x, y) = inked[char]
            picture[top - y - height : top - y, x - left : x - left + width] = ink
    return Contents(path, cells, tuple(chars), tuple(chars))


def _trimmed(ink: NDArray[np.uint8], box: _Box) -> tuple[NDArray[np.uint8], _Box]:
    rows, columns = np.nonzero(ink)
    ink = ink[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    return ink, (*ink.shape[::-1], box[2] + columns.min(), box[3] + box[1] - 1 - rows.max())


def _draw_outlines(path: Path, wanted: set[str], em: int) -> _Glyphs:
    """Each glyph on the base line, centred."""
    from fontTools.ttLib import TTFont
    from PIL import Image, ImageDraw, ImageFont

    glyphs: _Glyphs = {}
    with open_bytes(path) as file, parsing(path, "a TrueType or OpenType font"):
        content = file.read(MAX_FONT_BYTES)
        font = ImageFont.truetype(io.BytesIO(content), em, layout_engine=ImageFont.Layout.BASIC)
        # Pillow draws a box for a character that the font lacks, and does not say so.
        codes = TTFont(io.BytesIO(content), fontNumber=0, lazy=True).getBestCmap() or {}
        for char in (char for char in wanted if ord(char) in codes):
            left, top, right, bottom = map(int, font.getbbox(char, anchor="ms"))
            picture = Image.new("L", (right - left, bottom - top))
            ImageDraw.Draw(picture).text((-left, -top), char, 255, font, anchor="ms")
            glyphs[char] = np.asarray(picture), (*picture.size, left, -bottom)
    return glyphs


def _read_bitmaps(path: Path, wanted: set[str]) -> tuple[_Glyphs, _Box]:
    """The glyphs and the font's bounding box, which in many fonts does not bound them."""
    lines = ((number, line.split()) for number, line in read_lines(path) if line.strip())
    found, codes = {}, set(map(ord, wanted))
    cell = box = code = None
    for number, (keyword, *values) in lines:
        try:
            if keyword == "FONTBOUNDINGBOX":
                cell = _box(values)
            elif keyword == "ENCODING":
                code, box = int(values[0]), None
            elif keyword == "BBX" and code in codes:
                box = _box(values)
            elif keyword == "BITMAP" and code in codes:
                if cell is None or box is None:
                    raise ValueError("a bitmap comes before FONTBOUNDINGBOX or BBX")
                found[chr(code)] = _bitmap(lines, box) * np.uint8(255), box
        except (ValueError, IndexError) as error:
            raise InputError(f"{path}: is damaged at line {number}: {error}") from error
    if cell is None:
        raise InputError(f"{path}: is not a BDF font, as it has no FONTBOUNDINGBOX")
    return found, cell


def _box(values: list[str]) -> _Box:
    width, height, left, bottom = map(int, values)
    if not (0 <= width <= MAX_CELL_SIDE and 0 <= height <= MAX_CELL_SIDE):
        raise ValueError(f"a box may have sides of up to {MAX_CELL_SIDE}, not {width}x{height}")
    return width, height, left, bottom


def _bitmap(lines: Iterator[tuple[int, list[str]]], box: _Box) -> NDArray[np.uint8]:
    width, height = box[:2]
    rows = []
    for _, (word, *_rest) in lines:
        if word == "ENDCHAR":
            break
        rows.append(np.unpackbits(np.frombuffer(bytes.fromhex(word), np.uint8))[:width])
    if width and [len(row) for row in rows] != [width] * height:
        raise ValueError(f"the bitmap is not {width}x{height}, as its BBX says")
    return np.array(rows, np.uint8).reshape(height, width)
