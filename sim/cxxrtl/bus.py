"""A ``Bus`` on gateware compiled with CXXRTL."""

import ctypes
import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pllonn.atomic import replacing
from pllonn.bus import Operation, Read, Wait, Words, Write
from pllonn.errors import DeviceError, ToolError
from pllonn.sim import cxxrtl

if TYPE_CHECKING:
    from amaranth.lib.wiring import Component

_WRITE, _READ, _WAIT = range(3)
# Clocks between returns to Python, where Ctrl-C can be heard.
_BUDGET = 5_000


class CompiledBus:
    """Simulate a component that has ``bus: In(BUS)``, from reset. See ``cxxrtl.load``."""

    def __init__(
        self,
        key: str,
        make: Callable[[], "Component"],
        vcd: str | os.PathLike[str] | None = None,
    ) -> None:
        harness = Path(__file__).with_name("bus_harness.cc")
        self._library = library = cxxrtl.load(key, make, harness, traceable=vcd is not None)
        library.bench_open.restype, library.bench_run.restype = ctypes.c_void_p, ctypes.c_int64
        library.bench_close.restype = library.bench_deposit.restype = ctypes.c_bool
        library.bench_width.restype = ctypes.c_size_t
        with ExitStack() as stack:
            trace = None if vcd is None else os.fsencode(stack.enter_context(replacing(vcd)))
            self._bench = ctypes.c_void_p(library.bench_open(trace))
            if not self._bench:
                raise ToolError(f"{vcd}: cannot be written")
            stack.callback(self._free, vcd)
            self._resources = stack.pop_all()

    def close(self) -> None:
        """End the simulation, and put the trace in place."""
        self._resources.close()

    def __enter__(self) -> "CompiledBus":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _free(self, vcd: object) -> None:
        bench, self._bench = self._bench, ctypes.c_void_p()
        if not self._library.bench_close(bench):
            raise ToolError(f"{vcd}: the trace could not be written whole")

    def _running(self) -> ctypes.c_void_p:
        if not self._bench:
            raise DeviceError("the simulation has been closed")
        return self._bench

    def width(self, path: str) -> int:
        """Bits in a register or in a memory's row; 0 if there is none. Spaces divide ``path``."""
        return self._library.bench_width(self._running(), f"top {path}".encode())

    def deposit(self, path: str, words: Words) -> None:
        """Set a register or a whole memory, behind the design's back."""
        words = np.ascontiguousarray(words, np.uint32)
        data, count = ctypes.c_void_p(words.ctypes.data), ctypes.c_size_t(words.size)
        if not self._library.bench_deposit(self._running(), f"top {path}".encode(), data, count):
            raise DeviceError(f"the simulated design has no {path!r} of {words.size} words")

    def transact(self, operations: Sequence[Operation]) -> list[Words]:
        sizes = np.array([_rows(operation) for operation in operations], dtype=np.int64)
        starts = (np.cumsum(sizes) - sizes).tolist()
        script = np.zeros((sizes.sum(), 3), np.uint32)
        addresses = np.array([operation.address for operation in operations], dtype=np.int64)
        script[:, 1] = np.repeat(addresses - starts, sizes) + np.arange(len(script))
        reads, patience = [], {}
        for start, operation in zip(starts, operations, strict=True):
            if isinstance(operation, Write):
                script[start : start + len(operation.words), 2] = operation.words
            elif isinstance(operation, Read):
                script[start : start + operation.count, 0] = _READ
                reads.append(script[start : start + operation.count, 2])
            else:
                script[start] = _WAIT, operation.address, operation.mask
                patience[start] = operation.clocks
        self._run(script, patience)
        return [words.copy() for words in reads]

    def _run(self, script: Words, patience: dict[int, int]) -> None:
        row = 0
        while row < len(script):
            rest = script[row:]
            done = self._library.bench_run(
                self._running(),
                ctypes.c_void_p(rest.ctypes.data),
                ctypes.c_int64(len(rest)),
                ctypes.c_uint64(_BUDGET),
            )
            if done == 0:
                patience[row] -= _BUDGET
            if done < 0 or (done == 0 and patience[row] < 0):
                raise DeviceError("the simulated core has hung")
            row += done


def _rows(operation: Operation) -> int:
    if isinstance(operation, Wait):
        return 1
    return operation.count if isinstance(operation, Read) else len(operation.words)
