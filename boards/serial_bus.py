"""A board on a serial port."""

import errno
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

import serial
from serial.tools.list_ports import comports

from pllonn.boards import bridges
from pllonn.boards.link_bus import DEFAULT_TIMEOUT, LinkBus
from pllonn.errors import DeviceError, InputError, require_within
from pllonn.frames import DEFAULT_BAUD, HIGHEST_BAUD, LOWEST_BAUD

__all__ = ["DEFAULT_BAUD", "SerialBus"]

# The longest frame there can be: 4,096 bytes, all escaped, of ten bits each.
_FRAME_BITS = 81_920
# Well above the 16 ms for which an FTDI bridge may hold bytes back.
_SILENCE_SECONDS = 0.1
# As Linux and macOS name them.
_PSEUDO_TERMINAL = re.compile(r"/dev/(pts/|ttys)\d+")
_HINTS = {
    errno.ENOENT: "no such port (`python -m serial.tools.list_ports` lists them)",
    errno.EACCES: "permission denied (on Linux, join the group that owns the port)",
    errno.ENOTTY: "it is not a serial port",
    errno.EAGAIN: "another program is using it",
}


def _cause(error: Exception) -> str:
    """pyserial wraps the system's error, whose first argument is its number."""
    number = next(iter((error.__context__ or error).args), None)
    return _HINTS.get(number, os.strerror(number)) if isinstance(number, int) else str(error)


def _open(port: str, baud: int, timeout: float) -> serial.Serial:
    device = Path(port).resolve()
    for found in comports():
        bridge = bridges.BY_USB_ID.get((found.vid, found.pid))
        if bridge and Path(found.device).resolve() == device:
            bridge.require(baud, port)
    line = serial.Serial(
        baudrate=baud,
        timeout=_SILENCE_SECONDS,
        write_timeout=timeout + _FRAME_BITS / baud,
        exclusive=True,
    )
    line.port = port
    try:
        line.open()
    except OSError as error:
        # macOS gives a pseudo-terminal only the classic rates, and any rate is as good as another.
        if error.errno != errno.ENOTTY or not _PSEUDO_TERMINAL.fullmatch(str(device)):
            raise
        line.baudrate = 9600
        line.open()
    taken = _rate_taken(line)
    if abs(taken - line.baudrate) > bridges.TOLERANCE * baud:
        line.close()
        raise InputError(f"{port} cannot make {baud} baud: its driver set {taken} instead")
    return line


def _rate_taken(line: serial.Serial) -> int:
    """Linux's drivers do not refuse a rate: they set another, often 9,600, and note it."""
    if sys.platform != "linux":
        return line.baudrate
    import termios

    speed = termios.tcgetattr(line.fileno())[5]
    rates = (rate for rate in line.BAUDRATES if getattr(termios, f"B{rate}", None) == speed)
    return next(rates, line.baudrate)


class SerialLine:
    """A ``Line`` on pyserial. The port is locked, as two hosts would spoil each other's runs."""

    def __init__(self, port: str, baud: int, timeout: float) -> None:
        require_within("baud", baud, LOWEST_BAUD, HIGHEST_BAUD)
        self.name = f"{port} at {baud} baud"
        try:
            self._port = _open(port, baud, timeout)
        except InputError:
            raise
        except (OSError, ValueError) as error:
            raise DeviceError(f"cannot open {port}: {_cause(error)}") from error
        # On Linux this cuts an FTDI bridge's 16 ms to 1 ms. Other ports have no such setting.
        with suppress(AttributeError, NotImplementedError, ValueError):
            self._port.set_low_latency_mode(True)

    @contextmanager
    def _in_use(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise DeviceError(f"lost {self.name}: {error}") from error

    def send(self, data: bytes) -> None:
        with self._in_use():
            self._port.write(data)

    def receive(self) -> bytes:
        with self._in_use():
            return self._port.read(self._port.in_waiting or 1)

    def close(self) -> None:
        self._port.close()


class SerialBus(LinkBus):
    """The ``Bus`` of a board, or of ``pllonn emulate``. Close it, or use it in a ``with``."""

    def __init__(
        self, port: str, baud: int = DEFAULT_BAUD, *, timeout: float = DEFAULT_TIMEOUT
    ) -> None:
        self._serial = SerialLine(port, baud, timeout)
        try:
            super().__init__(self._serial, timeout=timeout)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._serial.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
