"""An exported C header, compiled for this machine, whose functions Python calls one by one."""

import ctypes
import shutil
import subprocess

import numpy as np
import pytest

from pllonn import Settings
from pllonn.boards.cores import blueprint
from pllonn.boards.export.c_control import ERRORS
from pllonn.boards.export.c_header import c_header
from pllonn.boards.export.c_network import c_network
from pllonn.bus import Read, Write
from pllonn.registers import Command, Status

ERROR = {name: -number for number, name in enumerate(ERRORS, 1)}
MAXCUT, QUBO, ISING = range(3)
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror"]
RISCV = "riscv64-unknown-elf-"
# bootstrap.py installs it wherever there is apt, so there its absence is a failure.
needs_riscv = pytest.mark.skipif(
    not shutil.which(f"{RISCV}gcc") and not shutil.which("apt-get"), reason=f"no {RISCV}gcc"
)
_ACCESS = ctypes.CFUNCTYPE(ctypes.c_uint32, ctypes.c_uint32, ctypes.c_int, ctypes.c_uint32)
_SOURCE = """
#include <stdint.h>
uint32_t (*bus)(uint32_t, int, uint32_t);
#define ONN_READ(base, offset) ((void)(base), bus((offset) / 4, 0, 0))
#define ONN_WRITE(base, offset, value) ((void)(base), bus((offset) / 4, 1, (value)))
/* So that the library exports every function. */
#define static
#define inline
#include "%s"
"""
# Undefined behaviour ends the tests.
_FLAGS = "-std=c99 -shared -fPIC -fsanitize=undefined -fsanitize-undefined-trap-on-error"


class Schedule(ctypes.Structure):
    _fields_ = [
        (name, ctypes.c_uint32)
        for name in "nodes gain first_pull last_pull periods restarts seed rounded".split()  # noqa: SIM905
    ]


def write_headers(folder, source, settings=Settings()):  # noqa: B008
    """Gives the name of the header that includes all."""
    core = blueprint(source)
    (folder / "onn.h").write_text(c_header(core, "onn", settings))
    if core.preload:
        (folder / "onn_network.h").write_text(c_network(core.preload, "onn"))
    return "onn_network.h" if core.preload else "onn.h"


class Firmware:
    """``firmware.start(probe)`` calls ``onn_start(0, probe)``, on the ``Bus`` in ``bus``."""

    def __init__(self, folder, source, settings=Settings()):  # noqa: B008
        self.core, self.bus = blueprint(source), None
        self.registers = self.core.registers()
        (folder / "onn.c").write_text(_SOURCE % write_headers(folder, source, settings))
        subprocess.run(["cc", *_FLAGS.split(), "onn.c", "-o", "onn.so"], cwd=folder, check=True)
        self.library, self.callback = ctypes.CDLL(str(folder / "onn.so")), _ACCESS(self._access)
        address = ctypes.cast(self.callback, ctypes.c_void_p).value
        ctypes.c_void_p.in_dll(self.library, "bus").value = address

    def _access(self, address, writes, word):
        found = self.bus.transact([Write(address, np.uint32([word])) if writes else Read(address)])
        return 0 if writes else int(found[0][0])

    def __getattr__(self, name):
        def call(*arguments):
            given = (each.ctypes if isinstance(each, np.ndarray) else each for each in arguments)
            return getattr(self.library, f"onn_{name}")(ctypes.c_size_t(0), *given)

        return call

    def read(self, name):
        return self._access(self.registers[name].address, False, 0)

    def problem(self, kind, weights, linear=None, *, lists=None):
        """A pointer to an ``onn_problem``. ``lists`` replace those that the weights would give."""
        weights = np.int16(weights)
        arrays = [np.ascontiguousarray(weights)]
        if self.core.design.wired:
            stored = (weights != 0) | (weights.T != 0)
            first, sources = lists or (np.append(0, stored.sum(1).cumsum()), stored.nonzero()[1])
            arrays = [np.uint32(first), np.uint16(sources), weights[stored]]
        arrays.append(None if linear is None else np.int32(linear))
        fields = [("kind", ctypes.c_int), ("nodes", ctypes.c_uint32)]
        fields += [(f"array{k}", ctypes.c_void_p) for k in range(len(arrays))]
        struct = type("Problem", (ctypes.Structure,), {"_fields_": fields, "kept": arrays})
        pointers = (None if array is None else array.ctypes.data for array in arrays)
        return ctypes.pointer(struct(kind, len(weights), *pointers))


class Recorder:
    """A ``Bus`` like an idle core that takes any upload. ``values`` override its registers."""

    def __init__(self, core, **values):
        self.registers = core.registers()
        values = core.reset_values() | {"status": Status.LOADED} | values
        self.words = {self.registers[name].address: value for name, value in values.items()}
        self.upload, self.trims, self.reads, self.writes = [], {}, 0, 0

    def __getitem__(self, name):
        return self.words.get(self.registers[name].address, 0)

    def transact(self, operations):
        [operation], trim = operations, self.registers["trim"]
        if isinstance(operation, Read):
            self.reads += 1
            return [[self.words.get(operation.address, 0)]]
        self.writes += 1
        self.words[operation.address] = word = int(operation.words[0])
        if operation.address == self.registers["weights"].address:
            self.upload.append(word)
        elif operation.address == self.registers["command"].address and word == Command.UPLOAD:
            self.upload = []
        elif 0 <= (neuron := operation.address - trim.address) < trim.words:
            self.trims.setdefault(self["state_word"], {})[neuron] = int(
                operation.words.view("i4")[0]
            )
        return []
