"""Patterns in a table of numbers: which columns are pixels, and which rows make one pattern."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pllonn.errors import InputError
from pllonn.files.patterns.contents import CLASS_TITLES, Contents, Request, as_label
from pllonn.files.tables.cells import is_count, is_number, to_number
from pllonn.files.tables.neurons import neuron_order
from pllonn.files.tables.sheets import Sheet

MAX_VALUES = 2**27
# Of several such columns, the earliest here gives the names.
_NAME_TITLES = ("name", *CLASS_TITLES, "pattern", "id", "index")
# Beside greys, only small numbers are taken for labels. The first rows show which columns are.
_LABEL_LIMIT, _SAMPLE_ROWS = 64, 500
_WHITE_AND_BLACK = ((0, 1), (-1, 1), (0, 255))


def read_rows(sheet: Sheet, request: Request) -> Contents:
    path, form = Path(sheet.path), sheet.find_form(request.header)
    if form.numbered:
        # A count past 1 is no row of black and white, and one past 255 is no row of greys.
        if (last := int(sheet.body[0][-1])) <= (1 if request.fitting.threshold is None else 255):
            sheet.refuse_numbered()
        form = sheet.find_form(True) if last > 1 else form
    titles, body = [title.lower() for title in form.names or ()], sheet.body
    titled = {title: titles.index(title) for title in _NAME_TITLES if title in titles}
    pixels = [column for column in form.numeric if column not in titled.values()]
    words = [k for k in form.text if k not in titled.values() and any(row[k:] for row in body)]
    if len(words) > 1 or not pixels:
        line, cells = sheet.head[-1]
        word = " ".join(cells[words[-1] :][:1] if words else cells)
        raise sheet.error(line, f"{word[:40]!r} is not a number, and only names may be words")
    if titles and len(set(headings := [titles[k] for k in pixels])) == len(pixels):
        pixels = [pixels[k] for k in neuron_order(path, headings)] or pixels
    # Words in the first column are the names; elsewhere they give way to a column with a title.
    first = max(form.index, default=0)
    worded = [first] * (first not in pixels and not all(map(is_number, body[-1][first:][:1])))
    naming = [*worded, *titled.values(), *words, *form.index[-1:]]
    block = sheet.join(sheet.blocks(pixels, naming), MAX_VALUES // (len(pixels) + 32))
    texts = {k: list(map(as_label, cells)) for k, cells in zip(naming, block.texts, strict=True)}
    if form.index and not worded:
        if is_count(numbers := sorted(to_number(cell) or 0 for cell in texts[first])):
            del texts[first]  # It only numbers the rows, which may have been shuffled.
        elif {*numbers} <= {-1, 0, 1}:
            raise InputError(f"{path}: its first column may hold pixels; give it a heading")
    values = block.numbers
    classes = next((texts[titled[title]] for title in CLASS_TITLES if title in titled), None)
    if not classes and (column := _label_column(path, values, request)) is not None:
        classes = [f"{value:.15g}" for value in values[:, column].tolist()]
        values = values[:, 1:] if column == 0 else values[:, :-1]
    labels = next((column for column in texts.values() if any(column)), classes)
    if labels and not (values.size in request.layouts and values.shape[1] == 1):
        return Contents(path, values[:, None], labels, classes)
    return arrange(path, values, block.lines, request, drawn=False)


def _label_column(path: Path, values: NDArray, request: Request) -> int | None:
    """The first or last column, if it holds labels though no header says so."""
    if values.dtype.kind == "f":
        # Unknown pixels count as white here.
        values = np.where(np.isnan(values), np.fmin.reduce(values, axis=None, initial=0), values)
    columns, layouts, sample = values.shape[1], request.layouts, values[:_SAMPLE_ROWS]
    if columns < 3 or columns in layouts or any(columns == each[1] for each in layouts.values()):
        return None
    one_spare = columns - 1 in layouts
    for end, beside, rest in ((0, 1, sample[:, 1:]), (-1, -2, sample[:, :-1])):
        column = values[:, end]
        levels = next((pair for pair in _WHITE_AND_BLACK if np.isin(rest, pair).all()), None)
        if rest.max() <= 1 and np.ptp(rest) and not (column % 1).any():
            strays = (~np.isin(column, levels or (0, 1))).sum()
            # A single stray may be a slip.
            if strays > 1 or (strays and (one_spare or is_count(column))):
                return end
        elif _may_be_labels(column):
            if one_spare or (levels and (column > 0).sum() > 1):
                return end
            if not _may_be_labels(values[:, beside]) and rest.max() >= 2 * _LABEL_LIMIT:
                raise InputError(
                    f"{path}: its {'last' if end else 'first'} column may hold labels or pixels; "
                    "head it 'label', or give the patterns' size with `train --shape WxH`"
                )
    # Every label may be 0, but a picture that is to be scaled may have any width.
    exact = one_spare and layouts[columns - 1] != request.fitting.shape
    return 0 if exact and sample.max() > 1 and not values[:, 0].any() else None


def _may_be_labels(column: NDArray) -> bool:
    return bool(column.min() >= 0 and 0 < column.max() < _LABEL_LIMIT and not (column % 1).any())


def arrange(
    path: Path, values: NDArray, lines: NDArray, request: Request, *, drawn: bool
) -> Contents:
    """Patterns from rows without names that stand on these lines of a file."""
    rows, columns = values.shape
    for pixels, shape in request.layouts.items():
        if columns == pixels or (columns == 1 and rows == pixels):
            return Contents(path, values.reshape(-1, 1, pixels))
        if columns == shape[1] and rows % shape[0] == 0:
            return Contents(path, values.reshape(-1, *shape))
    heights, equal = block_heights(lines)
    if equal:
        return Contents(path, values.reshape(-1, heights[0], columns))
    # Among pictures that agree, one with a row too few or too many is a mistake.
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


def block_heights(lines: NDArray) -> tuple[NDArray[np.intp], bool]:
    """The rows between gaps in these line numbers, and whether they make equal pictures."""
    heights = np.diff([0, *np.flatnonzero(np.diff(lines) > 1) + 1, len(lines)])
    return heights, len(heights) > 1 and heights.max() == heights.min() > 1
