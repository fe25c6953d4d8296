"""Reading neurons' states straight from the memories of a core under cocotb."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pllonn.bus import Operation, Read, Words, Write
from pllonn.design import SQUARE_WAVE, Block, Design
from pllonn.registers import core_registers
from pllonn.sim.cocotb_bus import CocotbBus


class PeekingBus(CocotbBus):
    """Answer reads of the ``state`` window without simulating them.

    Each such read stirs the logic of every lane, so they take time as the square of the size.
    """

    def __init__(self, dut: Any, design: Design) -> None:
        super().__init__(dut)
        self._design, self._registers, self._word = design, core_registers(design), 0
        self._dut = dut
        # The memories in which each bank's lanes keep the state, from its lowest bits up.
        self._banks: dict[str, tuple[str, ...]] = {}
        self._banks |= {"oscillators": ("phases", "states")} if design.has(SQUARE_WAVE) else {}
        self._banks |= {"annealer": ("states",)} if design.has(Block.ANNEALER) else {}

    async def perform(self, operations: Sequence[Operation]) -> list[Words]:
        state, state_word = self._registers["state"].address, self._registers["state_word"].address
        answers = []
        for operation in operations:
            if isinstance(operation, Read) and operation.address == state:
                words = [self._state(k) >> 32 * self._word for k in range(operation.count)]
                answers.append(np.array([word % 2**32 for word in words], np.uint32))
                continue
            if isinstance(operation, Write) and operation.address == state_word:
                self._word = int(operation.words[0])
            answers += await super().perform([operation])
        return answers

    def _state(self, neuron: int) -> int:
        slot, lane = divmod(neuron, self._design.lanes)
        state = bits = 0
        for bank, memories in self._banks.items():
            store = self._dut.neurons[bank][f"lane{lane}"]
            parts = [store.state] if self._design.fold == 1 else [store[m][slot] for m in memories]
            for part in parts:
                state, bits = state | int(part.value) << bits, bits + len(part)
        return state
