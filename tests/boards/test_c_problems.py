"""What the C header makes of a problem: the weights that it sends, and the schedule."""

import ctypes
import itertools
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from firmware import ERROR, ISING, MAXCUT, QUBO, Firmware, Recorder, Schedule
from hypothesis import given
from hypothesis import strategies as st

from pllonn import Design, ModelEngine
from pllonn.bus import pack_bits, unpack_bits
from pllonn.hdl.synapses import array_kind
from pllonn.optimise.jobs import plan_job
from pllonn.optimise.problems import as_graph, as_qubo
from pllonn.program.anneal import plan_anneal
from pllonn.state import TRIM_WORDS

DESIGNS = {
    "matrix": Design(9, build="ising"),
    "wires": Design(9, array="wires", fold=3),
    "wide": Design(9, 16, "ising", max_sum_bits=32),
    "narrow": Design(9, build="ising", max_sum_bits=6, array="wires", wires=1, fold=3),
    "large": Design(100, 8, "ising", max_sum_bits=16),
}


@pytest.fixture(scope="module")
def firmwares(tmp_path_factory):
    return {name: Firmware(tmp_path_factory.mktemp(name), d) for name, d in DESIGNS.items()}


def upload(firmware, kind, weights, linear=None, **options):
    firmware.bus, schedule = Recorder(firmware.core), Schedule()
    problem = firmware.problem(kind, weights, linear, **options)
    return firmware.upload_problem(problem, ctypes.byref(schedule)), schedule


def sent(firmware, nodes):
    """The matrix and the biases that a core with a dense array has been given."""
    design, bus = firmware.core.design, firmware.bus
    columns = np.uint32(bus.upload).reshape(design.neurons, -1)
    bits = unpack_bits(columns, design.neurons * design.weight_bits)
    worth = 1 << np.arange(design.weight_bits)
    worth[-1] *= -1
    weights = (bits.reshape(design.neurons, design.neurons, -1) @ worth).T
    assert not weights[nodes:].any() and not weights[:, nodes:].any()
    return weights[:nodes, :nodes], np.array(list(bus.trims[TRIM_WORDS["bias"]].values()))


def random_problem(kind, nodes, most, seed):
    rng = np.random.default_rng(seed)
    weights = rng.integers(-most, most + 1, (nodes, nodes)) * (rng.random((nodes, nodes)) < 0.6)
    if kind == MAXCUT:
        return np.triu(weights) + np.triu(weights, 1).T * (seed % 2), None
    return weights, rng.integers(-most, most + 1, nodes) * (seed % 2)


def values(kind, weights, linear, bits):
    spins = 2 * bits - 1
    if kind == MAXCUT:
        return np.einsum("ij,rij->r", np.triu(weights), bits[:, :, None] != bits[:, None])
    if kind == QUBO:
        return np.einsum("ri,ij,rj->r", bits, weights, bits) + bits @ linear
    return np.einsum("ri,ij,rj->r", spins, weights, spins) + 2 * spins @ linear


PROBLEMS = st.sampled_from([MAXCUT, QUBO, ISING]), st.integers(2, 7), st.integers(0, 10**6)


@given(*PROBLEMS, st.sampled_from([("matrix", 3), ("wide", 3), ("wide", 16000)]))
def test_the_cores_score_orders_states_exactly_as_the_problem_does(
    firmwares, kind, nodes, seed, case
):
    firmware, (weights, linear) = firmwares[case[0]], random_problem(kind, nodes, case[1], seed)
    error, schedule = upload(firmware, kind, weights, linear)
    assert (error, schedule.rounded, schedule.nodes) == (0, 0, nodes)
    bits = np.array(list(itertools.product((0, 1), repeat=nodes)))
    wanted, scores = (
        values(kind, weights, linear, bits),
        values(ISING, *sent(firmware, nodes), bits),
    )
    gains = (wanted - wanted[0]) * (-1 if kind == QUBO else 1)
    scores -= scores[0]
    assert (gains * np.ptp(scores) == scores * np.ptp(gains)).all()
    assert scores.any() == gains.any()


@given(*PROBLEMS, st.sampled_from(["matrix", "wires"]))
def test_an_answers_value_is_exact(firmwares, kind, nodes, seed, name):
    firmware, (weights, linear) = firmwares[name], random_problem(kind, nodes, 32767, seed)
    linear = None if linear is None else linear << 16
    bits = np.random.default_rng(seed).integers(2, size=(1, nodes))
    firmware.library.onn_value.restype = ctypes.c_int64
    found = firmware.library.onn_value(
        firmware.problem(kind, weights, linear), pack_bits(bits[0]).ctypes
    )
    assert found == values(kind, weights, linear, bits)[0]


