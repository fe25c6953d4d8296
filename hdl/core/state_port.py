"""The indexed port, through which the bus reads neurons' states and writes their trims."""

from amaranth.build import Platform
from amaranth.hdl import Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pllonn.design import Design
from pllonn.hdl.arithmetic import registered, select
from pllonn.hdl.bus import BUS, BusPort
from pllonn.state import TRIM_WORDS, state_fields, trim_fields

_LANES_IN_A_GROUP = 8


class StatePort(wiring.Component):
    """Find a neuron's lane and slot from its index, then read or write one word of it.

    An access takes 6 cycles if the lanes are a power of two, and otherwise up to ``fold + 5``.
    While the core is busy, reads give 0 and writes are dropped.

    Members
    -------
    state, trim : In(BUS)
        The two windows, addressed by neuron.
    word : In(12)
    idle : In(1)
    slot : Out(range(design.fold))
        The slot for the lanes to fetch. 0 between accesses.
    states : In(...).array(design.lanes)
        Each holds the ``state_fields`` of the neuron that its lane fetched last.
    trim_writes : Out(len(trim_fields(design))).array(design.lanes)
    """

    state: BusPort
    trim: BusPort
    word: Signal
    idle: Signal
    slot: Signal
    states: list[Signal]
    trim_writes: list[Signal]

    def __init__(self, design: Design) -> None:
        self._design = design
        super().__init__(
            {
                "state": In(BUS),
                "trim": In(BUS),
                "word": In(12),
                "idle": In(1),
                "slot": Out(range(design.fold)),
                "states": In(sum(f.size for f in state_fields(design).values())).array(
                    design.lanes
                ),
                "trim_writes": Out(len(trim_fields(design))).array(design.lanes),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        lanes = self._design.lanes
        index, ready = Signal(range(max(lanes, self._design.neurons))), Signal()
        # Cycles since the slot was found: fetch, pick in each group, pick the group, answer.
        steps, searching = Signal(3), Signal()
        asked = self.state.valid | self.trim.valid
        m.d.comb += [self.state.ready.eq(ready), self.trim.ready.eq(ready)]
        m.d.sync += [steps.eq(steps << 1), ready.eq(steps[-1])]
        with m.If(searching & (index >= lanes)):
            m.d.sync += [index.eq(index - lanes), self.slot.eq(self.slot + 1)]
        with m.Elif(searching):
            m.d.sync += [searching.eq(0), steps.eq(1)]
        with m.Elif(ready):
            m.d.sync += self.slot.eq(0)
        with m.Elif(asked & ~steps.any()):
            address = Mux(self.state.valid, self.state.address, self.trim.address)
            with m.If(self.idle):
                m.d.sync += [searching.eq(1), index.eq(address)]
                if lanes.bit_count() == 1:
                    low = lanes.bit_length() - 1
                    m.d.sync += [index.eq(address[:low]), self.slot.eq(address[low:])]
            with m.Else():
                m.d.sync += ready.eq(1)

        self._read(m, index, steps[-1])
        chosen = Signal.like(self.trim_writes[0])
        for bit, name in zip(chosen, trim_fields(self._design), strict=True):
            m.d.comb += bit.eq(self.trim.valid & steps[0] & (self.word == TRIM_WORDS[name]))
        for lane, write in enumerate(self.trim_writes):
            m.d.sync += write.eq(Mux(index == lane, chosen, 0))
        return m

    def _read(self, m: Module, lane: Signal, settled: Value) -> None:
        # Each lane's word is picked first, so that the wide multiplexers are only a word wide.
        size = len(self.states[0])
        word = self.word[: (-(-size // 32) - 1).bit_length()]
        words = [select(word, [s[k : k + 32] for k in range(0, size, 32)]) for s in self.states]
        low = (_LANES_IN_A_GROUP - 1).bit_length()
        groups = [
            select(lane[:low], words[first : first + _LANES_IN_A_GROUP])
            for first in range(0, len(words), _LANES_IN_A_GROUP)
        ]
        if len(groups) > 1:
            groups = [registered(m, group) for group in groups]
        m.d.sync += self.state.read_data.eq(Mux(settled, select(lane[low:], groups), 0))
