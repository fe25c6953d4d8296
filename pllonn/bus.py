"""A core's registers, and how a driver reaches them, whatever lies between."""

import enum
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Addresses count 32-bit words.
ADDRESS_BITS = 15

Words = NDArray[np.uint32]


@dataclass(frozen=True)
class Write:
    """Write words to rising addresses."""

    address: int
    words: Words


@dataclass(frozen=True)
class Read:
    """Read words from rising addresses. Reading never changes a core."""

    address: int
    count: int = 1


@dataclass(frozen=True)
class Wait:
    """Poll a register until the bits in ``mask`` are clear; past ``clocks``, the core has hung."""

    address: int
    mask: int
    clocks: int


Operation = Write | Read | Wait


class Bus(Protocol):
    """A compiled core, a cocotb bench or a serial port."""

    def transact(self, operations: Sequence[Operation]) -> list[Words]:
        """Do each operation once, in order, and return the words of each ``Read``.

        Raises ``DeviceError`` if that cannot be done.
        """


class Access(enum.Enum):
    READ = "r"
    WRITE = "w"
    READ_WRITE = "rw"


@dataclass(frozen=True)
class Register:
    """One word, or with ``words`` a window of them.

    A register of 0 bits is absent from this build: it reads as 0. ``flags`` names its bits.
    A ``paged`` window shows the stretch of a longer one that the register ``page`` chooses.
    """

    name: str
    address: int
    access: Access
    bits: int
    description: str
    flags: type[enum.IntFlag] | None = None
    words: int | None = None
    paged: bool = False

    def write(self, values: ArrayLike, offset: int = 0) -> Write:
        """Write one value, or one for each word of a window; negatives as two's complement."""
        return Write(self.address + offset, np.atleast_1d(values).astype(np.uint32))

    def read(self, count: int = 1, offset: int = 0) -> Read:
        return Read(self.address + offset, count)

    def wait_until_clear(self, mask: int, clocks: int) -> Wait:
        return Wait(self.address, int(mask), clocks)


class RegisterMap:
    """Registers by name. Each window starts at a multiple of a power of two that holds it."""

    def __init__(self, registers: Iterable[Register]) -> None:
        self._registers = {register.name: register for register in registers}

    def __getitem__(self, name: str) -> Register:
        return self._registers[name]

    def __iter__(self) -> Iterator[Register]:
        return iter(self._registers.values())


def pack_bits(values: ArrayLike, bits: int = 1) -> Words:
    """Pack the last axis into words, ``bits`` to a value, the first value in the lowest bits."""
    array = np.asarray(values).astype(np.int32)
    stream = np.empty((*array.shape, bits), np.uint8)
    for bit in range(bits):
        stream[..., bit] = array >> bit & 1
    packed = np.packbits(stream.reshape(*array.shape[:-1], -1), axis=-1, bitorder="little")
    padding = [(0, 0)] * (packed.ndim - 1) + [(0, -packed.shape[-1] % 4)]
    return np.ascontiguousarray(np.pad(packed, padding)).view("<u4")


def unpack_bits(words: Words, count: int) -> NDArray[np.bool_]:
    """The first ``count`` bits of the last axis, lowest first."""
    octets = np.ascontiguousarray(words, dtype="<u4").view(np.uint8)
    return np.unpackbits(octets, axis=-1, count=count, bitorder="little").astype(bool)
