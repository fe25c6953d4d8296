"""Catching a core's answers, and streaming them out."""

from typing import Any

from amaranth.build import Platform
from amaranth.hdl import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from pllonn.design import Design
from pllonn.hdl.arithmetic import registered, sum_of
from pllonn.hdl.core.neuron_bits import BitStore
from pllonn.hdl.core.side_port import Side, side_signature
from pllonn.hdl.stream.words import (
    ANSWERS,
    WORD_BITS,
    Extent,
    Handover,
    extent_signature,
    handover_signature,
    most_words,
)

_BITS_COUNTED_AT_ONCE = 8


class Sender(wiring.Component):
    """Send each answer in the polarity nearer its probe, while the next run goes on.

    Runs take turns at two pages, each of which holds a probe and its answer. A page is read twice:
    to count the pixels that changed, and to send it.

    Members
    -------
    handover : In(handover_signature(design))
    extent : In(extent_signature(design))
    side : Out(side_signature(design))
    locked : In(1)
    running : Out(1)
        The core is making a run for the stream, or has just ended it.
    answers : Out(ANSWERS)
    """

    handover: Handover
    extent: Extent
    side: Side
    locked: Signal
    running: Signal
    answers: Any

    def __init__(self, design: Design) -> None:
        self._design = design
        super().__init__(
            {
                "handover": In(handover_signature(design)),
                "extent": In(extent_signature(design)),
                "side": Out(side_signature(design)),
                "locked": In(1),
                "running": Out(1),
                "answers": Out(ANSWERS),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        handover, answers, word = self.handover, self.answers, self.answers.payload
        # The pages of the probe that is arriving, and of the answer that is leaving.
        arriving, leaving = Signal(), Signal()
        # A bit for each page.
        used, answered, locked, last, short = Signal(2), Signal(2), Signal(2), Signal(2), Signal(2)
        m.d.comb += handover.room.eq(~used.bit_select(arriving, 1))
        with m.If(handover.started):
            m.d.sync += [arriving.eq(~arriving), self.running.eq(1)]
            for flags, value in ((used, 1), (last, handover.last), (short, handover.short)):
                m.d.sync += flags.bit_select(arriving, 1).eq(value)
        with m.Elif(self.running & self.side.idle):
            m.d.sync += [self.running.eq(0), answered.bit_select(~arriving, 1).eq(1)]
            m.d.sync += locked.bit_select(~arriving, 1).eq(self.locked)

        index, advance = Signal.like(handover.index), ~answers.valid | answers.ready
        reading, sending, inverted, final = Signal(), Signal(), Signal(), Signal()
        fetched, fetched_final = Signal(), Signal()
        answer = self._keep_answers(m, ~arriving, leaving, index, advance)
        probe = self._keep_probes(m, arriving, leaving, index)
        m.d.comb += final.eq(index == self.extent.last_word)
        with m.If(advance):
            with m.If(reading):
                m.d.sync += [index.eq(Mux(final, 0, index + 1)), reading.eq(~final)]
            # On the first reading, the output register holds the changes, and is not valid.
            bits = answer ^ Mux(sending, inverted.replicate(WORD_BITS), probe)
            m.d.sync += [
                fetched.eq(reading),
                fetched_final.eq(reading & final),
                answers.valid.eq(fetched & sending),
                word.data.eq(Mux(fetched_final, bits & self.extent.mask, bits)),
                word.last.eq(fetched_final & last.bit_select(leaving, 1)),
                word.user.locked.eq(locked.bit_select(leaving, 1)),
                word.user.short.eq(short.bit_select(leaving, 1)),
            ]
        weighed, farther = self._weigh(m, registered(m, fetched & ~sending), word.data)

        with m.FSM():
            with m.State("wait"), m.If(answered.bit_select(leaving, 1)):
                m.d.sync += reading.eq(1)
                m.next = "weigh"
            with m.State("weigh"), m.If(weighed):
                m.d.sync += [reading.eq(1), sending.eq(1), inverted.eq(farther)]
                m.next = "send"
            with m.State("send"), m.If(~reading & ~fetched & ~answers.valid):
                m.d.sync += [used.bit_select(leaving, 1).eq(0), sending.eq(0)]
                m.d.sync += [answered.bit_select(leaving, 1).eq(0), leaving.eq(~leaving)]
                m.next = "wait"
        return m

    def _keep_answers(
        self, m: Module, written: Value, read: Value, index: Value, enable: Value
    ) -> Value:
        design, side, words = self._design, self.side, []
        slot, bits = registered(m, side.answer_slot), registered(m, side.answer_bits)
        for page in range(2):
            m.submodules[f"answer_{page}"] = store = BitStore(
                bits=design.lanes * design.fold, write_bits=design.lanes, read_bits=WORD_BITS
            )
            m.d.sync += store.write.eq(side.answer_write & self.running & (written == page))
            m.d.comb += [store.write_index.eq(slot), store.write_data.eq(bits)]
            m.d.comb += [store.read.eq(enable), store.read_index.eq(index)]
            words.append(store.read_data)
        return Mux(read, words[1], words[0])

    def _keep_probes(self, m: Module, written: Value, read: Value, index: Value) -> Value:
        depth = 2 * most_words(self._design)
        attrs: dict[str, Any] = {"no_rw_check": 1}
        memory: Memory[Any, Any] = Memory(shape=WORD_BITS, depth=depth, init=[], attrs=attrs)
        m.submodules.probes = memory
        store, fetch = memory.write_port(), memory.read_port()
        m.d.comb += [
            store.en.eq(self.handover.write),
            store.addr.eq(Cat(written, self.handover.index)),
            store.data.eq(self.handover.word),
            fetch.addr.eq(Cat(read, index)),
        ]
        return fetch.data

    def _weigh(self, m: Module, valid: Value, changes: Value) -> tuple[Value, Value]:
        """When a burst of changes has been counted, and whether the answer is then the farther.

        It is if more than half the pixels changed, or just half and the first among them.
        """
        was_valid, counted, weighing = Signal(), Signal(), Signal()
        m.d.sync += [was_valid.eq(valid), counted.eq(was_valid), weighing.eq(counted)]
        step = _BITS_COUNTED_AT_ONCE
        groups = [list(changes[first : first + step]) for first in range(0, WORD_BITS, step)]
        counts = [registered(m, sum_of(group)) for group in groups]
        tie_break = registered(m, changes[0] & ~was_valid)
        loss = registered(m, Cat(tie_break, sum_of(counts)))
        margin = Signal(signed(len(self.side.active) + 2))
        m.d.sync += margin.eq(Mux(counted, margin - loss, self.side.active))
        return weighing & ~counted, margin[-1]
