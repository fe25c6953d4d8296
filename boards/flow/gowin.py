"""What the open Gowin flow needs beyond Amaranth's plan."""

import json
from itertools import count
from pathlib import Path
from typing import Any

from pllonn.boards.catalog import Platform

# nextpnr gives some Gowin wires no delay, so a clock must be met with this much in hand.
TIMING_MARGIN = 1.25

Cell = dict[str, Any]


def update_commands(place: list[str], pack: list[str], platform: Platform) -> None:
    """Amaranth's commands are for nextpnr-gowin, which the Himbächel one has replaced."""
    chip = platform.family.replace("GW1NR-", "GW1N-").replace("GW2AR-", "GW2A-")
    place[0], pack[pack.index("-d") + 1] = "nextpnr-himbaechel-gowin", chip
    at = place.index("--family")
    place[at : at + 2] = ["--vopt", f"family={chip}"]
    at = place.index("--cst")
    place[at : at + 2] = ["--vopt", f"cst={place[at + 1]}"]


def expose_all_paths(netlist: Path, top: str) -> None:
    """Rewrite a netlist, with the same function, so that nextpnr times all of its logic.

    nextpnr has delays for LUT4 alone, and none for the LUTs that it puts in front of lone
    flip-flops. It leaves out every path through the others, which is most paths.
    """
    document = json.loads(netlist.read_text())
    module = document["modules"][top]
    for cell in module["cells"].values():
        if cell["type"] in ("LUT1", "LUT2", "LUT3"):
            table = cell["parameters"]["INIT"]
            cell["type"], cell["parameters"]["INIT"] = "LUT4", table * (16 // len(table))
    _give_each_flip_flop_a_lut(module)
    netlist.write_text(json.dumps(document))


def _give_each_flip_flop_a_lut(module: dict[str, Any]) -> None:
    cells: dict[str, Cell] = module["cells"]
    nets = [bit for cell in cells.values() for bits in cell["connections"].values() for bit in bits]
    nets += [bit for net in module["netnames"].values() for bit in net["bits"]]
    unused_nets = count(1 + max(bit for bit in nets if isinstance(bit, int)))
    unpaired = {cell["connections"]["F"][0] for cell in cells.values() if cell["type"] == "LUT4"}
    for name, cell in list(cells.items()):
        if cell["type"].startswith("DFF"):
            (source,) = cell["connections"]["D"]
            if source in unpaired:
                unpaired.remove(source)
            elif isinstance(source, int):
                cell["connections"]["D"] = [next(unused_nets)]
                cells[f"{name}_BUFFER"] = _buffer(source, cell["connections"]["D"][0])


def _buffer(source: int, target: int) -> Cell:
    return {
        "type": "LUT4",
        "parameters": {"INIT": "10" * 8},
        "attributes": {},
        "port_directions": {"I0": "input", "F": "output"},
        "connections": {"I0": [source], "F": [target]},
    }
