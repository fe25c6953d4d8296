"""Reaching past the end of a paged window."""

from collections.abc import Sequence

import numpy as np

from pllonn.bus import Bus, Operation, Read, RegisterMap, Words, Write


class PagedBus:
    """A ``Bus`` on which a read or write from a paged window's start may be of any length.

    It expects page 0 to be chosen, and leaves it so.
    """

    def __init__(self, bus: Bus, registers: RegisterMap) -> None:
        self._bus, self._page = bus, registers["page"]
        self._sizes = {window.address: window.words for window in registers if window.paged}

    def transact(self, operations: Sequence[Operation]) -> list[Words]:
        split = [self._in_pages(operation) for operation in operations]
        answers = iter(self._bus.transact([part for parts in split for part in parts]))
        return [
            np.concatenate([next(answers) for part in parts if isinstance(part, Read)])
            for operation, parts in zip(operations, split, strict=True)
            if isinstance(operation, Read)
        ]

    def _in_pages(self, operation: Operation) -> list[Operation]:
        address, size = operation.address, self._sizes.get(operation.address)
        parts: list[Operation]
        if size and isinstance(operation, Read):
            count = operation.count
            parts = [Read(address, min(size, count - k)) for k in range(0, count, size)]
        elif size and isinstance(operation, Write):
            words = operation.words
            parts = [Write(address, words[k : k + size]) for k in range(0, len(words), size)]
        else:
            return [operation]
        turns = [self._page.write(page % len(parts)) for page in range(1, len(parts) + 1)]
        return [step for pair in zip(parts, turns, strict=True) for step in pair]
