"""The real cores on the emulated board: from the command line down to the UART's bits."""

import json
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest

from pllonn.boards.driver import Driver
from pllonn.boards.link_bus import LinkBus
from pllonn.boards.standalone import free_run
from pllonn.design import Design
from pllonn.engines import open_engine
from pllonn.errors import DeviceError
from pllonn.glyphs import five_and_seven, letters
from pllonn.hdl.synapses import array_kind
from pllonn.network import train
from pllonn.patterns import flip, random_patterns
from pllonn.program import plan
from pllonn.registers import Command, Status, core_registers
from pllonn.scripts.benchmarks.link import sessions_under_faults
from pllonn.settings import Settings, Spread
from pllonn.sim.emulator import CLOCK_HZ, EmulatedBoard, quick_to_emulate
from pllonn.sim.emulator.link_faults import FaultyLine, Unplugged

pytestmark = pytest.mark.slow

PAPER = train(five_and_seven(), rule="hebb")
PAPER_CORE, LETTERS_CORE = quick_to_emulate(neurons=20), quick_to_emulate(neurons=100)


@contextmanager
def emulate(*arguments):
    """Run `pllonn emulate` as a user would, and give the first line that it prints."""
    script = "from pllonn.scripts.cli import main; main()"
    command = [sys.executable, "-c", script, "emulate", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()
        assert process.stdout.read() == ""
    assert process.returncode == 0


@pytest.fixture(scope="module")
def port():
    with emulate("--neurons", 20) as path:
        yield path


def test_letters_through_emulate_are_the_models(cli, tmp_path):
    network = train(letters(), rule="projection")
    network.save(tmp_path / "letters.npz")
    probes = flip(network.patterns, 0.15, 0)
    with emulate(tmp_path / "letters.npz", "--json") as line:
        announced = json.loads(line)
        with open_engine("board", port=announced["port"]) as board:
            found = network.recall(probes, engine=board)
        assert cli.json("demo", "--engine", "board", "--port", announced["port"])["equals_model"]
    assert Design(**announced["design"]) == LETTERS_CORE
    assert found.runs.agrees_with(network.recall(probes).runs).all()
    assert found.indices.tolist() == list(range(10))


@pytest.mark.parametrize(
    "changes",
    [{"delay": 7.2}, {"delay": Spread(0, 30)}, {"delay": Spread(0, 30), "correction": "sampled"}],
    ids=["uniform", "random", "sampled"],
)
def test_the_papers_delay_experiments_are_the_models(port, changes):
    job = flip(PAPER.patterns[0], 0.1, 0), Settings.preset("paper", **changes)
    with open_engine("board", port=port) as board:
        found = PAPER.recall(*job, engine=board, trace_every=100).runs
    wanted = PAPER.recall(*job, trace_every=100).runs
    assert found.agrees_with(wanted).all() and found.notes == wanted.notes
    np.testing.assert_equal(vars(found.trace), vars(wanted.trace))


def test_verify_checks_a_board_with_a_smaller_network(cli, port, tmp_path):
    train(random_patterns(1, 6, 0), rule="hebb").save(tmp_path / "small.npz")
    arguments = "--engine", "board", "--port", port, "--preset", "fast", "--periods", 1
    report = cli.json("verify", tmp_path / "small.npz", *arguments)
    assert (report["equal"], report["ticks"]) == (True, Settings.preset("fast").ticks)


def without_engine(report):
    """What must not depend on the engine."""
    if isinstance(report, dict):
        own = ("clock", "seconds", "engine", "design", "core")
        return {k: without_engine(v) for k, v in report.items() if not any(w in k for w in own)}
    return list(map(without_engine, report)) if isinstance(report, list) else report


@pytest.mark.parametrize(
    "line",
    [
        "recall ../net.npz ../probe.npy --delay 0..30",
        "evaluate ../net.npz --trials 3",
        "analyze ../net.npz --delay 0..30 --trials 1 --periods 4",
        "sweep ../net.npz --vary spread=0,30 --trials 2 -o out",
        "experiment fig13 -o out",
        "maxcut ../graph.txt --periods 8 --runs 2 --weight-bits 5",
        "qubo ../qubo.npy --periods 8 --runs 2 --weight-bits 5",
    ],
    ids=lambda line: line.split()[0],
)
def test_each_command_gives_on_a_board_what_it_gives_on_the_model(
    cli, port, tmp_path, monkeypatch, line
):
    network = train(random_patterns(1, 8, 0), rule="hebb")
    network.save(tmp_path / "net.npz")
    np.save(tmp_path / "probe.npy", flip(network.patterns, 0.15, 0))
    np.save(tmp_path / "qubo.npy", [[-3, 2, 0], [0, -1, 2], [0, 0, -2]])
    (tmp_path / "graph.txt").write_text("4 4\n1 2 5\n2 3 -7\n3 4 2\n1 4 1\n")
    reports = []
    for engine, options in {"model": ["--build", "full"], "board": ["--port", port]}.items():
        (tmp_path / engine).mkdir()
        monkeypatch.chdir(tmp_path / engine)
        reports.append(without_engine(cli.json(*line.split(), "--engine", engine, *options)))
    assert reports[0]
    assert reports[0] == reports[1]


def test_the_filter_core_through_emulate_matches_as_the_model_does(cli, tmp_path):
    files = tmp_path / "signal.csv", tmp_path / "digits.csv"
    np.savetxt(files[0], [0, 3, 1, 4, 1, 5, 9, 2, 6, 0])
    np.savetxt(files[1], [3, 1, 4, 1, 5, 9, 2, 6])
    with emulate("--filter", 8) as port:
        found = cli.json("match", *files, "--engine", "board", "--port", port)["matches"]
    assert len(found) == 1
    assert found == cli.json("match", *files)["matches"]


def test_a_network_that_does_not_fit_is_refused(cli, port, tmp_path):
    train(random_patterns(1, 21, 0), rule="hebb").save(tmp_path / "large.npz")
    message = cli.error("verify", tmp_path / "large.npz", "--engine", "board", "--port", port)
    assert "the network has 21 neurons, the core 20" in message


def test_a_missing_port_is_one_line(cli, tmp_path):
    PAPER.save(tmp_path / "paper.npz")
    arguments = "--engine", "board", "--port", tmp_path / "ttyUSB9"
    (line,) = cli.error("verify", tmp_path / "paper.npz", *arguments).splitlines()
    assert "ttyUSB9: no such port" in line


def test_recalls_under_faults_are_the_models():
    tally = sessions_under_faults(PAPER_CORE, faults=30, baud_error=0.02, seed=1)
    assert tally["right"] > 0
    assert tally["wrong"] == 0


def test_no_run_uses_an_upload_that_was_cut_off():
    board, registers = EmulatedBoard.of(LETTERS_CORE), core_registers(LETTERS_CORE)
    network = train(letters(), rule="projection")
    line = FaultyLine(board, gap=np.inf, seed=0)
    driver, line.cut_after = Driver(LinkBus(line)), 1500
    with pytest.raises(Unplugged):
        network.recall(network.patterns[0], engine=driver)
    bus = LinkBus(board)
    [status] = bus.transact([registers["command"].write(Command.START), registers["status"].read()])
    assert status[0] & (Status.BUSY | Status.LOADED | Status.REFUSED) == Status.REFUSED
    probe = flip(network.patterns[3], 0.1, 0)
    assert network.recall(probe, engine=Driver(bus), detail=False)[0].match == "D"


@pytest.mark.parametrize("design", [PAPER_CORE, LETTERS_CORE], ids=["paper", "letters"])
def test_a_free_run_puts_the_models_edges_on_the_pins_at_the_fastest_tick_rate(design):
    network = train(random_patterns(2, design.neurons, 0), rule="projection")
    probe, settings = flip(network.patterns[:1], 0.3, 0), Settings(periods=5)
    program, pace = (
        plan(network.weights, probe, settings, design),
        array_kind(design).slowest_tick(),
    )
    board, scope = EmulatedBoard.of(design), []
    driver = Driver(LinkBus(board))
    driver.load(program)
    driver.transact(driver.prepare(program, 0))
    run = board.run
    board.run = lambda clocks: scope.append(pins := run(clocks)) or pins
    driver.transact(free_run(program, clock_hz=CLOCK_HZ, tick_hz=CLOCK_HZ // pace))
    assert board.run(6 * settings.ticks * pace).leds[-1] & 1

    levels = np.concatenate([pins.scope for pins in scope])
    turns = network.recall(probe, settings, trace_every=1 / settings.ticks).runs.trace.turns[0]
    for neuron, wanted in enumerate(turns.T[:8] % 1 < 0.5):
        # The rate holds from the second tick: the first waits for the array's first sums. A pin
        # that starts high has an edge even before that.
        early = int(wanted[0]) + int(wanted[0] != wanted[1])
        edges = np.flatnonzero(np.diff(levels >> neuron & 1))[early:]
        gaps = np.diff(np.flatnonzero(np.diff(wanted[1:])))
        assert len(gaps) > 6
        assert np.diff(edges)[: len(gaps)].tolist() == (gaps * pace).tolist()


def test_a_host_takes_over_from_one_that_left_a_run_going():
    board, registers = EmulatedBoard.of(PAPER_CORE), core_registers(PAPER_CORE)
    first = Driver(LinkBus(board))
    PAPER.recall(PAPER.patterns[1], Settings(periods=1), engine=first)
    first.transact(
        [registers["tick_limit"].write(10**9), registers["command"].write(Command.START)]
    )
    probe = flip(PAPER.patterns[0], 0.1, 0)
    found = PAPER.recall(probe, engine=Driver(LinkBus(board)))
    assert found.runs.agrees_with(PAPER.recall(probe).runs).all()
    board.run(1, reset=True)
    with pytest.raises(DeviceError, match="was reset"):
        PAPER.recall(probe, engine=first)
