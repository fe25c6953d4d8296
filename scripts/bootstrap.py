"""Set up a fresh checkout, then run the demo or the tests: ``bootstrap.py demo|test [ARGS]``.

Needs only the standard library. Python packages go in ``.venv``. A missing C++ compiler, or
Icarus Verilog, Verilator or make for the tests, comes from the system's package manager. So does a
RISC-V compiler, where that is apt; elsewhere its tests are skipped unless you install it.
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BIN = ROOT / ".venv" / "bin"
LEAST_PYTHON = (3, 11)
RISCV_GCC = "riscv64-unknown-elf-gcc"

# For each package manager: the commands that install, and the packages that hold a program, where
# they do not just have its name.
MANAGERS = {
    "apt-get": (
        [["update", "-qq"], ["install", "-qq", "-y", "--no-install-recommends"]],
        # cocotb loads Python into Icarus as a shared library, which Debian packages apart.
        {
            "c++": ["g++"],
            "iverilog": ["iverilog", "libpython3-dev"],
            RISCV_GCC: ["gcc-riscv64-unknown-elf"],
        },
    ),
    "dnf": ([["install", "-y"]], {"c++": ["gcc-c++"]}),
    "pacman": ([["-S", "--needed", "--noconfirm"]], {"c++": ["gcc"]}),
}


def call(*command: str | Path) -> None:
    print("+", *command, file=sys.stderr, flush=True)
    if code := subprocess.call(command, cwd=ROOT, stdout=sys.stderr):
        sys.exit(f"Set-up stopped: that command ended with status {code}.")


def install_programs(programs: list[str]) -> None:
    missing = [program for program in programs if not shutil.which(program)]
    if not missing:
        return
    manager = next(filter(shutil.which, MANAGERS), None)
    sudo = ["sudo"] if os.geteuid() else []
    if manager is None or (sudo and not shutil.which("sudo")):
        sys.exit(f"Install {' and '.join(missing)} (conda-forge needs no root), then try again.")
    (*preparations, install), packages = MANAGERS[manager]
    for arguments in preparations:
        call(*sudo, manager, *arguments)
    names = [name for program in missing for name in packages.get(program, [program])]
    call(*sudo, manager, *install, *names)


def install_packages(requirement: str) -> None:
    recipe = requirement.encode() + (ROOT / "pyproject.toml").read_bytes()
    stamp = BIN.parent / f"installed-{hashlib.sha256(recipe).hexdigest()[:16]}"
    if stamp.exists():
        return
    if not (BIN / "pip").exists():
        call(sys.executable, "-m", "venv", BIN.parent)
    call(BIN / "pip", "install", "--quiet", "--disable-pip-version-check", "-e", requirement)
    stamp.touch()


def main(job: str = "", *arguments: str) -> None:
    if sys.version_info < LEAST_PYTHON:
        sys.exit("pllonn needs Python {}.{} or later.".format(*LEAST_PYTHON))
    if sys.platform == "win32":
        sys.exit("This script needs Linux or macOS: on Windows, run it in WSL.")
    if job == "demo":
        install_programs(["c++"])
        install_packages(".")
        command = ["pllonn", "demo"]
    elif job == "test":
        riscv = [RISCV_GCC] if shutil.which("apt-get") else []
        install_programs(["c++", "iverilog", "verilator", "make", *riscv])
        install_packages(".[dev]")
        os.chdir(ROOT)
        # The tests already take every core.
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        command = ["pytest", "--numprocesses=auto"]
        if not any(BIN.parent.glob("lib/*/site-packages/cocotb")):
            print("cocotb needs Python 3.14 or earlier, so its tests are skipped.", file=sys.stderr)
            os.environ["PYTHONPATH"] = str(ROOT / "tests" / "support")
            command += ["-p", "without_cocotb"]
    else:
        sys.exit(__doc__)
    os.environ["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    os.execvp(command[0], [*command, *arguments])


if __name__ == "__main__":
    main(*sys.argv[1:])
