"""The array that walks a list of wires for each neuron, so that its size follows the wires."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from pllonn.bus import Words
from pllonn.hdl.synapses import PIPELINE_CLOCKS, ArrayKind, Size
from pllonn.hdl.synapses.wires.lists import QUEUE_DEPTH, history_ticks, lists, row_bits, row_words
from pllonn.program import Program

if TYPE_CHECKING:
    from pllonn.hdl.synapses.array import SynapseArray


class Kind(ArrayKind):
    def gateware(self, preload: Program | None = None) -> "SynapseArray":
        from pllonn.hdl.synapses.wires.array import WiresArray

        return WiresArray(self.design, rows=lists(preload) if preload else None)

    def size(self) -> Size:
        design, ticks = self.design, history_ticks(self.design)
        lanes, columns = design.lanes, design.columns
        each = 80 + 3 * design.sum_bits + columns * (30 + lanes + 4 * design.weight_bits)
        # A RAM that is read through both its ports is half as wide.
        copies = (2 * lanes, design.fold * lanes // 16, 18) if ticks == 2 else None
        memories = (
            (lanes, design.list_rows, row_bits(design)),
            (lanes, QUEUE_DEPTH, design.delivered_bits),
            copies or (lanes * columns, ticks * design.fold, lanes),
        )
        return Size(100 + lanes * each, memories)

    def slowest_tick(self) -> int:
        # Lanes wait for each other only when their queues are full, and then at worst take turns.
        design = self.design
        rows = design.list_rows
        if design.fold > QUEUE_DEPTH // 2:
            rows = min(design.lanes * rows, design.wires // design.columns + design.neurons)
        return rows + 2 * design.fold + 2 * PIPELINE_CLOCKS

    def describe(self) -> str:
        design = self.design
        return f"wires array ({design.wires} wires, fold {design.fold}, columns {design.columns})"

    def upload_length(self) -> int:
        return self.design.list_rows * self.design.lanes * row_words(self.design)

    def upload(self, program: Program) -> Words:
        """The number of words that follow, then the first row of every lane, the second, ..."""
        rows = lists(program)
        return np.append(np.uint32(rows.size), rows)

    def memories_after(self, upload: Words, width: Callable[[str], int]) -> dict[str, Words]:
        design = self.design
        rows = upload[1:].reshape(-1, design.lanes, row_words(design))
        whole = np.pad(rows, ((0, design.list_rows - len(rows)), (0, 0), (0, 0)))
        memories = {f"list{lane}": whole[:, lane] for lane in range(design.lanes)}
        return memories | {"loader filled": np.array([len(rows)], np.uint32)}
