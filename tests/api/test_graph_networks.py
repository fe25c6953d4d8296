"""Networks as graphs, sparse matrices and edge lists."""

import tracemalloc
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from pllonn import (
    Design,
    InputError,
    Network,
    Settings,
    Spread,
    analyze,
    evaluate,
    plot_lattice,
    read_couplings,
    read_delays,
    run,
    train,
)
from pllonn.scripts.benchmarks.wires import grid

WEIGHTS = [[0, 2, 0], [2, 0, -1], [0, -1, 0]]
DELAYS = [[0, 18, 0], [18, 0, 36], [0, 36, 0]]


@pytest.fixture
def file(tmp_path):
    def write(text):
        (path := tmp_path / "edges.csv").write_text(text)
        return path

    return write


@pytest.mark.parametrize(
    ("text", "frequency"),
    [
        ("source,target,weight,delay\n0,1,2,18\n1,2,-1,36\n", None),
        ("Layout B\n\nDelay (ps);To;From;Weight\n100;3;2;-1\n50;2;1;2\n", 1e9),
        ("from,to,w,delay\nn2,n3,-1,100 ps\nn1,n2,2,50 ps\n", 1e9),
        ("u,v,weight,delay,unit\n1,2,2,50,ps\n2,3,-1,100,ps\n", 1e9),
        (",source,target,weight,latency\n0,a,b,2,18\n1,b,c,-1,36\n", None),
        ("src,dst,weight,delay\n0,1,2,18\n1,0,2,18\n1,2,-1,36\n2,1,-1,36\n", None),
        ("0 1 {'weight': 2, 'delay': 18}\n1 2 {'delay': np.float64(36.0), 'weight': -1}\n", None),
        ("0,1,{'weight': 2, 'delay_ns': 0.05}\n1,2,{'weight': -1, 'delay_ns': 0.1}\n", 1e9),
    ],
)
def test_an_edge_list_however_it_is_saved(file, text, frequency):
    network = Network.from_weights(file(text), frequency=frequency)
    assert network.weights.toarray().tolist() == WEIGHTS
    assert network.delay.dense().tolist() == DELAYS
    assert (
        read_delays(file(text.replace("a,b,", "1,2,").replace("b,c,", "2,3,")), frequency)
        .fitted(network.weights)
        .dense()
        .tolist()
        == DELAYS
    )


def test_a_wire_runs_from_its_source_to_its_target(file):
    ring = "source,target,delay\n1,2,10\n2,3,20\n3,1,30\n"
    expected = [[0, 0, 30], [10, 0, 0], [0, 20, 0]]
    with pytest.raises(InputError, match="--directed or --undirected"):
        read_couplings(file(ring))
    network = Network.from_weights(read_couplings(file(ring), directed=True))
    graph = nx.DiGraph([(2, 0, {"delay": 30}), (1, 2, {"delay": 20}), (0, 1, {"delay": 10})])
    for each in (network, Network.from_weights(graph)):
        assert each.delay.dense().tolist() == expected
        assert (each.weights.toarray() == np.sign(expected)).all()
    for text in (ring, "row,col,delay\n1,0,10\n2,1,20\n0,2,30\n"):
        assert read_delays(file(text)).fitted(network.weights).dense().tolist() == expected


def test_a_list_must_give_every_wire_a_delay_if_only_zero(file):
    network, probe = Network.from_weights(WEIGHTS, patterns=[[1, 1, -1]]), [1, 1, -1]
    short = read_delays(file("source,target,delay\n0,1,45\n"))
    for use in (
        lambda: network.recall(probe, Settings(delay=short)),
        lambda: network.plan(probe, Settings(delay=short), Design(3, array="wires")),
        lambda: Network.from_weights(WEIGHTS, delay=short),
        lambda: analyze(network, Settings(delay=short)),
    ):
        with pytest.raises(InputError, match=r"2 of the network's 4 wires, such as .* 2 to 1"):
            use()
    whole = read_delays(file("source,target,delay\n0,1,45\n1,2,0\n"))
    assert whole.fitted(network.weights).dense().tolist() == [[0, 45, 0], [45, 0, 0], [0, 0, 0]]
    with pytest.raises(InputError, match="2 of the network's 6 wires"):
        train([probe], delay=whole)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("source,target,delay\n1,2,5\n", "from 0 or from 1"),
        ("source,target,delay\n1,2,5\n2,1,6\n2,3,7\n", "1 of the network's 4 wires.* 3 to 2"),
        ("source,target,delay\n0,3,5\n", "neurons 0 to 3, of 3"),
        ("source,target,delay\n0,1,5\n0,1,6\n", "two delays"),
        ("source,target,delay\n0,1,-5\n", "not negative"),
        ("source,target,delay\n0,1,5\n1,2,\n", "line 3"),
        ("source,target,delay_ps\n0,1,5\n", "--frequency"),
        ("source,target,delay_ticks\n0,1,5\n", "not a unit"),
        ("source,target\n0,1\n1,2\n", "no column of delays"),
        ("source,target,delay\nin,out,5\nout,in,5\n", "must number the neurons"),
    ],
)
def test_a_doubtful_list_of_delays_is_refused(file, text, cause):
    with pytest.raises(InputError, match=cause):
        run(np.array(WEIGHTS), [1, 1, -1], Settings(delay=read_delays(file(text))))


