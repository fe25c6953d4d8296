"""The rtl engine beside cocotb with Icarus, and what a core costs to compile and to start."""

import pickle
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import cocotb
import numpy as np
from cocotb.task import bridge

from pllonn import Design, Network, Settings, flip, random_patterns, train
from pllonn.boards.driver import Driver
from pllonn.files.table_output import markdown_table
from pllonn.hdl.backend.netlist import verilog
from pllonn.hdl.core import Core
from pllonn.program import Program, plan
from pllonn.program.records import Records
from pllonn.scripts.benchmarks.support.processes import cost_of
from pllonn.sim.cocotb_bus import CocotbBus, start_and_reset
from pllonn.sim.icarus import run_bench
from pllonn.sim.rtl import RtlEngine

PROBES = 10
_OPEN = "import pllonn.sim.rtl as rtl; rtl.RtlEngine().driver(rtl.Design({}))"


def _job(neurons: int) -> tuple[Network, np.ndarray]:
    network = train(random_patterns(max(2, neurons // 10), neurons, 0), rule="projection")
    return network, flip(np.resize(network.patterns, (PROBES, neurons)), 0.2, 0)


def _timed(driver: Driver, program: Program) -> tuple[Records, float]:
    """The runs alone: the weights are loaded first."""
    driver.load(program)
    start = time.perf_counter()
    return driver.execute(program), time.perf_counter() - start


@cocotb.test()
async def timed_recall(dut: Any) -> None:
    program, bus = pickle.loads(Path("job").read_bytes()), CocotbBus(dut)
    await start_and_reset(dut)
    result = await bridge(lambda: _timed(Driver(bus), program))()
    Path("result").write_bytes(pickle.dumps(result))


def speed_row(neurons: int, folder: Path) -> list[object]:
    network, probes = _job(neurons)
    program = plan(network.weights, probes, Settings(), Design(neurons))
    (folder / "core.v").write_text(verilog(Core(program.design), "core"))
    (folder / "job").write_bytes(pickle.dumps(program))
    run_bench([folder / "core.v"], "core", "pllonn.scripts.benchmarks.simulators", folder)
    wanted, slow = pickle.loads((folder / "result").read_bytes())
    with RtlEngine() as engine:
        found, fast = _timed(engine.driver(program.design), program)
    equal = all(np.array_equal(value, vars(wanted)[name]) for name, value in vars(found).items())
    return [neurons, f"{slow:.1f}", f"{fast:.4f}", f"{slow / fast:,.0f}", "yes" if equal else "NO"]


def build_row(neurons: int, folder: Path) -> list[object]:
    network, probes = _job(neurons)
    network.save(folder / "net.npz")
    np.save(folder / "probe.npy", probes[:1])
    recall = ("pllonn", "recall", "net.npz", "probe.npy", "--engine", "rtl", "--json")
    cache = {"PLLONN_CACHE": str(folder / "cache")}
    build, start, whole = (
        cost_of(*command, cwd=folder, environment=cache)
        for command in (*[("python", "-c", _OPEN.format(neurons))] * 2, recall)
    )
    costs = [f"{build.seconds:.0f}", f"{build.megabytes:,.0f}"]
    return [neurons, *costs, f"{start.seconds:.2f}", f"{whole.seconds:.2f}"]


@click.command()
@click.argument("table", type=click.Choice(["speed", "build"]))
@click.argument("sizes", nargs=-1, type=int, required=True)
def main(table: str, sizes: tuple[int, ...]) -> None:
    """One row for each number of neurons in SIZES, on the default core."""
    make_row, header = {
        "speed": (speed_row, ["cocotb and Icarus, s", "rtl, s", "Ratio", "Same results"]),
        "build": (build_row, ["Build, s", "Build, MB", "Start, s", "Whole recall command, s"]),
    }[table]
    with TemporaryDirectory() as scratch:
        rows = [make_row(neurons, Path(scratch)) for neurons in sizes]
    click.echo(markdown_table(["Neurons", *header], rows))


if __name__ == "__main__":
    main()
