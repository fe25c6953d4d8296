"""The layout of a neuron's state and trims, as the indexed port shows them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pllonn.bus import Words
from pllonn.design import LOCK_LAG, OFFSET_BITS, SCORE_LAG, SQUARE_WAVE, Block, Design

# A neuron's own initial phase has this many bits, the top ones of its phase.
TRIM_PHASE_BITS = 12
# Enough to count half of any `quiet_ticks`.
DOUBT_BITS = 7
# The word through which each trim is written, in every build.
TRIM_WORDS = {"phase": 0, "detune": 1, "delay": 2, "bias": 3, "feedback": 4}


class Field(NamedTuple):
    """A number or, with ``length``, a delay line of numbers, the newest first."""

    bits: int
    signed: bool = False
    length: int | None = None

    @property
    def size(self) -> int:
        return self.bits * (self.length or 1)


def state_fields(design: Design) -> dict[str, Field]:
    """What a neuron keeps from tick to tick, packed from the lowest bit of word 0 up."""
    fields = oscillator_fields(design) if design.has(SQUARE_WAVE) else {}
    return fields | (annealer_fields() if design.has(Block.ANNEALER) else {})


def annealer_fields() -> dict[str, Field]:
    """The state of a phase-domain neuron: its phase, its integrator and its last outputs."""
    return {
        "offset": Field(OFFSET_BITS, signed=True),
        "drift": Field(OFFSET_BITS + 1, signed=True),
        "spins": Field(1, length=SCORE_LAG),
    }


def oscillator_fields(design: Design) -> dict[str, Field]:
    """The state of a square-wave neuron."""
    watched = SCORE_LAG if design.has(Block.DITHER) else LOCK_LAG
    if design.delays_wires:
        watched = max(watched, design.tap_depth - 1)
    fields = {
        "phase": Field(design.phase_bits + design.turn_bits),
        "integrator": Field(design.integrator_bits, signed=True),
        "history": Field(1, length=design.lag - 1 + watched),
    }
    if design.has(Block.MULTIPLIER):
        signal = fields["product"] = Field(design.sum_bits, signed=True)
    else:
        signal = Field(1)
        fields |= dict.fromkeys(("up", "down", "reference", "feedback"), signal)
    if design.has(Block.DELAY_TAPS):
        fields["match"] = Field(design.delay_bits)
        fields["tap"] = signal._replace(length=design.tap_depth - 1)
        fields["feedback_line"] = Field(1, length=design.lag + design.tap_depth - 2)
    if design.delays_wires:
        fields |= {"crossing": Field(design.delay_bits), "doubt": Field(DOUBT_BITS)}
    if design.has(Block.SAMPLING_FLOP):
        fields["sampled"] = Field(1)
    if design.has(Block.JITTER | Block.DITHER):
        fields["noise"] = Field(32)
    if design.has(Block.DITHER):
        fields["dither"] = Field(design.level_bits)
        fields["dither_negative"] = Field(1)
    return fields


def trim_fields(design: Design) -> dict[str, Field]:
    """What the host sets for each neuron."""
    bias = {"bias": Field(design.sum_bits, signed=True)}
    return oscillator_trims(design) | (bias if design.has(Block.ANNEALER) else {})


def oscillator_trims(design: Design) -> dict[str, Field]:
    if not design.has(Block.TRIMS):
        return {}
    trims = {
        "phase": Field(TRIM_PHASE_BITS),
        "detune": Field(design.phase_bits - 4, signed=True),
        "delay": Field(design.delay_bits),
    }
    return trims | ({"feedback": Field(design.delay_bits)} if design.delays_wires else {})


def _offset(design: Design, name: str) -> int:
    fields = state_fields(design)
    return sum(field.size for field in list(fields.values())[: list(fields).index(name)])


def words_of(design: Design, name: str) -> range:
    """The words of the state that hold a field."""
    start = _offset(design, name)
    return range(start // 32, -(-(start + state_fields(design)[name].size) // 32))


def decode(design: Design, name: str, words: Mapping[int, Words]) -> NDArray[np.int64]:
    """A field's values, from the words that hold it. A delay line adds a last axis."""
    field, start = state_fields(design)[name], _offset(design, name)

    def number(position: int) -> NDArray[np.int64]:
        first, shift = divmod(position, 32)
        value = words[first].astype(np.int64) >> shift
        for index in range(first + 1, -(-(position + field.bits) // 32)):
            value |= words[index].astype(np.int64) << 32 * (index - first) - shift
        value &= (1 << field.bits) - 1
        return value - (value >> field.bits - 1 << field.bits) if field.signed else value

    if field.length is None:
        return number(start)
    return np.stack([number(start + k * field.bits) for k in range(field.length)], axis=-1)
