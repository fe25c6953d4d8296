"""A file that gives the class of each pattern in another."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from pllonn.errors import InputError
from pllonn.files.arrays import is_array_file, read_arrays
from pllonn.files.patterns.contents import CLASS_TITLES, as_label
from pllonn.files.tables.cells import COMMENT, find_separator, is_count, split_cells, to_number
from pllonn.files.tables.lines import read_lines
from pllonn.types import FilePath

_NAME_TITLE = re.compile(r"(?i)name|file|image|picture|path|pattern|id$")


def read_labels(path: FilePath, names: Sequence[str]) -> tuple[str, ...]:
    """A class for each of the patterns with these names.

    The file holds the classes in order or, in a table, each after its pattern's name.
    """
    path = Path(path)
    labels = _from_array(path) if is_array_file(path) else _from_table(path, names)
    if len(labels) != len(names):
        raise InputError(f"{path}: has {len(labels):,} labels for {len(names):,} patterns")
    if "" in labels:
        raise InputError(f"{path}: has no label for {names[labels.index('')]!r}")
    return tuple(labels)


def _from_array(path: Path) -> list[str]:
    arrays = read_arrays(path)
    titled = [array for title, array in arrays.items() if title.lower() in (*CLASS_TITLES, "y")]
    found = titled or list(arrays.values())
    if len(found) != 1 or hasattr(found[0], "nnz") or found[0].squeeze().ndim > 1:
        raise InputError(f"{path}: must hold one array, with a label for each pattern")
    return list(map(as_label, found[0].ravel().tolist()))


def _from_table(path: Path, names: Sequence[str]) -> list[str]:
    lines = [text for _, text in read_lines(path) if text.strip(" \t,;")]
    lines = [text for text in lines if not (COMMENT.match(text) and len(text.strip()) > 1)]
    separator = find_separator(lines)
    rows = [list(map(as_label, split_cells(text, separator))) for text in lines]
    if len(rows) == 1 < len(names):
        return [cell for cell in rows[0] if cell]
    column, named = -1, True
    # The header may stand under titles. pandas heads a column without a name "0".
    for start, row in enumerate(rows[: max(1, len(rows) - len(names))]):
        titled = [at for at, cell in enumerate(row) if cell.lower() in CLASS_TITLES]
        if titled or row == ["", "0"]:
            column, named = titled[0] if titled else -1, any(map(_NAME_TITLE.search, row))
            rows, lines = rows[start + 1 :], lines[start + 1 :]
            break
    rows = [row[: max(at for at, cell in enumerate(row) if cell) + 1] for row in rows if any(row)]
    keys = [row[-1 if column == 0 else 0] for row in rows]
    labels = [row[column] if column < len(row) else "" for row in rows]
    if all(len(row) == 1 for row in rows):
        return labels
    by_name = dict(zip(keys, labels, strict=True))
    by_name = {PurePosixPath(key).stem: label for key, label in by_name.items()} | by_name
    if all(name in by_name for name in names):
        return [by_name[name] for name in names]
    if not named or is_count([to_number(key) or 0 for key in keys]):
        return labels
    if separator == " " and not any(name in by_name for name in names):
        return list(map(as_label, lines))  # Labels of several words.
    missing = next(name for name in names if name not in by_name)
    raise InputError(f"{path}: has no label for {missing!r}")
