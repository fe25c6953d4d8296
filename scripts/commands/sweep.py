"""``pllonn sweep``: recall over a grid of conditions."""

from concurrent.futures import Executor
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import click

from pllonn.errors import InputError
from pllonn.files.table_output import markdown_table
from pllonn.lab.axes import AXES, parse_axis
from pllonn.lab.journal import JOURNAL, PICTURE, TABLE
from pllonn.lab.sweeps import Sweep, sweep
from pllonn.lab.workers import usable_cores
from pllonn.network import Network
from pllonn.scripts import options
from pllonn.scripts.options.paths import output_folder
from pllonn.scripts.options.shares import SHARE
from pllonn.scripts.output import print_json, progress_bar, show_notes
from pllonn.settings import Settings

_SHOWN_ROWS = 40


@click.command("sweep")
@click.argument("net", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--vary",
    multiple=True,
    required=True,
    metavar="NAME=VALUES",
    help=f"An axis, as A,B,C or FIRST:LAST:STEP; may be repeated. Names: {', '.join(AXES)}.",
)
@click.option(
    "-o",
    "--output",
    type=output_folder(JOURNAL, TABLE, PICTURE),
    required=True,
    help="The folder for the table and the picture. A sweep resumes from what it holds.",
)
@click.option("--flip", type=SHARE, default=0.1, show_default=True, help="Share of pixels flipped.")
@click.option("--trials", default=200, show_default=True, help="Runs at each point.")
@click.option("--workers", type=int, help="Processes.  [default: one for each core]")
@click.option(
    "--dask", "on_dask", is_flag=True, help="Run on a private Dask cluster on this machine."
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster of this scheduler.")
@options.settings_options
@options.engine_choice_options
@options.json_option
def command(
    net: Path,
    vary: tuple[str, ...],
    output: Path,
    flip: float,
    trials: int,
    workers: int | None,
    on_dask: bool,
    scheduler: str | None,
    settings: Settings,
    engine_choices: dict[str, Any],
    as_json: bool,
) -> None:
    """Measure recall at every combination of the values given, with confidence intervals.

    Example: pllonn sweep NET --vary spread=0:360:60 --vary correction=off,calibrated -o DIR
    """
    network = Network.load(net)
    if len(axes := dict(map(parse_axis, vary))) < len(vary):
        raise InputError("a name is varied twice: give all its values in one --vary")
    cluster = _cluster(on_dask, scheduler, workers)
    with cluster as executor, progress_bar(1, "Sweeping") as progress:
        result = sweep(
            network,
            axes,
            settings,
            flip=flip,
            trials=trials,
            folder=output,
            engine_choices=engine_choices,
            workers=workers,
            executor=executor,
            progress=progress,
        )
    resumed = [f"{result.resumed} runs were already in {output}"] if result.resumed else []
    show_notes([*result.notes, *resumed])
    if as_json:
        print_json({"points": result.rows, "resumed": result.resumed})
        return
    if len(result.rows) <= _SHOWN_ROWS:
        click.echo(_table(result))
    click.echo(f"Wrote {output / TABLE} and {output / PICTURE}")


def _cluster(
    on_dask: bool, scheduler: str | None, workers: int | None
) -> AbstractContextManager[Executor | None]:
    if not on_dask and scheduler is None:
        return nullcontext()
    from pllonn.lab.dask_cluster import private_cluster, running_cluster

    if scheduler is None:
        return private_cluster(usable_cores() if workers is None else workers)
    if workers is not None or not scheduler:
        raise InputError("--scheduler takes an address, and no --workers: its cluster has its own")
    return running_cluster(scheduler)


def _table(result: Sweep) -> str:
    names = list(dict.fromkeys([*result.axes, "correction"]))
    rows = [
        [
            *(row[name] for name in names),
            f"{row['recalled']}/{row['trials']}",
            f"{row['recall_low']:.1%} to {row['recall_high']:.1%}",
        ]
        for row in result.rows
    ]
    return markdown_table([*names, "recalled", "95 % interval"], rows)
