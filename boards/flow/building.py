"""A core in its board top, built at a clock that it meets."""

import os
from dataclasses import replace
from functools import partial
from typing import Any

from pllonn.boards.catalog import Board, find_board
from pllonn.boards.cores import Blueprint, CoreSource, blueprint, with_trials
from pllonn.boards.flow import BuildReport, DoesNotFit, MissesTiming, Say, build_top
from pllonn.boards.resources.parts import ICE40
from pllonn.boards.resources.sizing import estimate, hopeless
from pllonn.boards.standalone import free_run, pace_for
from pllonn.boards.top import BoardTop
from pllonn.design import Design
from pllonn.errors import InputError
from pllonn.frames import DEFAULT_BAUD
from pllonn.hdl.link.uart import clocks_per_bit

# A build that chooses its own clock tries again this often, at this share of the Fmax that it
# reached: the new clock changes the netlist, and with it the placement.
RETRIES, RETRY_SHARE = 2, 0.92
LARGE_BUFFER_BYTES = 2048


def build(
    source: CoreSource,
    board: Board | str,
    folder: str | os.PathLike[str],
    *,
    clock_mhz: float | None = None,
    baud: int = DEFAULT_BAUD,
    tick_hz: float | None = None,
    trials: int | None = None,
    placer: str | None = None,
    seed: int = 1,
    keep_files: bool = False,
    say: Say = lambda _: None,
    **slots: Any,
) -> BuildReport:
    """Make a bitstream that meets timing, or raise with the cause and what to try instead.

    Args:
        source: A design, or a ``Program`` to preload, which the board's button then runs.
        clock_mhz: The clock, or the nearest below it that the PLL makes. Without it, the board's
            usual clock is tried first, and slower ones if the design misses that.
        tick_hz: The tick rate of the button's runs, and of every run if there are outside neurons.
        trials: Cores that share recall trials on chip; 0 for no such block. ``None`` is one, if
            there is room for the block.
        placer: nextpnr's ``heap``, which is the default, or ``static``.
        seed: For the placer.
        slots: A ``loop_filter`` or a ``detector`` of your own.
    """
    core = blueprint(source, **slots)
    board = find_board(board) if isinstance(board, str) else board
    core = with_trials(core, board.part, trials)
    if tick_hz is not None and not (core.preload or core.outside):
        raise InputError("a tick rate is for the button's runs, which need a network to preload")
    board.shown_pins(len(core.outside))
    if board.bridge:
        board.bridge.require(baud, f"the {board.name}")
    make_top = partial(_board_top, core, board, baud, tick_hz)
    attempt = partial(
        build_top, make_top, board, folder, placer=placer, seed=seed, keep_files=keep_files, say=say
    )
    mhz = board.clock_mhz.get(core.build) if clock_mhz is None else clock_mhz
    try:
        _refuse_hopeless(core.design, board)
        for _ in range(RETRIES if clock_mhz is None else 0):
            try:
                return attempt(clock_mhz=mhz)
            except MissesTiming as miss:
                say(f"The design reaches only {miss.fmax_mhz:.1f} MHz: trying a slower clock")
                mhz = miss.fmax_mhz * RETRY_SHARE
        return attempt(clock_mhz=mhz)
    except DoesNotFit as error:
        error.args = (f"{error}; {core.advice(board.part, error.used, linked=True)}",)
        raise
    except MissesTiming as error:
        slower = int(error.fmax_mhz * RETRY_SHARE)
        error.args = (f"{error}; try --clock {slower}, another --placer-seed or fewer neurons",)
        raise


def _board_top(
    core: Blueprint, board: Board, baud: int, tick_hz: float | None, clock_hz: int
) -> BoardTop:
    clocks_per_bit(clock_hz, baud)  # Refuse before there is a core for Amaranth to warn about.
    on_press = free_run(core.preload, clock_hz=clock_hz, tick_hz=tick_hz) if core.preload else []
    if core.outside:
        core = replace(core, pace=pace_for(core.design, clock_hz=clock_hz, tick_hz=tick_hz))
    # Each buffer fills one block RAM.
    small_rams = board.part is None or board.part.family is ICE40
    return BoardTop(
        core.make(),
        clock_hz=clock_hz,
        baud=baud,
        on_press=on_press,
        scope_pins=len(board.shown_pins(len(core.outside))),
        buffer_bytes=512 if small_rams else LARGE_BUFFER_BYTES,
    )


def _refuse_hopeless(design: object, board: Board) -> None:
    if isinstance(design, Design) and board.part and hopeless(design, board.part, linked=True):
        needed = estimate(design, board.part.family, linked=True)
        short = " and ".join(needed.beyond(board.part.capacity))
        raise DoesNotFit(board, needed, f"it would need about {short}")
