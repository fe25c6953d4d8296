"""A UART: eight data bits, lowest first, no parity and one stop bit."""

from fractions import Fraction

from amaranth.build import Platform
from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

from pllonn.errors import InputError
from pllonn.frames import HIGHEST_BAUD, LOWEST_BAUD

MIN_CLOCKS_PER_BIT = 5
BYTES = stream.Signature(8)
UNSTALLED_BYTES = stream.Signature(8, always_ready=True)


def clocks_per_bit(clock_hz: float, baud: int) -> Fraction:
    """The simplest fraction that gives the baud rate to 0.25 %. A whole number is cheapest."""
    highest = min(int(clock_hz / MIN_CLOCKS_PER_BIT), HIGHEST_BAUD)
    if not LOWEST_BAUD <= baud <= highest:
        raise InputError(
            f"baud must be from {LOWEST_BAUD} to {highest} "
            f"with a clock of {clock_hz / 1e6:g} MHz, not {baud}"
        )
    exact = Fraction(clock_hz) / baud
    candidates = (exact.limit_denominator(limit) for limit in range(1, 100))
    return next(ratio for ratio in candidates if abs(ratio / exact - 1) <= 0.0025)


def _bit_timer(m: Module, period: Fraction, *, run: Value, first: Fraction) -> Value:
    """High on the ``first``-th cycle of ``run``, rounded up, and then every ``period`` cycles."""
    whole, step = period.numerator, period.denominator
    remaining = Signal(range(-step, whole))
    due = remaining[-1]
    with m.If(run):
        m.d.sync += remaining.eq(remaining + Mux(due, whole - step, -step))
    with m.Else():
        m.d.sync += remaining.eq(-(-first * step // 1) - step - 1)
    return due & run


class UartReceiver(wiring.Component):
    """Sample each bit in its middle, and deliver the byte in the middle of its stop bit.

    That leaves half a bit in hand, so a fast sender's bytes may follow with no gap. A pulse
    shorter than half a bit is ignored, and so is a byte without a stop bit, such as a break.

    Members
    -------
    rx : In(1)
        The line; it may be asynchronous.
    o : Out(stream(8, always_ready=True))
    """

    rx: Signal
    o: stream.Interface

    def __init__(self, *, clock_hz: float, baud: int) -> None:
        self._period = clocks_per_bit(clock_hz, baud)
        super().__init__({"rx": In(1, init=1), "o": Out(UNSTALLED_BYTES)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        line, before, busy, started = Signal(init=1), Signal(), Signal(), Signal()
        m.submodules.synchronizer = FFSynchronizer(self.rx, line, init=1)
        # On average an edge is seen half a cycle late, and rounding up adds as much again.
        sample = _bit_timer(m, self._period, run=busy, first=self._period / 2 - 1)
        # A marker moves down ahead of the data; when it is at the bottom the stop bit is next.
        shift = Signal(9)
        m.d.comb += self.o.payload.eq(shift[1:])
        m.d.sync += [before.eq(line), self.o.valid.eq(0)]
        with m.If(~busy):
            m.d.sync += [busy.eq(before & ~line), started.eq(0)]
        with m.Elif(sample):
            with m.If(~started):
                m.d.sync += [busy.eq(~line), started.eq(1), shift.eq(1 << 8)]
            with m.Elif(shift[0]):
                m.d.sync += [busy.eq(0), self.o.valid.eq(line)]
            with m.Else():
                m.d.sync += shift.eq(Cat(shift[1:], line))
        return m


class UartTransmitter(wiring.Component):
    """Send bytes, back to back if they are there. Each is taken as its start bit begins.

    Members
    -------
    i : In(stream(8))
    tx : Out(1)
        The line, from a flip-flop.
    """

    i: stream.Interface
    tx: Signal

    def __init__(self, *, clock_hz: float, baud: int) -> None:
        self._period = clocks_per_bit(clock_hz, baud)
        super().__init__({"i": In(BYTES), "tx": Out(1, init=1)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        advance = _bit_timer(m, self._period, run=Const(1), first=self._period)
        shift, empty = Signal(9), Signal(init=1)
        m.d.sync += empty.eq(shift == 0)
        m.d.comb += self.i.ready.eq(advance & empty)
        with m.If(advance & ~empty):
            m.d.sync += Cat(self.tx, shift).eq(shift)
        with m.Elif(self.i.ready & self.i.valid):
            m.d.sync += Cat(self.tx, shift).eq(Cat(0, self.i.payload, 1))
        return m
