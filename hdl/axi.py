"""An AXI4-Lite port in front of the register bus."""

from typing import Any

from amaranth.build import Platform
from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pllonn.bus import ADDRESS_BITS
from pllonn.hdl.bus import BUS, BusPort
from pllonn.hdl.packaging import PackagedCore

AXI_ADDRESS_BITS = ADDRESS_BITS + 2
OKAY, SLVERR = 0b00, 0b10

AXI4_LITE = wiring.Signature(
    {
        "awaddr": Out(AXI_ADDRESS_BITS),
        "awprot": Out(3),
        "awvalid": Out(1),
        "awready": In(1),
        "wdata": Out(32),
        "wstrb": Out(4),
        "wvalid": Out(1),
        "wready": In(1),
        "bresp": In(2),
        "bvalid": In(1),
        "bready": Out(1),
        "araddr": Out(AXI_ADDRESS_BITS),
        "arprot": Out(3),
        "arvalid": Out(1),
        "arready": In(1),
        "rdata": In(32),
        "rresp": In(2),
        "rvalid": In(1),
        "rready": Out(1),
    }
)


class AxiBridge(wiring.Component):
    """Serve AXI4-Lite from the register bus, one access at a time.

    A request is accepted on the cycle after the bus has answered it, and its response is valid on
    the next; until then the manager holds it, so nothing is copied. Every AXI output comes from a
    flip-flop. Reads and writes take turns, and a stalled response holds up only its own kind.
    The two lowest address bits are ignored. A write of less than a word is not made, and gets
    ``SLVERR``.

    Members
    -------
    axi : In(AXI4_LITE)
    bus : Out(BUS)
    """

    axi: Any
    bus: BusPort

    def __init__(self) -> None:
        super().__init__({"axi": In(AXI4_LITE), "bus": Out(BUS)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        axi, bus = self.axi, self.bus
        m.d.comb += [
            bus.address.eq(Mux(bus.write, axi.awaddr, axi.araddr)[2:]),
            bus.write_data.eq(axi.wdata),
            axi.wready.eq(axi.awready),
            axi.rresp.eq(OKAY),
        ]
        m.d.sync += [
            axi.awready.eq(0),
            axi.arready.eq(0),
            axi.bvalid.eq(axi.awready | axi.bvalid & ~axi.bready),
            axi.rvalid.eq(axi.arready | axi.rvalid & ~axi.rready),
        ]
        with m.If(bus.valid):
            with m.If(bus.ready):
                m.d.sync += [bus.valid.eq(0), axi.awready.eq(bus.write), axi.arready.eq(~bus.write)]
            with m.If(bus.ready & ~bus.write):
                m.d.sync += axi.rdata.eq(bus.read_data)
        with m.Elif(~axi.awready & ~axi.arready):
            with m.If(axi.awvalid & axi.wvalid & ~axi.bvalid):
                whole = axi.wstrb.all()
                m.d.sync += [bus.valid.eq(whole), bus.write.eq(1), axi.awready.eq(~whole)]
                m.d.sync += axi.bresp.eq(Mux(whole, OKAY, SLVERR))
            with m.Elif(axi.arvalid & ~axi.rvalid):
                m.d.sync += [bus.valid.eq(1), bus.write.eq(0)]
        return m


class AxiCore(PackagedCore):
    """A core as vendors' tools expect it, with port names from which they infer the interface.

    Members
    -------
    aclk : In(1)
    aresetn : In(1)
        Synchronous and active low; one cycle is enough.
    s_axi_awaddr, s_axi_awvalid, ...
        The members of ``AXI4_LITE``.
    irq, locked, ...
        See ``PackagedCore``.
    """

    aclk: Signal
    aresetn: Signal

    def __init__(self, core: Any, *, stream: bool = False) -> None:
        axi = {f"s_axi_{name}": member.flip() for name, member in AXI4_LITE.members.items()}
        super().__init__(core, {"aclk": In(1), "aresetn": In(1), **axi}, stream)

    def elaborate(self, platform: Platform | None) -> Module:
        bridge = AxiBridge()
        ports = {f"s_axi_{name}": getattr(bridge.axi, name) for name in AXI4_LITE.members}
        return self._assemble(bridge, ports, self.aclk, ~self.aresetn)
