"""What importing the package gives, and costs."""

import subprocess
import sys

import pllonn


def imported_with(statement):
    script = f"import sys; {statement}; print(*sys.modules)"
    return subprocess.check_output([sys.executable, "-c", script], text=True).split()


def test_every_public_name_exists():
    assert [name for name in pllonn.__all__ if not hasattr(pllonn, name)] == []
    assert not hasattr(pllonn, "no_such_name")


def test_help_needs_no_heavy_library():
    assert not {"numpy", "amaranth"} & set(imported_with("import pllonn.scripts.cli"))
