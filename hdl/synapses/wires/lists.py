"""How a network's wires lie in the lanes' lists. The host and the gateware share this."""

import numpy as np

from pllonn.bus import Words
from pllonn.design import Design
from pllonn.program import Program
from pllonn.program.wiring import rows_taken, wire_list

# Finished sums that a lane can hold while it waits for the others.
QUEUE_DEPTH = 32


def wire_fields(design: Design) -> dict[str, int]:
    """The widths of a wire's fields, from its lowest bit up."""
    return {
        "source": (design.neurons - 1).bit_length(),
        "weight": design.weight_bits,
        "delay": design.delay_bits if design.delays_wires else 0,
    }


def row_bits(design: Design) -> int:
    """A row has ``design.columns`` wires, and then a bit that marks a neuron's last row."""
    return design.columns * sum(wire_fields(design).values()) + 1


def row_words(design: Design) -> int:
    return -(-row_bits(design) // 32)


def history_ticks(design: Design) -> int:
    """Vectors of outputs that a lane keeps: those in the array, those before, and the next."""
    before = design.tap_depth - 1 if design.delays_wires else 0
    return 1 << (design.vectors + before).bit_length()


def lists(program: Program) -> Words:
    """(rows, lanes, words) Each lane's neurons in turn. Unused places have a weight of 0."""
    design, wires = program.design, wire_list(program.weights)
    counts = np.diff(wires.indptr)
    taken = rows_taken(counts, design)
    ends = taken.cumsum(axis=0)
    target = np.repeat(np.arange(len(counts)), counts)
    down, column = np.divmod(np.arange(wires.nnz) - wires.indptr[target], design.columns)
    places = (ends - taken).ravel()[target] + down, target % design.lanes, column

    delays = 0 if program.wire_delays is None else program.wire_delays
    packed, width = np.zeros(wires.nnz, np.int64), 0
    for values, bits in zip(
        (wires.indices, wires.data, delays), wire_fields(design).values(), strict=True
    ):
        packed |= (np.asarray(values, np.int64) & (1 << bits) - 1) << width
        width += bits
    # The mark of a last row is stored as if it were one more wire.
    cells = np.zeros((ends.max(), design.lanes, design.columns + 1), np.int64)
    cells[places] = packed
    cells[ends - 1, np.arange(design.lanes), -1] = 1
    cells[np.arange(len(cells))[:, np.newaxis] >= ends[-1], -1] = 1

    words = np.zeros((len(cells), design.lanes, row_words(design)), np.uint32)
    for word, cell in np.ndindex(row_words(design), design.columns + 1):
        shift, held = cell * width - 32 * word, cells[..., cell]
        words[..., word] |= (held << shift if shift >= 0 else held >> -shift).astype(np.uint32)
    return words
