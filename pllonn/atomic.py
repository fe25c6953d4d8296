"""Writing a file so that it is either whole or untouched, and never over a stranger's."""

import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from pllonn.errors import InputError

_PREFIX = ".pllonn-"
_LOCK = "lock"


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a scratch path of the same name, which replaces ``path`` if the block succeeds."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"{path}: cannot be written, as it is not a regular file")
    with scratch_folder(target.parent, path) as folder:
        scratch = folder / target.name
        yield scratch
        with suppress(OSError):
            shutil.copymode(target, scratch)  # A private file stays private.
        scratch.replace(target)


@contextmanager
def scratch_folder(parent: Path, output: str | os.PathLike[str]) -> Iterator[Path]:
    """An empty hidden folder in ``parent``, for work on ``output``, which failed writes name.

    It is removed at the end or, if the process is killed, by the next write into ``parent``.
    """
    try:
        parent.mkdir(parents=True, exist_ok=True)
        _remove_abandoned(parent)
        hidden = TemporaryDirectory(dir=parent, prefix=_PREFIX)
    except OSError as error:
        raise InputError(f"{output}: cannot be written in its folder: {error.strerror}") from error
    try:
        with hidden as root, Path(root, _LOCK).open("wb", buffering=0) as lock:
            # The mark says that the lock was taken. Some network file systems have no locks.
            with suppress(OSError):
                _take(lock)
                lock.write(b"taken")
            (folder := Path(root, "new")).mkdir()
            yield folder
    except OSError as error:
        if error.errno and str(error.filename or hidden.name).startswith(hidden.name):
            raise OSError(error.errno, error.strerror, os.fspath(output)) from error
        raise


def refuse_foreign(
    paths: Iterable[str | os.PathLike[str]],
    ours: Callable[[Path], bool],
    what: str,
    choose: str = "name",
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


def _take(lock: IO[bytes]) -> None:
    """Hold the file until it is closed or the process dies. Raises OSError if another holds it."""
    # Windows needs no more than an open file, which it refuses to delete.
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _remove_abandoned(parent: Path) -> None:
    for path in parent.glob(f"{_PREFIX}*/{_LOCK}"):
        with suppress(OSError):
            if path.stat().st_size and not path.parent.is_symlink():
                with path.open("r+b") as lock:
                    _take(lock)
                path.unlink()
                shutil.rmtree(path.parent)
