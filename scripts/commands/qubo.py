"""``pllonn qubo``."""

from typing import Any

import click

from pllonn.files.graphs import OFF_DIAGONALS, read_qubo
from pllonn.optimise.solve import qubo
from pllonn.scripts.options.solving import Terms, solve_and_report, solving_options, take_problem


@click.command("qubo")
@click.option(
    "--maximise/--minimise",
    "--maximize/--minimize",
    default=None,
    help="Which to do.  [default: minimise, but maximise OR-Library's files]",
)
@click.option(
    "--off-diagonal",
    type=click.Choice(OFF_DIAGONALS, False),
    help="How often an entry off the diagonal counts.  [default: as FILE's format says]",
)
@solving_options
def command(maximise: bool | None, off_diagonal: str | None, **arguments: Any) -> None:
    """Minimise x'Qx over bits x, for the Q in FILE.

    FILE is a Biq Mac file (a size line, then one triangle of a symmetric Q), an OR-Library or
    qbsolv file, a table of terms (two variables and a coefficient), or a matrix (a table, .npy,
    .npz, .mat or Matrix Market).
    """
    problem = take_problem(read_qubo, arguments, off_diagonal=off_diagonal)
    maximise = problem.maximise if maximise is None else maximise
    facts = {"maximise": maximise, "off_diagonal": problem.off_diagonal}
    terms = Terms("value", "x", "variable")
    solve_and_report(problem, qubo, terms, facts=facts, maximise=maximise, **arguments)
