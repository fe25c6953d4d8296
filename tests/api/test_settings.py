import pickle
from dataclasses import replace

import numpy as np
import pytest

from pllonn import Anneal, Design, PllonnError, Settings, Spread, open_engine, run

HELD = {"detune": Spread(-0.02, 0.02), "periods": 400}


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Settings(ticks=32.5), "ticks must be a whole number"),
        (lambda: Settings(seed=float("nan")), "seed must be a whole number"),
        (lambda: Settings(kp=float("nan")), "kp must be from"),
        (lambda: Settings(detector="pfd", both_edges=True), "only the slip-free"),
        (lambda: Settings(correction="sampled", divide=20), "at least 40 ticks"),
        (lambda: Anneal(1, restarts=1.5), "restarts must be a whole number"),
        (lambda: Design(1), "neurons must be from 2"),
        (lambda: Design(8, array="parallel", fold=2), "fold must be from 1 to 1"),
        (lambda: run(np.eye(2, dtype=int), [[1, 1]], Settings(ki=1e-9)), "ki is too fine"),
        (lambda: run(np.eye(2, dtype=int), [[1, 1]], Settings(delay=20000)), "too long for taps"),
    ],
)
def test_what_cannot_work_is_refused(make, cause):
    with pytest.raises(PllonnError, match=cause):
        make()


def test_default_gains_follow_the_ticks_however_the_settings_are_made():
    made = [
        Settings(ticks=72, **HELD),
        Settings.preset(ticks=72, **HELD),
        replace(Settings(**HELD), ticks=72),
        replace(pickle.loads(pickle.dumps(Settings())), ticks=72, **HELD),
    ]
    for settings in made:
        assert (settings.kp, settings.ki) == (3 / 4, 1 / 4)
        assert settings.leak == pytest.approx(0.051, abs=1e-4)


def test_gains_that_are_given_stay_even_if_they_equal_a_default():
    for given in (Settings(ki=1 / 16), replace(Settings(), ki=1 / 16), Settings(ki=Settings().ki)):
        assert replace(given, ticks=72, **HELD).ki == 1 / 16
    presets = [Settings.preset(name, ticks=72, **HELD) for name in ("fast", "paper")]
    assert [(settings.ki, settings.leak) for settings in presets] == [(0, 1 / 8), (0.003, 1 / 8)]


@pytest.mark.parametrize("changes", [{}, {"ticks": 16}, {"leak": 1}, HELD])
def test_the_multiplier_brings_its_loop_however_it_is_asked_for(changes):
    settings = Settings(detector="multiplier", **changes)
    assert settings == Settings.preset(detector="multiplier", **changes)
    assert settings == replace(Settings(**changes), detector="multiplier")
    assert (settings.ticks, settings.kp, settings.timeout) == (changes.get("ticks", 100), 0, 400)


@pytest.mark.parametrize("ticks", [16, 20, 32, 48, 64, 128, 256])
def test_the_default_gains_fit_the_lean_build(ticks):
    with open_engine("model", build="lean") as engine:
        runs = run(np.ones((3, 3), int), [[1, 1, -1]], Settings(ticks=ticks), engine=engine)
    assert runs.locked.all() and not [note for note in runs.notes if "rounded" in note]


def test_whole_numbers_may_come_from_numpy():
    assert repr(Design(np.int64(8), lag=4.0)) == repr(Design(8))


def test_a_timeout_is_refused_where_it_would_be_ignored(cli):
    assert "exactly 400 periods" in cli.error("verify", "--preset", "paper", "--timeout", 5)


@pytest.mark.parametrize(("ticks", "notes"), [(32, 1), (256, 0)])
def test_coarse_steps_in_a_range_of_delays_are_reported(ticks, notes):
    settings = Settings(ticks=ticks, ki=0, leak=0, delay=Spread(0, 15))
    assert len(run(np.eye(2, dtype=int), [[1, 1]], settings).notes) == notes


@pytest.mark.parametrize("option", [("--port", "COM1"), ("--baud", 9600), ("--vcd", "run.vcd")])
def test_the_model_refuses_other_engines_options(cli, option):
    assert "--engine" in cli.error("recall", "net.npz", "probe.png", *option)
