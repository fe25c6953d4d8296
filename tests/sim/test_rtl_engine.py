"""The compiled gateware: its cache, its traces, and what its registers refuse."""

import re
from contextlib import closing

import numpy as np
import pytest

from pllonn import Design, Network, Settings, flip, open_engine, random_patterns, run, train
from pllonn.boards.driver import Driver
from pllonn.bus import pack_bits
from pllonn.hdl.core import Core
from pllonn.program import plan
from pllonn.registers import Command, Status, checksum, core_registers
from pllonn.sim import cxxrtl
from pllonn.sim.cxxrtl.bus import CompiledBus
from pllonn.sim.cxxrtl.deposit import DepositingDriver
from pllonn.sim.rtl import RtlEngine
from pllonn.sim.scoreboard import compare

pytestmark = pytest.mark.slow

CHOICES = {"build": "lean", "fold": 5, "columns": 2}
DESIGN = Design(23, **CHOICES)
REGISTERS = core_registers(DESIGN)


def program(seed=0, **changes):
    rng = np.random.default_rng(seed)
    weights, probes = rng.integers(-15, 16, (23, 23)), rng.choice([-1, 1], (2, 23))
    return plan(weights, probes, Settings(**{"periods": 3} | changes), DESIGN)


@pytest.fixture
def bus():
    with CompiledBus(repr(DESIGN), lambda: Core(DESIGN)) as bus:
        yield bus


def status_after(bus, *operations):
    return Status(int(bus.transact([*operations, REGISTERS["status"].read()])[-1][0]))


def command(flag):
    return REGISTERS["command"].write(flag)


@pytest.mark.parametrize("driver", [Driver, DepositingDriver])
def test_uploaded_and_deposited_weights_both_equal_the_model(bus, driver):
    driver = driver(bus)
    assert [compare(driver, program(seed)) for seed in (1, 2)] == [2 * 96] * 2


def test_a_core_refuses_to_start_without_weights(bus):
    assert status_after(bus, command(Command.START)) == Status.REFUSED


@pytest.mark.parametrize(
    ("lost", "error", "wanted"), [(0, 0, Status.LOADED), (1, 0, Status(0)), (0, 1, Status(0))]
)
def test_only_a_whole_and_unharmed_upload_counts(bus, lost, error, wanted):
    Driver(bus).load(program())
    words = pack_bits(program(1).weights.T, 5).ravel()[lost:]
    upload = command(Command.UPLOAD), REGISTERS["weights"].write(words)
    commit = REGISTERS["commit"].write(checksum(words) ^ error)
    assert status_after(bus, *upload, commit) & Status.LOADED == wanted


def test_weights_written_during_a_run_are_dropped(bus):
    driver, job = Driver(bus), program(periods=1000)
    driver.load(job)
    bus.transact([*driver.prepare(job, 0), command(Command.START)])
    refused = status_after(bus, command(Command.UPLOAD))
    assert refused & (Status.BUSY | Status.REFUSED) == Status.BUSY | Status.REFUSED
    bus.transact([REGISTERS["weights"].write(np.zeros(50, np.uint32))])
    # The driver stops the run, finds its weights still loaded, and does not send them again.
    assert compare(driver, program()) == 2 * 96


def test_recalls_equal_the_models_and_count_clocks():
    network = train(random_patterns(2, 23, 0), rule="projection")
    probes = flip(network.patterns, 0.1, 0)
    with open_engine("rtl", **CHOICES) as rtl, open_engine("model", **CHOICES) as model:
        found, wanted = (run(network.weights, probes, engine=engine) for engine in (rtl, model))
    for name in ("patterns", "locked", "periods", "phases", "frequencies"):
        assert np.array_equal(getattr(found, name), getattr(wanted, name))
    assert np.array_equal(found.patterns, network.patterns)
    beats = -(-network.neurons // DESIGN.lanes)
    assert (found.clocks > found.periods * 32 * beats).all()


def test_a_cached_core_needs_no_tools(bus, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(cxxrtl.tools, "run_yosys", None)
    with closing(RtlEngine()) as engine:
        assert engine.driver(DESIGN).design == DESIGN


@pytest.fixture
def pair(tmp_path):
    Network.from_weights([[0, 1], [1, 0]]).save(tmp_path / "pair.npz")
    np.save(tmp_path / "probe.npy", [[1, 1]])
    return "recall", tmp_path / "pair.npz", tmp_path / "probe.npy", "--engine", "rtl"


def test_without_a_compiler_the_model_is_suggested(cli, pair, tmp_path, monkeypatch):
    monkeypatch.setenv("PLLONN_CACHE", str(tmp_path))
    monkeypatch.setenv("PATH", "")
    assert re.fullmatch(r".*C\+\+ compiler.*--engine model\n", cli.error(*pair))


def test_a_trace_shows_the_oscillators_and_the_lock_flag(cli, pair, tmp_path):
    cli(*pair, "--build", "lean", "--periods", 3, "--vcd", tmp_path / "run.vcd")
    trace = (tmp_path / "run.vcd").read_text()
    outputs, locked = (
        re.escape(re.search(rf"\$var \w+ \d+ (\S+) {name} ", trace)[1])
        for name in ("outputs", "locked")
    )
    levels = re.findall(rf"^b([01]+) {outputs}$", trace, re.MULTILINE)
    assert levels.count("11") == 4  # At the start, and once in each period.
    assert re.findall(rf"^([01]){locked}$", trace, re.MULTILINE) == ["0", "1"]
