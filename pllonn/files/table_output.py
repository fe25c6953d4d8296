"""Writing tables: CSV files, and Markdown for reports and the terminal."""

import csv
import re
from collections.abc import Iterable, Sequence

from pllonn.atomic import replacing
from pllonn.files.tables.cells import to_number
from pllonn.types import FilePath


def as_text(cell: object) -> object:
    """Keep a spreadsheet from running a user's text as a formula."""
    risky = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if risky and to_number(str(cell)) is None else cell


def write_csv(path: FilePath, header: Sequence[str] | None, rows: Iterable[Iterable]) -> None:
    """Write a CSV file, whole or not at all. ``None`` gives an empty cell."""
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        if header is not None:
            writer.writerow(map(as_text, header))
        writer.writerows(map(as_text, row) for row in rows)


def markdown_table(header: Sequence[str], rows: Iterable[Iterable]) -> str:
    """A Markdown table whose columns line up, so that it reads well in a terminal too."""
    cells = [
        [re.sub(r"([|\\<*`\[])", r"\\\1", " ".join(str(cell).split())) for cell in row]
        for row in (header, *rows)
    ]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)
