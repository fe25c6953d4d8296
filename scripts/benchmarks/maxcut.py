"""What default settings find on the model, beside simulated annealing given the same CPU time."""

import time
from pathlib import Path

import click

from pllonn.files.graphs import read_qubo
from pllonn.files.table_output import markdown_table
from pllonn.optimise.solve import maxcut, qubo
from pllonn.scripts.benchmarks.support.instances import (
    Instance,
    read_instances,
    simulated_annealing,
)

HEADER = ("Instance", "Nodes", "Best known", "Found", "Runs on target", "CPU s", "SA found")
SWEEPS = 1000


def cut_row(instance: Instance, seed: int) -> list[object]:
    start = time.process_time()
    found = maxcut(instance.graph, seed=seed)
    seconds = time.process_time() - start
    peer, _ = simulated_annealing(instance.graph, SWEEPS, seconds)
    on_target = f"{(found.values >= instance.target).sum()} of {len(found.values)}"
    row = [instance.name, instance.nodes, instance.best, found.cut, on_target]
    return [*row, f"{seconds:.1f}", f"{peer.max():.0f}"]


def qubo_row(path: Path, optimum: int, seed: int) -> list[object]:
    problem, start = read_qubo(path), time.process_time()
    found = qubo(problem, seed=seed)
    on_target = f"{(found.values <= optimum).sum()} of {len(found.values)}"
    row = [f"{path.name} (QUBO)", len(found.x), optimum, found.value, on_target]
    return [*row, f"{time.process_time() - start:.1f}", ""]


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--only", default="*", help="A glob for the instances' file names.")
@click.option("--seed", default=0)
def main(data: Path, only: str, seed: int) -> None:
    rows = []
    for instance in read_instances(data, only):
        rows.append(cut_row(instance, seed))
        # X.mc is the QUBO X turned into max-cut, so its optimum is the QUBO's, negated.
        if (original := data / "qubo" / instance.name.removesuffix(".mc")).is_file():
            rows.append(qubo_row(original, -instance.best, seed))
    click.echo(markdown_table(HEADER, rows))


if __name__ == "__main__":
    main()
