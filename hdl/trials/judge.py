"""The rule of ``pllonn.program.judging``, for runs of fixed length."""

from typing import Any

from amaranth.build import Platform
from amaranth.hdl import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from pllonn.design import Design
from pllonn.hdl.arithmetic import registered
from pllonn.hdl.trials.packer import NEURON_BITS
from pllonn.program.judging import ANGLE_BITS, DIRECTIONS

# Cycles in which any of the pipelines empties, the core's scan included.
_DRAINING_CYCLES = 12


def _late(m: Module, value: Value, cycles: int) -> Value:
    for _ in range(cycles):
        later = Signal.like(value, name="late")
        m.d.sync += later.eq(value)
        value = later
    return value


def _stored(
    m: Module, name: str, rows: int, write: Value, at: Value, word: Value, read_at: Value
) -> Value:
    """A RAM, and what was in it at ``read_at`` two cycles ago."""
    attrs: dict[str, Any] = {"no_rw_check": 1}
    memory: Memory[Any, Any] = Memory(shape=len(word), depth=rows, init=[], attrs=attrs)
    m.submodules[name] = memory
    store, fetch = memory.write_port(), memory.read_port()
    m.d.comb += [store.en.eq(write), store.addr.eq(at), store.data.eq(word), fetch.addr.eq(read_at)]
    return registered(m, fetch.data)


class Judge(wiring.Component):
    """Read every phase at both ends of a window. Say if the neurons kept step, and what they spell.

    Members
    -------
    mark, judge : In(1)
        Pulses, at the window's start and at its end.
    busy : Out(1)
        From the next cycle, until the work is done.
    active, allowance : In
    core : In(range(cores))
        Each core has its own mark.
    read : Out(1)
    phase_valid, phase : In
        For a ``Scan`` that was rewound. Each read leaves its neuron.
    sides : Out(NEURON_BITS)
    spread, holds : Out
        Good from the first of ``sides`` on.
    """

    mark: Signal
    judge: Signal
    busy: Signal
    active: Signal
    allowance: Signal
    core: Signal
    read: Signal
    phase_valid: Signal
    phase: Signal
    sides: stream.Interface
    spread: Signal
    holds: Signal

    def __init__(self, design: Design, cores: int) -> None:
        self._design, turns = design, design.phase_bits + design.turn_bits
        super().__init__(
            dict.fromkeys(("mark", "judge", "phase_valid"), In(1))
            | dict.fromkeys(("busy", "read", "holds"), Out(1))
            | {"active": In(range(design.neurons + 1)), "allowance": In(design.phase_bits)}
            | {"core": In(range(cores))}
            | {"phase": In(turns), "spread": Out(turns), "sides": Out(NEURON_BITS)}
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        step = Signal(range(max(self._design.neurons, len(DIRECTIONS)) + 1))
        marking, searching, splitting = Signal(), Signal(), Signal()
        last_neuron = step >= registered(m, (self.active - 1)[:-1])

        def count(until: Value, then: str, *doing: Signal) -> None:
            m.d.comb += [each.eq(1) for each in doing]
            m.d.sync += step.eq(Mux(until, 0, step + 1))
            with m.If(until):
                m.next = then

        with m.FSM() as fsm:
            with m.State("idle"), m.If(self.mark | self.judge):
                m.d.sync += marking.eq(self.mark)
                m.next = "read"
            with m.State("read"):
                count(last_neuron, "gather", self.read)
            with m.State("gather"):
                count(step == _DRAINING_CYCLES, "search")
                with m.If(marking & (step == _DRAINING_CYCLES)):
                    m.next = "idle"
            with m.State("search"):
                count(step == len(DIRECTIONS) - 1, "choose", searching)
            with m.State("choose"):
                count(step == _DRAINING_CYCLES, "split")
            with m.State("split"):
                count(last_neuron, "idle", splitting)
        m.d.comb += self.busy.eq(~fsm.ongoing("idle"))

        # The neuron whose phase is arriving.
        neuron = Signal(range(self._design.neurons))
        m.d.sync += neuron.eq(Mux(self.phase_valid, neuron + 1, 0))
        self._measure(m, neuron, marking)
        angle, arrived = self._angle(m, neuron), _late(m, self.phase_valid, 1)
        axis = self._fit(m, angle, arrived, step, searching)
        angles = _stored(
            m, "angles", self._design.neurons, arrived, _late(m, neuron, 1), angle, step
        )
        quarter = registered(m, (len(DIRECTIONS) // 2 - axis)[:ANGLE_BITS])
        m.d.sync += [
            self.sides.valid.eq(_late(m, splitting, 2)),
            self.sides.payload.last.eq(_late(m, last_neuron, 2)),
            self.sides.payload.bit.eq((angles + quarter)[ANGLE_BITS - 1] == quarter[-1]),
        ]
        return m

    def _measure(self, m: Module, neuron: Signal, marking: Signal) -> None:
        phase, valid = self.phase, self.phase_valid
        place = Cat(self.core, neuron)
        rows = self._design.neurons << len(self.core)
        marked = _stored(m, "marks", rows, valid & marking, place, phase, place)
        gained = registered(m, (registered(m, registered(m, phase)) - marked)[: len(phase)])
        least, most, counts = (
            Signal.like(gained),
            Signal.like(gained),
            _late(m, valid & ~marking, 3),
        )
        with m.If(self.mark | self.judge):
            m.d.sync += [least.eq(-1), most.eq(0)]
        with m.Elif(counts):
            m.d.sync += least.eq(Mux(gained < least, gained, least))
            m.d.sync += most.eq(Mux(gained > most, gained, most))
        m.d.sync += self.spread.eq(most - least)
        m.d.sync += self.holds.eq((self.spread <= self.allowance) & least.any())

    def _angle(self, m: Module, neuron: Signal) -> Value:
        """Of the phase that arrived a cycle ago, from neuron 1's."""
        bits, is_first = self._design.phase_bits, neuron == 0
        first = registered(m, self.phase[:bits], is_first)
        return registered(m, Mux(is_first, 0, self.phase - first)[bits - ANGLE_BITS : bits])

    def _fit(self, m: Module, angle: Value, arrived: Value, step: Value, searching: Value) -> Value:
        """Add up the angles' directions, then try each axis against that sum."""
        table: Memory[Any, Any] = Memory(
            shape=data.ArrayLayout(signed(8), 2), depth=len(DIRECTIONS), init=DIRECTIONS.tolist()
        )
        m.submodules.directions = table
        lookup = table.read_port()
        m.d.comb += lookup.addr.eq(Mux(searching, step, angle))
        direction = [registered(m, part) for part in lookup.data]
        width = signed(len(self.active) + 8)
        leaning = [Signal(width, name=f"leaning_{name}") for name in ("cosine", "sine")]
        looked_up = _late(m, arrived, 2)
        with m.If(self.mark | self.judge):
            m.d.sync += Cat(leaning).eq(0)
        with m.Elif(looked_up):
            m.d.sync += [
                sum_.eq(sum_ + part) for sum_, part in zip(leaning, direction, strict=True)
            ]
        cosine, sine = (registered(m, a * b) for a, b in zip(leaning, direction, strict=True))
        fit, tried = registered(m, cosine + sine), _late(m, step[: len(lookup.addr)], 4)
        best, axis = Signal.like(fit), Signal.like(tried)
        with m.If(_late(m, searching, 4) & ((fit > best) | (tried == 0))):
            m.d.sync += [best.eq(fit), axis.eq(tried)]
        return axis
