"""Timing a command as a user would run it: in a process of its own."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    """Wall-clock and processor time, the largest process's peak memory, and what was printed."""

    seconds: float
    cpu_seconds: float
    megabytes: float
    printed: bytes


def cost_of(*command: object, cwd: Path, environment: Mapping[str, str] | None = None) -> Cost:
    """Run ``pllonn`` or ``python`` from this installation. It must succeed."""
    program, *arguments = map(str, command)
    start = time.perf_counter()
    with subprocess.Popen(
        [Path(sys.executable).with_name(program), *arguments],
        cwd=cwd,
        env={**os.environ, **(environment or {})},
        stdout=subprocess.PIPE,
    ) as process:
        assert process.stdout
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), process.args)
    megabytes = usage.ru_maxrss / 2 ** (20 if sys.platform == "darwin" else 10)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes, printed)
