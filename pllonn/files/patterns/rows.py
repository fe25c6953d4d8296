"""Patterns in a table of numbers: which columns are pixels, and which rows make one pattern."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pllonn.errors import InputError
from pllonn.files.patterns.contents import CLASS_TITLES, Contents, Request, as_label
from pllonn.files.tables import Table
from pllonn.files.tables.cells import is_count, to_number
from pllonn.files.tables.neuron_order import in_neuron_order
from pllonn.files.tables.sheets import Sheet

MAX_VALUES = 2**27
# Of several such columns, the earliest here gives the names.
_NAME_TITLES = ("name", *CLASS_TITLES, "pattern", "id", "index")
# Beside greys, only small numbers are taken for labels. The first rows show which columns are.
_LABEL_LIMIT, _SAMPLE_ROWS = 64, 500


def read_rows(sheet: Sheet, request: Request) -> Contents:
    path = Path(sheet.path)
    form = sheet.find_form(request.header, doubt=False)
    titles = [title.lower() for title in form.names or ()]
    titled = {title: titles.index(title) for title in _NAME_TITLES if title in titles}
    pixels = [column for column in form.numeric if column not in titled.values()]
    body = sheet.head[form.start :]
    words = [k for k in form.text if k not in titled.values() and any(row[k:] for _, row in body)]
    if len(words) > 1 or not pixels:
        line, cells = body[-1]
        word = " ".join(cells[words[-1] :][:1] if words else cells)
        raise sheet.error(line, f"{word[:40]!r} is not a number, and only names may be words")
    index = list(form.index[-1:])
    counts = all(to_number(cell) is not None for k in index for cell in body[-1][1][k : k + 1])
    # Words in the first column are the names; elsewhere they give way to a column with a title.
    naming = [*titled.values(), *words, *index]
    if 0 in words or not counts:
        naming.insert(0, index[0] if index else 0)
    if titles and len(set(headings := tuple(titles[k] for k in pixels))) == len(pixels):
        places = Table(np.array([pixels]), headings, ())
        pixels = in_neuron_order(path, places, matrix=False)[0].tolist()
    lines, values, texts = _read(sheet, pixels, naming)
    if form.numbered and len(values) > 1:
        # A count past 1 is no row of black and white, and one past 255 is no row of greys.
        if values[0, -1] <= (1 if _levels(values[1:_SAMPLE_ROWS, 1:-1]) else 255):
            sheet.refuse_numbered()
        if values[0, -1] > 1:
            lines, values, texts = lines[1:], values[1:], {k: v[1:] for k, v in texts.items()}
    if index and counts and is_count(sorted(to_number(cell) or 0 for cell in texts[index[0]])):
        del texts[index[0]]  # It only numbers the rows, which may have been shuffled.
    classes = next((texts[titled[title]] for title in CLASS_TITLES if title in titled), None)
    if not classes and (column := _label_column(path, values, request)) is not None:
        classes = [f"{value:.15g}" for value in values[:, column].tolist()]
        values = values[:, 1:] if column == 0 else values[:, :-1]
    labels = next((column for column in texts.values() if any(column)), classes)
    if labels and not (values.size in request.layouts and values.shape[1] == 1):
        return Contents(path, values[:, None], labels, classes)
    return arrange(path, values, lines, request, drawn=False)


def _read(
    sheet: Sheet, numbers: list[int], texts: list[int]
) -> tuple[list[int], NDArray, dict[int, list[str]]]:
    lines: list[int] = []
    parts, columns = [], {column: list[str]() for column in texts}
    for block in sheet.blocks(numbers, list(columns)):
        lines += block.lines
        if len(lines) * (len(numbers) + 32) > MAX_VALUES:
            raise InputError(f"{sheet.path}: is too large: it may hold {MAX_VALUES:,} values")
        # Pixels are nearly always small whole numbers, which need a quarter of the memory.
        small = block.numbers.clip(-999, 999).astype(np.int16)
        parts.append(small if (small == block.numbers).all() else block.numbers)
        for column, cells in zip(columns.values(), block.texts, strict=True):
            column += map(as_label, cells)
    return lines, np.concatenate(parts), columns


def _levels(values: NDArray) -> tuple[int, int] | None:
    """White and black, if there is nothing else."""
    pairs = ((0, 1), (-1, 1), (0, 255))
    return next((pair for pair in pairs if np.isin(values, pair).all()), None)


def _label_column(path: Path, values: NDArray, request: Request) -> int | None:
    """The first or last column, if it holds labels though no header says so."""
    columns, layouts, sample = values.shape[1], request.layouts, values[:_SAMPLE_ROWS]
    if columns < 3 or columns in layouts or any(columns == each[1] for each in layouts.values()):
        return None
    one_spare = columns - 1 in layouts
    for end, beside, rest in ((0, 1, sample[:, 1:]), (-1, -2, sample[:, :-1])):
        column, levels = values[:, end], _levels(rest)
        if rest.max() <= 1 and np.ptp(rest) and not (column % 1).any():
            strays = (~np.isin(column, levels or (0, 1))).sum()
            # A single stray may be a slip.
            if strays > 1 or (strays and (one_spare or is_count(column))):
                return end
        elif _may_be_labels(column):
            if one_spare or (levels and (column > 0).sum() > 1):
                return end
            if not _may_be_labels(values[:, beside]) and rest.max() >= 2 * _LABEL_LIMIT:
                side = math.isqrt(columns - 1)
                raise InputError(
                    f"{path}: its {'last' if end else 'first'} column may hold labels or pixels; "
                    "head it 'label', or give the patterns' size with `train --shape WxH`"
                    + f", such as {side}x{side}"
                    * (side**2 == columns - 1)
                )
    # Every label may be 0, but a picture that is to be scaled may have any width.
    exact = one_spare and layouts[columns - 1] != request.fitting.shape
    return 0 if exact and sample.max() > 1 and not values[:, 0].any() else None


def _may_be_labels(column: NDArray) -> bool:
    return bool(column.min() >= 0 and 0 < column.max() < _LABEL_LIMIT and not (column % 1).any())


def arrange(
    path: Path, values: NDArray, lines: Sequence[int], request: Request, *, drawn: bool
) -> Contents:
    """Patterns from rows without names that stand on these lines of a file."""
    rows, columns = values.shape
    for pixels, shape in request.layouts.items():
        if columns == pixels or (columns == 1 and rows == pixels):
            return Contents(path, values.reshape(-1, 1, pixels))
        if columns == shape[1] and rows % shape[0] == 0:
            return Contents(path, values.reshape(-1, *shape))
    if height := block_height(lines):
        return Contents(path, values.reshape(-1, height, columns))
    # Among pictures that agree, one with a row too few or too many is a mistake.
    heights = _block_heights(lines)
    usual = np.bincount(heights).argmax()
    if usual > 1 and 2 * (heights == usual).sum() > len(heights) > 2:
        odd = (heights != usual).argmax()
        raise InputError(
            f"{path}: the picture at line {lines[heights[:odd].sum()]} has {heights[odd]} rows, "
            f"but most have {usual}; if the empty lines part no pictures, give `train --shape WxH`"
        )
    if drawn or not request.alone or 1 in (rows, columns):
        return Contents(path, values[None])
    many, one = f"{rows} patterns of {columns} values", f"one picture of {columns}x{rows}"
    if rows < columns and not request.layouts:
        note = f"{path} was read as {many}; for {one}, give --shape {columns}x{rows}"
        return Contents(path, values[:, None], note=note)
    note = f"{path} was read as {one}; for {many}, give their size with --shape WxH"
    return Contents(path, values[None], note=note)


def _block_heights(lines: Sequence[int]) -> NDArray[np.intp]:
    return np.diff([0, *np.flatnonzero(np.diff(lines) > 1) + 1, len(lines)])


def block_height(lines: Sequence[int]) -> int | None:
    """The rows in each block, if gaps part these line numbers into equal blocks of several."""
    heights = _block_heights(lines)
    return int(heights[0]) if len(heights) > 1 and heights.max() == heights.min() > 1 else None
