"""Every scipy.sparse format, as an array and as a matrix, does what a dense matrix does."""

from dataclasses import astuple, replace

import numpy as np
import pytest
from scipy import sparse

import pllonn
from pllonn import Design, InputError, Network, Settings, WireDelays

KINDS = [
    getattr(sparse, f"{name}_{flavour}")
    for name in ("bsr", "coo", "csc", "csr", "dia", "dok", "lil")
    for flavour in ("array", "matrix")
]
PATTERN = np.array([[1, -1, 1, 1, -1, -1]])
PROBES = PATTERN * [[1, 1, 1, 1, 1, -1], [-1, 1, 1, 1, 1, 1]]
WEIGHTS = PATTERN.T * PATTERN * sum(np.eye(6, k=k, dtype=int) * abs(k) for k in (-2, -1, 1, 2))
DELAYS = abs(WEIGHTS) * 30 + np.eye(6, k=1) * 45
SHORT = Settings(periods=3)


def planned(weights, settings=SHORT):
    design = pllonn.wanted_design(weights, settings)
    program = pllonn.plan(weights, PROBES, settings, design)
    return design, program.registers, pllonn.ModelEngine().execute(program).phases


def network(weights):
    return Network(weights, 5, PATTERN.astype(np.int8), ("one",), (1, 6), "imported")


def used(net, path):
    net.save(path / "net.npz")
    loaded = Network.load(path / "net.npz")
    recalled = [each.recall(PROBES, SHORT)[0].phases for each in (net, loaded)]
    return recalled, net.unstable(), astuple(pllonn.analyze(net)[0])


ENTRIES = {
    "plan": lambda kind, _: planned(kind(WEIGHTS)),
    "plan with wires": lambda kind, _: planned(kind(WEIGHTS), replace(SHORT, delay=kind(DELAYS))),
    "registers_for": lambda kind, _: pllonn.registers_for(
        Settings(detector="multiplier"), Design(6, build="multiplier"), kind(WEIGHTS)
    ),
    "run": lambda kind, _: pllonn.run(kind(WEIGHTS), PROBES, SHORT).phases,
    "Network": lambda kind, path: used(network(kind(WEIGHTS)), path),
    "from_weights": lambda kind, path: used(
        Network.from_weights(kind(WEIGHTS / 3), patterns=PATTERN, delay=kind(DELAYS)), path
    ),
    "train": lambda kind, _: pllonn.train(PATTERN, rule="hebb", delay=kind(DELAYS)).delay.dense(),
    "maxcut": lambda kind, _: pllonn.maxcut(kind(abs(WEIGHTS)), restarts=2).side,
    "qubo": lambda kind, _: pllonn.qubo(kind(WEIGHTS), restarts=2).x,
}


@pytest.mark.parametrize("entry", ENTRIES)
def test_every_format_gives_the_dense_result(entry, tmp_path):
    expected = ENTRIES[entry](np.array, tmp_path)
    for kind in KINDS:
        np.testing.assert_equal(ENTRIES[entry](kind, tmp_path), expected, kind.__name__)


@pytest.mark.parametrize("kind", KINDS)
def test_a_drawn_layout_does_not_depend_on_the_format(kind):
    drawn = [WireDelays.drawn(each(WEIGHTS), 10, 90) for each in (kind, sparse.csr_array)]
    assert drawn[0] == drawn[1]


def test_repeated_entries_add_up():
    halves = sparse.coo_array(([9, 9, 1], ([0, 0, 1], [1, 1, 0])))
    assert pllonn.wanted_design(halves, Settings()).weight_bits == 6


def test_plan_takes_lists_and_refuses_fractions():
    np.testing.assert_equal(planned(WEIGHTS.tolist()), planned(WEIGHTS))
    with pytest.raises(InputError, match="must be integers"):
        pllonn.plan(sparse.dia_array(WEIGHTS / 3), PROBES, SHORT, Design(6))


@pytest.mark.parametrize("kind", KINDS)
def test_sparse_patterns_and_probes_are_refused(kind):
    with pytest.raises(InputError, match="toarray"):
        pllonn.train(kind(PATTERN))
    with pytest.raises(InputError, match="toarray"):
        network(WEIGHTS).recall(kind(PROBES))
    with pytest.raises(InputError, match="do not fit 6 neurons"):
        pllonn.plan(WEIGHTS, kind(PROBES), SHORT, Design(6))
    with pytest.raises(InputError, match="do not fit 6 neurons"):
        pllonn.run(WEIGHTS, kind(PROBES))
