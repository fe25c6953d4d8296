"""The fold and the trial block that `pllonn build` chooses, with no tools run."""

import pytest

from pllonn.boards.flow import BuildReport, DoesNotFit, building
from pllonn.boards.resources.parts import Resources
from pllonn.boards.resources.sizing import estimate


@pytest.fixture
def tried(monkeypatch):
    """The cores that reach the tools. Each takes a quarter more LUTs than its estimate."""
    cores = []

    def build_top(make_top, board, folder, **options):
        cores.append(core := make_top.args[0])
        guess = estimate(core.design, board.part.family, linked=True, trials=core.trials)
        used = Resources(int(1.25 * guess.luts), 0, guess.brams, 0)
        if used.beyond(board.part.usable):
            raise DoesNotFit(board, used, "its LUTs are too many to place")
        return BuildReport(board.name, 10, used=used)

    monkeypatch.setattr(building, "build_top", build_top)
    return cores


@pytest.fixture
def build(tmp_path):
    return lambda board, neurons, *options: (
        *("build", "--board", board, "--neurons", neurons, "--build", "lean", "-o", tmp_path),
        *options,
    )


def test_a_part_with_room_gets_the_block(cli, build, tried):
    assert cli.json(*build("ulx3s-85f", 100))["trial_cores"] == 1
    assert cli.json(*build("ulx3s-85f", 100, "--trial-cores", 0))["trial_cores"] == 0
    assert len(tried) == 2


def test_a_chosen_fold_that_does_not_fit_gives_way_to_a_larger_one(cli, build, tried):
    report = cli.json(*build("tang-nano-9k", 35))
    first, second = (core.design.fold for core in tried)
    assert first < second == report["design"]["fold"]


def test_a_block_that_was_not_asked_for_gives_way(cli, build, tried):
    report = cli.json(*build("arty-a7-35", 168, "--fold", 4))
    assert [core.trials for core in tried] == [1, 0]
    assert (report["trial_cores"], report["design"]["fold"]) == (0, 4)


def test_what_was_asked_for_is_tried_once(cli, build, tried):
    options = "--fold", 12, "--columns", 1, "--trial-cores", 1
    assert "try fewer --trial-cores" in cli.error(*build("ulx3s-12f", 60, *options))
    assert len(tried) == 1


def test_cores_that_barely_fit_get_the_fold_that_comes_nearest(cli, build, tried):
    cli.invoke(*build("ulx3s-25f", 100, "--trial-cores", 3))
    assert tried[0].design.fold > 20


def test_a_block_that_cannot_fit_is_refused_before_synthesis(cli, build, tried):
    assert "no room" in cli.error(*build("icebreaker", 15, "--trial-cores", 1))
    assert not tried
