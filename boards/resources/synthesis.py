"""How Yosys is run for each family, and the resource counts that it gives."""

import json
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from amaranth.lib import wiring

from pllonn.boards.resources.parts import ICE40, XILINX7, Family, Part, Resources, utilisation
from pllonn.hdl.backend.netlist import keep_repeated, rtlil
from pllonn.hdl.backend.tools import run_tool

WRITE_STATISTICS = "tee -q -o cells.json stat -json"
# Yosys heeds `no_rw_check` only in Verilog; from RTLIL it would add logic to settle collisions.
ALLOW_COLLISIONS = "proc; memory_collect" + "".join(
    f"; setparam -set RD_COLLISION_X_MASK {reads * writes}'b{'1' * reads * writes} "
    f"t:$mem_v2 a:no_rw_check %i r:RD_PORTS={reads} %i r:WR_PORTS={writes} %i"
    for reads in (1, 2)
    for writes in (1, 2)
)
# What `synth_ice40 -dsp` does, short of moving registers into the block, which nextpnr mistimes.
_ICE40_MULTIPLIERS = (
    "opt -nodffe -nosdff; wreduce; peepopt; opt_clean; "
    "techmap -map +/mul2dsp.v -map +/ice40/dsp_map.v -D DSP_NAME=$__MUL16X16 "
    "-D DSP_A_MAXWIDTH=16 -D DSP_B_MAXWIDTH=16 -D DSP_A_MINWIDTH=4 -D DSP_B_MINWIDTH=4 "
    "-D DSP_Y_MINWIDTH=11; chtype -set $mul t:$__soft_mul"
)
# Yosys 0.71 reorders a RAM's initial bits with XORs, so unused ones, which are undefined, would
# wipe out some of the preloaded ones.
_ICE40_MEMORIES = "memory_libmap -lib +/ice40/brams.txt; setundef -zero -params t:$__ICE40_RAM4K_"


def recipe(family: Family, part: Part | None, top: str) -> tuple[str, str]:
    """Yosys's commands before the family's synthesis command, and that command's options."""
    if family is not ICE40:
        return ALLOW_COLLISIONS, family.options
    steps = [ALLOW_COLLISIONS, f"synth_ice40 -top {top} -run :coarse"]
    if part and part.capacity.dsps:
        steps.append(_ICE40_MULTIPLIERS)
    steps += ["synth_ice40 -run coarse:map_ram", _ICE40_MEMORIES]
    return "; ".join(steps), f"{family.options} -run map_ram:"


def read_cells(folder: Path) -> dict[str, int]:
    """The tally of cell types that ``WRITE_STATISTICS`` left in a folder."""
    return json.loads((folder / "cells.json").read_text())["design"]["num_cells_by_type"]


def synthesize(component: wiring.Component, part: Part) -> Resources:
    """What Yosys makes of a component for a part. Its ports take no pins."""
    family = part.family
    with TemporaryDirectory(prefix="pllonn-") as scratch:
        folder = Path(scratch)
        (folder / "top.il").write_text(text := rtlil(component, "top"))
        # Mapping each repeated module once takes seconds instead of many minutes. Other families
        # are flattened, so that their counts are those of a build.
        apart = keep_repeated(text) if family is XILINX7 else []
        before, options = recipe(family, part, "top")
        synthesis = f"{family.synthesis} {options} -top top"
        steps = ["read_rtlil top.il", *apart, before, synthesis, WRITE_STATISTICS]
        if family is ICE40:
            steps.append("write_json top.json")
        run_tool("yosys", ["-q", "-p", "; ".join(steps)], folder)
        resources = family.count(read_cells(folder))
        return replace(resources, luts=_logic_cells(folder)) if family is ICE40 else resources


def _logic_cells(folder: Path) -> int:
    """An iCE40 flip-flop takes a cell's LUT with it, so only packing shows how many are used."""
    options = "--quiet --up5k --package sg48 --pack-only --json top.json --log pack.log"
    run_tool("nextpnr-ice40", options.split(), folder)
    return utilisation((folder / "pack.log").read_text())[ICE40.packed_lut][0]
