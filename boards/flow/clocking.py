"""The system clock, from a board's oscillator through the device's PLL."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

from amaranth.hdl import (
    ClockDomain,
    ClockSignal,
    Const,
    Elaboratable,
    Instance,
    Module,
    Signal,
    Value,
)
from amaranth.lib import io
from amaranth.lib.cdc import FFSynchronizer

from pllonn.boards.catalog import Platform, family_of
from pllonn.boards.resources.parts import ECP5, GOWIN, ICE40, XILINX7
from pllonn.errors import InputError

# An iCE40's block RAM reads as zero for the first 3 µs after configuration.
START_SECONDS = 15e-6
_GOWIN_OUTPUT_DIVIDERS = (2, 4, 8, 16, 32, 48, 64, 80, 96, 112, 128)


@dataclass(frozen=True)
class Clock:
    """A frequency, and the PLL's input, feedback and output dividers; none for the oscillator."""

    hz: float
    dividers: tuple[int, int, int] | None = None

    @property
    def mhz(self) -> float:
        return self.hz / 1e6


def plan_clock(platform: Platform, mhz: float | None) -> Clock:
    """The fastest clock up to ``mhz`` that the board can make; ``None`` is its oscillator."""
    oscillator = Clock(platform.default_clk_frequency)
    if mhz is None:
        return oscillator
    clocks = [oscillator, *_pll_clocks(platform)]
    # A thousandth more lets 33.33 mean a third of 100.
    slow_enough = [clock for clock in clocks if clock.mhz <= mhz * 1.001]
    if not slow_enough:
        lowest = min(clock.mhz for clock in clocks)
        raise InputError(f"this board's slowest clock is {lowest:g} MHz, so {mhz:g} cannot be had")
    return max(slow_enough, key=lambda clock: round(clock.hz))


def has_clock_pin(platform: Platform) -> bool:
    """False for an on-chip oscillator, and for a family that we do not know."""
    return family_of(platform) is not None and (platform.default_clk, 0) in platform.resources


def _pll_clocks(platform: Platform) -> Iterator[Clock]:
    """Every setting within the limits of the detector and the VCO, the best first among equals.

    The limits are those of icepll, gowin_pll and the Artix-7 data sheet (DS181), or LiteX's where
    they are narrower. ecppll would let the ECP5's detector run below its data sheet's 10 MHz.
    """
    if not has_clock_pin(platform):
        return
    family, reference = family_of(platform), platform.default_clk_frequency

    def inputs(most: int, lowest_hz: float, highest_hz: float) -> list[int]:
        return [n for n in range(1, most + 1) if lowest_hz <= reference / n <= highest_hz]

    if family is ICE40:
        for i, f, o in product(inputs(16, 10e6, 133e6), range(1, 129), (2, 4, 8, 16, 32, 64)):
            if 533e6 <= (vco := reference / i * f) <= 1066e6 and 16e6 <= vco / o <= 275e6:
                yield Clock(vco / o, (i, f, o))
    elif family is ECP5:
        for i in inputs(128, 10e6, 400e6):
            vcos = {f: vco for f in range(1, 129) if 400e6 <= (vco := reference / i * f) <= 800e6}
            for f, o in product(sorted(vcos, key=lambda f: abs(vcos[f] - 600e6)), range(2, 129)):
                yield Clock(vcos[f] / o, (i, f, o))
    elif family is GOWIN and platform.family in ("GW1N-9C", "GW1NR-9C", "GW1N-9", "GW1NR-9"):
        for i, f, o in product(inputs(64, 3e6, 400e6), range(1, 65), _GOWIN_OUTPUT_DIVIDERS):
            if (hz := reference / i * f) > 3.125e6 and 400e6 < hz * o <= 900e6:
                yield Clock(hz, (i, f, o))
    elif family is XILINX7:
        for i, f, o in product(inputs(56, 19e6, 450e6), range(2, 65), range(2, 129)):
            if 800e6 <= (vco := reference / i * f) <= 1600e6:
                yield Clock(vco / o, (i, f, o))


class SystemClock(Elaboratable):
    """The ``sync`` domain, on the oscillator or the PLL, for a platform with ``has_clock_pin``.

    Only a board with a reset button gets a reset. Elsewhere flip-flops start from the bitstream's
    values, which spares a net to each of them and the logic in front of many.

    Attributes:
        ready: Rises ``START_SECONDS`` after the clock is steady. Until then, keep inputs idle.
    """

    def __init__(self, clock: Clock) -> None:
        self.domain: Any = ClockDomain("sync")
        self.ready = Signal()
        self._clock = clock

    def elaborate(self, platform: Platform) -> Module:
        m = Module()
        locked, steady = Signal(init=1), Signal()
        oscillator = platform.request(platform.default_clk, dir="-")
        if dividers := self._clock.dividers:
            family = family_of(platform)
            assert family is not None
            _PLLS[family.name](m, platform, oscillator, dividers, self.domain.clk, locked)
        else:
            m.d.comb += self.domain.clk.eq(_input(m, "input", oscillator))

        pressed: Value = Const(0)
        if platform.default_rst is not None:
            pressed = _input(m, "reset", platform.request(platform.default_rst, dir="-"))
            m.d.comb += self.domain.rst.eq(~self.ready)
        m.domains.start = ClockDomain("start", reset_less=True, local=True)
        m.d.comb += ClockSignal("start").eq(self.domain.clk)
        m.submodules.steady = FFSynchronizer(locked & ~pressed, steady, o_domain="start")
        timer = Signal(round(self._clock.hz * START_SECONDS).bit_length() + 1)
        with m.If(~steady):
            m.d.start += timer.eq(0)
        with m.Elif(~timer[-1]):
            m.d.start += timer.eq(timer + 1)
        m.d.start += self.ready.eq(timer[-1])
        return m


