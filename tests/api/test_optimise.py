import itertools
import math
from contextlib import closing

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse

from pllonn import train
from pllonn.design import Design
from pllonn.errors import InputError
from pllonn.files.graphs import read_graph, read_qubo
from pllonn.optimise.solve import maxcut, qubo
from pllonn.sim.model import ModelEngine
from pllonn.sim.rtl import RtlEngine


def squares(elements):
    return st.integers(1, 8).flatmap(lambda n: arrays(float, (n, n), elements=elements))


def all_values(matrix):
    bits = np.array(list(itertools.product((0, 1), repeat=len(matrix))))
    return np.einsum("ri,ij,rj->r", bits, matrix, bits)


def largest_cut(upper):
    both = upper + upper.T
    return all_values(np.diag(both.sum(axis=1)) - both).max()


def random_graph(nodes, seed, weights=(-3, -1, 0, 1, 2)):
    return np.triu(np.random.default_rng(seed).choice(weights, (nodes, nodes)), 1)


@given(squares(st.integers(-20, 20)))
def test_maxcut_equals_brute_force(matrix):
    upper = np.triu(matrix, 1)
    found = maxcut(upper)
    assert found.cut == largest_cut(upper)
    assert found.cut == upper[np.not_equal.outer(found.side, found.side)].sum()


@pytest.mark.slow
@given(squares(st.integers(-200, 200).map(lambda tenths: tenths / 10)), st.booleans())
def test_qubo_equals_brute_force(matrix, maximise):
    found, values = qubo(matrix, maximise=maximise), all_values(matrix)
    assert found.value == pytest.approx(values.max() if maximise else values.min())
    assert found.value == pytest.approx(found.x @ matrix @ found.x)
    assert found.search.rounding == 0


def test_every_kind_of_input_gives_the_same_cut_and_is_left_alone():
    upper = random_graph(12, 0)
    both = upper + upper.T + 3 * np.eye(12)
    kinds = [both, upper, upper.T.tolist(), sparse.csr_matrix(both), sparse.dok_array(upper)]
    kinds += [nx.from_numpy_array(both), nx.from_numpy_array(both, create_using=nx.DiGraph)]
    kinds.append(np.ma.masked_equal(np.where(both, both, 99), 99))
    before = both.copy()
    found = [maxcut(kind, runs=20) for kind in kinds]
    assert {(each.cut, *each.side) for each in found} == {(largest_cut(upper), *found[0].side)}
    assert (both == before).all() and (kinds[3].toarray() == before).all()


def test_labels_parallel_edges_and_isolated_nodes():
    graph = nx.MultiGraph([("a", "b"), ("b", "a"), ("b", "c", {"weight": -4})])
    graph.add_node("alone")
    found = maxcut(graph)
    side = dict(zip(found.labels, found.side, strict=True))
    assert (found.cut, side["a"], side["b"], side["c"]) == (2, 1, -1, -1)


def test_qubo_from_terms():
    found = qubo({("a", "a"): -1, ("b", "b"): -2, ("a", "b"): 4, ("c", "c"): -0.5})
    assert (found.value, list(found.labels), list(found.x)) == (-2.5, ["a", "b", "c"], [0, 1, 1])


@pytest.mark.parametrize(
    ("graph", "cut"),
    [
        (nx.complete_graph(40), 400),
        (nx.cycle_graph(51), 50),
        (nx.star_graph(60), 60),
        (nx.grid_2d_graph(8, 8), 112),
        (nx.empty_graph(5), 0),
    ],
)
def test_graphs_whose_cut_is_known(graph, cut):
    assert maxcut(graph, runs=40).cut == cut


def test_lone_edges_are_cut():
    pairs = nx.Graph([(node, node + 20) for node in range(20)])
    assert maxcut(pairs, runs=100).values.mean() > 19.5


