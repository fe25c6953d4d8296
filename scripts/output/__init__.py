"""How commands show their progress, their notes and their results."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from pllonn.scripts.output.json_text import json_pieces
from pllonn.types import Progress


@contextmanager
def progress_bar(total: float, label: str) -> Iterator[Progress]:
    """A bar on a terminal's standard error, shown once the work has taken half a second."""
    from tqdm import tqdm

    layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(
        total=total, desc=label, disable=None, delay=0.5, leave=False, bar_format=layout
    ) as bar:
        yield lambda done: bar.update(min(done, total - bar.n))


def show_notes(notes: Iterable[str]) -> None:
    for note in notes:
        click.echo(f"Note: {note}", err=True)


def print_json(document: dict[str, Any]) -> None:
    """Print one strict JSON document. An iterator among its values is printed as it yields."""
    for piece in json_pieces(document):
        click.echo(piece, nl=False)
