"""Trials on chip, against the same trials on the model."""

from dataclasses import replace

import numpy as np
import pytest

from pllonn import Design, Driver, Settings, Spread, evaluate, open_engine, sweep, train
from pllonn.boards.cores import Blueprint
from pllonn.boards.link_bus import LinkBus
from pllonn.bus import Read
from pllonn.errors import DeviceError, InputError
from pllonn.lab.trials import score
from pllonn.patterns import random_patterns
from pllonn.program.trials import ANSWER_WORDS, trial_registers
from pllonn.sim.cxxrtl.bus import CompiledBus
from pllonn.sim.emulator import EmulatedBoard
from pllonn.sim.emulator.link_faults import FaultyLine, Unplugged

pytestmark = pytest.mark.slow

LAB = Blueprint(Design(70, build="lab", fold=9, columns=1), trials=2)
SMALL = Blueprint(Design(12, build="lab", fold=6), trials=3)
ROUGH = {"delay": Spread(0, 340), "detune": Spread(-0.02, 0.02)}


class CountingBus:
    def __init__(self, bus):
        self.bus, self.read = bus, 0

    def transact(self, operations):
        self.read += sum(each.count for each in operations if isinstance(each, Read))
        return self.bus.transact(operations)


def memory(neurons, patterns=3):
    return train(random_patterns(patterns, neurons, neurons), rule="hebb")


@pytest.fixture(scope="module")
def bus():
    with CompiledBus(LAB.key(), LAB.make) as compiled:
        yield CountingBus(compiled)


@pytest.fixture(scope="module")
def driver(bus):
    return Driver(bus)


