"""Giving the ports and wires of a Yosys JSON netlist the names that the gateware gave them.

Amaranth makes a port for each run of bits that one cell drives, and numbers it unless it is exactly
a signal. The signals are still there as aliases, so the ports can be cut afresh along them.
"""

import re
from collections import Counter
from collections.abc import Container, Iterator
from itertools import count, groupby
from typing import Any

Json = dict[str, Any]
# A net's number, or a constant.
Bit = int | str

_MEMORY = "$mem_v2"
_NUMBERED = re.compile(r"port_\d+")


def restore_names(modules: Json) -> None:
    """Change every module but the top's ports, and each instance to suit."""
    before = {name: module["ports"] for name, module in modules.items()}
    for module in modules.values():
        if "top" not in module["attributes"]:
            _cut_ports(module)
        _simplify_names(module, modules)
    for module in modules.values():
        for cell in module["cells"].values():
            if cell["type"] in modules:
                _reconnect(cell, before[cell["type"]], modules[cell["type"]]["ports"])


def _cut_ports(module: Json) -> None:
    ports, nets = dict(module["ports"]), module["netnames"]
    signals = {name: net["bits"] for name, net in nets.items() if not net["hide_name"]}
    numbered = {name: signals.pop(name) for name in ports if _NUMBERED.fullmatch(name)}
    named = {bit for bits in signals.values() for bit in bits if isinstance(bit, int)}
    uses = Counter(bit for port in ports.values() for bit in port["bits"])
    loose: dict[Bit, str] = {}
    for name, bits in numbered.items():
        # An output that has been found constant, or equal to another port, must stay as it is.
        if all(bit in named and uses[bit] == 1 for bit in bits):
            loose |= dict.fromkeys(bits, ports.pop(name)["direction"])
            del nets[name]
    while loose:
        runs = [run for name, bits in signals.items() for run in _runs(name, bits, loose)]
        # Whole signals first, and then the widest.
        for name, bits in sorted(runs, key=lambda run: (run[0] not in signals, -len(run[1]))):
            if all(bit in loose for bit in bits):
                if name not in signals:
                    name = _unused(name, nets)
                    nets[name] = {"hide_name": 0, "bits": bits, "attributes": {}}
                ports[name] = nets[name] | {"direction": loose[bits[0]]}
                for bit in bits:
                    del loose[bit]
    module["ports"] = ports


def _runs(name: str, bits: list[Bit], loose: dict[Bit, str]) -> Iterator[tuple[str, list[Bit]]]:
    """The stretches of a signal that could each be one port, and what to call them."""
    firsts = {bit: index for index, bit in reversed(list(enumerate(bits)))}
    ways = [loose.get(bit) if firsts[bit] == index else None for index, bit in enumerate(bits)]
    for way, group in groupby(range(len(bits)), ways.__getitem__):
        low, *rest = group
        if way:
            part = f"{name}_bits_{rest[-1]}_{low}" if rest else f"{name}_bit_{low}"
            yield name if len(rest) + 1 == len(bits) else part, bits[low : low + len(rest) + 1]


def _simplify_names(module: Json, modules: Json) -> None:
    """Drop what needs escaping in Verilog, such as the counts by which Amaranth parts namesakes.

    Of namesakes, a port gets the plain name first, and then a register.
    """
    nets, cells = module["netnames"], module["cells"]
    instances = [name for name, cell in cells.items() if cell["type"] in (*modules, _MEMORY)]
    stored = {bit for cell in cells.values() for bit in cell["connections"].get("Q", ())}
    signals = [name for name, net in nets.items() if not net["hide_name"]]
    signals.sort(key=lambda name: (not stored.issuperset(nets[name]["bits"]), len(name)))
    taken, names = set(cells) - set(instances), {}
    for name in dict.fromkeys([*module["ports"], *instances, *signals]):
        names[name] = _unused(plain(name), taken)
        taken.add(names[name])
    for name in instances:
        if cells[name]["type"] == _MEMORY:
            cells[name]["parameters"]["MEMID"] = "\\" + names[name]
    for kind in ("ports", "netnames", "cells"):
        module[kind] = {names.get(name, name): entry for name, entry in module[kind].items()}


def plain(name: str) -> str:
    """``held$4`` as ``held``, and ``lanes[2].phase`` as ``lanes__2__phase``."""
    # Amaranth calls a submodule that has no name `U$0`, `U$1` and so on.
    uncounted = re.sub(r"\$\d+", "", re.sub(r"\bU\$", "U", name))
    return re.sub(r"\W+", "__", uncounted.strip("$]"))


def _unused(name: str, taken: Container[str]) -> str:
    choices = (f"{name}_{number}" if number > 1 else name for number in count(1))
    return next(choice for choice in choices if choice not in taken)


def _reconnect(cell: Json, old: Json, new: Json) -> None:
    kept = {id(port): name for name, port in old.items()}
    wired = cell["connections"]
    outside = {
        inner: outer
        for name in filter(_NUMBERED.fullmatch, old)
        for inner, outer in zip(old[name]["bits"], wired[name], strict=True)
    }
    cell.pop("port_directions", None)
    cell["connections"] = {
        name: wired[kept[id(port)]] if id(port) in kept else [outside[bit] for bit in port["bits"]]
        for name, port in new.items()
    }
