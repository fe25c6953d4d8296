"""The beats on which lanes step their neurons."""

from collections.abc import Sequence
from typing import cast

from amaranth.hdl import Cat, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import Out

from pllonn.design import Design


def beat_signature(design: Design) -> wiring.Signature:
    return wiring.Signature(
        {
            "advance": Out(1),
            "slot": Out(range(design.fold)),
            "first": Out(1, init=1),
            "last": Out(1, init=design.fold == 1),
            "initialise": Out(1),
            "stepping": Out(1),
        }
    )


class Beats(wiring.PureInterface):
    """The members of ``beat_signature``. A tick is ``fold`` beats, one for each slot.

    Members
    -------
    advance : Out(1)
        A beat happens on this cycle.
    slot : Out(range(design.fold))
    first, last : Out(1)
        The coming beat, and whether it begins or ends a tick.
    initialise : Out(1)
        The beats set initial states.
    stepping : Out(1)
        The beats are those of a run, not of initialisation or calibration.
    """

    advance: Signal
    slot: Signal
    first: Signal
    last: Signal
    initialise: Signal
    stepping: Signal


def tick_begins(beats: Beats) -> Value:
    return beats.advance & beats.stepping & beats.first


def tick_ends(beats: Beats) -> Value:
    return beats.advance & beats.stepping & beats.last


def late_beats(m: Module, beats: Beats, design: Design) -> Beats:
    """The beats on which phases and outputs are stored: a cycle later in a pipelined design."""
    if not design.pipelined:
        return beats
    late = cast(Beats, beat_signature(design).create())
    m.d.sync += [getattr(late, name).eq(getattr(beats, name)) for name in late.signature.members]
    return late


def gather(m: Module, beats: Beats, vector: Signal, bits: Sequence[Value]) -> None:
    """On each beat, store one bit from each lane at its neuron's place in ``vector``."""
    beat = Signal(len(bits), name=f"{vector.name}_beat")
    m.d.comb += beat.eq(Cat(bits))
    for slot, first in enumerate(range(0, len(vector), len(bits))):
        with m.If(beats.advance & (beats.slot == slot)):
            m.d.sync += vector[first : first + len(bits)].eq(beat)
