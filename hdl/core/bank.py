"""What a core asks of its neurons, whatever their kind."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from amaranth.hdl import Cat, Module, Signal, Value, signed
from amaranth.lib import stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from pllonn.design import Design
from pllonn.hdl.core.beats import Beats, beat_signature
from pllonn.hdl.layouts import MODE, wire_registers
from pllonn.hdl.synapses.array import output_beats
from pllonn.program import Program
from pllonn.registers import core_registers
from pllonn.state import Field, trim_fields


class Bank(wiring.Component):
    """All the neurons of one kind, in lanes, stepped on the sequencer's beats.

    Members
    -------
    beats : In(beat_signature(design))
    mode : In(MODE)
    registers
        An input for each of ``names``: ``REGISTERS``, and the design's ``wire_registers``.
    seed : In(32)
        That of this restart, from the cycle before it is initialised.
    draw : In(1)
    level : In(design.level_bits)
        From the ``Schedule``.
    pixels, held : In(design.lanes)
    totals : In(signed(design.delivered_bits)).array(design.lanes)
        The probe, the neurons that must keep still, and the sums, for the coming beat.
    trim_writes : In(len(trim_fields(design))).array(design.lanes)
    trim_data : In(32)
        Set these trims of the neurons in ``beats.fetch_slot``.
    o : Out(output_beats(design))
        The new outputs, some cycles after each beat; in calibration, only for wires that it times.
    own, opposed, judged : Out(design.lanes)
        On each beat: each neuron's output in the vector that made its sum; whether the sum pulls
        the other way; and ``own`` of the tick on which the lock detector, or the scorer, now rules.
    terms : Out(signed(design.sum_bits + 1)).array(design.lanes)
        On each beat, what each neuron adds to the score if ``own`` is high, or else takes from it.
    states : Out(...).array(design.lanes)
        The ``state`` of the neurons that were fetched last.
    """

    REGISTERS: tuple[str, ...]

    beats: Beats
    mode: Any
    registers: Any
    seed: Signal
    draw: Signal
    level: Signal
    pixels: Signal
    held: Signal
    totals: list[Signal]
    trim_writes: list[Signal]
    trim_data: Signal
    o: stream.Interface
    own: Signal
    opposed: Signal
    judged: Signal
    terms: list[Signal]
    states: list[Signal]

    def __init__(self, design: Design, state: Mapping[str, Field], preload: Program | None) -> None:
        self.design, self._trims = design, preload.trims if preload else {}
        registers, lanes = core_registers(design), design.lanes
        self.names = (*self.REGISTERS, *wire_registers(design))
        super().__init__(
            dict.fromkeys(("own", "opposed", "judged"), Out(lanes))
            | {
                "beats": In(beat_signature(design)),
                "mode": In(MODE),
                "registers": In(
                    wiring.Signature({name: Out(registers[name].bits) for name in self.names})
                ),
                "seed": In(32),
                "draw": In(1),
                "level": In(design.level_bits),
                "pixels": In(lanes),
                "held": In(lanes),
                "totals": In(signed(design.delivered_bits)).array(lanes),
                "trim_writes": In(len(trim_fields(design))).array(lanes),
                "trim_data": In(32),
                "o": Out(output_beats(design)),
                "terms": Out(signed(design.sum_bits + 1)).array(lanes),
                "states": Out(sum(field.size for field in state.values())).array(lanes),
            }
        )

    def first_trims(self, lane: int) -> dict[str, list[int]]:
        """The preloaded trims of one lane's neurons."""
        mine = slice(lane, None, self.design.lanes)
        return {name: np.asarray(rows[0])[mine].tolist() for name, rows in self._trims.items()}

    def offer(self, beats: Beats, levels: Sequence[Value]) -> list[Any]:
        """The assignments that put these outputs of these beats on ``o``."""
        beat = self.o.payload
        always = self.design.delays_wires
        return [
            self.o.valid.eq(beats.advance if always else beats.advance & ~beats.calibrate),
            beat.levels.eq(Cat(levels) & beats.active),
            *(beat[name].eq(getattr(beats, name)) for name in ("active", "slot", "last")),
        ]


class Lane(wiring.Component):
    """Memories with a row for each of ``design.fold`` neurons. A subclass adds their datapath.

    Members
    -------
    fetch : In(1)
    fetch_slot : In(range(design.fold))
        As in ``Beats``.
    late_advance : In(1)
    late_slot : In(range(design.fold))
        The beat whose results leave the datapath's last stage.
    trim_write : In(len(trim_fields(design)))
    trim_data : In(32)
        Set these trims of the neuron in ``fetch_slot``. After reset they are ``trims``.
    """

    fetch: Signal
    fetch_slot: Signal
    late_advance: Signal
    late_slot: Signal
    trim_write: Signal
    trim_data: Signal

    def __init__(
        self, design: Design, trims: Mapping[str, Sequence[int]], members: dict[str, Any]
    ) -> None:
        self.design, self._trims = design, trims
        super().__init__(
            dict.fromkeys(("fetch", "late_advance"), In(1))
            | dict.fromkeys(("fetch_slot", "late_slot"), In(range(design.fold)))
            | {
                "trim_write": In(len(trim_fields(design))),
                "trim_data": In(32 if trim_fields(design) else 0),
            }
            | members
        )

    def follow(self, bank: Bank, index: int, late: Beats) -> list[Any]:
        """The assignments by which a bank drives these members of its lane."""
        return [
            *(self.fetch.eq(bank.beats.fetch), self.fetch_slot.eq(bank.beats.fetch_slot)),
            *(self.late_advance.eq(late.advance), self.late_slot.eq(late.slot)),
            *(self.trim_write.eq(bank.trim_writes[index]), self.trim_data.eq(bank.trim_data)),
        ]

    def store_trim(self, m: Module, name: str, fetched: Value) -> None:
        write = self.trim_write[list(trim_fields(self.design)).index(name)]
        init = self._trims.get(name, [])
        self.store(m, name, fetched, write, self.fetch_slot, self.trim_data, init)

    def store(
        self,
        m: Module,
        name: str,
        fetched: Any,
        enable: Value,
        slot: Value,
        written: Any,
        init: Sequence[int] = (),
    ) -> None:
        """Keep one value for each neuron, and drive ``fetched`` with the one fetched last."""
        shape = Value.cast(fetched).shape()
        if self.design.fold == 1:
            register = Signal(shape, name=name, init=init[0] if init else 0)
            with m.If(enable):
                m.d.sync += register.eq(written)
            m.d.comb += fetched.eq(register)
            return
        # No result depends on reading a slot while it is written, which spares bypass logic.
        attrs: dict[str, Any] = {"no_rw_check": 1}
        memory: Memory[Any, Any] = Memory(
            shape=shape, depth=self.design.fold, init=init, attrs=attrs
        )
        m.submodules[name] = memory
        write, read = memory.write_port(), memory.read_port()
        m.d.comb += [write.en.eq(enable), write.addr.eq(slot), write.data.eq(written)]
        m.d.comb += [read.en.eq(self.fetch), read.addr.eq(self.fetch_slot), fetched.eq(read.data)]
