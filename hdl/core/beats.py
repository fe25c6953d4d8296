"""The beats on which lanes step their neurons."""

from typing import cast

from amaranth.hdl import Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import Out

from pllonn.design import Design


def beat_signature(design: Design) -> wiring.Signature:
    return wiring.Signature(
        dict.fromkeys(("advance", "initialise", "calibrate", "stepping", "fetch"), Out(1))
        | {
            "slot": Out(range(design.fold)),
            "first": Out(1, init=1),
            "last": Out(1, init=design.fold == 1),
            "active": Out(design.lanes),
            "fetch_slot": Out(range(design.fold)),
        }
    )


class Beats(wiring.PureInterface):
    """The members of ``beat_signature``. A tick is a beat for each slot that has active neurons.

    Members
    -------
    advance : Out(1)
        A beat happens on this cycle.
    slot : Out(range(design.fold))
    first, last : Out(1)
    active : Out(design.lanes)
        The coming beat, whether it begins or ends a tick, and which of its neurons are in use.
    initialise : Out(1)
        The beats set initial states.
    calibrate : Out(1)
        The beats are those that measure delays before a run, or that prepare for it.
    stepping : Out(1)
        The beats are those of a run, not of initialisation or calibration.
    fetch : Out(1)
    fetch_slot : Out(range(design.fold))
        Memories should have this slot ready on the next cycle. It is never the slot of the beat
        that is happening, unless ``fold`` is 1.
    """

    advance: Signal
    slot: Signal
    first: Signal
    last: Signal
    active: Signal
    initialise: Signal
    calibrate: Signal
    stepping: Signal
    fetch: Signal
    fetch_slot: Signal


def tick_begins(beats: Beats) -> Value:
    return beats.advance & beats.stepping & beats.first


def tick_ends(beats: Beats) -> Value:
    return beats.advance & beats.stepping & beats.last


def delayed(m: Module, beats: Beats, design: Design, cycles: int = 1) -> Beats:
    """The same beats, for a later stage of a pipeline."""
    for _ in range(cycles):
        late = cast(Beats, beat_signature(design).create())
        m.d.sync += [getattr(late, n).eq(getattr(beats, n)) for n in late.signature.members]
        beats = late
    return beats
