import subprocess
import sys

import pytest

from pllonn.atomic import replacing
from pllonn.errors import InputError


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (target := tmp_path / "kept.txt").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(target) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_folder_that_cannot_be_made_is_reported_by_the_users_path(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"file/out\.csv: cannot be written"):
        replacing(tmp_path / "file" / "out.csv").__enter__()


WRITER = """
import sys
from pllonn.atomic import replacing
with replacing(sys.argv[1]) as scratch:
    scratch.write_text("half")
    print(flush=True)
    sys.stdin.read()
"""


@pytest.mark.parametrize("killed", [True, False])
def test_the_next_write_removes_a_partial_file_only_if_its_writer_is_dead(cli, tmp_path, killed):
    (source := tmp_path / "in.csv").write_text("a,b\n1,2\n")
    command = [sys.executable, "-c", WRITER, tmp_path / "slow.csv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        if killed:
            writer.kill()
            writer.wait()
        cli("filter", source, "-o", tmp_path / "out.csv")
    names = {path.name for path in tmp_path.iterdir()}
    assert names == {"in.csv", "out.csv"} | (set() if killed else {"slow.csv"})


@pytest.mark.slow
@pytest.mark.parametrize("name", ["out.csv", "out.wav"])
def test_a_failed_write_names_the_file(tmp_path, name):
    (tmp_path / "in.csv").write_text("a,b\n" + "1,2\n" * 2000)
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))"
    program = f"{limit}; from pllonn.scripts.cli import main; main()"
    command = [sys.executable, "-Bc", program, "filter", "in.csv", "-o", name, "--rate", "10"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.stderr.startswith(f"Error: {name}: ")
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_a_private_file_stays_private(cli, tmp_path):
    (source := tmp_path / "in.csv").write_text("a,b\n1,2\n")
    (target := tmp_path / "out.csv").touch(0o600)
    cli("filter", source, "-o", target)
    assert target.stat().st_mode & 0o777 == 0o600
