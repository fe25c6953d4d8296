"""A top's ports, wired to a board's pins."""

from typing import Any

from amaranth.build import Attrs, Pins, Resource
from amaranth.build.res import ResourceError
from amaranth.hdl import Const, Elaboratable, Module, Mux, Value
from amaranth.lib import io, wiring

from pllonn.boards.catalog import Board, Platform, family_of
from pllonn.boards.flow.clocking import Clock, SystemClock, has_clock_pin
from pllonn.boards.resources.parts import ECP5, GOWIN, ICE40, XILINX7
from pllonn.boards.top import LEDS
from pllonn.errors import InputError

_PULL_UP: dict[str, dict[str, Any]] = {
    ICE40.name: {"PULLUP": 1},
    ECP5.name: {"PULLMODE": "UP"},
    GOWIN.name: {"PULL_MODE": "UP"},
    XILINX7.name: {"PULLUP": "TRUE"},
}


def _numbers(platform: Platform, name: str) -> list[int]:
    return sorted(number for resource, number in platform.resources if resource == name)


class Pinned(Elaboratable):
    """Clock a top and connect it. It has ``rx`` and ``tx``, and may have the other ports of
    ``BoardTop``; a pressed button and a lit LED are 1 on every board.
    """

    def __init__(self, top: wiring.Component, board: Board, clock: Clock) -> None:
        self._top, self._board, self._clock = top, board, clock

    def elaborate(self, platform: Platform) -> Module:
        m = Module()
        m.submodules.top = top = self._top
        ready: Value = Const(1)
        if has_clock_pin(platform):
            m.submodules.clocking = clocking = SystemClock(self._clock)
            m.domains.sync, ready = clocking.domain, clocking.ready

        def sense(name: str, port: io.PortLike, value: Value, *, idle: int) -> None:
            m.submodules[name] = buffer = io.Buffer(io.Direction.Input, port)
            m.d.comb += value.eq(Mux(ready, buffer.i, idle))

        def drive(name: str, port: io.PortLike, value: Value) -> None:
            m.submodules[name] = buffer = io.Buffer(io.Direction.Output, port)
            m.d.comb += buffer.o.eq(value)

        ports = {name: getattr(top, name) for name in top.signature.members}
        uart = platform.request("uart", dir="-")
        sense("rx", uart.rx, ports["rx"], idle=1)
        drive("tx", uart.tx, ports["tx"])
        if "button" in ports and (buttons := _numbers(platform, "button")):
            button = platform.request("button", buttons[0], dir="-")
            sense("button", button, ports["button"], idle=0)
        for number, led in zip(_numbers(platform, "led"), ports.get("leds", ()), strict=False):
            drive(f"led_{number}", platform.request("led", number, dir="-"), led)
        outside = len(ports.get("inputs", ()))
        if pins := self._board.shown_pins(outside)[: len(ports.get("scope", ()))]:
            drive("scope", _request_scope(pins, platform), ports["scope"])
        if outside:
            *inputs, start_in = self._board.input_pins.split()
            start_out = Pins(self._board.output_pins.split()[-1], dir="o")
            heard = _request_pulled([*inputs[:outside], start_in], platform, "pllonn_inputs")
            sense("inputs", heard[:-1], ports["inputs"], idle=0)
            sense("start_in", heard[-1], ports["start_in"], idle=1)
            drive("start_out", _request("pllonn_start", start_out, platform), ports["start_out"])
        if pins := self._board.pulled_up.split():
            m.submodules.pulled_up = io.Buffer(io.Direction.Input, _request_pulled(pins, platform))
        return m


def require_free_scope_pins(board: Board) -> None:
    """Refuse a pin that is taken, before there is a top for Amaranth to warn about."""
    if not (pins := board.scope_pins.split()):
        return
    platform = board.new_platform()
    firsts = (platform.default_clk, platform.default_rst, "uart", "button")
    try:
        for name, count in (dict.fromkeys(firsts, 1) | {"led": len(LEDS)}).items():
            for number in _numbers(platform, name)[:count]:
                platform.request(name, number, dir="-")
        if board.pulled_up:
            _request_pulled(board.pulled_up.split(), platform)
        _request_scope(pins, platform)
    except ResourceError as error:
        raise InputError(f"cannot connect the scope_pins of the {board.name}: {error}") from error


def _request_scope(pins: list[str], platform: Platform) -> io.PortLike:
    return _request("pllonn_scope", Pins(" ".join(pins), dir="o"), platform)


def _request_pulled(
    pins: list[str], platform: Platform, name: str = "pllonn_pulled_up"
) -> io.PortLike:
    family = family_of(platform)
    pull = _PULL_UP[family.name] if family else {}
    return _request(name, Pins(" ".join(pins), dir="i"), platform, **pull)


def _request(name: str, pins: Pins, platform: Platform, **attrs: Any) -> io.PortLike:
    """Pins that the platform does not list, with the I/O standard of the serial port."""
    standards = ("IO_STANDARD", "IOSTANDARD", "IO_TYPE")
    attrs |= {k: v for k, v in platform.lookup("uart").attrs.items() if k in standards}
    platform.add_resources([Resource(name, 0, pins, Attrs(**attrs))])
    return platform.request(name, dir="-")
