"""No command lets an output replace an input or another output."""

import re
from itertools import permutations, product
from pathlib import Path

import click
import pytest

from pllonn.scripts.cli import COMMANDS, main
from pllonn.scripts.options.paths import Output

WRITES = re.compile(r"--(output|plot|vcd|save)\b|(?i:\b(write|draw|trace)\b)")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("other").touch()


def parameters(name):
    return main.get_command(None, name).params


def is_path(parameter):
    kind = parameter.type
    named = "FILE" in (parameter.metavar or "")
    return named or isinstance(kind, click.Path) or getattr(kind, "func", None) is Path


def paths(name):
    """A command's inputs, and its outputs."""
    found = list(filter(is_path, parameters(name)))
    outputs = [parameter for parameter in found if isinstance(parameter.type, Output)]
    return [parameter for parameter in found if parameter not in outputs], outputs


def line(name, given):
    """A command line with these values, and any value for the rest that it needs."""
    words = [name]
    for parameter in parameters(name):
        argument = isinstance(parameter, click.Argument)
        if parameter in given or parameter.required or argument:
            filler = "new" if isinstance(parameter.type, Output) else "other"
            value = given.get(parameter, getattr(parameter.type, "choices", [filler])[0])
            words += [value] if argument else [parameter.opts[0], value]
    return words


def written(output):
    """A value for an output, and a file that the command would then write."""
    if not output.type.holds:
        return "out/file.png", Path("out/file.png")
    return "out", Path("out", output.type.holds[0].replace("*", "file"))


@pytest.mark.parametrize("name", COMMANDS)
def test_every_path_that_is_written_is_declared_an_output(name):
    inputs, _ = paths(name)
    described = [f"{each.opts} {getattr(each, 'help', '')}" for each in inputs]
    assert not list(filter(WRITES.search, described))


@pytest.mark.parametrize("name", COMMANDS)
def test_no_output_replaces_an_input_under_any_name(cli, name):
    Path("out").mkdir()
    Path("link").symlink_to("out")
    for source, output in product(*paths(name)):
        value, file = written(output)
        file.write_text("kept")
        for alias in (file, Path("link", file.name), file.absolute()):
            if getattr(source.type, "file_okay", True):
                assert "is an input" in cli.error(*line(name, {source: alias, output: value}))
        assert file.read_text() == "kept"


@pytest.mark.parametrize("name", COMMANDS)
def test_no_two_outputs_share_a_file(cli, name):
    for one, other in permutations(paths(name)[1], 2):
        value, file = written(one)
        if not other.type.holds:
            assert "file of its own" in cli.error(*line(name, {one: value, other: file}))


def test_files_in_an_input_folder_and_behind_its_links_are_inputs(cli):
    Path("probes/deep").mkdir(parents=True)
    for name in ("probes/deep/a.png", "real.png"):
        Path(name).write_text("kept")
    Path("probes/deep/b.png").symlink_to("../../real.png")
    Path("probes/loop").symlink_to(".")
    for output in ("probes/deep/a.png", "real.png"):
        assert "is an input" in cli.error("recall", "other", "probes", "--plot", output)


def test_one_plot_cannot_be_asked_for_twice(cli):
    message = cli.error("recall", "other", "other", "--plot", "a.png", "--plot", "./x/../a.png")
    assert "file of its own" in message


def test_a_network_may_be_trained_again_into_its_patterns_folder(cli):
    Path("patterns").mkdir()
    Path("patterns/a.txt").write_text("#..#\n.##.\n")
    for _ in range(2):
        assert cli.json("train", "patterns", "-o", "patterns/net.npz")["names"] == ["a"]
