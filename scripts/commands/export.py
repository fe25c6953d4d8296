"""``pllonn export``"""

from dataclasses import asdict
from pathlib import Path

import click

from pllonn.boards.export import BUSES, DEFAULT_BUS, DEFAULT_NAME, ENDINGS, export
from pllonn.scripts.options import json_option, settings_options
from pllonn.scripts.options.cores import CoreRequest, core_options, probe_option
from pllonn.scripts.options.paths import output_folder
from pllonn.scripts.output import print_json
from pllonn.settings import Settings


@click.command()
@click.option(
    "-o",
    "--output",
    type=output_folder(*(f"*{ending}" for ending in ENDINGS)),
    required=True,
    help="Folder for NAME.v and the files that go with it.",
)
@click.option("--name", default=DEFAULT_NAME, show_default=True, help="Name of the top module.")
@click.option(
    "--bus",
    type=click.Choice(list(BUSES), case_sensitive=False),
    default=DEFAULT_BUS,
    show_default=True,
    help="The port through which software reaches the registers.",
)
@click.option("--stream", is_flag=True, help="Add AXI4-Stream probes in and answers out.")
@core_options
@probe_option
@settings_options
@json_option
def command(
    request: CoreRequest,
    net: Path | None,
    output: Path,
    name: str,
    bus: str,
    stream: bool,
    probe: Path | None,
    settings: Settings,
    as_json: bool,
) -> None:
    """Write a core as Verilog with a C header and files for FuseSoC and LiteX.

    The header applies the settings given here. With NET, the core has its size, and starts out
    holding its weights, a probe and those settings. NAME_network.h has the weights as an array.
    """
    source = request.source(settings, probe)
    hidden = request.network.hidden if request.network else None
    files = export(
        source, output, name=name, bus=bus, stream=stream, settings=settings, hidden=hidden
    )
    if as_json:
        paths = {key: str(value) for key, value in asdict(files).items() if value}
        print_json(paths | {"design": asdict(source.design)})
    else:
        click.echo(f"Module {files.module}: {source.describe()}")
        click.echo(f"Wrote {', '.join(path.name for path in files.paths)} in {output}")
