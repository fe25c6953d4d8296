"""An emulated board on a pseudo-terminal, where it looks like one on a serial port."""

import os
import select
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pllonn.boards.link_bus import Line
from pllonn.errors import ToolError

_IDLE_SECONDS = 0.05
_READ_BYTES = 4096


def require_terminals() -> None:
    if not hasattr(os, "openpty"):
        raise ToolError("this system has no pseudo-terminals: on Windows, use WSL")


@contextmanager
def serve(board: Line) -> Iterator[str]:
    """Serve a board from a thread, to one host after another, and give the terminal's path."""
    require_terminals()
    import tty

    # Holding the host's end open too keeps the terminal alive between hosts.
    ours, theirs = os.openpty()
    tty.setraw(theirs)
    os.set_blocking(ours, False)
    stop = threading.Event()
    thread = threading.Thread(target=_relay, args=(board, ours, stop), daemon=True)
    thread.start()
    try:
        yield os.ttyname(theirs)
    finally:
        stop.set()
        thread.join()
        os.close(ours)
        os.close(theirs)


def _relay(board: Line, terminal: int, stop: threading.Event) -> None:
    """Carry bytes both ways. While the wires are silent the board's clock stands still."""
    busy = False
    while not stop.is_set():
        if select.select([terminal], [], [], 0 if busy else _IDLE_SECONDS)[0]:
            board.send(os.read(terminal, _READ_BYTES))
        elif not busy:
            continue
        received = board.receive()
        busy = bool(received)
        # As on a real port, what nobody reads is lost once the buffer is full.
        with suppress(BlockingIOError):
            os.write(terminal, received)
