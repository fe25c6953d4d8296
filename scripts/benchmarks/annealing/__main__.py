"""Measure the annealer on the published instances in DATA, beside simulated annealing."""

from collections.abc import Callable
from pathlib import Path

import click

from pllonn.design import Design
from pllonn.files.table_output import markdown_table
from pllonn.scripts.benchmarks.annealing import constrained, defaults
from pllonn.scripts.benchmarks.annealing.instances import K2000, read_instances
from pllonn.scripts.benchmarks.annealing.time_to_target import against_published, compare

SMALL_CORE = Design(100, 5, "ising", fold=3, columns=4, max_sum_bits=9)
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
    small = [instance for instance in named.values() if instance.nodes == SMALL_CORE.neurons]
    g_set = [named[name] for name in ("G1", "G11", "G14", "G43", "G22")]
    sparse = [named[name] for name in ("G22", "G55", "G70", "G72")]
    measures: dict[str, Callable[[], str]] = {
        "defaults": lambda: markdown_table(defaults.HEADER, list(defaults.rows(named.values()))),
        "constrained": lambda: markdown_table(constrained.HEADER, list(constrained.rows(data))),
        "small": lambda: compare(small, SMALL_CORE, mhz),
        "g-set": lambda: compare(g_set, G_SET_CORE, mhz),
        "sparse": lambda: compare(sparse, SPARSE_CORE, mhz),
        "k2000": lambda: against_published(named[K2000], K2000_CORE, mhz),
    }
    for part in parts or PARTS:
        click.echo(f"## {part}\n\n{measures[part]()}\n")


if __name__ == "__main__":
    main()
