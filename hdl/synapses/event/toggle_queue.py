"""Where vectors of outputs wait for the event array."""

from typing import Any

from amaranth.build import Platform
from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from pllonn.hdl.arithmetic import sum_of

# Outputs that vote on whether most have toggled. A wrong vote costs clocks, never a result, and
# is likely only when it costs few; counting every output would take a deep pipeline.
VOTERS = 15


def _most_are_set(bits: Value) -> Value:
    voters = min(VOTERS, len(bits))
    # Odd strides keep the voters from lining up in one column of an image.
    stride = len(bits) // voters - 1 | 1
    return sum_of([bits[voter * stride] for voter in range(voters)]) > voters // 2


class ToggleQueue(wiring.Component):
    """Queue vectors, and say which groups of bits in each differ from the vector before.

    When most bits toggle at once, the vector counts as negated, so that only the bits which stayed
    differ. Every group of the first vector after a reset differs. A vector is offered on the cycle
    after it comes, and stays readable until ``depth`` more have come.

    Members
    -------
    i : In(stream(width, always_ready=True))
    o : Out(stream)
        ``changed``, a bit for each group, and the vector's ``tag``: the ``slot`` that holds it,
        whether it is the ``first`` and whether it counts as ``negated``.
    slot : In(range(depth))
    vector : Out(width)
        What ``slot`` holds, as it came. Combinational.
    """

    i: stream.Interface
    o: stream.Interface
    slot: Signal
    vector: Signal

    def __init__(self, *, width: int, group_bits: int, depth: int) -> None:
        self._starts = range(0, width, group_bits)
        self.tag = data.StructLayout({"slot": ceil_log2(depth), "first": 1, "negated": 1})
        offered = data.StructLayout({"changed": len(self._starts), "tag": self.tag})
        super().__init__(
            {
                "i": In(stream.Signature(width, always_ready=True)),
                "o": Out(stream.Signature(offered)),
                "slot": In(range(depth)),
                "vector": Out(width),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        i, o, slots = self.i, self.o, 1 << len(self.slot)
        groups = len(self._starts)
        summary = data.StructLayout({"toggled": groups, "stayed": groups, "most": 1})
        vectors: Memory[Any, Any] = Memory(shape=len(i.payload), depth=slots, init=[])
        m.submodules.vectors = vectors
        summaries: Memory[Any, Any] = Memory(shape=summary, depth=slots, init=[])
        m.submodules.summaries = summaries
        # One more bit than a slot's number tells a full queue from an empty one.
        head, tail = Signal(range(2 * slots)), Signal(range(2 * slots))

        previous, toggles = Signal.like(i.payload, reset_less=True), Signal.like(i.payload)
        parts = [toggles[start : start + self._starts.step] for start in self._starts]
        store, note = vectors.write_port(), summaries.write_port()
        m.d.comb += [
            toggles.eq(i.payload ^ previous),
            store.data.eq(i.payload),
            note.data.toggled.eq(Cat(part.any() for part in parts)),
            note.data.stayed.eq(Cat(~part.all() for part in parts)),
            note.data.most.eq(_most_are_set(toggles)),
        ]
        for port in (store, note):
            m.d.comb += [port.addr.eq(tail), port.en.eq(i.valid)]
        with m.If(i.valid):
            m.d.sync += [previous.eq(i.payload), tail.eq(tail + 1)]

        oldest, fetch = summaries.read_port(domain="comb"), vectors.read_port(domain="comb")
        first, negated = Signal(init=1), Signal()
        changed = Mux(oldest.data.most, oldest.data.stayed, oldest.data.toggled)
        m.d.comb += [
            oldest.addr.eq(head),
            o.valid.eq(head != tail),
            o.payload.changed.eq(changed | first.replicate(groups)),
            o.payload.tag.slot.eq(head),
            o.payload.tag.first.eq(first),
            o.payload.tag.negated.eq(~first & (negated ^ oldest.data.most)),
            fetch.addr.eq(self.slot),
            self.vector.eq(fetch.data),
        ]
        with m.If(o.valid & o.ready):
            m.d.sync += [head.eq(head + 1), first.eq(0), negated.eq(o.payload.tag.negated)]
        return m
