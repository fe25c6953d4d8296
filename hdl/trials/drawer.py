"""One trial's flips, delays, detuning and seed."""

from typing import Any

from amaranth.build import Platform
from amaranth.hdl import Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from pllonn.design import Block, Design
from pllonn.hdl.arithmetic import registered
from pllonn.hdl.trials.packer import NEURON_BITS
from pllonn.hdl.trials.threefry import Threefry
from pllonn.program.draws import RANGE_BITS
from pllonn.state import trim_fields

# What a cycle is for: a neuron's delay, or its detuning; its flip, with which it is left; the
# last flip; the seed.
_TASK = data.StructLayout(dict.fromkeys(("delay", "detune", "flip", "last", "seed"), 1))
_SCALING_CYCLES = 3


def _scaled(m: Module, wide: Value, narrow: Value) -> Value:
    """``wide * narrow >> 16``, from two multipliers of 16 bits."""
    wide, narrow = registered(m, wide), registered(m, narrow)
    low, high = (registered(m, half * narrow) for half in (wide[:16], wide[16:]))
    return registered(m, high + low[16:])


class Drawer(wiring.Component):
    """Make the draws of ``pllonn.program.draws``: a neuron each cycle, or in two with trims.

    Members
    -------
    start : In(1)
    trial, active, flips, key, draw_delay, draw_detune, delay_low, delay_span, ... : In
        Steady until ``done``.
    flipped : Out(NEURON_BITS)
    trim_write, trim_data, leave : Out
        For a ``Scan`` that was rewound.
    done : Out(1)
        Falls on ``start``, and rises when ``seed`` is there and all else has been given.
    seed : Out(32)
    """

    start: Signal
    trial: Signal
    active: Signal
    flips: Signal
    key: Signal
    draw_delay: Signal
    draw_detune: Signal
    delay_low: Signal
    delay_span: Signal
    detune_low: Signal
    detune_span: Signal
    flipped: stream.Interface
    trim_write: Signal
    trim_data: Signal
    leave: Signal
    done: Signal
    seed: Signal

    RANGES = ("delay_low", "delay_span", "detune_low", "detune_span")

    def __init__(self, design: Design) -> None:
        self._design = design
        super().__init__(
            dict.fromkeys(("start", "draw_delay", "draw_detune"), In(1))
            | dict.fromkeys(("trial", *self.RANGES), In(32))
            | dict.fromkeys(("active", "flips"), In(range(design.neurons + 1)))
            | dict.fromkeys(("trim_data", "seed"), Out(32))
            | dict.fromkeys(("leave", "done"), Out(1))
            | {"key": In(64), "flipped": Out(NEURON_BITS)}
            | {"trim_write": Out(len(trim_fields(design)))}
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.generator = generator = Threefry()
        tasks = [self._count(m, generator.counter[1])]
        m.d.comb += [generator.key.eq(self.key), generator.counter[0].eq(self.trial)]
        for _ in range(Threefry.latency + _SCALING_CYCLES):
            tasks.append(Signal(_TASK, name="task"))
            m.d.sync += tasks[-1].eq(tasks[-2])
        drawn, scaled = tasks[Threefry.latency], tasks[-1]
        self._flip(m, generator.words[0], drawn, scaled)
        if self._design.has(Block.TRIMS):
            self._trim(m, generator.words[1], drawn, scaled)
        with m.If(drawn.seed):
            m.d.sync += self.seed.eq(generator.words[0])
        m.d.sync += self.done.eq(~self.start & (self.done | scaled.seed))
        return m

    def _count(self, m: Module, neuron: Signal) -> Any:
        task: Any = Signal(_TASK)
        running, second, number = Signal(), Signal(), Signal.like(self.active)
        leaves = running & (second | ~(self.draw_delay & self.draw_detune))
        m.d.comb += [
            neuron.eq(number),
            task.delay.eq(running & ~second & self.draw_delay),
            task.detune.eq(leaves & self.draw_detune),
            task.flip.eq(leaves),
            task.last.eq(leaves & (number + 1 >= self.active)),
        ]
        m.d.sync += [second.eq(running & ~leaves), task.seed.eq(task.last)]
        m.d.sync += running.eq(self.start | running & ~task.last)
        m.d.sync += number.eq(Mux(self.start, 0, number + leaves))
        return task

    def _flip(self, m: Module, word: Value, drawn: Any, scaled: Any) -> None:
        pixels_left, wanted = Signal.like(self.active), Signal.like(self.flips)
        chosen = scaled.flip & (_scaled(m, word, pixels_left)[16:] < wanted)
        m.d.sync += [pixels_left.eq(pixels_left - drawn.flip), wanted.eq(wanted - chosen)]
        with m.If(self.start):
            m.d.sync += [pixels_left.eq(self.active), wanted.eq(self.flips)]
        m.d.sync += [
            self.flipped.valid.eq(scaled.flip),
            self.flipped.payload.bit.eq(chosen),
            self.flipped.payload.last.eq(scaled.last),
        ]

    def _trim(self, m: Module, word: Value, drawn: Any, scaled: Any) -> None:
        span = Mux(drawn.detune, self.detune_span, self.delay_span)
        offset = _scaled(m, span, Mux(drawn.detune, word[16:], word[:16]))
        low = Mux(scaled.detune, self.detune_low, self.delay_low).as_signed()
        m.d.sync += [self.trim_data.eq(low + offset >> RANGE_BITS), self.leave.eq(scaled.flip)]
        for bit, name in zip(self.trim_write, trim_fields(self._design), strict=True):
            m.d.sync += bit.eq(scaled[name] if name in ("delay", "detune") else 0)
