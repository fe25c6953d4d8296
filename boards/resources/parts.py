"""FPGA families and parts: what they hold, and what a design takes of it."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace

from pllonn.errors import require_one_of

USABLE_LUT_SHARE = 0.9
# nextpnr's analytical placers. The second often gives a large core a faster clock, but is never the
# default: it has no limit on its rounds, and on some designs it does not converge.
PLACERS = ("heap", "static")


@dataclass(frozen=True)
class Resources:
    """LUTs (logic cells on the iCE40) include those that serve as RAM or in carry chains."""

    luts: int
    ffs: int
    brams: float
    dsps: int

    def beyond(self, capacity: "Resources") -> list[str]:
        """A phrase for each resource of which there is too little."""
        return [
            f"{needed:,.12g} {LABELS[name]} of {getattr(capacity, name):,}"
            for name, needed in asdict(self).items()
            if needed > getattr(capacity, name)
        ]


LABELS = {"luts": "LUTs", "ffs": "flip-flops", "brams": "block RAMs", "dsps": "DSP blocks"}


@dataclass(frozen=True)
class Family:
    """How Yosys maps to a family. Each cost table says what cells with a matching name take.

    ``packed_lut`` is nextpnr's name for a LUT, whatever it is used for. ``placers`` are
    those of ``PLACERS`` that it has for the family.
    """

    name: str
    synthesis: str
    options: str
    packed_lut: str
    luts: Mapping[str, int]
    ffs: Mapping[str, int]
    brams: Mapping[str, float]
    dsps: Mapping[str, int]
    placers: tuple[str, ...] = ("heap",)

    def count(self, cells: Mapping[str, int]) -> Resources:
        """The resources behind a tally of Yosys's cell types."""

        def total(costs: Mapping[str, float]) -> float:
            return sum(
                number * cost
                for cell, number in cells.items()
                for pattern, cost in costs.items()
                if re.fullmatch(pattern, cell)
            )

        brams = total(self.brams)
        return Resources(
            luts=int(total(self.luts)),
            ffs=int(total(self.ffs)),
            brams=int(brams) if brams % 1 == 0 else brams,
            dsps=int(total(self.dsps)),
        )


ICE40 = Family(
    "ice40",
    "synth_ice40",
    # The eight cells of a tile share one enable, so rare enables would leave cells unusable.
    options="-dffe_min_ce_use 4",
    packed_lut="ICESTORM_LC",
    luts={"SB_LUT4": 1},
    ffs={"SB_DFF.*": 1},
    brams={"SB_RAM40_4K.*": 1},
    dsps={"SB_MAC16": 1},
    placers=PLACERS,
)
ECP5 = Family(
    "ecp5",
    "synth_ecp5",
    # Wide multiplexers cost up to eight LUT4s each, and ABC uses them freely.
    options="-nowidelut",
    packed_lut="TRELLIS_COMB",
    luts={"LUT4": 1, "CCU2C": 2, "TRELLIS_DPR16X4": 6},
    ffs={"TRELLIS_FF": 1},
    brams={"DP16KD|PDPW16KD": 1},
    dsps={"MULT18X18D": 1},
    placers=PLACERS,
)
GOWIN = Family(
    "gowin",
    "synth_gowin",
    # nextpnr would leave paths through DSP blocks untimed.
    options="-nodsp -nowidelut",
    packed_lut="LUT4",
    luts={"LUT[1-4]|ALU": 1, "RAM16SDP[124]": 6},
    ffs={"DFF.*": 1},
    brams={"(SP|SDP|DP|pROM)(X9)?B?": 1},
    dsps={"MULT18X18": 1},
)
XILINX7 = Family(
    "xilinx7",
    "synth_xilinx",
    options="-family xc7 -flatten -noiopad",
    packed_lut="",
    luts={
        "LUT[1-6]|INV|SRL16E|SRLC32E|RAM(32|64)X1S": 1,
        "RAM(32|64)X1D|RAM128X1S": 2,
        "RAM(32|64)M|RAM128X1D|RAM256X1S": 4,
    },
    ffs={"FD[RSCP]E(_1)?": 1},
    brams={"RAMB36E1": 1, "RAMB18E1": 0.5},
    dsps={"DSP48E1": 1},
)


@dataclass(frozen=True)
class Part:
    name: str
    family: Family
    capacity: Resources

    @property
    def usable(self) -> Resources:
        """What synthesis may count on: a fuller part seldom routes."""
        return replace(self.capacity, luts=int(self.capacity.luts * USABLE_LUT_SHARE))


PARTS = {
    part.name: part
    for part in (
        Part("ice40up5k", ICE40, Resources(5280, 5280, 30, 8)),
        Part("ice40hx8k", ICE40, Resources(7680, 7680, 32, 0)),
        Part("lfe5u-12f", ECP5, Resources(12144, 12144, 32, 28)),
        Part("lfe5u-25f", ECP5, Resources(24288, 24288, 56, 28)),
        Part("lfe5u-45f", ECP5, Resources(43848, 43848, 108, 72)),
        Part("lfe5u-85f", ECP5, Resources(83640, 83640, 208, 156)),
        Part("gw1nr-9", GOWIN, Resources(8640, 6480, 26, 20)),
        Part("xc7a35t", XILINX7, Resources(20800, 41600, 50, 90)),
        Part("xc7a100t", XILINX7, Resources(63400, 126800, 135, 240)),
        Part("xc7z010", XILINX7, Resources(17600, 35200, 60, 80)),
        Part("xc7z020", XILINX7, Resources(53200, 106400, 140, 220)),
    )
}


def find_part(name: str) -> Part:
    """A part by its name, or by an ordering code such as XC7Z020-1CLG400C."""
    code = name.strip().lower()
    known = next((known for known in PARTS if code.startswith(known)), name)
    require_one_of("part", known, tuple(PARTS))
    return PARTS[known]


def utilisation(log: str) -> dict[str, tuple[int, int]]:
    """Cells used and available, by type, from nextpnr's log: a failed run writes no report."""
    rows = re.findall(r"^Info:\s+(\w+):\s+(\d+)/\s*(\d+)\s+\d+%", log, re.MULTILINE)
    return {cell: (int(used), int(available)) for cell, used, available in rows}
