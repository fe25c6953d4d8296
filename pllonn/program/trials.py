"""Recall trials that a core draws, runs and judges by itself, and their registers."""

import enum
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from pllonn.bus import Access, Register, RegisterMap
from pllonn.design import PAGE_NEURONS, SQUARE_WAVE, Block, Design
from pllonn.program import Program
from pllonn.program.draws import Range
from pllonn.program.judging import Window
from pllonn.program.records import Engine
from pllonn.types import Bits, Integers, Progress

IDENTITY = int.from_bytes(b"PLLT")
# The block answers for these words, which a core leaves unmapped.
FIRST_ADDRESS, ADDRESS_SPAN = 0x3000, 0x1000
MOST_TRIALS, PATTERN_WORDS, ANSWER_WORDS = 512, 1024, 1024
# Cores that may share a batch.
MOST_CORES = 4
# A verdict has two flags below these bits of the lock tick, which has `LATE_BITS` more.
TICK_BITS, LATE_BITS = 14, 18
# A trial that locks on its pattern by a tick of so many bits needs no verdict.
EARLY_BITS = 8


class TrialMode(enum.IntFlag):
    DRAW_DELAY = enum.auto()
    DRAW_DETUNE = enum.auto()
    HELD = enum.auto()
    KEEP_ANSWERS = enum.auto()


@dataclass(frozen=True)
class Trials:
    """Runs from damaged copies of patterns, taken in turn.

    Attributes:
        program: One run, with the weights, registers, hold bits and undrawn trims of all.
        patterns: (patterns, neurons) True for black. The first trial damages ``first_pattern``.
        flips: The pixels to flip in each probe.
        ranges: Of the trims that each trial draws.
        window: How a run of fixed length is judged. Without it, the lock flag decides.
        detail: Bring back clocks and answers too.
    """

    program: Program
    patterns: Bits
    first_pattern: int
    count: int
    flips: int
    seed: int
    ranges: dict[str, Range]
    window: Window | None
    detail: bool


@dataclass(frozen=True)
class Verdicts:
    """What became of each trial.

    Attributes:
        right: The answer was its pattern or the inverse.
        spreads: With a window, the most NCO steps that one neuron gained on another.
        clocks: With detail.
        wrong_answers: With detail, (trials that were not right, neurons).
    """

    right: Bits
    locked: Bits
    lock_ticks: Integers
    spreads: Integers | None
    clocks: Integers | None
    wrong_answers: Bits | None


@runtime_checkable
class TrialEngine(Engine, Protocol):
    """An engine whose core may have the block."""

    has_trials: bool

    def run_trials(self, trials: Trials, progress: Progress) -> Verdicts: ...


def can_have_trials(design: Design) -> bool:
    """The block serves cores that recall, whose neurons are all inside and on one page."""
    return design.has(SQUARE_WAVE) and not design.outside and design.neurons <= PAGE_NEURONS


def trial_registers(design: Design) -> RegisterMap:
    trims, turns = 32 * design.has(Block.TRIMS), design.phase_bits + design.turn_bits
    r, w, rw = Access.READ, Access.WRITE, Access.READ_WRITE
    counts, places = MOST_TRIALS.bit_length(), PATTERN_WORDS.bit_length()
    words = [
        ("trial_identity", r, 32, "`PLLT` in ASCII, or 0 if the block is not built."),
        ("trial_busy", r, 1, "1 while a batch is under way."),
        ("trials_done", r, counts, "Trials of the batch whose results are stored."),
        ("key_low", rw, 32, "The seed of the draws: low word."),
        ("key_high", rw, 32, "Its high word."),
        ("first_trial", rw, 32, "The number of the batch's first trial."),
        ("first_word", rw, places, "Where in `patterns` that trial's pattern begins."),
        ("trials", rw, counts, f"Trials in the batch, at most {MOST_TRIALS}."),
        ("pattern_words", rw, places, "Words in `patterns`. The first pattern follows the last."),
        ("trial_mode", rw, len(TrialMode), "What a trial draws, and how it is judged."),
        ("flips", rw, design.neurons.bit_length(), "Pixels to flip in each probe."),
        ("delay_low", rw, trims, "The least delay plus a half, in 1/256 tick."),
        ("delay_span", rw, trims, "The most less the least."),
        ("detune_low", rw, trims, "The least detuning plus a half, in 1/256 step, signed."),
        ("detune_span", rw, trims, "The most less the least."),
        ("window_start", rw, 32, "If HELD, the tick from which frequencies are measured."),
        ("window_end", rw, 32, "The tick at which the run then ends."),
        ("allowance", rw, design.phase_bits, "Steps that one neuron may gain on another."),
        ("trial_start", w, 1, "Any write begins a batch."),
    ]
    late = f"Bits 0 to {LATE_BITS - 1}: the rest of the lock tick."
    late += " Above them, the rest of the spread." * (turns > 32)
    early = "A byte for each trial: the lock tick, if it locked on its pattern so soon; else 0."
    verdict = f"Half a word for each other trial: right, locked, and {TICK_BITS} bits of its tick."
    windows = [
        ("early_locks", 0x080, r, MOST_TRIALS // 4, early),
        ("verdicts", 0x100, r, MOST_TRIALS // 2, verdict),
        ("spreads", 0x200, r, MOST_TRIALS, "If HELD, the most steps gained on any other neuron."),
        ("high_bits", 0x400, r, MOST_TRIALS, late),
        ("trial_clocks", 0x600, r, MOST_TRIALS, "The core's `clocks` after each trial."),
        ("wrong_answers", 0x800, r, ANSWER_WORDS, "If KEEP_ANSWERS, those that were not right."),
        ("patterns", 0xC00, w, PATTERN_WORDS, "The patterns, each in whole words like `probe`."),
    ]
    return RegisterMap(
        [
            Register(name, at, access, bits, text, TrialMode if name == "trial_mode" else None)
            for at, (name, access, bits, text) in enumerate(words, FIRST_ADDRESS)
        ]
        + [
            Register(name, FIRST_ADDRESS + at, access, 32, text, words=size)
            for name, at, access, size, text in windows
        ]
    )
