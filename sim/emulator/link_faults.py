"""A serial line that goes wrong on purpose, the same way for the same seed."""

from collections import Counter

import numpy as np

from pllonn.boards.link_bus import Line
from pllonn.frames import ESCAPE, FLAG

DAMAGE = ("dropped", "added", "flipped")


class Unplugged(Exception):
    """The host has gone, in the middle of a frame."""


class FaultyLine:
    """Drop, add and flip bytes in both directions, one in every ``gap`` on average.

    The lone flags that a busy board sends are spared, so that each fault counted hits a frame.

    Attributes:
        faults: How many of each kind there have been.
        cut_after: Bytes that the host may still send before ``Unplugged`` is raised.
    """

    def __init__(self, line: Line, *, gap: float, seed: int) -> None:
        self.name, self._line = line.name, line
        self._chance, self._rng = 1 / gap, np.random.default_rng(seed)
        self._previous = FLAG
        self.faults: Counter[str] = Counter()
        self.cut_after: int | None = None

    def send(self, data: bytes) -> None:
        if self.cut_after is not None:
            if len(data) > self.cut_after:
                self._line.send(data[: self.cut_after])
                self.cut_after = None
                self.faults["cut off"] += 1
                raise Unplugged
            self.cut_after -= len(data)
        self._line.send(self._damage(data, "to the board"))

    def receive(self) -> bytes:
        while data := self._line.receive():
            if damaged := self._damage(data, "to the host"):
                return damaged
        return b""

    def _damage(self, data: bytes, way: str) -> bytes:
        damaged = bytearray()
        for byte, draw in zip(data, self._rng.random(len(data)), strict=True):
            lone_flag = way == "to the host" and byte == self._previous == FLAG
            self._previous = byte
            damaged += bytes([byte] if lone_flag or draw >= self._chance else self._hit(byte, way))
        return bytes(damaged)

    def _hit(self, byte: int, way: str) -> list[int]:
        kind = DAMAGE[self._rng.integers(len(DAMAGE))]
        self.faults[f"{kind} {way}"] += 1
        if kind == "flipped":
            return [byte ^ int(self._rng.integers(1, 256))]
        # Bytes that mean something to the framing are the likeliest to confuse it.
        extra = self._rng.choice([FLAG, ESCAPE, 0, int(self._rng.integers(256))])
        return [int(extra), byte] if kind == "added" else []
