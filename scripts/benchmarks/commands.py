"""Start-up, and the commands that work on gateware, at a usual size and at ten times that."""

from pathlib import Path
from tempfile import TemporaryDirectory

import click

from pllonn import random_patterns, train
from pllonn.files.table_output import markdown_table
from pllonn.scripts.benchmarks.support.processes import cost_of

_API = "from pllonn import Core, Design; from pllonn.hdl.backend import netlist; "
_API += "netlist.verilog(Core(Design({neurons})), 'core')"
STARTS = {
    "pllonn --help": ("pllonn", "--help"),
    "pllonn recall --help": ("pllonn", "recall", "--help"),
    "from pllonn import train": ("python", "-c", "from pllonn import train"),
}
JOBS = {
    "pllonn export NET": ("pllonn", "export", "net.npz", "-o", "export"),
    "verilog(Core(design))": ("python", "-c", _API),
    "pllonn fit --part xc7z020": ("pllonn", "fit", "net.npz", "--part", "xc7z020"),
    "pllonn verify NET": ("pllonn", "verify", "net.npz"),
    "pllonn verify NET --engine rtl, cached": ("pllonn", "verify", "net.npz", "--engine", "rtl"),
}


def _cell(command: tuple[str, ...], neurons: int, folder: Path) -> str:
    words = [word.format(neurons=neurons) for word in command]
    if "rtl" in words:
        cost_of(*words, cwd=folder)
    cost = cost_of(*words, cwd=folder)
    return f"{cost.seconds:.1f} s, {cost.megabytes:,.0f} MB"


@click.command()
@click.argument("sizes", nargs=-1, type=int)
def main(sizes: tuple[int, ...]) -> None:
    """Time start-up, then each command on a network with each number of neurons in SIZES."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        starts = [
            [name, f"{min(cost_of(*command, cwd=folder).seconds for _ in range(5)):.2f}"]
            for name, command in STARTS.items()
        ]
        click.echo(markdown_table(["Command", "Seconds, best of 5"], starts) + "\n")
        rows = [[name] for name in JOBS]
        for neurons in sizes:
            patterns = random_patterns(max(2, neurons // 10), neurons, 0)
            train(patterns, rule="projection").save(folder / "net.npz")
            for row, command in zip(rows, JOBS.values(), strict=True):
                row.append(_cell(command, neurons, folder))
    click.echo(markdown_table(["Command", *(f"{size} neurons" for size in sizes)], rows))


if __name__ == "__main__":
    main()
