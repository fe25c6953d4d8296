"""A core in the host's own memory map: a UIO device, /dev/mem, or a PCI resource file."""

import errno
import mmap
import operator
import os
import platform
import re
import stat
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from pllonn.bus import ADDRESS_BITS, Operation, Read, Wait, Words, Write
from pllonn.errors import DeviceError, InputError, require_within
from pllonn.orthogonal.registers import IDENTITY as FILTER_IDENTITY
from pllonn.registers import IDENTITY
from pllonn.types import FilePath

CORE_BYTES = 4 << ADDRESS_BITS
# Sysfs by device number, which still finds a device that udev or a container has renamed.
DEVICES = Path("/sys/dev/char")
# A memoryview moves an item with a memcpy of constant size. Compilers make that one load or store
# for these processors. For RISC-V, they make it four of a byte each, which the core refuses.
_WHOLE_WORD_MACHINES = re.compile(r"x86_64|i\d86|aarch64|armv[6-8]\w*")
# The host's own delays, for which every wait allows.
_SLACK_SECONDS = 1.0
# A wait sleeps for this share of the time that it has taken, once that is worth a system call.
_NAP_SHARE, _SHORTEST_NAP, _LONGEST_NAP = 1 / 16, 1e-4, 0.02
# Where nothing answers, a read can end in SIGBUS, so another process makes the first one.
_TRIAL_READ = """
import mmap, resource, sys
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
file, offset, skip = map(int, sys.argv[1:])
memory = mmap.mmap(file, skip + 4, prot=mmap.PROT_READ, offset=offset)
memoryview(memory)[skip:].cast("I")[0]
"""
_HINTS = {
    errno.ENOENT: "no such file (a UIO device appears once the device tree has the core)",
    errno.EACCES: "permission denied (run as root, or join the group that owns the device)",
    errno.EPERM: "not permitted (/dev/mem needs root, and a kernel that allows this address)",
    errno.ENODEV: "it cannot be mapped into memory",
    errno.EINVAL: "the kernel will not map that range",
    errno.EAGAIN: "another program is using this core",
}


class _Place(NamedTuple):
    """The core begins ``skip`` bytes into what ``mmap`` gives for ``offset``."""

    offset: int
    skip: int


class MappedBus:
    """The ``Bus`` of a core at ``address`` in ``device``. Close it, or use it in a ``with``.

    Each access is one aligned 32-bit load or store. Opening reads the identity, refuses anything
    but a pllonn core, and writes nothing. A wait times out as if the core had ``least_clock_hz``.
    For UIO, ``address`` is physical, and by default the start of the device's first map.
    """

    def __init__(
        self, device: FilePath, address: int | None = None, *, least_clock_hz: float = 1e6
    ) -> None:
        _require_host()
        require_within("the least clock rate", least_clock_hz, 1, 1e12)
        address = None if address is None else _checked(address)
        self.name = f"{device}" if address is None else f"{device} at {address:#x}"
        self._least_clock_hz = least_clock_hz
        with ExitStack() as stack:
            try:
                self._words = self._map(device, address, stack)
            except OSError as error:
                cause = _HINTS.get(error.errno or 0, error.strerror)
                raise DeviceError(f"cannot open {self.name}: {cause}") from error
            if (found := self._words[0]) not in (IDENTITY, FILTER_IDENTITY):
                raise DeviceError(
                    f"{self.name} is no pllonn core: its first word is {found:#010x}; "
                    "is the bitstream loaded, and the address right?"
                )
            self._resources, self._open = stack.pop_all(), True

    def _map(self, device: FilePath, address: int | None, stack: ExitStack) -> memoryview:
        import fcntl

        # O_SYNC makes /dev/mem uncached. The last two keep a serial port, given in error, harmless.
        file = os.open(device, os.O_RDWR | os.O_SYNC | os.O_NOCTTY | os.O_NONBLOCK)
        stack.callback(os.close, file)
        offset, skip = _locate(os.fspath(device), os.fstat(file), address)
        memory = stack.enter_context(mmap.mmap(file, skip + CORE_BYTES, offset=offset))
        # Two programs would spoil each other's runs, but /dev/mem may hold several cores.
        fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, offset + skip)
        trial = [sys.executable, "-IS", "-c", _TRIAL_READ, *map(str, (file, offset, skip))]
        if subprocess.run(trial, pass_fds=[file], capture_output=True).returncode < 0:
            raise DeviceError(
                f"reading {self.name} gave a bus error; "
                "is the bitstream loaded, and the address right?"
            )
        return stack.enter_context(memoryview(memory)[skip:].cast("I"))

    def transact(self, operations: Sequence[Operation]) -> list[Words]:
        if not self._open:
            raise DeviceError(f"{self.name} has been closed")
        # One item at a time: a slice is copied with wider, repeated or overlapping accesses.
        words, answers = self._words, []
        for operation in operations:
            addresses = _addresses(operation)
            if isinstance(operation, Write):
                for address, word in zip(addresses, operation.words.tolist(), strict=True):
                    words[address] = word
            elif isinstance(operation, Read):
                answers.append(np.array([words[address] for address in addresses], np.uint32))
            else:
                self._wait(operation)
        return answers

    def _wait(self, wait: Wait) -> None:
        began, waited = time.monotonic(), 0.0
        # The time is taken before each read, so that a pause of this process is never a hang.
        while self._words[wait.address] & wait.mask:
            if waited > wait.clocks / self._least_clock_hz + _SLACK_SECONDS:
                raise DeviceError(f"the core in {self.name} is still busy after {waited:.1f} s")
            if (nap := waited * _NAP_SHARE) > _SHORTEST_NAP:
                time.sleep(min(nap, _LONGEST_NAP))
            waited = time.monotonic() - began

    def close(self) -> None:
        self._open = False
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _require_host() -> None:
    if sys.platform != "linux" or not _WHOLE_WORD_MACHINES.fullmatch(platform.machine()):
        raise DeviceError(
            f"the mapped engine needs Linux on x86 or Arm, not {sys.platform} on "
            f"{platform.machine()}: drive the core with its C header instead"
        )


