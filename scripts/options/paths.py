"""The one check of a command's outputs against its inputs and against each other.

A parameter is an output if its type is an ``Output``. Every other path is an input, and so is the
text of an option whose metavar offers a FILE. The check runs before any subcommand does.
"""

import copy
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from itertools import permutations
from pathlib import Path
from typing import Any

import click

from pllonn.errors import InputError


class Output(click.Path):
    """A file that a command writes, or a folder in which it writes the files that ``holds`` globs.

    A file that lies in an input folder counts as an input, unless ``ours`` knows it for an
    earlier output.
    """

    def __init__(
        self, *, holds: Iterable[str] = (), ours: Callable[[Path], bool] = lambda _: False
    ) -> None:
        self.holds, self.ours = tuple(holds), ours
        super().__init__(file_okay=not self.holds, dir_okay=bool(self.holds), path_type=Path)


FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT = Output()
TRACE = Output(ours=lambda path: path.suffix.lower() == ".vcd")


def output_folder(*holds: str) -> Output:
    return Output(holds=holds)


@dataclass(frozen=True)
class _Target:
    option: str
    path: Path
    kind: Output

    def files(self) -> list[Path]:
        """The files that exist and may be replaced."""
        held = [path for pattern in self.kind.holds for path in self.path.glob(pattern)]
        return [path for path in (self.path, *held) if path.is_file()]

    def collides_with(self, other: "_Target") -> bool:
        mine, theirs = _real(self.path), _real(other.path)
        if not self.kind.holds:
            return theirs.is_relative_to(mine)
        named = any(fnmatch(theirs.name, pattern) for pattern in self.kind.holds)
        return (named and theirs.parent == mine) or theirs in map(_real, self.files())


def with_paths_checked(command: click.Command) -> click.Command:
    def run(**arguments: Any) -> Any:
        _check(command.params, arguments)
        assert command.callback
        return command.callback(**arguments)

    checked = copy.copy(command)
    checked.callback = run
    return checked


def _check(parameters: list[click.Parameter], arguments: dict[str, Any]) -> None:
    inputs, targets = [], []
    for parameter in parameters:
        given = arguments.get(parameter.name or "")
        for value in given if isinstance(given, tuple) else [given]:
            if isinstance(parameter.type, Output) and value:
                targets.append(_Target(parameter.opts[0], value, parameter.type))
            elif isinstance(value, Path) or (value and "FILE" in (parameter.metavar or "")):
                inputs.append(Path(str(value)))
    for target in targets:
        for file in target.files():
            _refuse_input(file, inputs, in_folders=not target.kind.ours(file))
    for one, other in permutations(targets, 2):
        if one.collides_with(other):
            raise InputError(
                f"{other.path}: both {one.option} and {other.option} would write it; "
                "each output needs a file of its own"
            )


def _refuse_input(file: Path, inputs: list[Path], *, in_folders: bool) -> None:
    places = [file, *_real(file).parents] if in_folders else [file]
    for source in filter(os.path.exists, _with_links(inputs) if in_folders else inputs):
        if any(place.samefile(source) for place in places):
            raise InputError(f"{file}: is an input, so it cannot also be an output")


def _with_links(inputs: list[Path]) -> Iterator[Path]:
    """The inputs, and whatever the links inside the folders among them lead to."""
    yield from inputs
    folders, seen = [_real(path) for path in inputs], set()
    while folders:
        if (folder := folders.pop()) not in seen and os.access(folder, os.R_OK) and folder.is_dir():
            seen.add(folder)
            with os.scandir(folder) as scan:
                entries = [entry for entry in scan if not entry.name.startswith(".")]
            yield from (Path(entry) for entry in entries if entry.is_symlink())
            folders += [_real(Path(entry)) for entry in entries if Path(entry).is_dir()]


def _real(path: Path) -> Path:
    # Unlike Path.resolve, this does not raise on a loop of links.
    return Path(os.path.realpath(path))


labels_option = click.option(
    "--labels", metavar="FILE", type=Path, help="The class of each pattern, in their order."
)
