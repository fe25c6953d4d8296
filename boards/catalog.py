"""The boards that builds know by name, and users' own platforms."""

import pkgutil
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from amaranth import build
from amaranth.vendor import GowinPlatform, LatticePlatform, SiliconBluePlatform, XilinxPlatform

from pllonn.boards.bridges import FULL_SPEED, HIGH_SPEED, Bridge
from pllonn.boards.resources.parts import ECP5, GOWIN, ICE40, PARTS, XILINX7, Family, Part
from pllonn.errors import InputError

# An `amaranth.build.Platform`. Its stubs lack most of what the vendors' subclasses have.
Platform: TypeAlias = Any


@dataclass(frozen=True)
class Board:
    """A board, by its Amaranth platform.

    Attributes:
        platform: ``module:Class``. It needs a default clock and ``uart`` 0; ``button`` 0 and
            each ``led`` are used if it has them.
        part: Lets a build choose a fold, and refuse early what cannot fit.
        scope_pins: Package pins for oscillator outputs, neuron 1 first.
        output_pins, input_pins: For a core with outside neurons, in place of ``scope_pins``. The
            last of each carries the start.
        clock_mhz: The clock to aim for, by named build. Others use the board's oscillator.
        bridge: The chip between USB and the UART, which limits the baud rates.
        flasher: The command that writes a bitstream, named after it, to the board's flash.
        pulled_up: Package pins that we do not use, but that must not be left low.
        attributes: Corrections to the platform's pin attributes, by the name of the resource.
    """

    name: str
    platform: str
    part: Part | None = None
    scope_pins: str = ""
    clock_mhz: dict[str, float] = field(default_factory=dict)
    bridge: Bridge | None = None
    flasher: str = ""
    pulled_up: str = ""
    attributes: dict[str, dict[str, str]] = field(default_factory=dict)
    output_pins: str = ""
    input_pins: str = ""

    def shown_pins(self, outside: int) -> list[str]:
        """The pins for oscillators' outputs, given the number of outside neurons."""
        if not outside:
            return self.scope_pins.split()
        if outside >= (inputs := len(self.input_pins.split())) or not self.output_pins:
            raise InputError(
                f"the {self.name} has pins for {max(0, inputs - 1)} outside neurons, not "
                f"{outside}; a platform of your own can name its input_pins and output_pins"
            )
        return self.output_pins.split()[:-1]

    def new_platform(self) -> Platform:
        """Amaranth's platforms serve for one build each."""
        platform = pkgutil.resolve_name(self.platform)()
        for name, attributes in self.attributes.items():
            for key in [key for key in platform.resources if key[0] == name]:
                # The resource itself belongs to the class, which others may use.
                platform.resources[key] = resource = deepcopy(platform.resources[key])
                resource.attrs.update(attributes)
        return platform


_ICEBREAKER = Board(
    "icebreaker",
    "amaranth_boards.icebreaker:ICEBreakerPlatform",
    PARTS["ice40up5k"],
    scope_pins="4 2 47 45 3 48 46 44",  # PMOD 1A
    output_pins="4 2 47 45 3 48 46 44",
    input_pins="43 38 34 31 42 36 32 28",  # PMOD 1B
    clock_mhz={"full": 21, "ising": 21, "lab": 21, "lean": 24, "filter": 18},
    bridge=HIGH_SPEED,
    flasher="iceprog",
)

_TANG_NANO_9K = Board(
    "tang-nano-9k",
    "amaranth_boards.tang_nano_9k:TangNano9kPlatform",
    PARTS["gw1nr-9"],
    scope_pins="25 26 27 28 29 30",
    # Neighbours on litex-boards' header J6, in the 3.3 V banks. From 33 on, the LCD shares them.
    output_pins="25 26 27 28 29 30 33",
    input_pins="34 40 35 41 42 51 53",
    clock_mhz={"full": 18, "multiplier": 18, "lab": 18},
    bridge=FULL_SPEED,  # A microcontroller that acts as an FT2232D.
    flasher="openFPGALoader -b tangnano9k -f",
    # Their bank has 1.8 V, as litex-boards says; amaranth-boards says 3.3 V.
    attributes={name: {"IO_TYPE": "LVCMOS18"} for name in ("led", "button")},
)


