"""What is installed, and which layer may import which."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import pllonn

ROOT = Path(__file__).parents[1]
FOLDERS = ("hdl", "sim", "boards", "scripts")


def imported_with(statement):
    script = f"import sys; {statement}; print(*sys.modules)"
    return subprocess.check_output([sys.executable, "-c", script], text=True).split()


def test_every_public_name_exists():
    assert [name for name in pllonn.__all__ if not hasattr(pllonn, name)] == []
    assert not hasattr(pllonn, "no_such_name")


def test_help_needs_no_heavy_library():
    assert not {"numpy", "amaranth"} & set(imported_with("import pllonn.scripts.cli"))


def test_the_models_know_nothing_of_the_gateware():
    modules = imported_with("import pllonn.sim.model, pllonn.sim.orthogonal.model, pllonn.network")
    assert [name for name in modules if name.startswith(("amaranth", "pllonn.hdl"))] == []


@pytest.mark.parametrize(
    ("folder", "banned"),
    [("hdl", ("sim", "boards", "scripts")), ("boards", ("sim", "scripts")), ("sim", ("scripts",))],
)
def test_imports_go_one_way(folder, banned):
    wrong = [
        f"{file.name}: {node.module}"
        for file in (ROOT / folder).rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.ImportFrom)
        and node.module.startswith(tuple(f"pllonn.{name}" for name in banned))
    ]
    assert wrong == []
