"""Tables of numbers in text files, as programs, spreadsheets and people write them."""

import csv
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pllonn.errors import InputError

FilePath = str | os.PathLike[str]
Rows = Iterable[tuple[int, list[str]]]

MAX_CELLS = 40_000_000
MAX_LINE_LENGTH = 4_000_000
# 1,234 is a thousand and more in English, and a little over one in German.
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_GROUPS = {mark: re.compile(rf"(?<!\S)[+-]?[1-9]\d{{0,2}}[{mark}]\d{{3}}(?!\S)") for mark in ",."}
# A spreadsheet's error values start as comments do, but stand in rows of data.
COMMENT = re.compile(r"\s*(sep=|#(?!N/A|[A-Z/0]{3,8}[!?]))")
_QUOTED = re.compile(r'"[^"]*"')


@dataclass(frozen=True)
class Table:
    """The numbers of a file, without its titles.

    Attributes:
        values: (rows, columns), all finite.
        header: The name of each column of ``values``, if the file has them.
        lines: The line number of each row.
        labels: The name of each row, if the file's first column holds names.
    """

    values: NDArray[np.float64]
    header: tuple[str, ...] | None
    lines: tuple[int, ...]
    labels: tuple[str, ...] | None = None


def read_lines(path: FilePath) -> Iterator[tuple[int, str]]:
    """Each line with its number, from 1, and without its line end."""
    with Path(path).open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_LENGTH), ""), 1):
            if "\0" in line:
                raise InputError(f"{path}: is not UTF-8 text; if it is a table, save it as CSV")
            if len(line) == MAX_LINE_LENGTH:
                raise InputError(f"{path}: line {number} is over {MAX_LINE_LENGTH:,} characters")
            yield number, line.rstrip("\n")


def _separator(line: str) -> str:
    """A name or a decimal comma may bring a second mark: take the one that leaves most numbers."""

    def numbers(mark: str) -> int:
        return sum(to_number(field) is not None for field in line.split(mark, 16)[:16])

    marks = [mark for mark in ";\t|," if mark in line] or [" "]
    return max(marks, key=numbers) if len(marks) > 1 else marks[0]


def split_fields(line: str) -> list[str]:
    """Split at semicolons, tabs, bars, commas or, failing those, spaces."""
    quoted = '"' in line
    bare = _QUOTED.sub("", line) if quoted else line.rstrip()
    separator = _separator(bare)
    if quoted:
        try:
            fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error:
            fields = [line]
    else:
        fields = line.split() if separator == " " else line.split(separator)
    fields = [field.strip() for field in fields]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def read_rows(path: FilePath) -> Iterator[tuple[int, list[str]]]:
    """The line number and fields of each row, lazily. Skips empty rows and ``#`` comments."""
    for number, line in read_lines(path):
        if not COMMENT.match(line) and (fields := split_fields(line)):
            yield number, fields


def to_number(field: str) -> float | None:
    """A field's value, with a decimal point or comma, or ``None`` if it is no number."""
    try:
        return None if "_" in field else float(field.replace(",", ".").replace("−", "-"))
    except ValueError:
        return {"true": 1.0, "false": 0.0}.get(field.lower())


@dataclass(frozen=True)
class _Row:
    line: int
    label: str | None
    values: NDArray[np.float64]
    fields: list[str] | None  # Dropped if all are numbers, so that large tables stay small.

    @property
    def form(self) -> tuple[bool, int]:
        return self.label is not None, len(self.values)


def _parse(line: int, fields: list[str]) -> _Row:
    try:
        return _Row(line, None, np.array(fields, dtype=float), None)
    except ValueError:
        numbers = [to_number(field) for field in fields]
    if None not in numbers:
        return _Row(line, None, np.array(numbers), None)
    if None not in numbers[1:]:
        return _Row(line, fields[0], np.array(numbers[1:]), fields)
    return _Row(line, None, np.empty(0), fields)


def _parse_rows(path: FilePath, source: Rows) -> list[_Row]:
    rows, cells, decimal_comma = [], 0, False
    doubts: dict[str, str] = {}
    for line, fields in source:
        if (cells := cells + len(fields) + 8) > MAX_CELLS:
            raise InputError(f"{path}: is too large: a table may have {MAX_CELLS:,} cells")
        rows.append(row := _parse(line, fields))
        numbers = " ".join(fields[row.label is not None :]) if len(row.values) else ""
        decimal_comma = decimal_comma or ("," in numbers and "," in _GROUPS[","].sub("", numbers))
        for mark in _GROUPS.keys() - doubts.keys():
            if mark in numbers and (found := _GROUPS[mark].search(numbers)):
                doubts[mark] = f"line {line}: {found[0]}"
    if doubt := doubts.get("." if decimal_comma else ","):
        raise InputError(
            f"{path}: {doubt} may have decimals or thousands; write decimal points and no grouping"
        )
    return rows