def _ulx3s(size: int) -> Board:
    return Board(
        f"ulx3s-{size}f",
        f"amaranth_boards.ulx3s:ULX3S_{size}F_Platform",
        PARTS[f"lfe5u-{size}f"],
        scope_pins="B11 A10 A9 B9 A7 C8 C6 A6",  # GP0 to GP7
        output_pins="B11 A10 A9 B9 A7 C8 C6 A6 A4 A2 C4",  # GP0 to GP10
        input_pins="C11 A11 B10 C10 A8 B8 C7 B6 A5 B1 B4",  # GN0 to GN10
        clock_mhz={"full": 50, "multiplier": 50, "ising": 50, "lean": 70, "lab": 60},
        bridge=FULL_SPEED,
        flasher="openFPGALoader -b ulx3s -f",
        # While its GPIO0 is low, the ESP32's stock firmware loads a bitstream of its own. That is
        # L2 up to v3.0, and F1 from v3.1. The other of the two is then the ESP32's GPIO22 or
        # its enable, which something else may drive, so they are pulled and not driven.
        pulled_up="L2 F1",
        # As in the maker's constraints. The bridge has no power when the other socket is used.
        attributes={"uart": {"PULLMODE": "UP"}},
    )


def _arty_a7(size: int) -> Board:
    return Board(
        f"arty-a7-{size}",
        f"amaranth_boards.arty_a7:ArtyA7_{size}Platform",
        PARTS[f"xc7a{size}t"],
        scope_pins="G13 B11 A11 D12 D13 B18 A18 K16",  # PMOD JA
        output_pins="G13 B11 A11 D12 D13 B18 A18 K16",
        input_pins="D4 D3 F4 F3 E2 D2 H2 G2",  # PMOD JD
        clock_mhz={"full": 50, "multiplier": 50, "ising": 50, "lab": 50, "filter": 50},
        bridge=HIGH_SPEED,
        flasher=f"openFPGALoader -b arty_a7_{size}t -f",
    )


BOARDS = {
    board.name: board
    for board in (
        _ICEBREAKER,
        *map(_ulx3s, (12, 25, 45, 85)),
        _TANG_NANO_9K,
        *map(_arty_a7, (35, 100)),
    )
}


def find_board(name: str) -> Board:
    """A board of ``BOARDS``, in any case and punctuation, or a ``module:Platform``."""
    if ":" in name:
        return _own_board(name)
    for board in BOARDS.values():
        if _letters(board.name) == _letters(name):
            return board
    raise InputError(f"board must be one of {', '.join(BOARDS)}, or module:Platform, not {name!r}")


def family_of(platform: Platform) -> Family | None:
    """``None`` where we know neither the PLL nor the cells."""
    if isinstance(platform, SiliconBluePlatform):
        return ICE40
    if isinstance(platform, GowinPlatform):
        return GOWIN
    series = getattr(platform, "family", None)
    if isinstance(platform, LatticePlatform) and series == "ecp5":
        return ECP5
    if isinstance(platform, XilinxPlatform) and series == "series7":
        return XILINX7
    return None


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def _own_board(reference: str) -> Board:
    try:
        platform = Board("", reference).new_platform()
    except (ImportError, SyntaxError, AttributeError, TypeError, ValueError) as error:
        raise InputError(f"cannot load the platform {reference}: {error}") from error
    if not issubclass(type(platform), build.Platform):
        raise InputError(f"{reference} is not an Amaranth platform")
    if platform.default_clk is None or platform.default_clk_constraint is None:
        raise InputError(f"{reference} needs a default clock with a frequency")
    if ("uart", 0) not in platform.resources:
        raise InputError(f"{reference} needs a resource named uart, number 0, for the host link")
    device = _letters(platform.family if family_of(platform) is GOWIN else platform.device)
    part = next((part for name, part in PARTS.items() if device.startswith(_letters(name))), None)
    name = _letters(type(platform).__name__).removesuffix("platform") or "board"
    # A subclass of a board that we know has its wiring, though its UART may be another.
    ancestors = {f"{cls.__module__}:{cls.__name__}" for cls in type(platform).__mro__}
    base = next((b for b in BOARDS.values() if b.platform in ancestors), Board(name, reference))
    texts: dict[str, Any] = {}
    for key, default, example in (
        ("scope_pins", "", "A16 A15"),
        ("output_pins", "", "A16 A15"),
        ("input_pins", "", "B16 B15"),
        ("flasher", base.flasher, "iceprog"),
    ):
        texts[key] = getattr(platform, key, default)
        if not isinstance(texts[key], str):
            raise InputError(f'{reference} needs its {key} as one string, such as "{example}"')
    return replace(
        base, name=name, platform=reference, part=part, clock_mhz={}, bridge=None, **texts
    )
