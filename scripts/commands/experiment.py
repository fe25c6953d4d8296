"""``pllonn experiment``: a figure of the papers, redrawn from runs, with its data."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from pllonn.atomic import refuse_foreign, replacing, scratch_folder
from pllonn.engines import open_engine, open_filter_engine
from pllonn.scripts import options
from pllonn.scripts.experiments import EXPERIMENTS, Bench, load
from pllonn.scripts.options.paths import output_folder
from pllonn.scripts.output import progress_bar, show_notes

_LIST = "\n".join(f"{name:14}{summary}" for name, (_, summary) in EXPERIMENTS.items())


@click.command("experiment", epilog=f"\b\n{_LIST}")
@click.argument("name", metavar="NAME", type=click.Choice(list(EXPERIMENTS), case_sensitive=False))
@click.option(
    "-o",
    "--output",
    type=output_folder("*.png", "*.csv", "*.json"),
    required=True,
    help="The folder for NAME.png, its data and NAME.json.",
)
@click.option("--seed", type=click.IntRange(0, 2**62), default=0, help="Seeds everything random.")
@click.option("--trials", type=click.IntRange(min=1), help="Runs a point, in statistical figures.")
@options.engine_choice_options
@options.json_option
def command(
    name: str,
    output: Path,
    seed: int,
    trials: int | None,
    engine_choices: dict[str, Any],
    as_json: bool,
) -> None:
    """Redraw a figure of the papers on any engine, and write its data beside it."""
    record = output / f"{name}.json"
    _refuse_strangers(record, [record.name, f"{name}.png", f"{name}.csv"])
    # The figures of Citko and Sienko run on the filter core, and the others on the network's.
    opener: Any = open_filter_engine if EXPERIMENTS[name][0].startswith("citko:") else open_engine
    # Files appear only once the whole experiment has succeeded.
    with scratch_folder(output, output) as scratch:
        with opener(**engine_choices) as engine, progress_bar(1, name) as progress:
            bench = Bench(name, scratch, engine, engine_choices, seed, trials, progress)
            measured = load(name)(bench)
        files = sorted(path.name for path in bench.folder.iterdir())
        _refuse_strangers(record, files)
        notes = list(dict.fromkeys(bench.notes))
        engine_name = engine_choices.get("name", "model")
        document = {"experiment": name, "engine": engine_name, "seed": seed, "files": files}
        text = json.dumps(
            {"format": 1} | document | {"notes": notes, "measured": measured},
            allow_nan=False,
            default=lambda value: value.tolist(),
        )
        with replacing(record) as new_record:
            new_record.write_text(text + "\n", encoding="utf-8")
        for file in files:
            (bench.folder / file).replace(output / file)
    show_notes(notes)
    if as_json:
        click.echo(text)
        return
    _show(json.loads(text)["measured"])
    click.echo(f"Wrote {', '.join(str(output / file) for file in [*files, record.name])}")


def _refuse_strangers(record: Path, names: Iterable[str]) -> None:
    """Only what an earlier run of this experiment wrote may be replaced."""
    try:
        earlier = json.loads(record.read_bytes())
        ours = [record.name, *earlier["files"]] if earlier["experiment"] == record.stem else []
    except (OSError, ValueError, KeyError, TypeError):
        ours = []
    paths = map(record.with_name, names)
    refuse_foreign(paths, lambda path: path.name in ours, "from this experiment", "folder")


def _show(measured: dict[str, Any], indent: str = "") -> None:
    for key, value in measured.items():
        if isinstance(value, dict):
            click.echo(f"{indent}{key}:")
            _show(value, indent + "  ")
        else:
            click.echo(f"{indent}{key}: {_brief(value)}")


def _brief(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_brief, value))}]"
    return f"{value:.6g}" if isinstance(value, float) else str(value)
