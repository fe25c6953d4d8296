"""A lane: the states of several neurons, and the one datapath that steps them."""

from collections.abc import Mapping, Sequence
from typing import Any

from amaranth.build import Platform
from amaranth.hdl import Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from pllonn.design import Design
from pllonn.hdl.layouts import state_layout, trim_layout
from pllonn.hdl.loop_filter import LoopFilter, PiFilter
from pllonn.hdl.neuron import Neuron, beat_members
from pllonn.state import trim_fields


class Lane(wiring.Component):
    """Step one of ``design.fold`` neurons on each beat. ``trims`` are the values after reset.

    Besides these members it has those of ``Neuron``, for the neuron that was fetched last.

    Members
    -------
    fetch : In(1)
    fetch_slot : In(range(design.fold))
        Have this neuron ready on the next cycle.
    advance : In(1)
    slot : In(range(design.fold))
        Store the next state here. Never the slot being fetched, unless ``fold`` is 1.
    late_advance, late_slot : In
        The same for the next phase: a cycle later if ``design.pipelined``.
    trim_write : In(len(trim_fields(design)))
    trim_data : In(32)
        Set these trims of the neuron in ``fetch_slot``.
    state : Out(state_layout(design))
    """

    fetch: Signal
    fetch_slot: Signal
    advance: Signal
    slot: Signal
    late_advance: Signal
    late_slot: Signal
    trim_write: Signal
    trim_data: Signal
    state: Any
    controls: Any
    total: Signal
    black: Signal
    salt: Signal
    next_output: Signal
    own: Signal
    opposed: Signal
    judged: Signal

    def __init__(
        self,
        design: Design,
        *,
        loop_filter: type[LoopFilter] = PiFilter,
        trims: Mapping[str, Sequence[int]] | None = None,
    ) -> None:
        self._design, self._loop_filter, self._trims = design, loop_filter, trims or {}
        super().__init__(
            {
                "fetch": In(1),
                "fetch_slot": In(range(design.fold)),
                "advance": In(1),
                "slot": In(range(design.fold)),
                "late_advance": In(1),
                "late_slot": In(range(design.fold)),
                "trim_write": In(len(trim_fields(design))),
                "trim_data": In(32 if trim_fields(design) else 0),
                "state": Out(state_layout(design)),
            }
            | beat_members(design)
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.neuron = neuron = Neuron(self._design, loop_filter=self._loop_filter)
        for name, member in beat_members(self._design).items():
            inner, outer = getattr(neuron, name), getattr(self, name)
            m.d.comb += inner.eq(outer) if member.flow == In else outer.eq(inner)
        m.d.comb += neuron.state.eq(self.state)
        # The phase is the state's first field, and the only one that may come late.
        bits, now, then = len(self.state.phase), self.state.as_value(), neuron.next.as_value()
        self._store(m, "states", now[bits:], self.advance, self.slot, then[bits:], [])
        self._store(m, "phases", now[:bits], self.late_advance, self.late_slot, then[:bits], [])
        for index, (name, _) in enumerate(trim_layout(self._design)):
            enable, init = self.trim_write[index], self._trims.get(name, [])
            self._store(m, name, neuron.trim[name], enable, self.fetch_slot, self.trim_data, init)
        return m

    def _store(
        self,
        m: Module,
        name: str,
        fetched: Any,
        enable: Value,
        slot: Value,
        written: Any,
        init: Sequence[int],
    ) -> None:
        """Keep one value for each neuron, and drive ``fetched`` with the one fetched last."""
        shape = Value.cast(fetched).shape()
        if self._design.fold == 1:
            register = Signal(shape, name=name, init=init[0] if init else 0)
            with m.If(enable):
                m.d.sync += register.eq(written)
            m.d.comb += fetched.eq(register)
            return
        # No result depends on reading a slot while it is written, which spares bypass logic.
        attrs: dict[str, Any] = {"no_rw_check": 1}
        memory: Memory[Any, Any] = Memory(
            shape=shape, depth=self._design.fold, init=init, attrs=attrs
        )
        m.submodules[name] = memory
        write, read = memory.write_port(), memory.read_port()
        m.d.comb += [
            write.en.eq(enable),
            write.addr.eq(slot),
            write.data.eq(written),
            read.en.eq(self.fetch),
            read.addr.eq(self.fetch_slot),
            fetched.eq(read.data),
        ]
