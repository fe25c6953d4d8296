"""The Python module that puts an export into a LiteX SoC."""

from textwrap import indent

from amaranth.lib.wiring import In

from pllonn.hdl.axi import AXI4_LITE, AXI_ADDRESS_BITS
from pllonn.hdl.packaging import PackagedCore
from pllonn.hdl.wishbone import PORTS, WishboneCore

_TEMPLATE = '''\
"""The core `{name}` for LiteX. Call `add_to(soc)`, and keep this file beside {name}.v."""

from pathlib import Path

from litex.gen import LiteXModule
from litex.soc.integration.soc import SoCRegion
from litex.soc.interconnect import {imports}
from litex.soc.interconnect.csr_eventmanager import EventManager, EventSourceLevel
from migen import {migen}ClockSignal, Instance, ResetSignal, Signal

SIZE = {size:#x}


class Core(LiteXModule):
    """The core in the `sys` domain. Its event `done` stands until ACKNOWLEDGE or a new start."""

    def __init__(self, platform):
        self.ev = EventManager()
        self.ev.done = EventSourceLevel(name="done", description="A run has ended.")
        self.ev.finalize()
{members}
        self.specials += Instance(
            "{name}",
{ports}
        )
        platform.add_source(str(Path(__file__).with_name("{name}.v")))


def add_to(soc, name="{name}", origin=None):
    """Map a core, uncached, at `origin` or where there is room. Connect its interrupt, if any."""
    core = Core(soc.platform)
    soc.add_module(name, core)
    soc.bus.add_slave(name, core.bus, SoCRegion(origin, SIZE, cached=False))
    if soc.irq.enabled:
        soc.irq.add(name, use_loc_if_exists=True)
    return core
'''
_STREAMS = [
    'self.sink = stream.Endpoint([("data", 32)])',
    'self.source = stream.Endpoint([("data", 32), ("locked", 1), ("short", 1)])',
]
_STREAM_WIRES = {
    f"{prefix}_t{member}": f"self.{endpoint}.{member}"
    for prefix, endpoint in (("s_axis", "sink"), ("m_axis", "source"))
    for member in ("data", "last", "valid", "ready")
} | {"m_axis_tuser": "Cat(self.source.locked, self.source.short)"}


def litex_wrapper(top: PackagedCore, name: str) -> str:
    sizes = {port: len(getattr(top, port)) for port in top.signature.members}
    module, members, wires = _wishbone(sizes) if isinstance(top, WishboneCore) else _axi(sizes)
    modules = [module]
    wires["irq"] = "self.ev.done.trigger"
    for port in ("locked", "outputs", "inputs"):
        if port in sizes:
            members.append(f"self.{port} = Signal({sizes[port]})")
            wires[port] = f"self.{port}"
    if "s_axis_tdata" in sizes:
        modules.append("stream")
        members += _STREAMS
        wires |= _STREAM_WIRES
    ports = [
        f"{'i' if member.flow is In else 'o'}_{port}={wires[port]},"
        for port, member in top.signature.members.items()
    ]
    return _TEMPLATE.format(
        name=name,
        size=1 << AXI_ADDRESS_BITS,
        imports=", ".join(sorted(modules)),
        migen="Cat, " * ("stream" in modules),
        members=indent("\n".join(members), " " * 8),
        ports=indent("\n".join(ports), " " * 12),
    )


def _wishbone(sizes: dict[str, int]) -> tuple[str, list[str], dict[str, str]]:
    """LiteX's module for this bus, the lines that make the bus, and what each port is wired to."""
    members = [
        'self.bus = bus = wishbone.Interface(data_width=32, address_width=32, addressing="word")',
        "# LiteX's managers wait for `ack` even after an error.",
        "ack = Signal()",
        "self.comb += bus.ack.eq(ack | bus.err)",
    ]
    wires = {port: f"bus.{member}" for member, port in PORTS.items()}
    wires |= {"wb_adr_i": f"bus.adr[:{sizes['wb_adr_i']}]", "wb_ack_o": "ack"}
    return "wishbone", members, wires | {"wb_clk_i": "ClockSignal()", "wb_rst_i": "ResetSignal()"}


def _axi(sizes: dict[str, int]) -> tuple[str, list[str], dict[str, str]]:
    wires = {"aclk": "ClockSignal()", "aresetn": "~ResetSignal()"}
    for member in AXI4_LITE.members:
        port, letters = f"s_axi_{member}", 2 if member.startswith("a") else 1
        wires[port] = f"bus.{member[:letters]}.{member[letters:]}"
        if member.endswith("addr"):
            wires[port] += f"[:{sizes[port]}]"
    return "axi", ["self.bus = bus = axi.AXILiteInterface(data_width=32, address_width=32)"], wires
