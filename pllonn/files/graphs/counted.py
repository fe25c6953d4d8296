"""Files that begin with one number: OR-Library's problems, and Biq Mac's dense matrices."""

from itertools import chain, islice

from pllonn.files.graphs.lists import Contents
from pllonn.files.graphs.sized import announced_size, read_sized
from pllonn.files.matrices import read_square
from pllonn.files.tables.cells import is_number, to_number
from pllonn.files.tables.sheets import Row, Sheet


def read_counted(
    sheet: Sheet, rows: list[Row], layout: str | None, problem: int | None
) -> Contents | None:
    """Read a sheet if its first ``rows`` below any titles start with one number."""
    widths = [len(cells) for _, cells in rows]
    if len(rows) < 2 or not widths[0] == 1 < widths[1] or not is_number(rows[1][1][0]):
        return None
    sheet.head = rows
    if widths[1] == 2 and widths != [1, 2, 2] and layout != "matrix":
        return _read_one_of_several(sheet, problem)
    return _read_matrix(sheet)


def _read_matrix(sheet: Sheet) -> Contents:
    """Read a sheet whose first row counts the rows of its matrix."""
    line, (size,) = sheet.head.pop(0)
    values = read_square(sheet, False).values
    if len(values) != to_number(size):
        raise sheet.error(line, f"{size} rows are announced, but {len(values):,} follow")
    return Contents(values)


def _read_one_of_several(sheet: Sheet, problem: int | None) -> Contents:
    """Read a sheet whose first row counts its problems, each of which has a size line."""
    rows = sheet.rows()
    line, (cell,) = next(rows)
    count = int(to_number(cell) or 0)
    if not 1 <= (problem := int(count == 1) if problem is None else problem) <= count:
        raise sheet.error(
            line, f"there are {count} problems; choose one with --problem 1 to {count}"
        )

    for number in range(1, count + 1):
        if not (size := next(rows, None)):
            raise sheet.error(line, f"{count} problems are announced, but {number - 1} follow")
        part = islice(rows, announced_size(sheet, size)[1])
        if number == problem:
            lines = ((at, " ".join(cells)) for at, cells in chain([size], part))
            chosen = read_sized(Sheet(sheet.path, lines), "orlib")
        sum(1 for _ in part)
    if extra := next(rows, None):
        raise sheet.error(extra[0], "there are more rows than were announced")
    return chosen
