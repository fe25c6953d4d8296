"""Build a bitstream for each open-tool board, and tabulate its size and timing."""

import os
from pathlib import Path

import click

from pllonn.boards.catalog import BOARDS
from pllonn.boards.flow.building import build
from pllonn.boards.resources.sizing import design_for
from pllonn.files.table_output import markdown_table
from pllonn.scripts.options.cores import say

NEURONS = {"icebreaker": 20, "tang-nano-9k": 20, "ulx3s-85f": 128}
HEADER = ("Board", "Neurons", "Fold", "LUTs", "Flip-flops", "Block RAMs", "DSPs")
HEADER_TIMING = ("Clock, MHz", "Fmax, MHz", "Build, CPU s")


def build_row(name: str, folder: Path) -> list[object]:
    """The build that ``pllonn build --board NAME --neurons N`` makes."""
    board = BOARDS[name]
    assert board.part is not None
    design = design_for(board.part, linked=True, trials=None, neurons=NEURONS[name])
    start = _cpu_seconds()
    report = build(design, board, folder / name, say=say)
    used, most = report.used, board.part.capacity
    assert used is not None
    return [
        *(name, design.neurons, design.fold),
        *(f"{used.luts:,} ({used.luts / most.luts:.0%})", f"{used.ffs:,}"),
        *(f"{used.brams} of {most.brams}", used.dsps),
        *(f"{report.clock_mhz:g}", report.fmax_mhz or "-", round(_cpu_seconds() - start)),
    ]


def _cpu_seconds() -> float:
    times = os.times()
    return times.user + times.system + times.children_user + times.children_system


@click.command(help=__doc__)
@click.argument("boards", nargs=-1, type=click.Choice(list(NEURONS)))
@click.option("-o", "--output", type=Path, default="build", show_default=True)
def main(boards: tuple[str, ...], output: Path) -> None:
    rows = [build_row(name, output) for name in boards or NEURONS]
    click.echo(markdown_table(HEADER + HEADER_TIMING, rows))


if __name__ == "__main__":
    main()
