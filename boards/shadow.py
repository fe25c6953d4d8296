"""A host's copy of what it has written to a core, so that it need send only differences."""

from collections.abc import Iterable
from itertools import groupby

import numpy as np
from numpy.typing import ArrayLike

from pllonn.bus import Access, Operation, RegisterMap, Words, Write
from pllonn.errors import require_one_of
from pllonn.program import Program
from pllonn.registers import Command
from pllonn.state import TRIM_WORDS
from pllonn.types import Integers


class Shadow:
    """Gives the writes that a core still needs, and counts on their being made, in order.

    Attributes:
        values: Of the read-write registers that are known.
    """

    def __init__(self, registers: RegisterMap) -> None:
        self._registers = registers
        self.values: dict[str, int] = {}
        # The first words of the probe, the hold bits and each trim.
        self._rows: dict[str, Words] = {}
        self._weights: list[Integers] = []

    def set(self, **values: int) -> list[Operation]:
        """Set registers. Neighbours share a write, and absent ones get none."""
        changed = sorted(
            (register.address, value)
            for name, value in values.items()
            if self.values.get(name) != value and (register := self._registers[name]).bits
        )
        self.values |= values
        operations: list[Operation] = []
        for _, run in groupby(enumerate(changed), lambda item: item[1][0] - item[0]):
            addresses, words = zip(*(pair for _, pair in run), strict=True)
            operations.append(Write(addresses[0], np.array(words, np.uint32)))
        return operations

    def fill(self, name: str, row: ArrayLike) -> list[Operation]:
        """Set a window's words, or a trim, from the first that differs to the last."""
        words, known = np.asarray(row).astype(np.uint32), self._rows.get(name, _NOTHING)
        differs = np.ones(len(words), bool)
        differs[: len(known)] = words[: len(known)] != known[: len(words)]
        if not len(places := differs.nonzero()[0]):
            return []
        self._rows[name] = np.concatenate([words, known[len(words) :]])
        window = self._registers["trim" if name in TRIM_WORDS else name]
        # Only a write from a window's start can go on to later pages.
        first = 0 if window.paged else int(places[0])
        choice = self.set(state_word=TRIM_WORDS[name]) if name in TRIM_WORDS else []
        return [*choice, window.write(words[first : places[-1] + 1], first)]

    def has_weights(self, program: Program | None = None) -> bool:
        """Whether the core has this program's weights and wire delays or, without one, any."""
        if program is None or not self._weights:
            return bool(self._weights)
        parts = _weight_parts(program)
        return len(parts) == len(self._weights) and all(map(np.array_equal, parts, self._weights))

    def keep_weights(self, program: Program) -> None:
        # A copy, since their owner may change them in place.
        self._weights = [part.copy() for part in _weight_parts(program)]

    def forget(self, *names: str) -> None:
        """Forget these registers, windows and trims or, with no names, everything."""
        every = (*(register.name for register in self._registers), *TRIM_WORDS)
        for name in names or every:
            require_one_of("a register or trim", name, every)
            self.values.pop(name, None)
            for row in TRIM_WORDS if name == "trim" else [name]:
                self._rows.pop(row, None)
            if name == "weights":
                self._weights = []

    def notice(self, operations: Iterable[Operation]) -> None:
        """Allow for operations that did not come from here."""
        for write in operations:
            if not isinstance(write, Write):
                continue
            for register in self._registers:
                place = register.address - write.address
                if not -(register.words or 1) < place < len(write.words):
                    continue
                if register.words:
                    # A busy core drops trims, so what a window was sent is not to be relied on.
                    self.forget(register.name)
                elif register.access is Access.READ_WRITE:
                    self.values[register.name] = int(write.words[place]) % 2**register.bits
                elif register.name == "command" and write.words[place] & Command.UPLOAD:
                    self.forget("weights")


_NOTHING = np.zeros(0, np.uint32)


def _weight_parts(program: Program) -> list[Integers]:
    weights = program.weights
    if isinstance(weights, np.ndarray):
        return [weights]
    delays = [] if program.wire_delays is None else [program.wire_delays]
    return [weights.indptr, weights.indices, weights.data, *delays]
