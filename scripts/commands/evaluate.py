"""``pllonn evaluate``"""

from functools import partial
from itertools import product
from pathlib import Path

import click

from pllonn.errors import InputError
from pllonn.files.patterns import read_test_set
from pllonn.memory.evaluation import evaluate
from pllonn.memory.report import FILE_NAMES, as_document, as_markdown, write_report
from pllonn.network import Network
from pllonn.program.records import Engine
from pllonn.scripts.options import engine_options, given_header, json_option, settings_options
from pllonn.scripts.options.paths import OUTPUT, labels_option, output_folder
from pllonn.scripts.options.shares import SHARE
from pllonn.scripts.output import print_json, progress_bar, show_notes
from pllonn.settings import Settings

PICTURE = "evaluation-confusion.png"


@click.command()
@click.argument("network_file", metavar="NET", type=Path)
@click.option(
    "--flip",
    "shares",
    type=SHARE,
    multiple=True,
    help="Share of pixels to flip. Repeat it for more rows.  [default: 0.1]",
)
@click.option(
    "--hide",
    "unknown_shares",
    type=SHARE,
    multiple=True,
    help="Share of pixels to make unknown. Repeat it for more rows.",
)
@click.option("--trials", type=click.IntRange(min=1), help="Probes for each row.  [default: 1000]")
@click.option(
    "--test",
    metavar="PATH",
    type=Path,
    help="Score PATH/CLASS/*, or a labelled file, instead of flips.",
)
@labels_option
@click.option("--plot", type=OUTPUT, help="Draw the confusion matrix of the first row.")
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    type=output_folder(*FILE_NAMES, PICTURE),
    help="Write evaluation.md and CSV tables here, and a test set's confusion matrix.",
)
@settings_options
@engine_options
@json_option
def command(
    network_file: Path,
    shares: tuple[float, ...],
    unknown_shares: tuple[float, ...],
    trials: int | None,
    test: Path | None,
    labels: Path | None,
    plot: Path | None,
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
    if labels and not test:
        raise InputError("--labels gives the classes of a test set, but there is no --test")
    pictures = [path for path in (plot, test and output and output / PICTURE) if path]
    if pictures:
        from pllonn.plots.confusion import plot_confusion
        from pllonn.plots.style import check_picture_path

        check_picture_path(pictures[0])
    network = Network.load(network_file)
    classes = read_test_set(test, network, header=given_header(), labels=labels) if test else None
    score = partial(evaluate, network, settings, engine=engine, test=classes, trials=trials or 1000)
    rows = list(product(shares or [None], unknown_shares or [None]))
    with progress_bar(len(rows), "Evaluating") as progress:
        evaluations = [score(flip=flip, hide=hide, progress=progress) for flip, hide in rows]
    show_notes(evaluations[0].recalls.runs.notes)
    if output:
        write_report(output, evaluations, engine.name)
    for path in pictures:
        plot_confusion(path, evaluations[0])
    if as_json:
        print_json(as_document(evaluations, engine.name))
    else:
        click.echo(as_markdown(evaluations, engine.name), nl=False)
