"""Choosing a core for a job."""

from pllonn.design import (
    ARRAYS,
    MAX_TAP_DEPTH,
    Design,
)
from pllonn.errors import InputError
from pllonn.program.weights import largest_weight
from pllonn.program.wiring import Wiring, degrees, least_wires, longest_delay, wiring_for
from pllonn.settings import Settings
from pllonn.types import Weights


def wanted_design(
    weights: Weights | Wiring, settings: Settings, weight_bits: int | None = None
) -> Design:
    """The default core for a job. Its taps grow in powers of two, so that few cores are built."""
    wiring = wiring_for(weights, settings)
    weights, longest = wiring.weights, longest_delay(settings, wiring)
    if longest >= MAX_TAP_DEPTH:
        raise InputError(too_long(longest, MAX_TAP_DEPTH, settings))
    build = "multiplier" if settings.detector == "multiplier" else "full"
    design = Design(
        weights.shape[0],
        weight_bits=weight_bits or max(5, largest_weight(weights).bit_length() + 1),
        build=build,
        tap_depth=max(32, 1 << longest.bit_length()),
    )
    return with_array_for(weights, design, delayed=wiring.needs_wires)


def with_array_for(weights: Weights, design: Design, *, delayed: bool = False) -> Design:
    """The design, with the wires array if no other can run these weights, and room for them."""
    # Rounded up, so that similar jobs share a core.
    room = 1 << (least_wires(degrees(weights), design.changed(array="wires")) - 1).bit_length()
    wired = delayed or design.neurons > ARRAYS[design.array].most_neurons
    room = min(room, design.neurons**2)
    return design.changed(job_wires=room, wires=room if wired else 0)


def too_long(longest: int, depth: int, settings: Settings) -> str:
    return (
        f"a delay of {longest} ticks ({longest * 360 / settings.ticks:g}°) is too long for taps "
        f"that reach {depth - 1}; use fewer than {settings.ticks} ticks a period"
    )
