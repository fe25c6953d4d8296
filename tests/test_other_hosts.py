"""Windows and Python 3.15, as far as this host can stand in for them."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from pllonn.scripts import bootstrap

TESTS = Path(__file__).parent
WITHOUT_POSIX = """
import os, sys
# These have code of their own for Windows, which cannot run here.
import filelock, numpy, serial.tools.list_ports, subprocess
sys.modules.update(dict.fromkeys(["fcntl", "termios", "tty", "pty", "resource"]))
del os.openpty, os.uname
from pllonn.scripts.cli import COMMANDS, main
for name in COMMANDS:
    main.get_command(None, name)
main()
"""


@pytest.mark.slow
@pytest.mark.parametrize("command", ["emulate --neurons 2", "verify --filter 2 --engine rtl"])
def test_without_posix_or_a_compiler_wsl_is_suggested(tmp_path, monkeypatch, command):
    monkeypatch.setenv("PLLONN_CACHE", str(tmp_path))
    monkeypatch.setenv("PATH", "")
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_POSIX, *command.split()], capture_output=True, text=True
    )
    assert done.stderr.startswith("Error: "), done.stderr
    assert "WSL" in done.stderr


def test_set_up_on_windows_suggests_wsl(monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="WSL"):
        patch.setattr(bootstrap, "install_programs", None)
        patch.setattr(sys, "platform", "win32")
        bootstrap.main("demo")


@pytest.mark.parametrize(("python", "wanted"), [("3.14", True), ("3.15", False)])
def test_cocotb_is_asked_for_only_where_it_installs(python, wanted):
    project = tomllib.loads((TESTS.parent / "pyproject.toml").read_text())["project"]
    lines = [line for extra in project["optional-dependencies"].values() for line in extra]
    markers = [Requirement(line).marker for line in lines if line.startswith("cocotb")]
    assert {m is None or m.evaluate({"python_version": python}) for m in markers} == {wanted}


@pytest.mark.slow
def test_verify_without_cocotb_says_what_to_do(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "cocotb_tools.runner", None)
    assert "Python 3.14 or earlier, or use --engine rtl" in cli.error("verify", "--filter", 2)


def test_without_cocotb_its_tests_are_skipped_and_no_others(tmp_path, monkeypatch):
    (tmp_path / "test_bench.py").write_text("import cocotb_absent")
    (tmp_path / "test_rest.py").write_text(
        "def test_late(): import cocotb_absent\ndef test_wrong(): assert 0\ndef test_right(): pass"
    )
    monkeypatch.setenv("PYTHONPATH", str(TESTS / "support"))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    command = [sys.executable, "-m", "pytest", "-p", "without_cocotb"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "1 failed, 1 passed, 2 skipped" in done.stdout
