"""``pllonn fit``"""

from dataclasses import asdict
from pathlib import Path

import click

from pllonn.boards.fit import Fit, count, fit
from pllonn.boards.resources.parts import PARTS, find_part
from pllonn.scripts.options import json_option
from pllonn.scripts.options.cores import CoreRequest, core_options, say
from pllonn.scripts.output import print_json
from pllonn.scripts.output.resources import resource_lines
from pllonn.settings import Settings


@click.command()
@click.option("--part", "name", required=True, help=f"{', '.join(PARTS)}.")
@core_options
@json_option
def command(request: CoreRequest, net: Path | None, name: str, as_json: bool) -> None:
    """Count what a core with its AXI4-Lite port takes on a part, by synthesis with Yosys.

    Without --build, this counts the full build or, if that does not fit, the lean one.
    NET gives only the size.
    """
    part = find_part(name)
    if request.filter_design is not None:
        result = count(request.source(Settings()), part)
    else:
        result = fit(part, say=say, slots=request.slots, **request.sizes(Settings()))
    if as_json:
        facts = {"fits": result.fits, "part": part.name, "build": result.core.build}
        print_json(asdict(result.used) | facts | {"design": asdict(result.core.design)})
    else:
        lines = [result.core.describe(), *resource_lines(result.used, part), _verdict(result)]
        click.echo("\n".join(lines))


def _verdict(result: Fit) -> str:
    if result.fits:
        return f"Fits the {result.part.name}, by Yosys's counts; it has not been placed or routed."
    short = " and ".join(result.used.beyond(result.part.usable))
    advice = result.core.advice(result.part, result.used)
    return f"Does not fit the {result.part.name}: it needs {short} usable; {advice}."
