"""The array that forms every sum on every clock, from tables of partial sums."""

from typing import TYPE_CHECKING

from pllonn.hdl.synapses import PIPELINE_CLOCKS, ArrayKind, Size
from pllonn.program import Program, padded_weights

if TYPE_CHECKING:
    from pllonn.hdl.synapses.array import SynapseArray


class Kind(ArrayKind):
    def gateware(self, preload: Program | None = None) -> "SynapseArray":
        from pllonn.hdl.synapses.parallel.array import ParallelArray

        return ParallelArray(self.design, weights=padded_weights(preload) if preload else None)

    def size(self) -> Size:
        return Size(0.7 * self.design.weight_bits * self.design.neurons**2)

    def slowest_tick(self) -> int:
        return 1 + PIPELINE_CLOCKS
