"""Exports in the tools of those who use them: Verilator's lint, FuseSoC and LiteX."""

import re
import runpy
import subprocess
import sys

import pytest
from conftest import Cli
from litex.build.generic_platform import GenericPlatform, Pins
from litex.gen.fhdl.verilog import convert
from litex.soc.integration.soc_core import SoCMini
from litex.soc.interconnect import wishbone
from migen import ClockDomain
from wishbone_bench import NEURONS

from pllonn import train
from pllonn.hdl.wishbone import PORTS, WISHBONE
from pllonn.sim.icarus import run_bench

pytestmark = pytest.mark.slow

SMALL = f"--neurons {NEURONS} --build lean"
CORES = {
    "small_axi": f"{SMALL} --stream",
    "small_wishbone": f"{SMALL} --bus wishbone",
    "full": "--neurons 6 --outside 2 --stream",
    "folded": "--neurons 40 --build lean --fold 8 --columns 2 --stream --bus wishbone",
    "lab": "--neurons 72 --build lab --fold 9 --columns 1",
    "ising": "--neurons 9 --build ising --bus wishbone",
    "multiplier": "--neurons 3 --build multiplier --detector multiplier --array parallel",
    "wired": "--neurons 8 --array wires --wires 24",
    "preloaded": "NET --build lean --array parallel",
    "serial_filter": "--filter 2 --bus wishbone",
    "parallel_filter": "--filter 2 --filter-array parallel --filter-detector multiplier",
}


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """Gives the folder of one of the cores, whose name is `onn`."""
    root = tmp_path_factory.mktemp("exports")
    train([[1, -1, -1, 1]], rule="hebb").save(root / "net.npz")

    def folder_of(core):
        if not (folder := root / core).exists():
            words = [root / "net.npz" if word == "NET" else word for word in CORES[core].split()]
            Cli()("export", *words, "--name", "onn", "-o", folder)
        return folder

    return folder_of


def ports_of_modules(folder):
    modules = re.findall(r"^module (\S+?)\((.*?)\);", (folder / "onn.v").read_text(), re.M | re.S)
    return {name: set(re.findall(r"\w+", ports)) for name, ports in modules}


@pytest.mark.parametrize("core", CORES)
def test_verilator_has_no_warning(exported, core):
    folder = exported(core)
    for options in ([], ["-Wall", folder / "onn.vlt"]):
        command = ["verilator", "--lint-only", *options, folder / "onn.v"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert (done.stderr, done.returncode) == ("", 0)
    assert not re.search(
        r"\bport_\d|\w\$\d|lint_off (?!SYMRSVDWORD)", (folder / "onn.v").read_text()
    )


@pytest.mark.parametrize("core", ["small_axi", "full", "folded"])
def test_modules_ports_and_registers_have_the_same_names_in_every_build(exported, core):
    modules = ports_of_modules(exported(core))
    loop_filter = "onn__core__neurons__oscillators__lane0__neuron__loop_filter"
    assert modules[loop_filter] == {
        *("integrator", "error", "kp", "ki", "leak", "next_integrator", "control")
    }
    assert [name for name in modules if name.endswith("loop_filter")] == [loop_filter]
    assert {"onn__bridge", "onn__core__sequencer", "onn__core__registers"} < set(modules)
    assert re.search(r"reg \[\d+:0\] values__kp;", (exported(core) / "onn.v").read_text())


def test_fusesoc_lints_a_design_that_depends_on_an_export(exported, tmp_path):
    (tmp_path / "mine.core").write_text(
        "CAPI=2:\nname: ::mine:1\nfilesets: {ip: {depend: [onn]}}\n"
        "targets: {lint: {filesets: [ip], toplevel: onn, flow: lint, "
        "flow_options: {tool: verilator, verilator_options: [-Wall]}}}\n"
    )
    (tmp_path / "fusesoc.conf").write_text("[main]\ncache_root = cache\n")
    roots = ["--cores-root", exported("small_wishbone"), "--cores-root", tmp_path]
    for core in ("onn", "mine"):
        command = [sys.executable, "-m", "fusesoc.main", "--config", "fusesoc.conf", *roots, "run"]
        subprocess.run([*command, "--target", "lint", core], cwd=tmp_path, check=True)
        assert list(tmp_path.glob(f"build/{core}_*/lint/src/onn_*/onn.vlt"))


@pytest.mark.parametrize("core", ["small_wishbone", "small_axi"])
def test_the_core_equals_the_model_in_a_litex_soc(exported, tmp_path, core):
    """The bench is the SoC's only manager, and finds the core at address 0."""
    sizes = {PORTS[name]: member.shape for name, member in WISHBONE.members.items()}
    sizes |= {"wb_clk_i": 1, "wb_rst_i": 1, "irq": 1, "locked": 1, "outputs": NEURONS}
    platform = GenericPlatform("", [(name, 0, Pins(size)) for name, size in sizes.items()])
    pins = {name: platform.request(name) for name in sizes}

    class Soc(SoCMini):
        mem_map = {"csr": 0xF000_0000}  # noqa: RUF012

    soc = Soc(platform, 100e6)
    soc.cd_sys, manager = ClockDomain("sys"), wishbone.Interface()
    soc.bus.add_master("bench", manager)
    onn = runpy.run_path(exported(core) / "onn_litex.py")["add_to"](soc, origin=0)
    soc.comb += [soc.cd_sys.clk.eq(pins["wb_clk_i"]), soc.cd_sys.rst.eq(pins["wb_rst_i"])]
    soc.comb += [pins["irq"].eq(onn.ev.done.status), pins["locked"].eq(onn.locked)]
    soc.comb += pins["outputs"].eq(onn.outputs)
    for name, port in PORTS.items():
        inner, pin = getattr(manager, name), pins[port]
        soc.comb += inner.eq(pin) if port.endswith("_i") else pin.eq(inner)
    soc.finalize()
    top = convert(soc, set(pins.values()), "soc", platform, regular_comb=False)
    (tmp_path / "soc.v").write_text(top.main_source)
    sources = [tmp_path / "soc.v", *(source[0] for source in platform.sources)]
    run_bench(sources, "soc", "wishbone_bench", tmp_path, test_filter="network_equals")
