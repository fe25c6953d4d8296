"""A push button that writes registers."""

from collections.abc import Sequence

from amaranth.build import Platform
from amaranth.hdl import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from pllonn.bus import Wait, Write
from pllonn.hdl.bus import BUS, BusPort

DEBOUNCE_SECONDS = 0.01


class Debouncer(wiring.Component):
    """Believe a button once it has held its new level for 10 to 20 ms.

    Members
    -------
    button : In(1)
        High while pressed; it may be asynchronous.
    pressed : Out(1)
        High for one cycle for each press.
    """

    button: Signal
    pressed: Signal

    def __init__(self, *, clock_hz: float) -> None:
        self._bits = ceil_log2(int(clock_hz * DEBOUNCE_SECONDS))
        super().__init__({"button": In(1), "pressed": Out(1)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        level, believed, held = Signal(), Signal(), Signal(self._bits + 1)
        m.submodules.synchronizer = FFSynchronizer(self.button, level)
        m.d.sync += [held.eq(held + 1), self.pressed.eq(held[-1] & ~believed)]
        with m.If(held[-1]):
            m.d.sync += believed.eq(~believed)
        with m.If(held[-1] | (level == believed)):
            m.d.sync += held.eq(0)
        return m


class ScriptPlayer(wiring.Component):
    """Share a bus with a fixed list of writes and waits, which is played once for each ``start``.

    A wait polls for as long as it takes.

    Members
    -------
    start : In(1)
        Must not come while ``host`` has a request standing. Ignored while the list is playing.
    host : In(BUS)
        Passed through, with no delay, except that it waits for the list to finish.
    bus : Out(BUS)
    """

    start: Signal
    host: BusPort
    bus: BusPort

    def __init__(self, script: Sequence[Write | Wait]) -> None:
        # For each access: whether it writes, its address, and its word or its mask.
        self._steps: list[tuple[bool, int, int]] = []
        for item in script:
            if isinstance(item, Wait):
                self._steps.append((False, item.address, item.mask))
            else:
                self._steps += [(True, *at) for at in enumerate(item.words.tolist(), item.address)]
        if not self._steps:
            raise ValueError(f"a script must do something, unlike {script!r}")
        super().__init__({"start": In(1), "host": In(BUS), "bus": Out(BUS)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        bus, playing, step = self.bus, Signal(), Signal(range(len(self._steps)))
        request, again = Cat(bus.write, bus.address, bus.write_data), Signal()
        wiring.connect(m, wiring.flipped(self.host), wiring.flipped(bus))
        with m.If(playing):
            m.d.comb += [self.host.ready.eq(0), bus.valid.eq(1), request.eq(0)]
            with m.Switch(step):
                for index, (writes, address, word) in enumerate(self._steps):
                    with m.Case(index):
                        m.d.comb += [bus.write.eq(writes), bus.address.eq(address)]
                        if writes:
                            m.d.comb += bus.write_data.eq(word)
                        else:
                            m.d.comb += again.eq((bus.read_data & word).any())
            with m.If(bus.ready & ~again):
                m.d.sync += [step.eq(step + 1), playing.eq(step != len(self._steps) - 1)]
        with m.Else():
            m.d.sync += [step.eq(0), playing.eq(self.start)]
        return m
