"""``pllonn emulate``"""

import signal
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import click

from pllonn.boards.cores import blueprint, with_trials
from pllonn.scripts.options import json_option
from pllonn.scripts.options.cores import CoreRequest, core_options, say, trials_option
from pllonn.scripts.output import print_json
from pllonn.settings import Settings
from pllonn.sim.emulator import EmulatedBoard, quick_to_emulate
from pllonn.sim.terminal import require_terminals, serve


@click.command()
@core_options
@trials_option("1")
@json_option
def command(request: CoreRequest, net: Path | None, trials: int | None, as_json: bool) -> None:
    """Serve a simulated board on a pseudo-terminal, and print its path.

    The board is the compiled gateware, UART bits included, with a core that suits NET. Give the
    path to any command as `--engine board --port PATH`. Ctrl-C ends it.
    """
    require_terminals()
    design = request.filter_design or quick_to_emulate(**request.sizes(Settings()))
    core = blueprint(design, **request.slots)
    core = with_trials(core, None, core.can_have_trials if trials is None else trials)
    with serve(EmulatedBoard.of(core)) as port, suppress(KeyboardInterrupt):
        # A shell starts background jobs with Ctrl-C ignored, and ends them with SIGTERM.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        if as_json:
            print_json({"port": port, "design": asdict(design)})
        else:
            click.echo(port)
        say(f"Emulating {core.describe()}. Use --engine board --port {port}; Ctrl-C ends it.")
        while True:
            signal.pause()
