"""All of a core's neurons: one bank for each kind that its build has."""

from amaranth.build import Platform
from amaranth.hdl import Cat, Module, Value
from amaranth.lib import wiring

from pllonn.design import SQUARE_WAVE, Block, Design
from pllonn.hdl.arithmetic import select
from pllonn.hdl.core.annealer import Annealer
from pllonn.hdl.core.bank import Bank
from pllonn.hdl.core.oscillators import Oscillators
from pllonn.hdl.neuron import Slots
from pllonn.program import Program
from pllonn.state import state_fields


class Neurons(Bank):
    """Every bank steps on every beat, but only the one that the mode names is heard.

    ``states`` hold the states of all, the square-wave neuron's lowest.
    """

    REGISTERS = (*Oscillators.REGISTERS, *Annealer.REGISTERS)

    def __init__(self, design: Design, slots: Slots, preload: Program | None) -> None:
        super().__init__(design, state_fields(design), preload)
        self._banks: dict[str, Bank] = {}
        if design.has(SQUARE_WAVE):
            self._banks["oscillators"] = Oscillators(design, slots, preload)
        if design.has(Block.ANNEALER):
            self._banks["annealer"] = Annealer(design, preload)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        for name, bank in self._banks.items():
            m.submodules[name] = bank
        ports = [
            {path: Value.cast(port) for path, _, port in bank.signature.flatten(bank)}
            for bank in self._banks.values()
        ]
        for path, member, mine in self.signature.flatten(self):
            theirs = [bank[path] for bank in ports if path in bank]
            if member.flow == wiring.In:
                m.d.comb += [port.eq(mine) for port in theirs if path != ("o", "ready")]
            elif path[0] == "states":
                m.d.comb += mine.eq(Cat(theirs))
            else:
                m.d.comb += mine.eq(select(self.mode.phase_domain, theirs))
        return m
