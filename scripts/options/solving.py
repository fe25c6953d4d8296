"""What the ``maxcut`` and ``qubo`` commands share."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
from numpy.typing import NDArray

from pllonn.engines import open_engine
from pllonn.files.graphs import LAYOUTS
from pllonn.files.table_output import write_csv
from pllonn.optimise.solve import Solution
from pllonn.scripts.options import (
    Command,
    engine_choice_options,
    given_header,
    header_option,
    json_option,
)
from pllonn.scripts.options.paths import OUTPUT
from pllonn.scripts.output import print_json, progress_bar, show_notes

_CHOSEN = "  [default: from the instance]"
_OPTIONS = (
    click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path)),
    click.option("--layout", type=click.Choice(LAYOUTS, False), help="If FILE is ambiguous."),
    header_option,
    click.option("--problem", type=click.IntRange(1), help="Which, if FILE holds several."),
    click.option("--periods", type=float, help="Length of one anneal." + _CHOSEN),
    click.option("--runs", type=int, help="Answers to read back." + _CHOSEN),
    click.option("--restarts", default=1, show_default=True, help="Anneals on chip in each run."),
    click.option("--seed", default=0, show_default=True, help="Seeds the starts."),
    click.option("--target", type=float, help="Stop at a value as good as this."),
    click.option("--weight-bits", type=click.IntRange(2, 16), help="Weight width." + _CHOSEN),
    click.option("-o", "--output", type=OUTPUT, help="Write the answer as CSV."),
    click.option("--plot", type=OUTPUT, help="Draw the best value against time."),
    engine_choice_options,
    json_option,
)


@dataclass(frozen=True)
class Terms:
    """A problem's words, which are also the attributes of its solution and its JSON keys."""

    value: str
    answer: str
    item: str


def solving_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def take_problem(read: Callable[..., Any], arguments: dict[str, Any], **options: Any) -> Any:
    """Read FILE, and take the options that say how out of a command's ``arguments``."""
    layout, problem = arguments.pop("layout"), arguments.pop("problem")
    return read(arguments["file"], layout, header=given_header(), problem=problem, **options)


def solve_and_report(
    problem: Any,
    solve: Callable[..., Solution],
    terms: Terms,
    *,
    file: Path,
    output: Path | None,
    plot: Path | None,
    engine_choices: dict[str, Any],
    as_json: bool,
    facts: dict[str, Any] | None = None,
    **options: Any,
) -> None:
    """``facts`` are further keys for the JSON document."""
    if plot:
        from pllonn.plots.style import check_picture_path

        check_picture_path(plot)
    with open_engine(**engine_choices) as engine, progress_bar(1, "Annealing") as progress:
        solution = solve(problem, engine=engine, trace=bool(plot), progress=progress, **options)
    show_notes(solution.notes)
    document = _document(solution, terms, engine.name) | (facts or {})
    if as_json:
        print_json(document)
    else:
        _print_summary(document, terms, with_answer=not output)
    if output:
        rows = zip(solution.labels, document[terms.answer], strict=True)
        write_csv(output, (terms.item, terms.answer), rows)
    if plot:
        from pllonn.plots.annealing import plot_history

        plot_history(solution, plot, quantity=terms.value, title=file.name)


def _document(solution: Solution, terms: Terms, engine: str) -> dict[str, Any]:
    search, settings = solution.search, solution.search.settings
    answer: NDArray = getattr(solution, terms.answer)
    return {
        terms.value: getattr(solution, terms.value),
        terms.answer: answer.tolist(),
        f"{terms.item}s": list(solution.labels),
        f"{terms.value}s": solution.values,
        "hits": solution.hits,
        "reached": solution.reached,
        "runs": len(solution.values),
        "restarts": settings.restarts,
        "periods": settings.periods,
        "seed": settings.seed,
        "engine": engine,
        "clocks": None if search.clocks is None else int(search.clocks.sum()),
        "weight_bits": search.design.weight_bits,
        "rounding": search.rounding,
        "schedule": {"gain": settings.gain, "pull": settings.pull},
        "notes": solution.notes,
    }


def _print_summary(document: dict[str, Any], terms: Terms, *, with_answer: bool) -> None:
    restarts = f"{document['restarts']} × " if document["restarts"] > 1 else ""
    restarts = f"up to {restarts}" if document["reached"] else restarts
    clocks = f", {document['clocks']:,} clocks in all" if document["clocks"] else ""
    click.echo(f"{terms.value.capitalize()}: {document[terms.value]:.15g}")
    click.echo(
        f"Found by {document['hits']} of {document['runs']} runs of {restarts}"
        f"{document['periods']:g} periods on the {document['engine']} engine{clocks}."
    )
    if with_answer:
        pairs = zip(document[f"{terms.item}s"], document[terms.answer], strict=True)
        chosen = [str(label) for label, state in pairs if state == 1]
        separator = ", " if any(" " in label for label in chosen) else " "
        click.echo(f"{terms.item.capitalize()}s with {terms.answer} = 1: {separator.join(chosen)}")
