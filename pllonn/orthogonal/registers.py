"""The register map of the orthogonal-filter core. Addresses are the same in every build."""

import enum
from collections.abc import Mapping

from pllonn.bus import Access, Register, RegisterMap
from pllonn.orthogonal.design import ARRAYS, DETECTORS, FilterDesign

IDENTITY = int.from_bytes(b"PLLF")
VERSION = 1
# Words from one block's weights to the next block's.
WEIGHT_STRIDE = 16
LOCK_BITS = 16


class Command(enum.IntFlag):
    START = enum.auto()
    RESUME = enum.auto()
    STOP = enum.auto()
    ACKNOWLEDGE = enum.auto()


class Status(enum.IntFlag):
    BUSY = enum.auto()
    DONE = enum.auto()


class Mode(enum.IntFlag):
    HOLD = enum.auto()
    STRAIGHT_LINKS = enum.auto()
    ENDLESS = enum.auto()


def identification(design: FilterDesign) -> dict[str, int]:
    """The constant registers, by which a core tells a driver what it is."""
    return {
        "identity": IDENTITY,
        "version": VERSION,
        "channels": design.channels,
        "blocks": design.blocks,
        "detector": list(DETECTORS).index(design.detector),
        "array": ARRAYS.index(design.array),
        "weight_bits": design.weight_bits,
    }


def identified_design(values: Mapping[str, int]) -> FilterDesign:
    """The inverse of ``identification``."""
    return FilterDesign(
        detector=list(DETECTORS)[values["detector"]],
        array=ARRAYS[values["array"]],
        **{name: values[name] for name in ("channels", "blocks", "weight_bits")},
    )


def reset_values(design: FilterDesign) -> dict[str, int]:
    """The read-write registers after reset. Any that is not named is 0."""
    used = {"active_blocks": 1, "active_channels": design.channels}
    return used | {"window": 1, "ring": 1, "lock_ticks": 512}


def filter_registers(design: FilterDesign) -> RegisterMap:
    """The map, with the widths that this design gives each register."""
    count, window = design.blocks.bit_length(), design.longest_window.bit_length()
    width = design.channels.bit_length()
    r, w, rw = Access.READ, Access.WRITE, Access.READ_WRITE
    words = [
        ("identity", r, 32, "`PLLF` in ASCII."),
        ("version", r, 8, "Version of this map."),
        ("channels", r, 8, "PLLs in a block."),
        ("blocks", r, 8, "Blocks built."),
        ("detector", r, 8, f"The detector, counted from 0: {', '.join(DETECTORS)}."),
        ("array", r, 8, f"The array, counted from 0: {', '.join(ARRAYS)}."),
        ("weight_bits", r, 8, "Width of a signed weight."),
        ("command", w, len(Command), "Write one flag. START resets the oscillators; RESUME not."),
        ("status", r, len(Status), "State of the core."),
        ("locks", r, design.blocks, "The lock flag of each block in use, block 0 lowest."),
        ("mode", rw, len(Mode), "HOLD closes the ring; ENDLESS runs until STOP."),
        ("settle", rw, 32, "Ticks that a run takes before its window."),
        ("window", rw, window, "Ticks over which a run then sums the outputs; at least 1."),
        ("active_blocks", rw, count, "Blocks in use."),
        ("active_channels", rw, width, "Channels in use; weights that join others must be 0."),
        ("ring", rw, count, "Blocks in the chain, from 1; the rest listen to its last."),
        ("lock_ticks", rw, LOCK_BITS, "Ticks within a quarter turn that raise a lock flag."),
    ]
    plls = design.blocks * design.channels
    each = "Block by block, read while the core is not busy."
    turn = f"a turn is 2^{design.phase_bits}"
    windows = [
        ("deviations", 0x0100, w, design.channels, f"Added to each input's step; {turn}."),
        ("weights", 0x0200, w, design.blocks * WEIGHT_STRIDE, "w0, w1, ...; 16 words a block."),
        ("sums", 0x0400, r, plls, f"Each output, summed over the window, signed. {each}"),
        ("phases", 0x0800, r, plls, f"Each oscillator's phase. {each}"),
    ]
    flags: dict[str, type[enum.IntFlag]] = {"command": Command, "status": Status, "mode": Mode}
    return RegisterMap(
        [
            Register(name, address, access, bits, text, flags.get(name))
            for address, (name, access, bits, text) in enumerate(words)
        ]
        + [
            Register(name, address, access, 32, text, words=size)
            for name, address, access, size, text in windows
        ]
    )