def _input(m: Module, name: str, port: io.PortLike) -> Value:
    m.submodules[name] = buffer = io.Buffer(io.Direction.Input, port)
    return buffer.i


Dividers = tuple[int, int, int]


def _ice40(
    m: Module, platform: Platform, port: io.SingleEndedPort, by: Dividers, clk: Signal, lock: Signal
) -> None:
    detector_mhz = platform.default_clk_frequency / by[0] / 1e6
    # The PLL takes over the input buffer of its own pad, so a clock there must enter directly.
    on_pad = (platform.package, port.io.metadata[0].name) == ("SG48", "35")
    source = {"i_PACKAGEPIN": port.io} if on_pad else {"i_REFERENCECLK": _input(m, "input", port)}
    m.submodules.pll = Instance(
        "SB_PLL40_PAD" if on_pad else "SB_PLL40_CORE",
        p_FEEDBACK_PATH="SIMPLE",
        p_DIVR=by[0] - 1,
        p_DIVF=by[1] - 1,
        p_DIVQ=by[2].bit_length() - 1,
        p_FILTER_RANGE=1 + sum(detector_mhz >= edge for edge in (17, 26, 44, 66, 101)),
        i_RESETB=1,
        i_BYPASS=0,
        o_PLLOUTGLOBAL=clk,
        o_LOCK=lock,
        **source,
    )


def _ecp5(
    m: Module, platform: Platform, port: io.PortLike, by: Dividers, clk: Signal, lock: Signal
) -> None:
    # One output closes the loop and another is the clock. If one did both, the clock could only
    # be a multiple of the detector's frequency.
    feedback = Signal()
    m.submodules.pll = Instance(
        "EHXPLLL",
        a_ICP_CURRENT="12",
        a_LPF_RESISTOR="8",
        a_MFG_ENABLE_FILTEROPAMP="1",
        a_MFG_GMCREF_SEL="2",
        p_CLKI_DIV=by[0],
        p_CLKFB_DIV=1,
        p_CLKOP_DIV=by[1],
        p_CLKOP_CPHASE=by[1] - 1,
        p_CLKOP_ENABLE="ENABLED",
        p_CLKOS_DIV=by[2],
        p_CLKOS_CPHASE=by[2] - 1,
        p_CLKOS_ENABLE="ENABLED",
        p_FEEDBK_PATH="CLKOP",
        i_CLKI=_input(m, "input", port),
        i_CLKFB=feedback,
        i_RST=0,
        i_STDBY=0,
        o_CLKOP=feedback,
        o_CLKOS=clk,
        o_LOCK=lock,
    )


def _gowin(
    m: Module, platform: Platform, port: io.PortLike, by: Dividers, clk: Signal, lock: Signal
) -> None:
    unused = {"RESET": 1, "RESET_P": 1, "CLKFB": 1, "FBDSEL": 6, "IDSEL": 6, "ODSEL": 6}
    unused |= {"PSDA": 4, "DUTYDA": 4, "FDLY": 4}
    m.submodules.pll = Instance(
        "rPLL",
        p_DEVICE=platform.family,
        p_FCLKIN=f"{platform.default_clk_frequency / 1e6:g}",
        p_IDIV_SEL=by[0] - 1,
        p_FBDIV_SEL=by[1] - 1,
        p_ODIV_SEL=by[2],
        i_CLKIN=_input(m, "input", port),
        o_CLKOUT=clk,
        o_LOCK=lock,
        **{f"i_{name}": Const(0, width) for name, width in unused.items()},
    )


def _xilinx7(
    m: Module, platform: Platform, port: io.PortLike, by: Dividers, clk: Signal, lock: Signal
) -> None:
    feedback, unbuffered = Signal(), Signal()
    m.submodules.pll = Instance(
        "PLLE2_BASE",
        p_CLKIN1_PERIOD=1e9 / platform.default_clk_frequency,
        p_DIVCLK_DIVIDE=by[0],
        p_CLKFBOUT_MULT=by[1],
        p_CLKOUT0_DIVIDE=by[2],
        i_CLKIN1=_input(m, "input", port),
        i_CLKFBIN=feedback,
        i_RST=0,
        i_PWRDWN=0,
        o_CLKFBOUT=feedback,
        o_CLKOUT0=unbuffered,
        o_LOCKED=lock,
    )
    m.submodules.buffer = Instance("BUFG", i_I=unbuffered, o_O=clk)


_PLLS = {ICE40.name: _ice40, ECP5.name: _ecp5, GOWIN.name: _gowin, XILINX7.name: _xilinx7}