def test_the_heavy_edges_of_a_sparse_graph_do_not_freeze_at_the_start():
    grid = np.triu(nx.to_numpy_array(nx.grid_2d_graph(10, 10)))
    grid *= 100 ** np.random.default_rng(0).random(grid.shape)
    assert maxcut(grid, runs=100).values.mean() > 0.97 * grid.sum()


def test_a_strong_penalty_does_not_trap_the_network():
    # Choose the best 4 of 40: a penalty on the count pushes every bit the same way.
    gains = np.random.default_rng(0).permutation(40) / 40
    found = qubo(2 * (np.ones((40, 40)) - 8 * np.eye(40)) - np.diag(gains), runs=30)
    assert found.x.sum() == 4
    assert np.median(found.values) < -32  # Only a count of 4 gets below this.


def test_heavy_edges_do_not_drown_the_light_ones():
    # Each heavy edge leads to a leaf, so it is always cut, and the rest is as it was.
    light = random_graph(14, 6)
    graph = nx.from_numpy_array(light)
    graph.add_weighted_edges_from((node, 14 + node, 1000) for node in range(4))
    found = maxcut(graph, runs=40)
    assert found.cut == 4000 + largest_cut(light)
    assert found.values.min() > 4000


@given(squares(st.floats(-1e100, 1e100)))
def test_weights_of_any_size_give_a_cut_that_is_as_reported(matrix):
    upper = np.triu(matrix, 1)
    found = maxcut(upper, runs=10)
    assert found.cut == math.fsum(upper[np.not_equal.outer(found.side, found.side)])
    assert largest_cut(upper) - found.cut <= 1e-3 * abs(upper).max()


@pytest.mark.parametrize(
    ("unit", "largest", "bits"), [(1, 1, 2), (1e6, 3, 3), (0.1, 100, 8), (1e-9, 1082, 12)]
)
def test_the_width_is_the_least_that_is_exact(unit, largest, bits):
    upper = random_graph(10, 1, weights=(-largest, 1, largest - 1, largest))
    found = maxcut(upper * unit, runs=30)
    assert (found.search.design.weight_bits, found.search.rounding) == (bits, 0)
    assert found.cut == pytest.approx(largest_cut(upper) * unit)


def test_rounding_is_reported_and_the_cut_is_the_original_graphs():
    upper = np.triu(np.random.default_rng(2).normal(size=(12, 12)), 1)
    found = maxcut(upper, engine=ModelEngine(weight_bits=4))
    assert "rounded to fit 4 bits" in found.notes[0]
    assert found.cut == pytest.approx(upper[np.not_equal.outer(found.side, found.side)].sum())


def test_the_seed_alone_decides_the_runs():
    graph = random_graph(60, 3)
    first, again, other = (maxcut(graph, runs=8, periods=10, seed=seed) for seed in (1, 1, 2))
    assert first.values.tolist() == again.values.tolist() != other.values.tolist()


@pytest.mark.parametrize("solve", [maxcut, qubo, lambda q, **o: qubo(q, maximise=True, **o)])
def test_the_history_ends_at_each_runs_value(solve):
    matrix = random_graph(30, 4) + np.diag(np.arange(30) % 5 - 2)
    traced, plain = (solve(matrix, runs=5, periods=20, trace=trace) for trace in (True, False))
    assert traced.history[:, -1] == pytest.approx(plain.values)
    assert (abs(np.diff(traced.history).sum(axis=1)) > 0).all()


@pytest.mark.parametrize("bits", [5, 9, 16])
def test_a_wider_core_gives_the_same_runs(bits):
    matrix, options = random_graph(40, 5) + np.diag(np.arange(40) - 20), {"runs": 8, "periods": 3}
    narrow, wide = qubo(matrix, **options), qubo(matrix, weight_bits=bits, **options)
    assert wide.search.design.weight_bits == bits > narrow.search.design.weight_bits
    assert wide.search.spins.tolist() == narrow.search.spins.tolist()
    assert len(set(wide.values)) > 1


