"""What is asked of a file of patterns, and what it gives."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from numpy.typing import NDArray

from pllonn.files.tables.cells import to_number
from pllonn.patterns.pictures import Fitting
from pllonn.types import Shape

# What the columns of a table, or the arrays of a file, that hold classes are called.
CLASS_TITLES = ("label", "labels", "class", "classes", "category", "digit", "target", "targets")


@dataclass(frozen=True)
class Request:
    """How files are to be read.

    Attributes:
        shape: The size of the finished patterns, if it is known.
        chars: The characters to take from a font.
        stored_chars: Those that a network stores, whose cell the others share.
        alone: One file is all that there is to read.
        greys: Numbers that have a height and a width are grey pictures, as a classifier's are.
        partial: The patterns are probes, so a table may have unknown pixels.
    """

    fitting: Fitting
    shape: Shape | None
    header: bool | None
    chars: str = ""
    stored_chars: str = ""
    alone: bool = False
    greys: bool = False
    partial: bool = False

    @property
    def layouts(self) -> dict[int, Shape]:
        """The shapes that a file's patterns may have, before scaling or after, by their pixels."""
        return {math.prod(each): each for each in (self.fitting.source_shape, self.shape) if each}


@dataclass(frozen=True)
class Contents:
    """The patterns of one file, as (count, height, width), with any names and classes it gives."""

    path: Path
    values: NDArray
    labels: Sequence[str] | None = None
    classes: Sequence[str] | None = None
    note: str | None = None
    source_shape: Shape | None = None

    @property
    def shape(self) -> Shape:
        return self.values.shape[1], self.values.shape[2]

    @property
    def stem(self) -> str:
        return Path(self.path.stem).stem if self.path.suffix.lower() == ".gz" else self.path.stem

    def names(self) -> list[str]:
        stem, labels = self.stem, self.labels or [""] * len(self.values)
        return [label or stem + f"-{n}" * (len(labels) > 1) for n, label in enumerate(labels, 1)]


def as_label(cell: object) -> str:
    """A name or class as text. Programs that write every number as a float write 7 as 7.0."""
    text = (cell.decode("latin-1") if isinstance(cell, bytes) else str(cell)).strip()
    text = unicodedata.normalize("NFC", text)  # macOS stores accents apart.
    number = to_number(text) if "." in text or "," in text or not text.isascii() else None
    return f"{number:.0f}" if number is not None and number.is_integer() else text
