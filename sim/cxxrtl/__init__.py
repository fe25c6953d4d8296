"""Compiling gateware to a shared library with CXXRTL, and caching it."""

import ctypes
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from platformdirs import user_cache_path

from pllonn.atomic import replacing
from pllonn.errors import ToolError
from pllonn.hdl.backend import tools
from pllonn.sim.cxxrtl import tuning as cxxrtl_tuning
from pllonn.sim.cxxrtl.fingerprint import fingerprint

if TYPE_CHECKING:
    from amaranth.lib.wiring import Component


def load(
    key: str, make: Callable[[], "Component"], harness: Path, *, traceable: bool = False
) -> ctypes.CDLL:
    """Compile ``make()`` with a harness that includes ``design.cc``, unless it is in the cache.

    ``key`` must say everything about the component that the package's source does not.
    ``traceable`` keeps every signal's name, for VCD files, at a cost in speed.
    """
    cache = Path(os.environ.get("PLLONN_CACHE") or user_cache_path("pllonn"))
    library = cache / f"{fingerprint(repr([key, traceable, harness.read_bytes()]))}.so"
    if not library.exists():
        compiler = _compiler()
        if sys.stderr.isatty():
            print("Compiling the gateware; later runs start from the cache.", file=sys.stderr)
        cache.mkdir(parents=True, exist_ok=True)
        from filelock import FileLock

        # Workers that want the same core wait for the first, instead of all compiling it.
        with FileLock(library.with_suffix(".lock")):
            if not library.exists():
                with TemporaryDirectory() as scratch, replacing(library) as output:
                    _translate(make(), Path(scratch), traceable)
                    _compile(compiler, harness, Path(scratch), output)
    return ctypes.CDLL(str(library))


def _compiler() -> str:
    for name in [os.environ["CXX"]] if "CXX" in os.environ else ["c++", "g++", "clang++"]:
        if path := shutil.which(name):
            return path
    raise ToolError(
        "the rtl engine needs a C++ compiler, and none was found: "
        "install g++ (on Windows, in WSL), or use --engine model"
    )


def _translate(component: "Component", folder: Path, traceable: bool) -> None:
    from pllonn.hdl.backend.netlist import keep_repeated, rtlil

    text = rtlil(component, "top")
    (folder / "design.il").write_text(text)
    script = ["read_rtlil design.il", "hierarchy -top top", *keep_repeated(text)]
    script += ["proc -norom", "flatten"]
    if not traceable:
        # No harness reads a core's `outputs`, and thousands of them would take most of the time.
        script += ["delete -output top/outputs", "opt_expr -keepdc", "opt_clean -purge"]
    script.append(f"write_cxxrtl -noflatten -g{4 if traceable else 1} design.cc")
    tools.run_yosys("; ".join(script), folder)
    source = folder / "design.cc"
    source.write_text(cxxrtl_tuning.tuned(source.read_text()))


def _compile(compiler: str, harness: Path, folder: Path, output: Path) -> None:
    runtime = tools.share_folder() / "include/backends/cxxrtl/runtime"
    # Wide values are loops over words. Unrolling those is worth more than all of -O2.
    flags = ["-std=c++17", "-O1", "-fpeel-loops", "-DNDEBUG", "-w"]
    flags += ["-shared", "-fPIC", "-fvisibility=hidden"]
    command = [compiler, *flags, f"-I{runtime}", f"-I{folder}", str(harness), "-o", str(output)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise ToolError(
            f"{compiler} could not compile the gateware (--engine model needs no compiler): "
            f"{done.stderr.strip()[-400:]}"
        )
