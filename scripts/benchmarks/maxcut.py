"""What the commands find on the published instances in DATA, and what that costs."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from pllonn.files.table_output import markdown_table
from pllonn.scripts.benchmarks.annealing.instances import Instance, read_instances
from pllonn.scripts.benchmarks.support.processes import cost_of

HEADER = ["Instance", "Nodes", "Best known", "Target", "Found", "Periods", "Runs on target"]
HEADER += ["CPU s", "MB"]


def rows(instances: Iterable[Instance]) -> Iterator[list[object]]:
    for instance in instances:
        yield _row("maxcut", instance.path, instance.name, instance, sign=1)
        # X.mc is the QUBO X turned into max-cut, so its optimum is the QUBO's, negated.
        original = instance.path.parents[1] / "qubo" / instance.name.removesuffix(".mc")
        if original.is_file():
            yield _row("qubo", original, f"{original.name} (QUBO)", instance, sign=-1)


def _row(command: str, path: Path, name: str, instance: Instance, sign: int) -> list[object]:
    cost = cost_of("pllonn", command, path.name, "--json", cwd=path.parent)
    found = json.loads(cost.printed)
    values = [sign * value for value in found.get("cuts") or found["values"]]
    return [
        name,
        len(found.get("side") or found["x"]),
        sign * instance.best,
        sign * instance.target,
        sign * max(values),
        found["periods"],
        f"{sum(value >= instance.target for value in values)} of {len(values)}",
        f"{cost.cpu_seconds:.1f}",
        f"{cost.megabytes:.0f}",
    ]


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--penalties", is_flag=True, help="Solve the problems with penalties instead.")
def main(data: Path, penalties: bool) -> None:
    if penalties:
        # A command's peak memory is never less than its parent's, so the peer is imported late.
        from pllonn.scripts.benchmarks.annealing import constrained

        click.echo(markdown_table(constrained.HEADER, list(constrained.rows(data))))
    else:
        click.echo(markdown_table(HEADER, list(rows(read_instances(data.resolve()).values()))))


if __name__ == "__main__":
    main()