def _checked(address: int) -> int:
    if not hasattr(address, "__index__"):
        raise InputError(f"the address must be a whole number, not {address!r}")
    address = operator.index(address)
    if address % 4 or not 0 <= address < 2**63 - CORE_BYTES:
        raise InputError(f"the address must be a multiple of 4, from 0 to 2^63, not {address:#x}")
    return address


def _addresses(operation: Operation) -> range:
    count = len(operation.words) if isinstance(operation, Write) else getattr(operation, "count", 1)
    if not 0 <= operation.address <= CORE_BYTES // 4 - count:
        raise DeviceError(f"{count} words from word {operation.address} do not lie in the core")
    return range(operation.address, operation.address + count)


def _locate(device: str, found: os.stat_result, address: int | None) -> _Place:
    maps = DEVICES / f"{os.major(found.st_rdev)}:{os.minor(found.st_rdev)}" / "maps"
    if stat.S_ISBLK(found.st_mode):
        raise InputError(f"{device} is a disk, not a core")
    if maps.is_dir():
        return _in_uio(device, maps, address)
    if stat.S_ISREG(found.st_mode):
        _require_room(device, found.st_size - (address or 0))
    elif address is None:
        raise InputError(
            f"{device} is not a UIO device with a map, so it needs the core's address (--address)"
        )
    skip = (address or 0) % mmap.PAGESIZE
    return _Place((address or 0) - skip, skip)


def _in_uio(device: str, maps: Path, address: int | None) -> _Place:
    """As the kernel's UIO HOWTO has it: map N is at N pages, and its `offset` is then added."""
    spans = []
    for folder in sorted(maps.glob("map*")):
        first, size, offset = (
            int((folder / name).read_text(), 16) for name in ("addr", "size", "offset")
        )
        page = first - first % mmap.PAGESIZE
        start = page + offset if address is None else address
        if page + offset <= start < first + size:
            _require_room(f"{folder.name} of {device}", first + size - start)
            return _Place(int(folder.name.removeprefix("map")) * mmap.PAGESIZE, start - page)
        spans.append(f"{page + offset:#x} to {first + size - 1:#x}")
    raise InputError(f"that address is not in {device}, which maps {' and '.join(spans)}")


def _require_room(name: str, room: int) -> None:
    if room < CORE_BYTES:
        raise InputError(
            f"{name} has {max(room, 0):#x} bytes from the core's address on, "
            f"but a core takes {CORE_BYTES:#x} ({CORE_BYTES >> 10} KiB)"
        )
