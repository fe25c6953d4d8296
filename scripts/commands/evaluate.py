"""``pllonn evaluate``"""

from functools import partial
from pathlib import Path

import click

from pllonn.errors import InputError
from pllonn.files.patterns import read_test_set
from pllonn.memory.evaluation import evaluate
from pllonn.memory.report import FILE_NAMES, as_document, as_markdown, write_report
from pllonn.network import Network
from pllonn.program.records import Engine
from pllonn.scripts.options import (
    engine_options,
    given_header,
    json_option,
    print_json,
    progress_bar,
    settings_options,
    show_notes,
)
from pllonn.scripts.options.paths import output_folder
from pllonn.scripts.options.shares import SHARE
from pllonn.settings import Settings


@click.command()
@click.argument("network_file", metavar="NET", type=Path)
@click.option(
    "--flip",
    "shares",
    type=SHARE,
    multiple=True,
    help="Share of pixels to flip. Repeat it for more rows.  [default: 0.1]",
)
@click.option("--trials", type=click.IntRange(min=1), help="Probes for each row.  [default: 1000]")
@click.option(
    "--test",
    metavar="PATH",
    type=Path,
    help="Score PATH/CLASS/*, or a labelled file, instead of flips.",
)
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    type=output_folder(*FILE_NAMES),
    help="Write evaluation.md and CSV tables here.",
)
@settings_options
@engine_options
@json_option
def command(
    network_file: Path,
    shares: tuple[float, ...],
    trials: int | None,
    test: Path | None,
    output: Path | None,
    settings: Settings,
    engine: Engine,
    as_json: bool,
) -> None:
    """Score a network's accuracy and settling time, beside two baselines."""
    if test and (shares or trials):
        raise InputError("--test scores your own probes, so it takes no --flip or --trials")
    if test and output and output.resolve().is_relative_to(test.resolve()):
        raise InputError(f"{output}: lies in the test set, where tables would pass for probes")
    network = Network.load(network_file)
    score = partial(evaluate, network, settings, engine=engine)
    if test:
        classes = read_test_set(test, network, header=given_header())
        with progress_bar(1, "Evaluating") as progress:
            evaluations = [score(test=classes, progress=progress)]
    else:
        shares, trials = shares or (0.1,), trials or 1000
        with progress_bar(len(shares), "Evaluating") as progress:
            evaluations = [score(flip=share, trials=trials, progress=progress) for share in shares]
    show_notes(evaluations[0].recalls.runs.notes)
    if output:
        write_report(output, evaluations, engine.name)
    if as_json:
        print_json(as_document(evaluations, engine.name))
    else:
        click.echo(as_markdown(evaluations, engine.name), nl=False)
