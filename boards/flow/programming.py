"""Loading a bitstream into a board."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from amaranth.build.run import LocalBuildProducts

from pllonn.boards.catalog import Board
from pllonn.boards.flow import file_stem, has_open_tools
from pllonn.errors import InputError, ToolError


def require_programmable(board: Board, *, flash: bool) -> None:
    """Refuse before a build what ``program`` could not do after it."""
    if not has_open_tools(board.new_platform()):
        then = f"; after those, run `{board.flasher} {file_stem(board)}.bit`"
        raise InputError(
            f"there is no bitstream to load, as the {board.name} needs vendor tools"
            + (then if flash and board.flasher else "")
        )
    if flash and not board.flasher:
        raise InputError(
            f"--flash needs the command that writes the flash of the {board.name}: "
            'give its platform one, such as flasher = "openFPGALoader -b NAME -f"'
        )


def program(board: Board, bitstream: Path, *, flash: bool = False) -> None:
    """Load a bitstream as the board's platform does, or into the flash, where it stays."""
    try:
        with _output_to_stderr():
            if flash:
                tool, *options = board.flasher.split()
                # As in Amaranth, a variable of the tool's name gives another program.
                tool = os.environ.get(tool.upper(), tool)
                subprocess.run([tool, *options, bitstream.absolute()], check=True)
            else:
                products = LocalBuildProducts(bitstream.parent)
                board.new_platform().toolchain_program(products, bitstream.stem)
    except FileNotFoundError as error:
        raise ToolError(f"{error.filename} is needed to load {bitstream}: install it") from error
    except subprocess.CalledProcessError as error:
        raise ToolError(
            f"{error.cmd[0]} could not load {bitstream}: is the {board.name} plugged in?"
        ) from error
    except NotImplementedError as error:
        raise ToolError(f"the {board.name} platform cannot load {bitstream} itself") from error


@contextmanager
def _output_to_stderr() -> Iterator[None]:
    """Programmers report their progress on standard output, which ``--json`` must have alone."""
    sys.stdout.flush()
    output = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        os.dup2(output, 1)
        os.close(output)
