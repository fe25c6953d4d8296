"""Measure the annealer on the published instances in DATA, beside simulated annealing."""

from pathlib import Path

import click

from pllonn.design import Design
from pllonn.files.table_output import markdown_table
from pllonn.scripts.benchmarks.annealing import defaults
from pllonn.scripts.benchmarks.annealing.instances import K2000, Instance, read_instances

SMALL_CORE = Design(100, 5, "ising", fold=4, columns=2, max_sum_bits=9)
G_SET_CORE = Design(1024, 2, "ising", fold=32, columns=2, max_sum_bits=9)
K2000_CORE = Design(2000, 2, "ising", fold=32, columns=2, max_sum_bits=12)
SPARSE_CORE = Design(10_000, 2, "ising", "wires", fold=313, max_sum_bits=9, wires=40_000)
PARTS = ("defaults", "constrained", "small", "g-set", "sparse", "k2000")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--mhz", type=float, required=True, help="The clock at which the cores are routed.")
def main(data: Path, parts: tuple[str, ...], mhz: float) -> None:
    named = read_instances(data.resolve())
    for part in parts or PARTS:
        click.echo(f"## {part}\n\n{measure(part, data, named, mhz)}\n")


def measure(part: str, data: Path, named: dict[str, Instance], mhz: float) -> str:
    if part == "defaults":
        return markdown_table(defaults.HEADER, list(defaults.rows(named.values())))
    # A command's peak memory is never less than its parent's, so the peer is imported late.
    from pllonn.scripts.benchmarks.annealing import constrained, time_to_target

    if part == "constrained":
        return markdown_table(constrained.HEADER, list(constrained.rows(data)))
    if part == "k2000":
        return time_to_target.against_published(named[K2000], K2000_CORE, mhz)
    core, names = {
        "small": (SMALL_CORE, [name for name in named if named[name].nodes == SMALL_CORE.neurons]),
        "g-set": (G_SET_CORE, ["G1", "G11", "G14", "G43", "G22"]),
        "sparse": (SPARSE_CORE, ["G22", "G55", "G70", "G72"]),
    }[part]
    return time_to_target.compare([named[name] for name in names], core, mhz)


if __name__ == "__main__":
    main()
