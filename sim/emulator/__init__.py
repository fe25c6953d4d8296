"""A compiled board top, driven through its pins."""

import ctypes
import weakref
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pllonn.boards.cores import Blueprint, blueprint
from pllonn.bus import Wait, Write
from pllonn.design import ARRAYS, Design
from pllonn.orthogonal.design import FilterDesign
from pllonn.sim import cxxrtl

# The fewest clocks a bit that the UART allows, since every clock has to be simulated.
CLOCK_HZ, BAUD = 5_000_000, 1_000_000
BYTE_CLOCKS = 10 * CLOCK_HZ // BAUD
# A board that has anything to do sends a byte in every two byte times.
_SILENT_CLOCKS = 8 * BYTE_CLOCKS
_LANES = 4

_POINTER, _SIZE, _BOOL = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_bool
_FUNCTIONS: dict[str, tuple[Any, list[Any]]] = {
    "board_new": (_POINTER, [ctypes.c_double]),
    "board_delete": (None, [_POINTER]),
    "board_send": (None, [_POINTER, ctypes.c_char_p, _SIZE]),
    "board_hold": (None, [_POINTER, _BOOL, _BOOL]),
    "board_run": (_SIZE, [_POINTER, _SIZE, _POINTER, _POINTER, _POINTER]),
    "board_unsent": (_SIZE, [_POINTER]),
}


def quick_to_emulate(**fields: Any) -> Design:
    """A design with these fields and, unless a fold is among them, few lanes.

    Most clocks go by while bytes cross the wire, and every lane has to be simulated on each.
    """
    design = Design(**fields)
    if fields.get("fold") or not ARRAYS[design.array].folds:
        return design
    return replace(design, fold=max(design.fold, -(-design.neurons // _LANES)))


@dataclass(frozen=True)
class Pins:
    """What a board put out: bytes on its UART, and its LEDs and scope pins after each clock."""

    received: bytes
    leds: NDArray[np.uint8]
    scope: NDArray[np.uint8]


class EmulatedBoard:
    """``BoardTop`` around a core, with a host's UART on its wires. It is a ``Line``.

    Time passes only in ``run`` and ``receive``.

    Attributes:
        clocks: Clocks simulated so far.
    """

    name = "the emulator"

    def __init__(
        self,
        key: str,
        make_core: Callable[[], Any],
        *,
        on_press: Sequence[Write | Wait] = (),
        baud_error: float = 0.0,
        clock_hz: int = CLOCK_HZ,
        **link: int,
    ) -> None:
        """``key`` names the core in the cache. The host's baud is ``1 + baud_error`` of nominal.

        With a real board's ``clock_hz`` and ``buffer_bytes``, the link makes as many round trips as
        on that board. A byte still takes as few clocks.
        """

        def make_top() -> Any:
            from pllonn.boards.top import BoardTop

            baud = BAUD * clock_hz // CLOCK_HZ
            return BoardTop(make_core(), clock_hz=clock_hz, baud=baud, on_press=on_press, **link)

        script = [[np.asarray(field).tolist() for field in astuple(item)] for item in on_press]
        harness = Path(__file__).with_name("board_harness.cc")
        key = repr([key, script, clock_hz, link])
        self._library = cxxrtl.load(key, make_top, harness)
        for name, (result, arguments) in _FUNCTIONS.items():
            function = getattr(self._library, name)
            function.restype, function.argtypes = result, arguments
        self._board = self._library.board_new(CLOCK_HZ / BAUD / (1 + baud_error))
        weakref.finalize(self, self._library.board_delete, self._board)
        self.clocks = 0

    @classmethod
    def of(
        cls, design: Design | FilterDesign | Blueprint, *, baud_error: float = 0.0, **slots: Any
    ) -> "EmulatedBoard":
        """A board with either kind of core, and any ``loop_filter`` or ``detector`` given."""
        core = blueprint(design, **slots)
        return cls(core.key(), core.make, baud_error=baud_error)

    def run(self, clocks: int, *, button: bool = False, reset: bool = False) -> Pins:
        """Let clocks pass, with the button and the reset held as given."""
        received, leds, scope = (np.empty(clocks, np.uint8) for _ in range(3))
        self._library.board_hold(self._board, button, reset)
        count = self._library.board_run(
            self._board, clocks, received.ctypes.data, leds.ctypes.data, scope.ctypes.data
        )
        self.clocks += clocks
        return Pins(received[:count].tobytes(), leds, scope)

    def send(self, data: bytes) -> None:
        """Queue bytes, which go to the board back to back with one stop bit."""
        self._library.board_send(self._board, data, len(data))

    def receive(self) -> bytes:
        """Run until the board sends something, or until both wires have fallen silent."""
        while True:
            unsent = self._library.board_unsent(self._board)
            received = self.run(_SILENT_CLOCKS).received
            if received or not unsent:
                return received