def test_a_graph_its_files_and_its_matrices_run_alike(tmp_path):
    graph, settings = grid(4), Settings(periods=6)
    phases = np.random.default_rng(0).uniform(-80, 80, 16)
    weights = nx.to_numpy_array(graph, dtype=int)
    delayed = Settings(periods=6, delay=nx.to_numpy_array(graph, weight="delay"))
    expected = run(weights, np.ones(16), delayed, phases=phases).phases
    assert (expected != run(weights, np.ones(16), settings, phases=phases).phases).any()
    nx.write_edgelist(graph, tmp_path / "grid.txt")
    nx.write_graphml(graph, tmp_path / "grid.graphml")
    for source in (graph, tmp_path / "grid.txt", str(tmp_path / "grid.graphml")):
        assert (run(source, np.ones(16), settings, phases=phases).phases == expected).all()
        assert Network.from_weights(source).shape == (4, 4)
    floats = sparse.dia_array(1.0 * weights)
    assert (run(floats, np.ones(16), delayed, phases=phases).phases == expected).all()
    assert "quantised" in run(floats * np.arange(1, 17) / 7, np.ones(16), settings).notes[0]


def test_sparse_weights_score_as_dense_ones_do():
    weights, patterns = nx.to_scipy_sparse_array(grid(5)), np.ones((1, 25))
    thin, full = (
        evaluate(Network.from_weights(each, patterns=patterns), flip=0.3, trials=30)
        for each in (weights, weights.toarray())
    )
    assert 0 < thin.hopfield.correct == full.hopfield.correct < 30
    assert (thin.correct == full.correct).all()


def test_the_order_parameter_of_results_and_traces():
    apart = run(np.zeros((4, 4), int), np.ones(4), Settings(periods=2), phases=[0, 0, 90, 90])
    assert apart.order == pytest.approx([0.5**0.5], abs=1e-3)
    phases = np.random.default_rng(0).uniform(-80, 80, 9)
    runs = run(nx.complete_graph(9), np.ones(9), Settings(periods=8), phases=phases, trace_every=1)
    assert runs.trace.order[0, 0] == pytest.approx(
        abs(np.exp(1j * np.radians(phases)).mean()), 1e-3
    )
    assert runs.trace.order[0, -1] == pytest.approx(runs.order[0]) and runs.order[0] > 0.99


@pytest.mark.slow
def test_the_largest_network_is_never_made_dense(tmp_path):
    neurons = 32768
    ring = sparse.diags_array([1, 1], offsets=[-1, 1], shape=(neurons, neurons), dtype=float)
    tracemalloc.start()
    Network.from_weights(ring, delay=sparse.triu(ring) * 20, patterns=np.ones((1, neurons))).save(
        tmp_path / "ring"
    )
    network = Network.load(tmp_path / "ring")
    settings = Settings(periods=2, detune=Spread(-0.001, 0.001))
    assert network.recall(np.ones(neurons), settings)[0].order > 0.9 and not network.unstable()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < neurons**2 / 10
    with pytest.raises(InputError, match="32,768"):
        Network.from_weights(sparse.eye_array(neurons + 1))


@pytest.mark.slow
def test_a_lattice_of_ten_thousand_from_the_command_line(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nx.write_edgelist(grid(100), "grid.txt")
    assert "a wire each way" in cli("train", "--weights", "grid.txt", "-o", "net").stderr
    assert Path("net").stat().st_size < 2e6
    np.save("probe.npy", np.ones((1, 100, 100)))
    found = cli.json("recall", "net", "probe.npy", "--periods", 2, "--lattice", "lattice.png")
    assert found["correction"] == "calibrated" and found["results"][0]["order"] > 0.9
    assert Path("lattice.png").read_bytes().startswith(b"\x89PNG")


def test_a_lattice_plot_needs_a_trace_of_its_size(tmp_path):
    for trace_every, cause in ((None, "trace_every"), (1, "does not hold 4")):
        runs = run(nx.path_graph(4), np.ones(4), trace_every=trace_every)
        with pytest.raises(InputError, match=cause):
            plot_lattice(tmp_path / "a.png", runs, (3, 3))
