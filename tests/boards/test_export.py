"""`pllonn export`: the Verilog under cocotbext-axi, and the C header as firmware."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import Cli
from export_bench import CORES, PROBE, STORED

from pllonn.hdl.axi import AXI4_LITE
from pllonn.sim.icarus import run_bench

FIRMWARE = Path(__file__).parents[1] / "data" / "firmware.c"
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    STORED.save(folder / "net.npz")
    np.save(folder / "probe.npy", PROBE)
    fast = "--preset", "fast"
    for name, arguments in {
        "whole": [folder / "net.npz", "--probe", folder / "probe.npy", *fast, "--delay", "0..60"],
        "wide": ["--neurons", 35, "--build", "lean", "--fold", 7, *fast],
        "sieve": ["--filter", 2],
    }.items():
        report = Cli().json("export", *arguments, "--name", name, "-o", folder)
        assert report["verilog"] == str(folder / f"{name}.v")
        assert name != "whole" or report["design"]["build"] == "full"
    return folder


def top_of(cores):
    """Verilog that brings out the AXI port of each core, with the core's name before it."""
    ports, instances = ["input clk", "input resetn"], []
    for core in cores:
        wires = [".aclk(clk)", ".aresetn(resetn)"]
        for name, port in AXI4_LITE.members.items():
            way = "input" if port.flow.name == "Out" else "output"
            ports.append(f"{way} [{port.shape - 1}:0] {core}_{name}".replace(" [0:0]", ""))
            wires.append(f".s_axi_{name}({core}_{name})")
        instances.append(f"{core} {core}_0({', '.join(wires)});\n")
    return f"module soc({', '.join(ports)});\n{''.join(instances)}endmodule\n"


def run_soc(folder, **options):
    (folder / "soc.v").write_text(top_of(CORES))
    sources = [folder / f"{name}.v" for name in ("soc", *CORES)]
    run_bench(sources, "soc", "export_bench", folder, **options)


@pytest.mark.slow
def test_three_exports_work_in_one_top(exports):
    command = ["cc", "-std=c99", *STRICT, "-shared", "-fPIC", "-I.", FIRMWARE, "-o", "firmware.so"]
    subprocess.run(command, cwd=exports, check=True)
    run_soc(exports)


@pytest.mark.slow
def test_outputs_are_known_when_read_as_systemverilog_too(exports):
    run_soc(exports, build_args=["-g2012"], test_filter="no_output_is_unknown|preloaded_core")


def test_the_headers_are_also_cpp(exports):
    command = ["c++", "-xc++", *STRICT, "-fsyntax-only", f"-I{exports}", FIRMWARE]
    subprocess.run(command, check=True)


@pytest.mark.parametrize("name", CORES)
def test_the_table_and_the_header_agree(exports, name):
    table = re.findall(r"^\| (0x\w+) \| `(\w+)`", (exports / f"{name}.md").read_text(), re.M)
    macros = re.findall(r"#define \w+_REG_(\w+) (0x\w+)u", (exports / f"{name}.h").read_text())
    assert table[0] == ("0x00000", "identity")
    assert table == [(offset, register.lower()) for register, offset in macros]


def test_a_lean_export_lists_no_register_that_it_lacks(exports):
    assert "`divide`" in (exports / "whole.md").read_text()
    assert "`divide`" not in (exports / "wide.md").read_text()


@pytest.mark.parametrize("name", CORES)
def test_the_verilog_names_no_path_and_only_its_own_modules(exports, name):
    text = (exports / f"{name}.v").read_text()
    assert ".py" not in text
    assert all(module.startswith(name) for module in re.findall(r"^module (\S+?)\(", text, re.M))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give a network file, --neurons or --filter"),
        (["--neurons", 1], "neurons must be from 2 to 32768"),
        (["--neurons", 10**6], "neurons must be from 2 to 32768"),
        (["--neurons", 4097, "--array", "event"], "event array must be from 2 to 4096"),
        (["--neurons", 4, "--name", "a;b"], "not a module name"),
        (["--neurons", 4, "--name", "../up"], "not a module name"),
        (["--neurons", 4, "--build", "lean", "--detector", "pfd"], "lean build lacks: textbook"),
        (["--neurons", 4, "--build", "lean", "--delay", 10], "lean build lacks: delay taps"),
        (["--neurons", 4, "--delay", 20], "preloaded with a network"),
        (["--filter", 2, "--neurons", 4], "--filter takes neither"),
    ],
)
def test_a_bad_request_is_named_and_writes_nothing(cli, tmp_path, arguments, message):
    assert message in cli.error("export", *arguments, "-o", tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_a_core_too_small_for_its_network_is_refused(cli, exports, tmp_path):
    message = cli.error("export", exports / "net.npz", "--neurons", 4, "-o", tmp_path)
    assert "the network has 6 neurons, the core 4" in message


def test_an_export_replaces_only_an_export(cli, tmp_path):
    arguments = "export", "--filter", 2, "--filter-blocks", 1, "--name", "mine", "-o", tmp_path
    (tmp_path / "mine.h").write_text("/* Kept. */")
    assert "is not an export" in cli.error(*arguments)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["/* Kept. */"]
    (tmp_path / "mine.h").write_text("/* Generated by pllonn */")
    cli(*arguments)
    assert "MINE_REG_IDENTITY" in (tmp_path / "mine.h").read_text()
