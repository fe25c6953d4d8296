"""Fmax and the path that sets it, from nextpnr's report on a design with one clock."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from pllonn.errors import ToolError

# An iCE40 UltraPlus multiplier without registers runs at 50 MHz (FPGA-DS-02008, sysDSP Timing).
ICE40_MULTIPLIER_NS = 20.0

Steps = list[dict[str, Any]]


class CriticalPath(NamedTuple):
    fmax_mhz: float
    ends: str


def expose_ice40_multipliers(netlist: Path, top: str) -> None:
    """Tie their unused clocks low, without which nextpnr times no path to or from them."""
    document = json.loads(netlist.read_text())
    for cell in document["modules"][top]["cells"].values():
        if cell["type"] == "SB_MAC16":
            cell["connections"]["CLK"], cell["port_directions"]["CLK"] = ["0"], "input"
    netlist.write_text(json.dumps(document))


def critical_path(report: dict[str, Any], *, ice40_multipliers: int = 0) -> CriticalPath:
    """The slowest path between flip-flops.

    nextpnr cuts each path at an iCE40 multiplier, as if that had a clock of its own. Those paths
    are bounded here by the worst way in, the multiplier's delay and the worst way out.
    """
    paths = {(path["from"], path["to"]): path["path"] for path in report["critical_paths"]}
    clocks = [name for name in report["fmax"] if not name.startswith("$PACKER")]
    if not clocks:
        raise ToolError("nextpnr found no clocked path to time")
    name = min(clocks, key=lambda name: report["fmax"][name]["achieved"])
    clock = f"posedge {name}"
    found = [CriticalPath(report["fmax"][name]["achieved"], _ends(paths[clock, clock]))]
    if ice40_multipliers:
        found.append(_through_multipliers(paths, clock, ice40_multipliers))
    return min(found)


def _through_multipliers(
    paths: dict[tuple[str, str], Steps], clock: str, multipliers: int
) -> CriticalPath:
    unclocked = next((end for _, end in paths if "$PACKER" in end), "")
    if (clock, unclocked) not in paths or (unclocked, clock) not in paths:
        raise ToolError("nextpnr did not time the paths to and from the multipliers")
    steps = paths[clock, unclocked] + paths[unclocked, clock]
    ns = _delay(steps) + ICE40_MULTIPLIER_NS
    if between := paths.get((unclocked, unclocked)):
        ns += (multipliers - 1) * (_delay(between) + ICE40_MULTIPLIER_NS)
    return CriticalPath(1000 / ns, f"{_ends(steps)}, through a multiplier")


def _delay(steps: Steps) -> float:
    return sum(step["delay"] for step in steps)


def _ends(steps: Steps) -> str:
    # Yosys names a cell after the signals near it, followed by cell types in capitals.
    start, end = (
        re.split(r"_[A-Z]{2}", step["to"]["cell"])[0].removeprefix("top.")
        for step in (steps[0], steps[-1])
    )
    return f"from {start} to {end}"
