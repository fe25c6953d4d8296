"""The register buses of several like cores, shared by a host and the trial block."""

from amaranth.build import Platform
from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pllonn.design import Design
from pllonn.hdl.arithmetic import select
from pllonn.hdl.bus import BUS, BusPort
from pllonn.hdl.bus.arbiter import Arbiter, request_of
from pllonn.registers import Command, core_registers

_RUNNING = int(Command.START | Command.RESUME)


class Switch(wiring.Component):
    """A host writes to every core, but reads and runs only the first. The block reaches one.

    Members
    -------
    host, block : In(BUS)
    visited : In(range(cores))
        The core that the block reaches.
    cores : Out(BUS).array(cores)
    """

    host: BusPort
    block: BusPort
    visited: Signal
    cores: list[BusPort]

    def __init__(self, design: Design, cores: int) -> None:
        self._command = core_registers(design)["command"].address
        super().__init__(
            {"host": In(BUS), "block": In(BUS), "visited": In(range(cores))}
            | {"cores": Out(BUS).array(cores)}
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.arbiter = arbiter = Arbiter()
        wiring.connect(m, wiring.flipped(self.host), arbiter.host)
        wiring.connect(m, wiring.flipped(self.block), arbiter.block)
        bus, for_host, asked = arbiter.bus, arbiter.for_host, Signal()
        runs = (bus.address == self._command) & (bus.write_data & _RUNNING).any()
        to_all, chosen = for_host & bus.write & ~runs, Mux(for_host, 0, self.visited)
        for number, core in enumerate(self.cores):
            m.d.sync += request_of(core).eq(request_of(bus))
            with m.If(bus.valid & ~asked):
                m.d.sync += core.valid.eq(to_all | (chosen == number))
            with m.Elif(core.ready):
                m.d.sync += core.valid.eq(0)
        waiting = Cat(core.valid & ~core.ready for core in self.cores).any()
        m.d.sync += [
            asked.eq(bus.valid & ~bus.ready),
            bus.ready.eq(asked & ~waiting & ~bus.ready),
            bus.read_data.eq(select(chosen, [core.read_data for core in self.cores])),
        ]
        return m
