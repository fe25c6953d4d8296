"""What is fixed when a core is built: its size, its widths and which blocks it has."""

import enum
import math
import operator
from dataclasses import InitVar, dataclass, replace
from typing import Any, NamedTuple

from pllonn.errors import InputError, require_one_of, require_whole_fields, require_within

MAX_NEURONS = 32768
# The register windows reach this many neurons at a time, and a core's `outputs` show as many.
PAGE_NEURONS = 4096
MAX_TAP_DEPTH = 1024
MAX_OUTSIDE = 64
# In gateware; the model has no such limit.
MAX_WIRES = 1 << 22

# The integrator's bits below one step of the NCO. One leak takes 2**-LEAK_SHIFT of it.
LEAK_SHIFT = 4
# Ticks that the lock detector and the scorer need to gather every neuron's report.
LOCK_LAG = 2
SCORE_LAG = 6
# Noise generators start from seed + neuron * NEURON_STRIDE + restart * RESTART_STRIDE.
NEURON_STRIDE = 0x9E3779B9
RESTART_STRIDE = 0x85EBCA6B
# Fraction bits of the registers that hold a rate per tick, and of the dither's amplitude.
RATE_BITS = 16
# One step of geometric cooling takes 1, and 2**-DECAY_SHIFT of the dither's amplitude.
DECAY_SHIFT = 3
# Width of the tick on which held neurons are let go.
RELEASE_BITS = 16
# Top bits of neuron 1's phase from which the fast clock is derived.
SECTOR_BITS = 12
# From this fold up, a lane has time to add a step to a phase on the clock after working it out.
PIPELINED_FOLD = 3
# The annealer's neuron. Its phase has these bits, and the pull heeds the top few of them.
OFFSET_BITS, PULL_PHASE_BITS, GAIN_BITS = 10, 3, 17
# The shifts by which its integrator leaks, and by which its error moves the phase directly.
DRIFT_LEAK_SHIFT, PROPORTIONAL_SHIFT = 5, 3
# Its starts come from the sequence b[n] = b[n - 31] ^ b[n - 28].
START_TAPS = (31, 28)
# With these, a recall takes under four clocks for each neuron, however many there are.
_LANES, _TWO_COLUMN_NEURONS = 64, 96
_CARRYING_LANES = 8
# The wires array's lanes, by default and at most, and the rows that come with a block RAM.
_WIRE_LANES, MAX_WIRE_LANES, _BLOCK_ROWS = 8, 64, 512


class Array(NamedTuple):
    """What a design may ask of a kind of synapse array.

    Attributes:
        folds, has_columns: Whether ``fold`` and ``columns`` may be above 1.
        most_neurons: In gateware; the model has no such limit.
        wired: Whether it holds a list of wires, each with a delay, and not a matrix.
    """

    folds: bool
    has_columns: bool
    most_neurons: int = 4096
    wired: bool = False


# Each is a folder of `pllonn.hdl.synapses`. Its place here is its number in the register map.
ARRAYS = {
    "event": Array(folds=True, has_columns=True),
    "parallel": Array(folds=False, has_columns=False),
    "wires": Array(folds=True, has_columns=True, most_neurons=MAX_NEURONS, wired=True),
}


class Block(enum.Flag):
    """The parts of a neuron that a build may leave out."""

    SLIP_FREE_PFD = enum.auto()
    TEXTBOOK_PFD = enum.auto()
    MULTIPLIER = enum.auto()
    DELAY_TAPS = enum.auto()
    SAMPLING_FLOP = enum.auto()
    TRIMS = enum.auto()
    JITTER = enum.auto()
    DITHER = enum.auto()
    ANNEALER = enum.auto()

    def describe(self) -> str:
        return ", ".join(str(block.name).lower().replace("_", " ") for block in self)


# A core has square-wave neurons if it has any of the first, and a scorer if any of the second.
SQUARE_WAVE = Block.SLIP_FREE_PFD | Block.TEXTBOOK_PFD | Block.MULTIPLIER
SCORING = Block.DITHER | Block.ANNEALER


@dataclass(frozen=True)
class Build:
    """A tested choice of blocks and widths."""

    blocks: Block
    phase_bits: int
    turn_bits: int


_LABORATORY = Block.DELAY_TAPS | Block.TRIMS | Block.JITTER
BUILDS = {
    "full": Build(~Block.MULTIPLIER, phase_bits=20, turn_bits=12),
    "ising": Build(Block.ANNEALER, phase_bits=12, turn_bits=4),
    "lean": Build(Block.SLIP_FREE_PFD, phase_bits=12, turn_bits=4),
    "multiplier": Build(Block.MULTIPLIER | _LABORATORY, phase_bits=28, turn_bits=12),
    "lab": Build(Block.SLIP_FREE_PFD | Block.DELAY_TAPS | Block.TRIMS, phase_bits=20, turn_bits=12),
}


