"""The array that keeps each sum in an accumulator, and works only when an output toggles."""

from collections.abc import Callable
from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from pllonn.bus import Words, pack_bits, unpack_bits
from pllonn.hdl.synapses import PIPELINE_CLOCKS, ArrayKind, Size
from pllonn.program import Program, padded_weights

if TYPE_CHECKING:
    from pllonn.hdl.synapses.array import SynapseArray


class Kind(ArrayKind):
    def gateware(self, preload: Program | None = None) -> "SynapseArray":
        from pllonn.hdl.synapses.event.array import EventArray

        return EventArray(self.design, weights=padded_weights(preload) if preload else None)

    def size(self) -> Size:
        design = self.design
        neurons, bits, columns = design.neurons, design.weight_bits, design.columns
        each = 2 * design.sum_bits + design.delivered_bits + 3 + (2 * bits + 4) * (columns - 1)
        return Size(neurons * each, ((columns, -(-neurons // columns), neurons * bits),))

    def slowest_tick(self) -> int:
        return self.design.neurons + self.design.fold + PIPELINE_CLOCKS

    def describe(self) -> str:
        return f"event array (fold {self.design.fold}, columns {self.design.columns})"

    def memories_after(self, upload: Words, width: Callable[[str], int]) -> dict[str, Words]:
        design, memories = self.design, {}
        columns = upload.reshape(design.neurons, -1)
        columns = np.pad(columns, ((0, -design.neurons % design.columns), (0, 0)))
        for bank in range(design.columns):
            bits = unpack_bits(columns[bank :: design.columns], design.neurons * design.weight_bits)
            # A bank's tiles hold one stretch of each column after another.
            for tile in count():
                path = f"bank_{bank} tile_{tile} memory"
                stretch, bits = np.split(bits, [width(path)], axis=1)
                memories[path] = pack_bits(stretch)
                if not bits.size:
                    break
        return memories
