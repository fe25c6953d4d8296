"""Bring the generated parts of docs/registers.md or docs/experiments.md up to date."""

import re
from pathlib import Path

import click

from pllonn.atomic import replacing
from pllonn.boards.cores import blueprint
from pllonn.boards.export.manual import CONVENTIONS, manual
from pllonn.boards.export.register_text import register_table
from pllonn.design import Design
from pllonn.orthogonal.design import FilterDesign
from pllonn.program.trials import IDENTITY, trial_registers

_PART = re.compile(r"^(<!-- generated: (\w+) -->\n).*?^(<!-- end -->)$", re.MULTILINE | re.DOTALL)


def refreshed(page: str) -> str:
    parts = {
        "conventions": CONVENTIONS,
        "network": manual(blueprint(Design(100)), level=3, every_part=True),
        "filter": manual(blueprint(FilterDesign(8)), level=3),
        "trials": register_table(trial_registers(Design(100)), {"trial_identity": IDENTITY}),
    }
    return _PART.sub(lambda found: f"{found[1]}\n{parts[found[2]]}\n{found[3]}", page)


@click.command(help=__doc__)
@click.argument("page", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(page: Path) -> None:
    text = refreshed(page.read_text(encoding="utf-8"))
    with replacing(page) as scratch:
        scratch.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
