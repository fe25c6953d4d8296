"""What surrounds a core on any board: the serial link, a button, LEDs and pins for a scope."""

from collections.abc import Sequence
from typing import Any

from amaranth.build import Platform
from amaranth.hdl import Cat, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pllonn.bus import Wait, Write
from pllonn.frames import DEFAULT_BAUD
from pllonn.hdl.link import DEFAULT_BUFFER_BYTES, UartLink
from pllonn.hdl.link.button import Debouncer, ScriptPlayer

LEDS = ("locked", "started", "attached")


class BoardTop(wiring.Component):
    """A core with ``bus``, ``locked`` and ``outputs``, behind a UART. It knows no platform.

    With ``on_press`` (see ``pllonn.boards.standalone``), the button plays that script. It stops
    doing so when a host attaches, until the next reset, so it cannot disturb a host's runs.

    Members
    -------
    rx : In(1)
    tx : Out(1)
    button : In(1)
        High while pressed. Like ``rx``, it is synchronized here.
    leds : Out(3)
        High to light, lowest first: the core is locked; the button has started it; a host has
        attached.
    scope : Out(scope_pins)
        The first outputs of the core, a cycle late. Pins past its last are low. Outside neurons are
        skipped, so that these pins can drive the ``inputs`` of a second board.
    inputs : In(len(core.inputs))
    start_out : Out(1)
    start_in : In(1)
        Only around a core with outside neurons. ``start_out`` is low while the button is pressed,
        and a low ``start_in`` counts as a press, so one button can start two boards together.
    """

    rx: Signal
    tx: Signal
    button: Signal
    leds: Signal
    scope: Signal
    inputs: Signal
    start_out: Signal
    start_in: Signal

    def __init__(
        self,
        core: Any,
        *,
        clock_hz: float,
        baud: int = DEFAULT_BAUD,
        on_press: Sequence[Write | Wait] = (),
        scope_pins: int = 8,
        buffer_bytes: int = DEFAULT_BUFFER_BYTES,
    ) -> None:
        self._core, self._clock_hz, self._on_press = core, clock_hz, on_press
        self._link = UartLink(clock_hz=clock_hz, baud=baud, buffer_bytes=buffer_bytes)
        self._outside: tuple[int, ...] = core.design.outside if hasattr(core, "inputs") else ()
        joins = {"inputs": In(len(self._outside)), "start_out": Out(1), "start_in": In(1, init=1)}
        super().__init__(
            {
                "rx": In(1, init=1),
                "tx": Out(1, init=1),
                "button": In(1),
                "leds": Out(len(LEDS)),
                "scope": Out(scope_pins),
            }
            | (joins if self._outside else {})
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.core = core = self._core
        m.submodules.link = link = self._link
        m.d.comb += [link.rx.eq(self.rx), self.tx.eq(link.tx)]
        started = Signal()
        pressed: Value = self.button
        shown: Value = core.outputs
        if self._outside:
            m.d.comb += [core.inputs.eq(self.inputs), self.start_out.eq(~self.button)]
            pressed |= ~self.start_in
            shown = Cat(level for k, level in enumerate(shown) if k not in self._outside)
        if self._on_press:
            m.submodules.debouncer = debouncer = Debouncer(clock_hz=self._clock_hz)
            m.submodules.script = script = ScriptPlayer(self._on_press)
            wiring.connect(m, link.bus, script.host)
            wiring.connect(m, script.bus, core.bus)
            m.d.comb += debouncer.button.eq(pressed)
            m.d.comb += script.start.eq(debouncer.pressed & ~link.attached)
            m.d.sync += started.eq((started | script.start) & ~link.attached)
        else:
            wiring.connect(m, link.bus, core.bus)
        m.d.sync += self.leds.eq(Cat(core.locked, started, link.attached))
        m.d.sync += self.scope.eq(shown)
        return m