@dataclass(frozen=True)
class Design:
    """One core. ``array``, ``fold`` and ``columns`` change its size and speed, never a result.

    Attributes:
        neurons: The most neurons that a network on this core may have.
        weight_bits: Width of a signed weight.
        build: A key of ``BUILDS``.
        array: ``event`` applies a column of weights on each edge; ``parallel`` forms every sum
            on every clock; ``wires`` walks a list of wires, each of which has its own delay.
        tap_depth: Delay taps and matched feedback reach ``tap_depth - 1`` ticks.
        lag: Ticks from an output's edge to the neurons seeing it in their sums.
        fold: Neurons that share one lane, which steps one of them each clock. 0 chooses.
        columns: Columns of weights that the event array applies each clock, or wires that each
            lane of the wires array reads. 0 chooses.
        max_sum_bits: The width of sums; weights and biases that could overflow them are refused.
            0 leaves room for any weights, though not for biases beside the largest.
        wires: One-way wires, or non-zero weights, that the wires array holds. 0 chooses.
        outside: Neurons, counted from 0, whose outputs come from input pins, in the pins' order.
        job_wires: What to choose, should the array be or become ``wires``. No part of the core.
    """

    neurons: int
    weight_bits: int = 5
    build: str = "full"
    array: str = "event"
    tap_depth: int = 32
    lag: int = 4
    fold: int = 0
    columns: int = 0
    max_sum_bits: int = 0
    wires: int = 0
    outside: tuple[int, ...] = ()
    job_wires: InitVar[int] = 0

    def __post_init__(self, job_wires: int) -> None:
        object.__setattr__(self, "job_wires", job_wires)
        require_whole_fields(self)
        require_within("neurons", self.neurons, 2, MAX_NEURONS)
        require_within("weight bits", self.weight_bits, 2, 16)
        require_one_of("build", self.build, tuple(BUILDS))
        require_one_of("array", self.array, tuple(ARRAYS))
        require_within("tap depth", self.tap_depth, 2, MAX_TAP_DEPTH)
        require_within("lag", self.lag, 3, 16)
        require_within("sum bits", self.max_sum_bits or 32, max(4, self.weight_bits + 1), 32)
        self._check_outside()
        folds, has_columns, _, wired = ARRAYS[self.array]
        if wired:
            self._choose_lists(job_wires)
        elif self.wires:
            raise InputError(f"the {self.array} array holds every weight, and takes no wire count")
        if not self.fold:
            fold = max(min(PIPELINED_FOLD, self.neurons), self.neurons // _LANES)
            object.__setattr__(self, "fold", fold if folds else 1)
        if not self.columns:
            two = has_columns and self.neurons >= _TWO_COLUMN_NEURONS
            object.__setattr__(self, "columns", 2 if two else 1)
        require_within("fold", self.fold, 1, self.neurons if folds else 1)
        require_within("columns", self.columns, 1, min(16, self.neurons) if has_columns else 1)

    def _check_outside(self) -> None:
        outside = tuple(map(operator.index, self.outside))
        object.__setattr__(self, "outside", outside)
        require_within("the number of outside neurons", len(outside), 0, MAX_OUTSIDE)
        for neuron in outside:
            require_within("an outside neuron, counted from 1,", neuron + 1, 1, self.neurons)
        if len(set(outside)) < len(outside):
            raise InputError("an outside neuron can have only one pin")
        if outside and not self.has(SQUARE_WAVE):
            raise InputError(f"the {self.build} build has no square waves for pins to join")

    def _choose_lists(self, job_wires: int) -> None:
        neurons = self.neurons
        chosen = {
            "wires": job_wires or min(neurons**2, max(1 << 14, 4 * neurons)),
            "fold": max(min(PIPELINED_FOLD, neurons), -(-neurons // _WIRE_LANES)),
            "columns": 2,
        }
        for name, value in chosen.items():
            object.__setattr__(self, name, getattr(self, name) or value)
        require_within("wires", self.wires, 1, MAX_NEURONS**2)
        require_within("fold", self.fold, -(-neurons // MAX_WIRE_LANES), neurons)
        require_within("columns", self.columns, 1, 2)

    def changed(self, **choices: Any) -> "Design":
        """This design with other values; ``fold`` and ``columns`` are chosen anew unless given.

        To give ``wires`` is to ask for that array.
        """
        fields: dict[str, Any] = {"fold": 0, "columns": 0}
        if choices.get("wires"):
            fields["array"] = "wires"
        elif choices.get("array", self.array) != self.array:
            fields["wires"] = 0
        return replace(self, **fields | choices)

    def require_buildable(self) -> None:
        """Refuse a design that only the model can run."""
        if self.neurons > (most := ARRAYS[self.array].most_neurons):
            raise InputError(
                f"neurons in gateware with the {self.array} array must be from 2 to {most}, "
                f"not {self.neurons}; --array wires holds more"
            )
        require_within("wires in gateware", self.wires, 0, MAX_WIRES)

    @property
    def wired(self) -> bool:
        """Whether the array holds a list of wires."""
        return ARRAYS[self.array].wired

    @property
    def delays_wires(self) -> bool:
        """Whether each wire has a delay of its own, of up to ``tap_depth - 1`` ticks."""
        return self.wired and self.has(Block.DELAY_TAPS)

    @property
    def list_rows(self) -> int:
        """Rows, of ``columns`` wires, in each lane of the wires array.

        A neuron takes whole rows, and some lanes get more than their share, so there is slack.
        """
        share = -(-self.wires // self.lanes)
        rows = -(-(share + max(share // 16, 6 * math.isqrt(share)) + self.fold) // self.columns)
        rows = max(rows, self.fold + share // (2 * self.columns))
        rows += -rows % (_BLOCK_ROWS if rows > _BLOCK_ROWS // 2 else 16)
        return min(rows, self.fold * -(-self.neurons // self.columns))

    @property
    def blocks(self) -> Block:
        return BUILDS[self.build].blocks

    def has(self, blocks: Block) -> bool:
        """Whether the core has any of these blocks."""
        return bool(self.blocks & blocks)

    @property
    def lanes(self) -> int:
        """Neuron ``i`` is stepped by lane ``i % lanes``, on beat ``i // lanes`` of a tick.

        Each of the array's columns serves an equal share of the lanes, but the wires array has a
        power of two of them.
        """
        if self.wired:
            return 1 << ((self.neurons - 1) // self.fold).bit_length()
        return -(-self.neurons // (self.fold * self.columns)) * self.columns

    @property
    def vectors(self) -> int:
        """The most vectors of outputs that are in the array at once."""
        return self.lag if self.has(SQUARE_WAVE) else 1

    @property
    def carries_sums(self) -> bool:
        """Whether the event array finds a run's first sums from the last sums of the run before.

        That halves their cost, which counts only in a core with many neurons and many lanes.
        """
        large = self.neurons > _LANES * self.columns and self.lanes >= _CARRYING_LANES
        return self.array == "event" and self.has(SQUARE_WAVE) and large

    @property
    def pipelined(self) -> bool:
        """Whether a neuron's phase and output come a clock after the rest of its state."""
        return self.fold >= PIPELINED_FOLD

    @property
    def phase_bits(self) -> int:
        """A turn is ``2**phase_bits`` steps."""
        return BUILDS[self.build].phase_bits

    @property
    def turn_bits(self) -> int:
        """Bits above the phase that count whole turns, from which frequencies are measured."""
        return BUILDS[self.build].turn_bits

    @property
    def integrator_bits(self) -> int:
        """The integrator saturates at 1/128 of a turn each tick, either way."""
        return self.phase_bits - 6 + LEAK_SHIFT

    @property
    def weight_limit(self) -> int:
        """Weights lie within plus and minus this."""
        return (1 << self.weight_bits - 1) - 1

    @property
    def sum_bits(self) -> int:
        """Width of a weighted sum, signed."""
        return self.max_sum_bits or (self.neurons * self.weight_limit).bit_length() + 1

    @property
    def sum_limit(self) -> int:
        """The sizes of a neuron's weights and of its bias may add up to this."""
        return (1 << self.sum_bits - 1) - 1

    @property
    def level_bits(self) -> int:
        """Width of the level that falls during an anneal: the dither's peak, or the pull."""
        dither = min(self.sum_bits, 16) if self.has(Block.DITHER) else 0
        return max(dither, OFFSET_BITS if self.has(Block.ANNEALER) else 0)

    @property
    def gain_shift(self) -> int:
        """Fraction bits of the annealer's gain."""
        return max(9, self.weight_bits + 3)

    @property
    def delivered_bits(self) -> int:
        """Width of a sum at the neuron: 2 where only its sign (-1, 0 or 1) is of use."""
        return self.sum_bits if self.has(Block.MULTIPLIER | SCORING) else 2

    @property
    def score_bits(self) -> int:
        """Width that holds any score, s'Ws + 2b's."""
        return (2 * self.neurons * self.sum_limit).bit_length() + 1

    @property
    def delay_bits(self) -> int:
        return (self.tap_depth - 1).bit_length()

    @property
    def column_words(self) -> int:
        """32-bit words in which one column of weights is uploaded."""
        return -(-self.neurons * self.weight_bits // 32)
