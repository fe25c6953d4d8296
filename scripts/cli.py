"""The ``pllonn`` command. A subcommand is imported only when it runs, which keeps help quick."""

from importlib import import_module
from typing import Any

import click

from pllonn.errors import PllonnError

COMMANDS = {
    "demo": "Recall a noisy letter on compiled gateware, checked against the model.",
    "train": "Store patterns in a network file, or import a weight matrix.",
    "recall": "Recall stored patterns from probes.",
    "evaluate": "Score a network's accuracy and settling time.",
    "verify": "Compare gateware with the model, tick for tick.",
    "analyze": "Predict stability and frequency clusters under delay.",
    "sweep": "Measure recall over a grid of settings.",
    "experiment": "Redraw a figure of the papers, with its data.",
    "maxcut": "Find a large cut of a graph.",
    "qubo": "Minimise a quadratic function of bits.",
    "filter": "Pass a recording through an orthogonal filter.",
    "match": "Find stored templates in a signal.",
    "export": "Write a core as Verilog, with its register table and C header.",
    "build": "Make a bitstream for a board.",
    "fit": "Count the resources that a core takes on a part.",
    "emulate": "Serve a simulated board on a pseudo-terminal.",
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        from pllonn.scripts.options.paths import with_paths_checked

        return with_paths_checked(import_module(f"pllonn.scripts.commands.{cmd_name}").command)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except PllonnError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise  # click ends quietly on this one.
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{where}{error.strerror or error}") from error
        except ModuleNotFoundError as error:
            extra = EXTRAS.get(str(error.name).partition(".")[0])
            if extra is None:
                raise
            raise click.ClickException(
                f"{error.name} is not installed: install pllonn with its [{extra}] extra"
            ) from error


EXTRAS = {
    "amaranth_boards": "boards",
    "cocotb": "verify",
    "cocotb_tools": "verify",
    "cryptography": "dask",
    "distributed": "dask",
}


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="pllonn")
def main() -> None:
    """Oscillatory neural networks of digital PLLs: model, gateware and FPGA builds."""
