"""The register map of the PLL network core. Addresses are the same in every build."""

import enum
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from pllonn.bus import Access, Register, RegisterMap, Words
from pllonn.design import (
    ARRAYS,
    BUILDS,
    GAIN_BITS,
    PAGE_NEURONS,
    RATE_BITS,
    RELEASE_BITS,
    SCORING,
    SQUARE_WAVE,
    Block,
    Design,
)

IDENTITY = int.from_bytes(b"PLLN")
VERSION = 2
# Read before the design is known. Words past the last pin's read as 0.
OUTSIDE_WINDOW = 0x0500


class Command(enum.IntFlag):
    START = enum.auto()
    RESUME = enum.auto()
    STOP = enum.auto()
    UPLOAD = enum.auto()
    ACKNOWLEDGE = enum.auto()


class Status(enum.IntFlag):
    BUSY = enum.auto()
    DONE = enum.auto()
    LOCKED = enum.auto()
    LOADED = enum.auto()
    REFUSED = enum.auto()


class Mode(enum.IntFlag):
    STOP_AT_LOCK = enum.auto()
    BOTH_EDGES = enum.auto()
    TEXTBOOK = enum.auto()
    SAMPLED = enum.auto()
    CALIBRATED = enum.auto()
    OWN_PHASES = enum.auto()
    ANNEAL = enum.auto()
    GEOMETRIC = enum.auto()
    PHASE_DOMAIN = enum.auto()
    FROM_PROBE = enum.auto()
    STOP_AT_TARGET = enum.auto()
    HOLD = enum.auto()


class WireMode(enum.IntFlag):
    """What a core whose wires have delays must be told of them."""

    # A neuron's wires differ in delay, so its sum crosses zero only near its own edges.
    UNEVEN = enum.auto()
    # The `feedback` trims allow for the wires, so calibration times only the taps.
    OWN_FEEDBACK = enum.auto()


def design_modes(design: Design) -> Mode:
    """The modes that a core heeds. It ignores those whose block it lacks."""
    needs = {
        Mode.STOP_AT_LOCK | Mode.BOTH_EDGES | Mode.HOLD: SQUARE_WAVE,
        Mode.TEXTBOOK: Block.TEXTBOOK_PFD,
        Mode.SAMPLED: Block.SAMPLING_FLOP,
        Mode.CALIBRATED: Block.DELAY_TAPS,
        Mode.OWN_PHASES: Block.TRIMS,
        Mode.ANNEAL | Mode.GEOMETRIC: Block.DITHER,
        Mode.PHASE_DOMAIN | Mode.FROM_PROBE | Mode.STOP_AT_TARGET: Block.ANNEALER,
    }
    return ~Mode(sum(modes for modes, block in needs.items() if not design.has(block)))


def identification(design: Design) -> dict[str, int]:
    """The constant registers, by which a core tells a driver what it is."""
    return {
        "identity": IDENTITY,
        "version": VERSION,
        "neurons": design.neurons,
        "weight_bits": design.weight_bits,
        "build": list(BUILDS).index(design.build),
        "blocks": design.blocks.value,
        "array": list(ARRAYS).index(design.array),
        "tap_depth": design.tap_depth,
        "lag": design.lag,
        "fold": design.fold,
        "columns": design.columns,
        "max_sum_bits": design.max_sum_bits,
    } | ({"wires": design.wires} if design.wired else {})


def identified_design(values: Mapping[str, int]) -> Design:
    """The inverse of ``identification``."""
    sizes = ("neurons", "weight_bits", "tap_depth", "lag", "fold", "columns", "max_sum_bits")
    numbers: dict[str, Any] = {name: values[name] for name in sizes}
    return Design(
        build=list(BUILDS)[values["build"]],
        array=list(ARRAYS)[values["array"]],
        wires=values.get("wires", 0),
        **numbers,
    )


def checksum(words: Words) -> int:
    """What ``commit`` expects after these words of weights."""
    return int(words.sum(dtype=np.uint32))


def split_score(design: Design, score: int) -> dict[str, int]:
    """The target registers for a score. One that is out of their range is moved to its end.

    The lowest value stands for no score yet, and would halt a run before it had an answer.
    """
    end = 1 << design.score_bits - 1
    high, low = divmod(min(max(score, 1 - end), end - 1) % (2 * end), 2**32)
    return {"target_low": low, "target_high": high}


def joined_score(design: Design, values: Mapping[str, int]) -> int:
    """The inverse of ``split_score``."""
    whole = values["target_high"] << 32 | values["target_low"]
    return whole - 2 * (whole & 1 << design.score_bits - 1)


