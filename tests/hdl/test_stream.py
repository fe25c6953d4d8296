"""`pllonn export --stream`."""

import numpy as np
import pytest
from stream_bench import FAST, STORED

from pllonn import Anneal, Design, InputError, RtlEngine, Settings, export, random_patterns, train
from pllonn.scripts.benchmarks.support.clock_counts import standard_job
from pllonn.scripts.benchmarks.support.streamed import clocks_between_answers
from pllonn.sim.icarus import run_bench


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments",
    ["--neurons 35 --fold 7 --bus wishbone", "--neurons 72 --fold 9 --columns 1"],
    ids=["in flip-flops", "in RAM"],
)
def test_answers_equal_the_models_under_stalls(cli, tmp_path, arguments):
    cli(
        "export", *arguments.split(), "--build", "lean", "--stream", "--name", "onn", "-o", tmp_path
    )
    run_bench([tmp_path / "onn.v"], "onn", "stream_bench", tmp_path, test_filter="uploaded")


@pytest.mark.slow
def test_a_preloaded_core_streams_from_reset(tmp_path):
    program = STORED.plan(STORED.patterns, FAST, Design(6))
    files = export(program, tmp_path, name="onn", stream=True)
    run_bench([files.verilog], "onn", "stream_bench", tmp_path, test_filter="preloaded")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--filter 2", "the filter core does not recall"),
        ("--neurons 4 --build ising", "the ising build does not recall"),
        ("--neurons 4100 --array wires --wires 8200 --build lean", "at most 4,096 neurons"),
    ],
)
def test_a_core_that_cannot_stream_is_refused(cli, tmp_path, arguments, message):
    assert message in cli.error("export", *arguments.split(), "--stream", "-o", tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_a_run_that_needs_more_than_a_probe_is_refused(cli, tmp_path):
    train(random_patterns(2, 8, 0), hidden=4).save(tmp_path / "hidden.npz")
    assert "hidden neurons" in cli.error(
        "export", tmp_path / "hidden.npz", "--stream", "-o", tmp_path
    )
    masked = np.ma.masked_array(STORED.patterns, [[1, 0, 0, 0, 0, 0]])
    with pytest.raises(InputError, match="unknown or held pixels"):
        export(STORED.plan(masked, FAST, Design(6)), tmp_path, stream=True)
    with pytest.raises(InputError, match="these settings anneal"):
        export(Design(6), tmp_path, stream=True, settings=Settings(anneal=Anneal(1), periods=4))


@pytest.mark.slow
def test_the_stream_adds_five_clocks_to_a_run():
    job, choices = standard_job(40, 12, 0), {"build": "lean", "fold": 10}
    with RtlEngine(**choices) as engine:
        runs = job.network.recall(job.probes, Settings.preset("fast"), engine=engine).runs
    streamed = clocks_between_answers(Design(40, **choices), job, "fast")
    assert streamed == pytest.approx(runs.clocks[1:].mean() + 5)
