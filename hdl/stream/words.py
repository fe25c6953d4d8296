"""The words of the two streams."""

from typing import Any

from amaranth.hdl import Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from pllonn.design import Design

WORD_BITS = 32
# What is known of an answer: whether its run locked, and whether its probe was cut short.
USER = data.StructLayout({"locked": 1, "short": 1})
PROBES: Any = stream.Signature(data.StructLayout({"data": WORD_BITS, "last": 1}))
ANSWERS: Any = stream.Signature(data.StructLayout({"data": WORD_BITS, "last": 1, "user": USER}))


def most_words(design: Design) -> int:
    return -(-design.neurons // WORD_BITS)


def extent_signature(design: Design) -> wiring.Signature:
    return wiring.Signature({"last_word": Out(range(most_words(design))), "mask": Out(WORD_BITS)})


class Extent(wiring.PureInterface):
    """The members of ``extent_signature``: the index of a probe's last word, and its used bits."""

    last_word: Signal
    mask: Signal


def handover_signature(design: Design) -> wiring.Signature:
    return wiring.Signature(
        dict.fromkeys(("write", "started", "last", "short"), Out(1))
        | {"index": Out(range(most_words(design))), "word": Out(WORD_BITS), "room": In(1)}
    )


class Handover(wiring.PureInterface):
    """The members of ``handover_signature``, by which the feeder tells the sender of a probe.

    Members
    -------
    room : In(1)
        There is a page for another probe. Good from the cycle after ``started``.
    write, index, word : Out
        Each word of the probe.
    started, last, short : Out(1)
        The probe's run begins on the next cycle. The probe had TLAST, and had it too early.
    """

    room: Signal
    write: Signal
    index: Signal
    word: Signal
    started: Signal
    last: Signal
    short: Signal
