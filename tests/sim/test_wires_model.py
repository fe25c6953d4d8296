"""Delays on wires, as planned and as the model runs them."""

import re
import tracemalloc
from dataclasses import astuple, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from pllonn import Design, InputError, Settings, run, train
from pllonn.patterns import flip, random_patterns
from pllonn.program import plan
from pllonn.program.choice import wanted_design
from pllonn.program.wiring import wire_list
from pllonn.sim.model import ModelEngine
from pllonn.sim.model.wires import DelayedSums, crossings

NETWORK = train(random_patterns(4, 60, 0), rule="projection")
PROBES = flip(np.tile(NETWORK.patterns, (5, 1)), 0.1, 0)


def ring(neurons):
    forward = sparse.eye_array(neurons, k=1, dtype=int) + sparse.eye_array(neurons, k=1 - neurons)
    return (forward + forward.T).astype(int).tocsr()


@given(st.integers(0, 2**32), st.sampled_from([3, 30_000]))
def test_each_wire_brings_its_own_past(seed, limit):
    rng = np.random.default_rng(seed)
    weights, delays = rng.integers(-limit, limit, (5, 5)), rng.integers(7, size=(5, 5))
    outputs = rng.random((20, 2, 5)) < 0.5
    sums = DelayedSums(wire_list(weights), delays[weights != 0], outputs[0])
    for tick in range(20):
        past = outputs[np.maximum(tick - delays, 0), :, np.arange(5)]
        plain = np.einsum("ij,ijr->ri", weights, np.where(past, 1, -1))
        assert sums.push(outputs[tick]).tolist() == plain.tolist()


def test_calibration_finds_where_half_of_the_weight_has_arrived():
    weights = np.array([[0, 1, -5, 1], [2, 0, 1, 1], [0, 0, 0, 0], [-1, 1, 3, 0]])
    ticks = np.array([[0, 0, 6, 9], [0, 0, 4, 4], [9, 9, 9, 9], [7, 2, 3, 0]])
    settings = Settings(ticks=36, delay=ticks * 10)
    program = plan(weights, np.ones((1, 4)), settings, wanted_design(weights, settings))
    assert (crossings(program) + program.trims["delay"]).tolist() == [[6, 0, 0, 3]]


@pytest.mark.parametrize("correction", ["calibrated", "off"])
def test_equal_wires_are_a_delay_for_each_neuron(correction):
    each, wires = (Settings(delay=d, correction=correction) for d in (80, np.full((60, 60), 80)))
    records = []
    for settings, engine in ((each, ModelEngine()), (wires, ModelEngine(array="wires"))):
        design = engine.core_for(wanted_design(NETWORK.weights, settings))
        records.append(engine.execute(plan(NETWORK.weights, PROBES, settings, design)))
    assert records[0].lock_ticks.any()
    np.testing.assert_equal(*map(astuple, records))


@pytest.mark.parametrize(("low", "high"), [(0, 30), (200, 250)])
def test_the_lock_flag_gives_whole_patterns_through_uneven_wires(low, high):
    delays = np.random.default_rng(0).uniform(low, high, (60, 60))
    recalls = NETWORK.recall(PROBES, Settings(delay=delays))
    assert recalls.recalled.all()


def test_runs_that_lock_early_leave_the_others_as_they_were():
    settings = Settings(delay=np.random.default_rng(1).uniform(0, 80, (60, 60)), timeout=12)
    together = run(NETWORK.weights, PROBES[:8], settings)
    assert len(set(together.periods)) > 2
    for index, probe in enumerate(PROBES[:8]):
        assert run(NETWORK.weights, probe, settings).phases.tolist() == [
            together.phases[index].tolist()
        ]


def test_a_large_network_is_never_made_dense():
    weights = ring(20_000)
    delays = weights * 1.0
    delays.data[:] = np.random.default_rng(0).uniform(0, 45, delays.nnz)
    tracemalloc.start()
    runs = run(weights, np.ones(20_000), Settings(delay=delays, periods=2))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert runs.design.array == "wires"
    assert peak < 20_000**2 / 8


def test_a_core_holds_every_delay_below_its_depth():
    weights, settings = np.ones((2, 2), int), Settings(delay=[[345, 345], [0, 345]])
    program = plan(weights, [[1, 1]], settings, Design(2, array="wires", tap_depth=32))
    assert program.wire_delays.tolist() == [0, 0, 0, 31]


def star(neurons):
    weights = np.zeros((neurons, neurons), int)
    weights[::8] = 1
    return weights


@pytest.mark.parametrize(
    ("weights", "delay", "core", "cause"),
    [
        (NETWORK.weights, 500, Design(60), "one delay for each neuron"),
        (NETWORK.weights, 500, Design(60, array="wires"), "too long"),
        (NETWORK.weights, 90, Design(60, array="wires", build="lean"), "lacks: delay taps"),
        (NETWORK.weights, 0, Design(60, array="wires", wires=100), "wires, the core 100"),
        (star(64), 0, Design(64, array="wires", wires=512), "unevenly spread"),
        (ring(5000), 0, Design(60), "5000 neurons"),
    ],
)
def test_a_refusal_names_a_core_that_can(weights, delay, core, cause):
    delays = np.random.default_rng(0).uniform(0, delay, weights.shape) if delay else 0
    job = weights, np.ones((1, weights.shape[0])), Settings(delay=delays)
    with pytest.raises(InputError, match=cause) as refusal:
        plan(*job, core)
    options = re.findall(r"--([\w-]+) (\w+)", str(refusal.value).partition("`")[2])
    fields = {name.replace("-", "_"): int(x) if x.isdigit() else x for name, x in options}
    assert plan(*job, Design(**fields)).design.array == "wires"


@pytest.mark.slow
@pytest.mark.parametrize(("neurons", "fold"), [(20_000, 0), (10_000, 313), (1000, 0), (100, 0)])
def test_irregular_graphs_fit_a_core_with_just_their_wires(neurons, fold):
    networkx = pytest.importorskip("networkx")
    core = Design(neurons, 2, "lean", "wires", fold=fold, wires=4 * neurons)
    for graph in (
        networkx.gnm_random_graph(neurons, 2 * neurons, seed=0),
        networkx.barabasi_albert_graph(neurons, 2, seed=0),
    ):
        weights = networkx.to_scipy_sparse_array(graph, dtype=int)
        assert plan(weights, np.ones((1, neurons)), Settings(), core).design == core


def test_a_job_sizes_the_wires_array_that_is_asked_for():
    weights = np.ones((300, 300), int)
    runs = run(weights, np.ones(300), engine=ModelEngine(array="wires"))
    assert replace(runs.design, fold=0) == Design(300, array="wires", wires=90_000)