def _misfit(path: FilePath, row: _Row, model: _Row) -> InputError:
    where = f"{path}: line {row.line}"
    for field in (row.fields or [])[model.label is not None :]:
        if to_number(field) is None:
            return InputError(
                f"{where}: {field[:40]!r} is not a number"
                if field
                else f"{where} has an empty cell"
            )
    if model.label is not None and row.label is None:
        return InputError(f"{where} does not start with a name, as line {model.line} does")
    return InputError(
        f"{where} has {len(row.values)} values, but line {model.line} has {len(model.values)}"
    )


def is_count(values: NDArray[np.float64]) -> bool:
    """Whether these are 0, 1, 2, ... or 1, 2, 3, ..., as rows and columns are numbered."""
    return bool(values[0] in (0, 1) and (np.diff(values) == 1).all())


def order_of_names(names: tuple[str, ...]) -> list[int]:
    """Tools list n1, n10, n2, ...; this sorts names that number every neuron, and no others."""
    numbers = [re.findall(r"\d{1,9}", name) for name in names]
    if names and all(len(found) == 1 for found in numbers):
        order = np.array(numbers, dtype=float).ravel()
        if is_count(np.sort(order)):
            return np.argsort(order).tolist()
    return []


def _is_title(row: _Row, model: _Row) -> bool:
    """A damaged first row of numbers must not pass for a title, or it would be lost unseen."""
    if row.fields is None:
        return False
    numbers = sum(to_number(field) is not None for field in row.fields)
    if numbers + row.fields.count("") == len(row.fields):
        # Without a word in it, it can only number the columns, beside an empty corner.
        return row.label == "" and is_count(row.values) and len(row.fields) == sum(model.form)
    return len(row.fields) != sum(model.form) or 2 * numbers < len(row.fields)


def read_table(path: FilePath, source: Rows | None = None) -> Table:
    """Read rows of numbers, which may have titles and a header above and names to their left.

    ``source``, a part of ``read_rows(path)``, lets a long file be read in pieces.
    """
    rows = _parse_rows(path, read_rows(path) if source is None else source)
    weight_of_form: Counter[tuple[bool, int]] = Counter()
    for row in rows:
        weight_of_form[row.form] += 2 * len(row.values) + (row.fields is None)
    if not any(weight_of_form.values()):
        if not rows:
            raise InputError(f"{path}: is empty")
        fields = rows[-1].fields or [""]
        word = next((field for field in fields[1:] if to_number(field) is None), fields[0])
        raise InputError(
            f"{path}: has no rows of numbers: line {rows[-1].line} has {word[:40]!r}, "
            "and only the first column may hold names"
        )
    form = weight_of_form.most_common(1)[0][0]
    start = next(index for index, row in enumerate(rows) if row.form == form)
    if rows[start].label == "" and rows[-1].label and is_count(rows[start].values):
        start += 1  # Numbered columns over named rows.
    titles, body = rows[:start], rows[start:]
    header = titles[-1].fields if titles else None
    if header and len(header) != sum(form):
        header = None
    # Whatever text stands above a header is a title.
    doubtful = [row for row in titles[:-1] if not (header and row.fields)] + titles[-1:]
    misfits = [row for row in doubtful if not _is_title(row, body[0])]
    misfits += [row for row in body if row.form != form]
    if misfits:
        raise _misfit(path, misfits[0], body[0])
    values = np.stack([row.values for row in body])
    lines = tuple(row.line for row in body)
    if not (finite := np.isfinite(values).all(axis=1)).all():
        raise InputError(f"{path}: line {lines[finite.argmin()]} has a value that is not finite")
    labels = tuple(row.label or "" for row in body)
    if header and not header[0] and not form[0] and form[1] > 1 and is_count(values[:, 0]):
        values = values[:, 1:]  # The index that pandas and R write.
    names = tuple(header[-values.shape[1] :]) if header else None
    return Table(values, names, lines, labels if any(labels) else None)