@pytest.mark.slow
@pytest.mark.parametrize(
    "options", [{"restarts": 3}, {"trace": True}, {"restarts": 9, "target": -20}]
)
def test_a_larger_core_that_also_recalls_gives_the_models_answers(options):
    matrix, options = random_graph(17, 5, (-1, 0, 1)), {"runs": 4, "periods": 4} | options
    with closing(RtlEngine()) as engine:
        gateware = qubo(matrix, engine=engine.driver(Design(20)), **options)
    model = qubo(matrix, **options)
    assert (gateware.search.design.build, model.search.design.build) == ("full", "ising")
    assert gateware.search.spins.tolist() == model.search.spins.tolist()
    assert np.array_equal(gateware.history, model.history)
    assert len(np.unique(model.search.spins, axis=0)) > 1 and gateware.search.clocks.min() > 0


@pytest.mark.slow
def test_the_gateware_holds_a_large_bias_and_halts_at_a_target():
    matrix = random_graph(9, 7) + np.diag([-100_000, 100_000] + [1] * 7)
    least, options = all_values(matrix).min(), {"runs": 3, "periods": 300}
    with closing(RtlEngine()) as engine:
        whole = qubo(matrix, engine=engine, **options)
        halted = qubo(matrix, engine=engine, target=least, trace=True, **options)
    assert (whole.value, whole.search.rounding, halted.reached) == (least, 0, True)
    assert (whole.search.design.weight_bits, whole.search.design.sum_bits) == (3, 19)
    assert halted.search.clocks.sum() < whole.search.clocks.sum()
    assert (halted.history == qubo(matrix, target=least, trace=True, **options).history).all()


def test_a_problem_that_could_overflow_the_sums_is_refused():
    engine = ModelEngine(weight_bits=2, max_sum_bits=5)
    assert maxcut(nx.star_graph(15), engine=engine).cut == 15
    with pytest.raises(InputError, match="could reach 16, but the core's 5-bit sums"):
        maxcut(nx.star_graph(16), engine=engine)
    with pytest.raises(InputError, match="--max-sum-bits 9"):
        qubo([[100, 1], [0, 0]], engine=engine)


@pytest.mark.parametrize("unit", [1, 0.1, math.pi])
@pytest.mark.parametrize("maximise", [False, True])
def test_a_target_ends_the_search_only_once_it_is_met(unit, maximise):
    matrix = (random_graph(14, 8) + np.diag(np.arange(14) % 5 - 2)) * unit
    sign, values = 1 if maximise else -1, all_values(matrix)
    best = values.max() if maximise else values.min()
    met, missed = (qubo(matrix, maximise=maximise, target=best + k * sign / 100) for k in (0, 1))
    assert met.value == missed.value == pytest.approx(best)
    assert (met.reached, met.notes, missed.reached) == (True, (), False)
    assert len(met.values) <= 5 < len(missed.values) and "no run reached" in missed.notes[0]


def test_an_optimum_of_rounded_weights_is_a_target_that_ends_the_search():
    matrix = np.random.default_rng(0).normal(size=(10, 10))
    found = qubo(matrix, target=all_values(matrix).min())
    assert found.search.rounding and found.reached and len(found.values) <= 5


@pytest.mark.slow
def test_a_target_that_any_state_meets_still_gives_a_scored_state():
    graph, options = random_graph(4, 1), {"target": -1e9, "runs": 6}
    with closing(RtlEngine()) as engine:
        gateware = maxcut(graph, engine=engine, **options)
    assert gateware.search.spins.tolist() == maxcut(graph, **options).search.spins.tolist()


@pytest.mark.parametrize(("coupled", "bits", "sum_bits"), [(0, 2, 9), (1, 8, 10), (1, 16, 17)])
def test_real_weights_are_scaled_to_a_cores_sums(coupled, bits, sum_bits):
    matrix = np.random.default_rng(0).normal(size=(12, 12)) * np.maximum(np.eye(12), coupled)
    found = qubo(matrix, engine=ModelEngine(weight_bits=bits, max_sum_bits=sum_bits), runs=20)
    assert found.value == pytest.approx(all_values(matrix).min())
    assert "rounded to fit the core's sums" in found.notes[0]


