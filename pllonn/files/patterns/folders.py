"""Finding the files of patterns, and the class folders that they lie in."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from pllonn.errors import InputError
from pllonn.files.patterns.kinds import holds_patterns
from pllonn.types import FilePath

Paths = FilePath | Iterable[FilePath]

_PAPERWORK = re.compile(r"(readme|licen[cs]e|copying|authors|notes?)\b.*\.txt$", re.IGNORECASE)


def find_files(paths: Paths) -> list[tuple[Path, str | None]]:
    """Each file, and the pattern files in and below each folder, with its class folder's name."""
    roots = [Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if not roots:
        raise InputError("no pattern files were given")
    # A shell turns digits/* or digits/*/*.png into class folders, or their files, side by side.
    homes = [(root if root.is_dir() else root.parent).resolve() for root in roots]
    side_by_side = len(set(homes)) > 1 == len({home.parent for home in homes})
    found: list[tuple[Path, str | None]] = []
    for root, home in zip(roots, homes, strict=True):
        files = _files_of(root)
        folders = [file.relative_to(root).parts[:-1] for file in files]
        # A folder that only wraps the class folders is no class.
        while all(len(each) > 1 and each[0] == folders[0][0] for each in folders):
            folders = [each[1:] for each in folders]
        outer = home.name if side_by_side else None
        found += zip(files, (each[0] if each else outer for each in folders), strict=True)
    return found


def _files_of(root: Path) -> list[Path]:
    if not root.exists():
        raise InputError(f"{root}: there is no such file or folder")
    files = list(filter(holds_patterns, _walk(root))) if root.is_dir() else [root]
    if not files:
        raise InputError(f"{root}: holds no pictures, fonts, arrays or tables")
    return files


def _walk(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Files with 2 sorted before 10, without what operating systems and offices leave."""

    def natural(path: Path) -> tuple[str, str]:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name.lower()), path.name

    if (place := folder.resolve()) in above:
        return
    for entry in sorted(folder.iterdir(), key=natural):
        if entry.name.startswith((".", "__MACOSX", "~$")):
            continue
        if entry.is_dir():
            yield from _walk(entry, above | {place})
        elif not _PAPERWORK.match(entry.name):
            yield entry
