"""Bring the tables of docs/registers.md up to date with the register maps."""

import re
from pathlib import Path

import click

from pllonn.atomic import replacing
from pllonn.boards.cores import blueprint
from pllonn.boards.export.register_text import register_table
from pllonn.design import Design
from pllonn.orthogonal.design import FilterDesign

_TABLE = re.compile(r"^\| Offset \|.*\n(?:\|.*\n)*", re.MULTILINE)


def with_current_tables(page: str) -> str:
    """The page has the network core's table, and then the filter core's."""
    before, between, after = _TABLE.split(page)
    network, sieve = (
        register_table(blueprint(core).registers()) for core in (Design(100), FilterDesign(8))
    )
    return before + network + between + sieve + after


@click.command(help=__doc__)
@click.argument("page", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(page: Path) -> None:
    text = with_current_tables(page.read_text(encoding="utf-8"))
    with replacing(page) as scratch:
        scratch.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