def test_a_core_that_only_anneals_refuses_to_recall():
    with pytest.raises(InputError, match=r"cannot recall; .*--build full"):
        train([[1, -1, 1]], rule="hebb").recall([1, -1, 1], engine=ModelEngine(build="ising"))


def test_given_runs_are_all_made_and_each_halts_at_the_target():
    graph = random_graph(60, 3, (0, 1))
    best = maxcut(graph).cut
    found = maxcut(graph, target=best - 40, runs=30)
    assert len(found.values) == 30 and best - 40 <= found.values.min() <= found.cut < best


def test_a_value_that_few_runs_reach_is_doubted():
    graph = random_graph(150, 3)
    [note] = maxcut(graph, periods=5, runs=20).notes
    assert "may not be optimal; raise the periods (now 5)" in note
    assert not maxcut(nx.petersen_graph()).notes


@pytest.mark.parametrize("size", [6, 10])
def test_variables_that_are_alike_still_part(size):
    # One 1 in each row and column. All variables have the same terms, which push them to 0.
    one_hot, eye = np.ones((size, size)) - 2 * np.eye(size), np.eye(size)
    found = qubo(np.kron(eye, one_hot) + np.kron(one_hot, eye), runs=40)
    assert np.median(found.values) == -2 * size


def test_every_run_cuts_a_dense_positive_graph_well():
    graph = random_graph(300, 9, (1, 1, 1, 0))
    assert maxcut(graph, runs=32).values.min() > 0.52 * graph.sum()


def test_lone_variables_follow_their_linear_terms():
    linear = np.random.default_rng(0).integers(-50, 51, 300)
    found = qubo(np.diag(linear), runs=8)
    assert (found.values == linear.clip(None, 0).sum()).all()


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (np.ones((2, 3)), {}, "square"),
        ([[0, 1], [1]], {}, "rows of equal length"),
        ([[0, 1], [2, 0]], {}, "undirected"),
        ([[0, np.nan], [0, 0]], {}, "finite"),
        (np.eye(2) * 1j, {}, "real"),
        ([[0, 1j], [0, 0]], {}, "real"),
        (nx.Graph(), {}, "from 1 to"),
        (nx.Graph([(0, 1, {"weight": "heavy"})]), {}, "numbers"),
        (sparse.coo_array((40000, 40000)), {}, "from 1 to 32,768 nodes"),
        ([(0, 1), (1, 2)], {}, "looks like edges"),
        ({(0, 1): 2}, {}, "looks like edges"),
        (np.ones((2, 2)), {"runs": 2.5}, "whole number"),
        (np.ones((2, 2)), {"engine": "fpga"}, "engine must be one of"),
        ("G1.txt", {}, "read_graph"),
        (np.ones((5, 5)), {"engine": ModelEngine(neurons=4)}, "4 neurons, but the problem needs 5"),
        (np.ones((2, 2)), {"runs": 0}, "runs"),
        (np.ones((2, 2)), {"runs": 10**9}, "runs"),
        (np.ones((2, 2)), {"restarts": 0}, "restarts"),
        (np.ones((2, 2)), {"periods": 0}, "periods"),
        (np.ones((2, 2)), {"seed": -1}, "seed"),
        (np.ones((2, 2)), {"weight_bits": 17}, "weight bits"),
        (np.ones((2, 2)), {"target": math.nan}, "finite"),
        (np.ones((2, 2)), {"engine": ModelEngine(build="lean")}, "lacks: annealer"),
    ],
)
def test_refusals(graph, options, message):
    with pytest.raises(InputError, match=message):
        maxcut(graph, **options)


def test_published_optima(outside_data):
    assert maxcut(read_graph(outside_data / "maxcut/g05_100.3")).cut == 1424
    assert maxcut(read_graph(outside_data / "maxcut/w01_100.1")).cut == 719
    assert qubo(read_qubo(outside_data / "qubo/bqp100-1.sparse")).value == -7970
