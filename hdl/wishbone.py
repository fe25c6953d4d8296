"""A Wishbone B4 port in front of the register bus."""

from typing import Any

from amaranth.build import Platform
from amaranth.hdl import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pllonn.bus import ADDRESS_BITS
from pllonn.hdl.bus import BUS, BusPort
from pllonn.hdl.packaging import PackagedCore

WISHBONE = wiring.Signature(
    {
        "adr": Out(ADDRESS_BITS),
        "dat_w": Out(32),
        "dat_r": In(32),
        "sel": Out(4),
        "we": Out(1),
        "cyc": Out(1),
        "stb": Out(1),
        "ack": In(1),
        "err": In(1),
    }
)
# The specification's name for each member, as the core sees it.
PORTS = {
    name: f"wb_{name.partition('_')[0]}_{'i' if member.flow is Out else 'o'}"
    for name, member in WISHBONE.members.items()
}


class WishboneBridge(wiring.Component):
    """Serve Wishbone's classic cycles from the register bus. ``adr`` counts words.

    A manager may give a request up at any time, and the register bus may not, so the request is
    copied. One that is given up is carried out whole but not answered, and the next waits for it.
    A write of one to three bytes is not made, and gets ``err``. A read ignores ``sel``.

    Members
    -------
    wishbone : In(WISHBONE)
    bus : Out(BUS)
    """

    wishbone: Any
    bus: BusPort

    def __init__(self) -> None:
        super().__init__({"wishbone": In(WISHBONE), "bus": Out(BUS)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        port, bus = self.wishbone, self.bus
        asked, awaited, skipped, refused = Signal(), Signal(), Signal(), Signal()
        m.d.comb += [
            asked.eq(port.cyc & port.stb),
            port.ack.eq(asked & (bus.valid & bus.ready & awaited | skipped)),
            port.err.eq(asked & refused),
            port.dat_r.eq(bus.read_data),
        ]
        m.d.sync += [skipped.eq(0), refused.eq(0)]
        with m.If(bus.valid):
            m.d.sync += [bus.valid.eq(~bus.ready), awaited.eq(awaited & asked)]
        with m.Else():
            m.d.sync += [
                bus.address.eq(port.adr),
                bus.write.eq(port.we),
                bus.write_data.eq(port.dat_w),
                awaited.eq(1),
            ]
            with m.If(asked & ~skipped & ~refused):
                with m.If(~port.we | port.sel.all()):
                    m.d.sync += bus.valid.eq(1)
                with m.Else():
                    m.d.sync += [skipped.eq(port.sel == 0), refused.eq(port.sel != 0)]
        return m


class WishboneCore(PackagedCore):
    """A core with a Wishbone port, whose signals are named as in the specification.

    Members
    -------
    wb_clk_i : In(1)
    wb_rst_i : In(1)
        Synchronous and active high; one cycle is enough.
    wb_adr_i, wb_dat_i, wb_dat_o, ...
        The members of ``WISHBONE``.
    irq, locked, ...
        See ``PackagedCore``.
    """

    wb_clk_i: Signal
    wb_rst_i: Signal

    def __init__(self, core: Any, *, stream: bool = False) -> None:
        ports = {PORTS[name]: member.flip() for name, member in WISHBONE.members.items()}
        super().__init__(core, {"wb_clk_i": In(1), "wb_rst_i": In(1), **ports}, stream)

    def elaborate(self, platform: Platform | None) -> Module:
        bridge = WishboneBridge()
        ports = {port: getattr(bridge.wishbone, name) for name, port in PORTS.items()}
        return self._assemble(bridge, ports, self.wb_clk_i, self.wb_rst_i)