@given(*PROBLEMS, st.sampled_from([3, 900]))
def test_wires_get_what_a_matrix_gets(firmwares, kind, nodes, seed, most):
    weights, linear = random_problem(kind, nodes, most, seed)
    # With no entry that rounds to 0, or on the diagonal, the Python driver has the same wires.
    weights = np.triu(np.sign(weights) * np.maximum(abs(weights), most // 2), 1)
    dense, wired = firmwares["matrix"], firmwares["wires"]
    (_, wanted), (error, found) = (upload(each, kind, weights, linear) for each in (dense, wired))
    assert (error, bytes(found)) == (0, bytes(wanted))
    job = {"gain": 1, "pull": 0, "pull_step": 0, "ticks": 1, "seeds": np.uint32([0])}
    program = plan_anneal(*sent(dense, nodes), wired.core.design, **job)
    assert wired.bus.upload == array_kind(program.design).upload(program).tolist()
    assert wired.bus.trims[TRIM_WORDS["bias"]] == dense.bus.trims[TRIM_WORDS["bias"]]


@given(st.integers(0, 10**6), st.sampled_from(["matrix", "wide"]), st.sampled_from([1, 2**16]))
def test_large_terms_are_rounded_to_fit(firmwares, seed, name, scale):
    firmware, (weights, linear) = firmwares[name], random_problem(ISING, 9, 32767, seed | 1)
    design = firmware.core.design
    error, schedule = upload(firmware, ISING, weights, linear * scale)
    if name == "matrix" and scale > 1:
        assert (error, firmware.bus.writes) == (ERROR["TOO_LARGE"], 0)
        return
    assert error == 0
    found, biases = sent(firmware, 9)
    assert (abs(found).sum(1) + abs(biases)).max() <= design.sum_limit
    exact = np.append((weights + weights.T) * (1 - np.eye(9)), 2 * linear * scale)
    found = np.append(found, biases)
    errors = found - exact * (found @ exact) / (exact @ exact)
    assert abs(errors).max() < 1 and schedule.rounded == (abs(errors).max() > 1e-6)
    assert abs(found[:81]).max() >= 7


@pytest.mark.parametrize(
    ("name", "kind", "weights", "options", "error"),
    [
        ("matrix", MAXCUT, [[0, 1], [2, 0]], {}, "INVALID"),
        ("matrix", MAXCUT, [[0, 1], [1, 0]], {"linear": [1, 1]}, "INVALID"),
        ("matrix", 3, [[0, 1], [1, 0]], {}, "INVALID"),
        ("matrix", QUBO, [[1]], {}, "INVALID"),
        ("matrix", QUBO, np.ones((10, 10)), {}, "TOO_LARGE"),
        ("narrow", MAXCUT, np.triu(np.arange(81).reshape(9, 9) % 4 + 12), {}, "TOO_LARGE"),
        ("wires", QUBO, np.ones((2, 2)), {"lists": ([0, 2, 4], [1, 0, 0, 1])}, "INVALID"),
        ("wires", QUBO, np.ones((2, 2)), {"lists": ([0, 2, 4], [0, 2, 0, 1])}, "INVALID"),
        ("wires", QUBO, np.ones((2, 2)), {"lists": ([0, 2, 3], [0, 1, 1])}, "INVALID"),
        ("wires", QUBO, np.ones((2, 2)), {"lists": ([0, 2, 1], [0, 1, 1])}, "INVALID"),
    ],
)
def test_a_bad_problem_is_refused_unwritten(firmwares, name, kind, weights, options, error):
    found, schedule = upload(firmwares[name], kind, weights, **options)
    assert found == ERROR[error]
    assert firmwares[name].start_anneal(ctypes.byref(schedule)) == ERROR["INVALID"]
    assert firmwares[name].bus.writes == 0


def instances():
    rng = np.random.default_rng(0)

    def edges(graph, *weights):
        matrix = nx.to_numpy_array(graph, dtype=int)
        return np.triu(matrix * rng.choice(weights or [1], matrix.shape))

    return {
        "dense": (MAXCUT, edges(nx.gnp_random_graph(60, 0.5, 0))),
        "signed": (MAXCUT, edges(nx.complete_graph(50), -1, 1)),
        "weighted": (MAXCUT, edges(nx.gnp_random_graph(50, 0.3, 0), *range(1, 11))),
        "cubic": (MAXCUT, edges(nx.random_regular_graph(3, 80, 0))),
        "hubs": (MAXCUT, edges(nx.barabasi_albert_graph(80, 2, 0))),
        "torus": (MAXCUT, edges(nx.grid_2d_graph(8, 8, True), -1, 1)),
        "random": (QUBO, np.triu(rng.integers(-100, 101, (40, 40)))),
        "packing": (QUBO, 2 * edges(nx.gnp_random_graph(40, 0.2, 0)) - np.eye(40, dtype=int)),
    }


@pytest.mark.slow
@pytest.mark.parametrize("name", instances())
def test_the_schedule_does_about_as_well_as_pllonns_own(firmwares, name):
    (kind, weights), firmware = instances()[name], firmwares["large"]
    _, schedule = upload(firmware, kind, weights)
    problem = as_qubo(weights) if kind == QUBO else as_graph(weights + weights.T)
    theirs = plan_job(problem.ising(), ModelEngine(), runs=256).program
    fall = schedule.first_pull - schedule.last_pull << 16
    ours = plan_anneal(
        *sent(firmware, len(weights)),
        replace(firmware.core.design, neurons=len(weights)),
        gain=schedule.gain,
        pull=schedule.first_pull << 16,
        pull_step=fall // schedule.periods,
        ticks=schedule.periods + 6,
        seeds=theirs.seeds,
    )
    answers = (ModelEngine().execute(program).answers * 1 for program in (ours, theirs))
    found = np.array([values(kind, weights, np.zeros(len(weights)), bits) for bits in answers])
    hits = (found == (found.min() if kind == QUBO else found.max())).sum(axis=1)
    assert hits[0] > hits[1] / 2
    assert 0.8 < ours.stops[-1] / theirs.stops[-1] < 1.25