def core_registers(design: Design) -> RegisterMap:
    """The map, with the widths that this design gives each register."""

    def only(block: Block, bits: int) -> int:
        return bits if design.has(block) else 0

    waves, anneals = partial(only, SQUARE_WAVE), partial(only, Block.ANNEALER)
    phase, neurons = design.phase_bits, design.neurons
    dither = only(SCORING, design.level_bits + RATE_BITS)
    delay = only(Block.DELAY_TAPS, design.delay_bits)
    pages = ((neurons - 1) // PAGE_NEURONS).bit_length()
    r, w, rw = Access.READ, Access.WRITE, Access.READ_WRITE
    words = [
        ("identity", r, 32, "`PLLN` in ASCII."),
        ("version", r, 8, "Version of this map."),
        ("neurons", r, 16, "Neurons built."),
        ("weight_bits", r, 8, "Width of a signed weight."),
        ("build", r, 8, f"The named build, counted from 0: {', '.join(BUILDS)}."),
        ("blocks", r, 16, f"A bit for each block built, lowest first: {(~Block(0)).describe()}."),
        ("array", r, 8, f"The synapse array, counted from 0: {', '.join(ARRAYS)}."),
        ("tap_depth", r, 16, "One more than the longest delay, in ticks."),
        ("lag", r, 8, "Ticks by which sums are late."),
        ("fold", r, 16, "Neurons that share a lane."),
        ("columns", r, 8, "Columns of weights, or wires in each lane, applied each clock."),
        ("command", w, len(Command), "Write one flag to act on it."),
        ("commit", w, 32, "End an upload with the sum of its words, modulo 2^32."),
        ("status", r, len(Status), "State of the core."),
        ("ticks", r, 32, "Ticks since the start, or since the latest restart."),
        ("clocks", r, 32, "Clocks for which the core has been busy since the start; saturates."),
        ("lock_tick", r, waves(32), "The tick on which the lock flag rose, or 0."),
        ("score_low", r, only(SCORING, 32), "Best score seen since the start: low word."),
        ("score_high", r, only(SCORING, 32), "Its high word, signed."),
        ("active", rw, neurons.bit_length(), "Neurons in use; the rest need zero weights."),
        ("mode", rw, len(Mode), "How the next run behaves."),
        ("tick_limit", rw, 32, "The run halts when `ticks` reaches this."),
        ("quiet_ticks", rw, waves(8), "Ticks of agreement in a row that raise the lock flag."),
        ("pace", rw, 16, "Least clocks from one tick to the next."),
        ("start_phase", rw, waves(phase), "First phase of a black pixel; white adds half a turn."),
        ("nominal", rw, waves(phase - 2), f"NCO step each tick; a turn is 2^{phase}."),
        ("kp", rw, waves(phase - 2), "Added to the step for each unit of detector output."),
        ("ki", rw, waves(design.integrator_bits - 1), "Likewise to the integrator, in 1/16 step."),
        ("leak_rate", rw, waves(RATE_BITS + 1), "Leaks of 1/16 of the integrator in 2^16 ticks."),
        ("match", rw, delay, "Ticks of feedback delay, unless calibrated."),
        ("divide", rw, only(Block.SAMPLING_FLOP, 6), "Fast clocks in a period of neuron 1."),
        ("jitter", rw, only(Block.JITTER, phase - 4), "Added to or taken from each step."),
        ("seed", rw, only(Block.JITTER | SCORING, 32), "Seeds jitter, dither and random starts."),
        ("dither", rw, dither, "Peak dither, or the annealer's pull, at each restart, in 2^-16."),
        ("cooling", rw, dither, "Taken from that at each draw; if GEOMETRIC, steps a draw."),
        ("redraw", rw, only(Block.DITHER, 14), "Ticks between draws; 0 in the phase domain."),
        ("restarts", rw, only(SCORING, 16), "Runs that one start makes when annealing."),
        ("state_word", rw, 12, "The word that `state` and `trim` give access to."),
        ("max_sum_bits", r, 8, "Width of a sum; 0 if it just holds any weights."),
        ("restarts_left", r, only(SCORING, 16), "Restarts not made yet, and the latest."),
        ("gain", rw, anneals(GAIN_BITS), f"The annealer's gain, in 2^-{design.gain_shift}."),
        ("target_low", rw, anneals(min(32, design.score_bits)), "The score that is enough."),
        ("target_high", rw, anneals(max(0, design.score_bits - 32)), "Its bits above those 32."),
        ("release", rw, waves(RELEASE_BITS), "Ticks for which neurons are held; 0 is for ever."),
        ("page", rw, pages, "Windows on neurons begin at neuron 4,096 times this."),
    ]
    if design.wired:
        words += [
            ("wires", r, 32, "One-way wires that the array holds."),
            ("wire_mode", rw, only(Block.DELAY_TAPS, len(WireMode)), "How wires' delays are met."),
        ]
    page = min(neurons, PAGE_NEURONS)
    pixels, trims = -(-page // 32), only(Block.TRIMS | Block.ANNEALER, 32)
    windows = [
        ("probe", 0x0100, w, 32, pixels, "The probe: a bit for each neuron, 1 for black."),
        ("answer", 0x0200, r, 32, pixels, "The outputs that raised the lock flag."),
        ("best", 0x0300, r, only(SCORING, 32), pixels, "The outputs with the best score."),
        ("hold", 0x0400, w, waves(32), pixels, "A bit for each neuron, 1 to hold it still."),
        ("state", 0x1000, r, 32, page, "Word `state_word` of each neuron's state."),
        ("trim", 0x2000, w, trims, page, "Trim `state_word` of each neuron."),
        ("weights", 0x4000, w, 32, 0x4000, "The next word of an upload, at any address here."),
    ]
    if pins := len(design.outside):
        windows.append(("outside", OUTSIDE_WINDOW, r, 32, pins, "Each pin's neuron, from 1."))
    flags: dict[str, type[enum.IntFlag]] = {"command": Command, "status": Status, "mode": Mode}
    flags["wire_mode"] = WireMode
    return RegisterMap(
        [
            Register(name, address, access, bits, text, flags.get(name))
            for address, (name, access, bits, text) in enumerate(words)
        ]
        + [
            Register(
                name,
                address,
                access,
                bits,
                text,
                words=size,
                paged=pages > 0 and name not in ("weights", "outside"),
            )
            for name, address, access, bits, size, text in windows
        ]
    )
