"""Turning a component into RTLIL or Verilog in which each distinct module stands once."""

import gc
import json
import re
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from amaranth.back import rtlil as amaranth_rtlil
from amaranth.lib import wiring

from pllonn.errors import InputError
from pllonn.hdl.backend.names import plain, restore_names
from pllonn.hdl.backend.tools import run_yosys
from pllonn.hdl.backend.widths import match_widths

# A module with this many instances is worth working on once, apart from its parent.
_REPEATED = 12
_MODULE = re.compile(r"^((?:attribute .*\n)*)module (\S+)\n((?:.*\n)*?)end$", re.MULTILINE)
# An instance of a submodule, or else a port that Amaranth has named after a design-wide number.
_RENAMED = re.compile(
    r"^  cell (?P<module>\\\S+)(?P<rest> .*\n(?:    .*\n)*)|\\port\$\d+\$\d+", re.MULTILINE
)
_PORT = re.compile(r"(?P<childs>connect )?(?P<name>\\port\$\d+\$\d+)")
_INITIALISED = re.compile(r"^(  reg (?:signed )?(?:\[\d+:\d+\] )?)(\S+ ?) = ", re.MULTILINE)
_ANY_NAMES = """\
// A signal may share its name with a word of C++, as `reference` does.
/* verilator lint_save */ /* verilator lint_off SYMRSVDWORD */
{}/* verilator lint_restore */
"""


class _Merged(NamedTuple):
    name: str
    ports: dict[str, str]


def rtlil(component: wiring.Component, name: str) -> str:
    """The top module is ``name``, and every other is named after the path of an instance.

    Amaranth writes a module for each instance. Merging equal ones keeps the files, and the time
    to compile them, from growing with the number of neurons.
    """
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise InputError(f"{name!r} is not a module name: use letters, digits and underscores")
    # Elaboration makes millions of objects and frees few: collecting would double its time.
    gc.disable()
    try:
        modules = _MODULE.findall(amaranth_rtlil.convert(component, name=name, emit_src=False))
    finally:
        gc.enable()
    gc.collect()  # The tools that run next need the memory.
    merged: dict[str, _Merged] = {}
    kept: dict[str, str] = {}
    texts = []
    # A module's name extends its parent's, so this order has every child before its parent.
    for attributes, path, text in sorted(modules, key=lambda module: -module[1].count(".")):
        body, ports = _canonical(text, merged)
        if body not in kept:
            kept[body] = "\\" + plain(path[1:])
            texts.append(f"{attributes}module {kept[body]}\n{body}end\n")
        merged[path] = _Merged(kept[body], ports)
    return "\n".join(texts)


def keep_repeated(text: str) -> list[str]:
    """Yosys's commands that spare the much-used modules of this RTLIL from being flattened."""
    instances = Counter(re.findall(r"^  cell \\(\S+)", text, re.MULTILINE))
    return [
        f"setattr -mod -set keep_hierarchy 1 {name}"
        for name, count in instances.items()
        if count >= _REPEATED
    ]


def _canonical(text: str, merged: dict[str, _Merged]) -> tuple[str, dict[str, str]]:
    """A module's text without what depends on where it stands, and its ports' new names."""
    ports: dict[str, str] = {}

    def own(port: str) -> str:
        return ports.setdefault(port, f"\\port_{len(ports)}")

    def rename(found: re.Match[str]) -> str:
        if not found["module"]:
            return own(found[0])
        child = merged.get(found["module"], _Merged(found["module"], {}))
        rest = _PORT.sub(
            lambda port: f"connect {child.ports[port['name']]}" if port["childs"] else own(port[0]),
            found["rest"],
        )
        return f"  cell {child.name}{rest}"

    return _RENAMED.sub(rename, text), ports


def verilog(component: wiring.Component, name: str) -> str:
    """Self-contained Verilog-2005, which keeps the gateware's names and passes Verilator's lint."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "design.il").write_text(rtlil(component, name))
        run_yosys(
            "read_rtlil design.il; proc -norom; memory_collect; opt_clean; "
            "setattr -unset full_case; write_json design.json",
            folder,
        )
        netlist = json.loads((folder / "design.json").read_text())
        restore_names(netlist["modules"])
        for module in netlist["modules"].values():
            match_widths(module)
        (folder / "design.json").write_text(json.dumps(netlist))
        run_yosys(
            "read_json design.json; opt_clean -purge; write_verilog -noparallelcase design.v",
            folder,
        )
        text = (folder / "design.v").read_text()
    # The two forms mean the same in Verilog-2005, but Verilator warns of the first.
    return _ANY_NAMES.format(_INITIALISED.sub(r"\1\2;\n  initial \2 = ", text))
