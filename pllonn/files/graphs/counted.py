"""Files that begin with one number: OR-Library's problems, and Biq Mac's dense matrices."""

from collections.abc import Iterator
from itertools import islice

from pllonn.files.graphs.lists import Contents
from pllonn.files.graphs.sized import announced_edges, announced_size
from pllonn.files.matrices import read_named_matrix
from pllonn.files.tables.cells import to_number
from pllonn.files.tables.sheets import Block, Row, Sheet


def read_counted_matrix(sheet: Sheet) -> Contents:
    """Read a sheet whose first row counts the rows of its matrix."""
    line, (size,) = sheet.head.pop(0)
    values, _ = read_named_matrix(sheet, False)
    if len(values) != to_number(size):
        raise sheet.error(line, f"{size} rows are announced, but {len(values):,} follow")
    return Contents(values)


def read_one_of_several(sheet: Sheet, problem: int | None) -> Contents:
    """Read a sheet whose first row counts its problems, each of which has a size line."""
    rows = sheet.rows()
    line, (cell,) = next(rows)
    count = int(to_number(cell) or 0)
    if not 1 <= (problem := int(count == 1) if problem is None else problem) <= count:
        raise sheet.error(
            line, f"there are {count} problems; choose one with --problem 1 to {count}"
        )

    def blocks(part: Iterator[Row]) -> Iterator[Block]:
        while some := list(islice(part, 2**15)):
            if odd := next((row for row in some if len(row[1]) != 3), None):
                raise sheet.error(odd[0], f"has {len(odd[1])} values, not 3")
            yield Block([line for line, _ in some], sheet.numbers(some, range(3)), [])

    for number in range(1, count + 1):
        if not (size := next(rows, None)):
            raise sheet.error(line, f"{count} problems are announced, but {number - 1} follow")
        part = islice(rows, announced_size(sheet, size)[1])
        if number == problem:
            chosen = announced_edges(sheet, size, blocks(part), "orlib")
        sum(1 for _ in part)
    if extra := next(rows, None):
        raise sheet.error(extra[0], "there are more rows than were announced")
    return chosen