def require_like_the_model(engine, network, settings, *, flip, trials, **design):
    """Gives the evaluation, which must have been made on chip."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Driver, "execute", lambda *_: pytest.fail("the host made a run"))
        found = evaluate(network, settings, flip=flip, trials=trials, engine=engine)
        scored = score(network, settings, flip=flip, trials=trials, engine=engine)
    with open_engine("model", **design) as model:
        wanted = evaluate(network, settings, flip=flip, trials=trials, engine=model)
        assert scored == score(network, settings, flip=flip, trials=trials, engine=model)
    assert found.recalls.runs.agrees_with(wanted.recalls.runs).all()
    assert (found.score, found.baselines) == (wanted.score, wanted.baselines)
    assert (found.recalls.runs.clocks > 0).all()
    return found


@pytest.mark.parametrize(
    ("neurons", "flip", "settings"),
    [
        (70, 0.35, Settings(seed=2**62 + 5, timeout=6, **ROUGH)),
        (70, 0.3, Settings(periods=9, seed=1, **ROUGH)),
        (64, 0.5, Settings(periods=2.5, delay=Spread(10, 200), correction="off")),
        (33, 0.3, Settings(periods=8, detune=Spread(-0.25, 0.2), delay=45)),
        (32, 0.4, Settings.preset("fast", timeout=4)),
        (5, 0, Settings(detune=(0.01, 0, 0, -0.02, 0.1), delay=Spread(0, 90), timeout=4)),
    ],
)
def test_every_trial_ends_as_on_the_model(driver, neurons, flip, settings):
    found = require_like_the_model(driver, memory(neurons), settings, flip=flip, trials=24)
    stored = found.network.patterns[found.truths]
    assert ((found.recalls.probes != stored).sum(axis=1) == round(flip * neurons)).all()
    if flip in (0.35, 0.4):
        assert 0 < found.score.right < 24


def test_a_lock_after_many_ticks_keeps_its_high_bits(driver):
    settings = Settings(ticks=1000, kp=0.02, ki=0, timeout=40)
    found = require_like_the_model(driver, memory(6, 1), settings, flip=0.2, trials=1)
    assert found.recalls.runs.settled[0] * settings.ticks > 2**14


def test_wrong_answers_that_overflow_their_buffer_all_come_back(driver):
    found = require_like_the_model(driver, memory(70), Settings(timeout=1), flip=0.5, trials=360)
    assert (360 - found.score.right) * 3 > ANSWER_WORDS


@pytest.mark.parametrize("timeout", [1, 7], ids=["most fail", "all lock"])
def test_a_sweep_reads_a_byte_for_a_trial_and_two_more_if_it_fails(bus, driver, timeout):
    before = bus.read
    found = score(memory(20, 1), Settings(timeout=timeout), flip=0.1, trials=600, engine=driver)
    # Verdicts for an eighth of the trials are read unasked.
    octets = 600 + 2 * max(600 - found.correct, 600 // 8)
    assert octets <= 4 * (bus.read - before) < octets + 80


def test_locks_on_both_sides_of_what_a_byte_holds_keep_their_ticks(driver):
    settings = Settings(ticks=132, timeout=6, detune=ROUGH["detune"])
    found = require_like_the_model(driver, memory(16), settings, flip=0.2, trials=151)
    ticks = np.rint(found.recalls.runs.settled * settings.ticks)
    assert {255, 256} <= set(ticks[found.recalls.are(found.truths)])


def test_ordinary_jobs_may_follow_trials_and_cut_them_short(driver):
    network, settings = memory(40), Settings(**ROUGH)
    probes, registers = network.patterns[:1], trial_registers(driver.design)
    wanted = network.recall(probes, settings).runs
    for _ in range(2):
        assert network.recall(probes, settings, engine=driver).runs.agrees_with(wanted).all()
        score(network, settings, trials=3, engine=driver)
    # As if a host had been killed during a long batch.
    driver.transact([registers["trials"].write(500), registers["trial_start"].write(1)])
    assert driver.transact([registers["trial_busy"].read()])[0] == 1
    assert network.recall(probes, settings, engine=driver).runs.agrees_with(wanted).all()
    assert driver.transact([registers["trial_busy"].read(2)])[0].tolist() == [0, 0]


def test_a_core_that_makes_no_trials_is_reported(driver, monkeypatch):
    values = type(driver._shadow).set
    monkeypatch.setattr(
        type(driver._shadow), "set", lambda self, **k: values(self, **k | {"trials": 0})
    )
    with pytest.raises(DeviceError, match="made no trials"):
        score(memory(20), Settings(), trials=3, engine=driver)


@pytest.mark.parametrize(
    ("design", "settings"),
    [
        ({}, Settings(periods=6, jitter=12, correction="sampled", **ROUGH)),
        ({"build": "lean", "array": "parallel"}, Settings(periods=6)),
        (
            {"build": "multiplier"},
            Settings(detector="multiplier", periods=80, detune=Spread(-0.2, 0.2)),
        ),
    ],
    ids=["full", "lean", "multiplier"],
)
def test_the_rtl_engine_makes_trials_on_chip(design, settings):
    with open_engine("rtl", **design) as rtl:
        require_like_the_model(rtl, memory(6), settings, flip=0.2, trials=6, **design)


def test_weights_that_were_trained_for_their_wires_are_tried_on_chip():
    delays = np.random.default_rng(0).uniform(0, 200, (8, 8))
    network = train(random_patterns(3, 8, 0), delay=delays)
    with open_engine("rtl") as rtl:
        require_like_the_model(rtl, network, Settings(periods=12), flip=0.2, trials=6)


def test_trials_on_chip_say_that_weights_are_on_other_wires(driver):
    delays = np.random.default_rng(0).uniform(0, 200, (8, 8))
    network = train(random_patterns(2, 8, 0), delay=delays)
    settings = Settings(delay=45, correction="calibrated", timeout=2)
    found = require_like_the_model(driver, network, settings, flip=0.2, trials=2)
    assert "other wires" in found.score.notes[0]


def test_a_point_that_the_core_cannot_run_is_refused_before_any_trial(driver, monkeypatch):
    monkeypatch.setattr(Driver, "run_trials", lambda *_: pytest.fail("a trial was made"))
    with pytest.raises(InputError, match="--tap-depth 256"):
        sweep(memory(8), {"delay": [0, 2000]}, trials=2, engine=driver)


def test_a_board_without_the_block_gives_the_same_table():
    network, vary = memory(12), {"flip": [0.1, 0.4]}
    wanted = sweep(network, vary, Settings(**ROUGH), trials=4, workers=1).rows
    driver = Driver(LinkBus(EmulatedBoard.of(replace(SMALL, trials=0))), name="model")
    assert not driver.has_trials
    assert sweep(network, vary, Settings(**ROUGH), trials=4, engine=driver).rows == wanted


def test_faults_on_the_link_change_no_count():
    network, vary = memory(12), {"flip": [0.1, 0.4], "periods": [4, 6]}
    settings, board = Settings(**ROUGH), EmulatedBoard.of(SMALL)
    wanted = sweep(network, vary, settings, trials=30, workers=1).rows
    clean = FaultyLine(board, gap=np.inf, seed=0)
    clean.cut_after = plenty = 10**6
    sweep(network, vary, settings, trials=30, engine=Driver(LinkBus(clean, first_tag=10**4)))
    line, sent = FaultyLine(board, gap=300, seed=0), plenty - clean.cut_after
    for cut_after in (sent * percent // 100 for percent in (40, 60, 80, 95)):
        line.cut_after = cut_after
        with pytest.raises(Unplugged):
            sweep(
                network,
                vary,
                settings,
                trials=30,
                engine=Driver(LinkBus(line, first_tag=cut_after)),
            )
    driver = Driver(LinkBus(line, first_tag=0), name="model")
    assert sweep(network, vary, settings, trials=30, engine=driver).rows == wanted
    require_like_the_model(driver, network, settings, flip=0.4, trials=30)
    assert line.faults.total() > 40
