"""Keeping outputs from destroying other files."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

from pllonn.atomic import replacing
from pllonn.errors import InputError
from pllonn.types import FilePath


def refuse_foreign(
    paths: Iterable[FilePath], ours: Callable[[Path], bool], what: str, choose: str = "name"
) -> None:
    """Replace only our own files: refuse any that has content and that ``ours`` does not know.

    The message says that it is not ``what``, and to choose another ``choose``.
    """
    for path in map(Path, paths):
        if path.exists() and not (path.is_file() and (not path.stat().st_size or ours(path))):
            raise InputError(f"{path}: exists and is not {what}; choose another {choose}")


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write every file, or none if a write fails."""
    with ExitStack() as stack:
        for path, content in contents.items():
            stack.enter_context(replacing(path)).write_bytes(content)


def write_new_files(contents: Mapping[Path, bytes]) -> None:
    """Write every file, or none if any name is taken by something else."""
    what = "ours, as it has other content"
    refuse_foreign(contents, lambda path: path.read_bytes() == contents[path], what, "folder")
    write_files(contents)
