"""Excel workbooks, as lines of text for the table reader."""

import re
from collections.abc import Iterator
from typing import Any

from pllonn.errors import InputError
from pllonn.files.opening import parsing
from pllonn.types import FilePath

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")


def workbook_lines(path: FilePath, file: Any) -> Iterator[str]:
    """The rows of the one sheet in use, with tabs between their cells."""
    from openpyxl import load_workbook

    def text(cell: object) -> str:
        if isinstance(cell, str) and re.search(r'[;|,"\s]', cell):
            return '"{}"'.format(" ".join(cell.replace('"', '""').split()))
        return "" if cell is None else str(cell)

    with parsing(path, "an Excel workbook"):
        sheets = load_workbook(file, read_only=True, data_only=True).worksheets
        for sheet in sheets:
            sheet.reset_dimensions()  # Some programs record too few rows.
        used = [sheet for sheet in sheets if any(set(row) - {None} for row in sheet.values)]
        if len(used) > 1:
            names = ", ".join(sheet.title for sheet in used)
            raise InputError(f"{path}: has several sheets ({names}); save the one to read alone")
        for sheet in used:
            yield from ("\t".join(map(text, row)) for row in sheet.values)
