"""The synapse arrays: a folder for each name in ``pllonn.design.ARRAYS``.

Each folder's ``Kind`` is all that the rest of the package knows of that array. It imports its
gateware only when asked for it, so that a driver starts without Amaranth.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from pllonn.bus import Words, pack_bits
from pllonn.design import Design
from pllonn.program import Program, padded_weights

if TYPE_CHECKING:
    from pllonn.hdl.synapses.array import SynapseArray

# Generous room for the stages between one tick and the next.
PIPELINE_CLOCKS = 32


class Size(NamedTuple):
    """Logic in the ECP5's LUTs, fitted to synthesis, and (count, rows, bits) of each memory."""

    luts: float
    memories: tuple[tuple[int, int, int], ...] = ()


class ArrayKind(ABC):
    """One design's array: its gateware, size, timing and upload. The upload is a dense matrix's."""

    def __init__(self, design: Design) -> None:
        self.design = design

    @abstractmethod
    def gateware(self, preload: Program | None = None) -> "SynapseArray":
        """The array, holding that program's weights at first."""

    @abstractmethod
    def size(self) -> Size:
        """A rough size, without synthesis."""

    @abstractmethod
    def slowest_tick(self) -> int:
        """Clocks that are enough for any tick, the first of a run included."""

    def describe(self) -> str:
        return f"{self.design.array} array"

    def upload_length(self) -> int:
        return self.design.neurons * self.design.column_words

    def upload(self, program: Program) -> Words:
        """For each ``j`` in turn, words that hold ``w[0, j]``, ``w[1, j]``, ... from bit 0 up."""
        return pack_bits(padded_weights(program).T, self.design.weight_bits).ravel()

    def memories_after(self, upload: Words, width: Callable[[str], int]) -> dict[str, Words]:
        """What an upload leaves in each memory, by its path, so that a simulator can skip it.

        Empty if the upload must be simulated. ``width`` gives the bits in a memory's row.
        """
        return {}


def array_kind(design: Design) -> ArrayKind:
    return import_module(f"{__name__}.{design.array}").Kind(design)
