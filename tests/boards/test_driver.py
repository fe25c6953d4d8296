"""The driver sends only what has changed, and stays right whatever happens to the core."""

from dataclasses import astuple, replace

import numpy as np
import pytest
from scipy import sparse

from pllonn import (
    Command,
    DeviceError,
    Driver,
    InputError,
    ModelEngine,
    Settings,
    Spread,
    core_registers,
    plan,
)
from pllonn.boards.link_bus import LinkBus
from pllonn.boards.standalone import free_run
from pllonn.bus import Write
from pllonn.hdl.synapses import ArrayKind
from pllonn.program.anneal import plan_anneal
from pllonn.scripts.benchmarks.link import PAPER_CORE
from pllonn.sim.emulator import CLOCK_HZ, EmulatedBoard

pytestmark = pytest.mark.slow

REGISTERS = core_registers(PAPER_CORE)
_RNG = np.random.default_rng(0)
NETWORKS = [_RNG.integers(-15, 16, (size, size)) for size in (20, 20, 7)]
NETWORKS.append(sparse.csr_array(NETWORKS[0] * (NETWORKS[1] > 0)))
PROBES = _RNG.choice([-1, 1], (3, 20))
DETUNED = Settings(periods=2, delay=Spread(0, 90), detune=Spread(-0.05, 0.05))


class Wire:
    """A bus that hides resets, as a memory-mapped one does, and can fail after some operations."""

    def __init__(self):
        self._board, self.failure = EmulatedBoard.of(PAPER_CORE), None
        self.reset()

    def reset(self):
        self._board.run(1, reset=True)
        self.link, self.written, self.trips = LinkBus(self._board), [], 0

    def transact(self, operations):
        if self.failure:
            (share, error), self.failure = self.failure, None
            self.link.transact(operations[: int(share * len(operations))])
            raise error
        self.trips += 1
        for write in (each for each in operations if isinstance(each, Write)):
            self.written += [name_of(write.address + k) for k in range(len(write.words))]
        return self.link.transact(operations)


def name_of(address):
    return next(r.name for r in REGISTERS if 0 <= address - r.address < (r.words or 1))


@pytest.fixture
def wire():
    return Wire()


def job(settings=DETUNED, weights=NETWORKS[0], **options):
    program = plan(weights, PROBES[:1, : weights.shape[0]], settings, PAPER_CORE, **options)
    return replace(program, record_state=False)


def check(driver, program):
    found = replace(driver.execute(program), clocks=None)
    np.testing.assert_equal(astuple(found), astuple(ModelEngine().execute(program)))


def extra_writes(wire, driver, program):
    """Beyond those that every job makes, in its one round trip."""
    wire.written, wire.trips = [], 0
    check(driver, program)
    assert wire.trips == 1
    for name in ("mode", "tick_limit", "pace", "probe", *["command"] * 3):
        wire.written.remove(name)
    return sorted(name for name in wire.written if name != "state_word")


def test_a_job_sends_only_what_differs_from_the_last(wire, monkeypatch):
    driver, held = Driver(wire), np.arange(20) < 3
    check(driver, job(held=held))
    monkeypatch.setattr(ArrayKind, "upload", None)
    assert extra_writes(wire, driver, job(weights=NETWORKS[0].copy(), held=held)) == []
    assert extra_writes(wire, driver, job(held=~held)) == ["hold"]
    assert extra_writes(wire, driver, job(replace(DETUNED, jitter=2))) == ["jitter"]
    check(driver, job(Settings(periods=2)))
    one_late = Settings(periods=2, delay=[0] * 9 + [45] + [0] * 10)
    assert extra_writes(wire, driver, job(one_late)) == ["trim"]


def test_what_is_forgotten_is_sent_again(wire):
    driver = Driver(wire)
    check(driver, job())
    driver.forget("probe", "seed", "tick_limit", "delay", "detune")
    assert extra_writes(wire, driver, job()) == ["seed"] + ["trim"] * 40
    driver.forget()
    assert extra_writes(wire, driver, job()).count("weights") == 80
    with pytest.raises(InputError, match="not 'delays'"):
        driver.forget("delays")


def test_weights_that_were_changed_in_place_are_sent_again(wire):
    driver = Driver(wire)
    for weights in (NETWORKS[0].copy(), NETWORKS[3].copy()):
        for _ in range(2):
            check(driver, replace(job(weights=weights), record_state=True))
            weights *= -1


OWN_WRITES = {
    "registers": [REGISTERS["start_phase"].write([77, 5000, 100])],
    "trims": [REGISTERS["state_word"].write(1), REGISTERS["trim"].write([900] * 9, 3)],
    "hold": [REGISTERS["hold"].write(0x5A5A5)],
    "upload": [
        REGISTERS["command"].write(Command.UPLOAD),
        REGISTERS["weights"].write([0] * 80),
        REGISTERS["commit"].write(0),
    ],
}


@pytest.mark.parametrize("what", OWN_WRITES)
def test_a_users_own_writes_are_undone_and_nothing_else_is_sent(wire, what):
    driver, program = Driver(wire), replace(job(held=PROBES[1] > 0), record_state=True)
    check(driver, program)
    driver.transact(OWN_WRITES[what])
    assert ("weights" in extra_writes(wire, driver, program)) == (what == "upload")


def random_job(rng):
    """From few choices, so that a job often shares some things with the one before."""

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    weights = pick(NETWORKS[0], *NETWORKS)
    size, seed = weights.shape[0], pick(0, 1)
    if rng.random() < 0.2:
        schedule = {"gain": 3000, "pull": 2**20, "pull_step": 2**15, "ticks": 20}
        biases, seeds = pick(0, 3 * PROBES[0, :size]), np.uint32([seed])
        return plan_anneal(weights, biases, PAPER_CORE, seeds=seeds, restarts=2, **schedule)
    settings = pick(Settings(periods=2), Settings(timeout=3, jitter=3), DETUNED, DETUNED)
    return plan(
        weights,
        PROBES[pick([0], [0], [1, 2]), :size],
        replace(settings, seed=seed),
        PAPER_CORE,
        pick(None, np.arange(size) * 17.0),
        held=pick(None, PROBES[1, :size] > 0, PROBES[2, :size] > 0),
    )


def nothing(wire, driver, rng):
    pass


def reset(wire, driver, rng):
    wire.reset()


def failure(wire, driver, rng):
    wire.failure = rng.random(), rng.choice([DeviceError, KeyboardInterrupt])
    with pytest.raises((DeviceError, KeyboardInterrupt)):
        driver.execute(random_job(rng))


def button(wire, driver, rng):
    wire.link.transact(free_run(job(), clock_hz=CLOCK_HZ, tick_hz=1000))


def another_driver(wire, driver, rng):
    check(Driver(wire), random_job(rng))


@pytest.mark.parametrize("event", [nothing, reset, failure, button, another_driver])
def test_a_sequence_of_jobs_equals_the_model_whatever_comes_between(wire, event):
    driver, rng = Driver(wire), np.random.default_rng(1)
    for _ in range(16 if event is nothing else 5):
        check(driver, program := random_job(rng))
        event(wire, driver, rng)
        check(driver, program)
