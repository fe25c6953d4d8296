"""Proving a core's Verilog equal to the model, under cocotb and Icarus."""

import pickle
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pllonn.hdl.backend.netlist import verilog
from pllonn.hdl.core import Core
from pllonn.hdl.orthogonal.core import FilterCore
from pllonn.orthogonal.program import FilterProgram
from pllonn.program import Program
from pllonn.sim.icarus import run_bench
from pllonn.types import Progress, no_progress


def verify_verilog(
    core: Core | FilterCore,
    programs: Sequence[Program | FilterProgram],
    *,
    progress: Progress = no_progress,
    **twins: Any,
) -> int:
    """Export the core and run ``scoreboard.compare`` on each program. Gives the ticks compared.

    The bench is another process, so any ``twins`` must be importable there.
    """
    with TemporaryDirectory() as scratch, ThreadPoolExecutor(1) as pool:
        folder = Path(scratch)
        source, log = folder / "core.v", folder / "progress"
        source.write_text(verilog(core, "core"))
        (folder / "job").write_bytes(pickle.dumps((programs, twins)))
        log.touch()
        bench = pool.submit(run_bench, [source], "core", "pllonn.sim.benches.core", folder)
        with log.open() as shares:
            while wait([bench], timeout=0.2).not_done:
                progress(sum(map(float, shares.readlines())))
        bench.result()
        verdict = pickle.loads((folder / "verdict").read_bytes())
    if isinstance(verdict, Exception):
        raise verdict
    return verdict
