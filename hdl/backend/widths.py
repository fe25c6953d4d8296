"""Spelling out, in a Yosys JSON netlist, the changes of width that Verilog would make silently.

The logic is the same, and linters have nothing to warn of.
"""

from collections.abc import Iterator
from itertools import count

from pllonn.hdl.backend.names import Json

_AS_WIDE_AS_RESULT = {"$add", "$sub", "$neg", "$and", "$or", "$xor", "$not"}
_COMPARISONS = {"$eq", "$ne", "$lt", "$le", "$gt", "$ge"}
_SHIFTS = {"$shl", "$shr", "$sshr", "$shift"}


def match_widths(module: Json) -> None:
    nets = module["netnames"]
    used = (bit for net in nets.values() for bit in net["bits"] if isinstance(bit, int))
    spare = count(max(used, default=1) + 1)
    for name, cell in module["cells"].items():
        ports = cell["connections"]
        if cell["type"] == "$logic_not" and len(ports["A"]) > 1:
            cell["type"], ports["B"] = "$eq", []
            cell["parameters"] |= {"A_SIGNED": "0", "B_SIGNED": "0"}
        if cell["type"] in _AS_WIDE_AS_RESULT:
            alike = [port for port in "ABY" if port in ports]
        elif cell["type"] in _COMPARISONS:
            alike = ["A", "B"]
        elif cell["type"] in _SHIFTS:
            alike = ["A", "Y"]
        else:
            continue
        width = max(len(ports[port]) for port in alike)
        for port in alike:
            if extra := _extension(cell, port, width - len(ports[port]), spare):
                ports[port] = ports[port] + extra
                cell["parameters"][f"{port}_WIDTH"] = width
                if port == "Y":
                    nets[f"{name}$unused"] = {"hide_name": 1, "bits": extra, "attributes": {}}


def _extension(cell: Json, port: str, bits: int, spare: Iterator[int]) -> list[int | str]:
    if port == "Y":
        return [next(spare) for _ in range(bits)]
    signed = "1" in cell["parameters"][f"{port}_SIGNED"]
    present = cell["connections"][port]
    return [present[-1] if signed and present else "0"] * bits
