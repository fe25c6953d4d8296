"""``pllonn maxcut``."""

from typing import Any

import click

from pllonn.files.graphs import read_graph
from pllonn.optimise.solve import maxcut
from pllonn.scripts.options.solving import Terms, solve_and_report, solving_options, take_problem


@click.command("maxcut")
@solving_options
def command(**arguments: Any) -> None:
    """Find a large cut of the graph in FILE.

    FILE is a G-set, Biq Mac or DIMACS file, a table of edges (two nodes and an optional weight),
    an adjacency matrix (a table, .npy, .npz, .mat or Matrix Market), or a graph in one of
    networkx's formats, such as GML or GraphML.
    """
    graph = take_problem(read_graph, arguments)
    solve_and_report(graph, maxcut, Terms("cut", "side", "node"), **arguments)
