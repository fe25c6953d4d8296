"""Two managers on one register bus."""

from amaranth.build import Platform
from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pllonn.hdl.bus import BUS, BusPort


def request_of(port: BusPort) -> Value:
    return Cat(port.write, port.address, port.write_data)


class Arbiter(wiring.Component):
    """Pass on one access at a time, a cycle late. When both ask, they take turns.

    Members
    -------
    host, block : In(BUS)
    bus : Out(BUS)
        Its request comes from flip-flops.
    for_host : Out(1)
        Whose request that is.
    """

    host: BusPort
    block: BusPort
    bus: BusPort
    for_host: Signal

    def __init__(self) -> None:
        super().__init__({"host": In(BUS), "block": In(BUS), "bus": Out(BUS), "for_host": Out(1)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        host, block, bus, for_host = self.host, self.block, self.bus, self.for_host
        with m.If(~bus.valid):
            hosts_turn = host.valid & ~(block.valid & for_host)
            m.d.sync += [bus.valid.eq(host.valid | block.valid), for_host.eq(hosts_turn)]
            m.d.sync += request_of(bus).eq(Mux(hosts_turn, request_of(host), request_of(block)))
        with m.Elif(bus.ready):
            m.d.sync += bus.valid.eq(0)
        m.d.comb += [
            *(host.ready.eq(bus.ready & for_host), host.read_data.eq(bus.read_data)),
            *(block.ready.eq(bus.ready & ~for_host), block.read_data.eq(bus.read_data)),
        ]
        return m
