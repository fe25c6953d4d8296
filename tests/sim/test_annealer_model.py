import numpy as np
import pytest

from pllonn import Design
from pllonn.program.anneal import plan_anneal
from pllonn.sim.model import ModelEngine, spin_sums
from pllonn.sim.model.annealer import PhaseNeurons


def opposed_pair(gain, bias):
    """Seed 0 starts the two at offsets 1 and 0. The pull is 80, and so 10 near the middle."""
    seeds, design = np.zeros(1, np.uint32), Design(2, 2, "ising", max_sum_bits=4)
    job = {"gain": gain << 9, "pull": 80 << 16, "pull_step": 0, "ticks": 9, "seeds": seeds}
    program = plan_anneal(np.array([[0, -1], [-1, 0]]), [bias, bias], design, **job)
    return PhaseNeurons(program, np.zeros(1, int), seeds)


def state(neurons):
    return neurons.read("offset")[0].tolist(), neurons.read("drift")[0].tolist()


def test_two_ticks_worked_by_hand():
    neurons = opposed_pair(gain=100, bias=0)
    # The error is -100 - 10, and its eighth is -14.
    assert (neurons.step()[0], state(neurons)) == (-2, ([-123, -124], [-110, -110]))
    # The error is 100 + 10, its eighth is 13, and the leak gives back 4.
    assert (neurons.step()[0], state(neurons)) == (-2, ([-106, -107], [4, 4]))


def test_the_end_of_the_range_clears_the_drift_and_keeps_the_low_bits():
    neurons = opposed_pair(gain=255, bias=3)
    # The error is 510 - 10, so the offsets would be 563 and 562.
    assert (neurons.step()[0], state(neurons)) == (10, ([435, 434], [0, 0]))


@pytest.mark.parametrize("bits", [2, 16])
def test_the_sparse_and_the_dense_product_agree(bits, monkeypatch):
    rng, design = np.random.default_rng(bits), Design(30, bits, "ising", max_sum_bits=24)
    weights = rng.integers(-design.weight_limit, design.weight_limit + 1, (30, 30))
    job = {"gain": 9999, "pull": 400 << 16, "pull_step": 9 << 16, "ticks": 40, "restarts": 2}
    seeds = rng.integers(2**32, size=5, dtype=np.uint32)
    program = plan_anneal(weights, weights[0], design, seeds=seeds, **job)
    dense = ModelEngine().execute(program)
    monkeypatch.setattr(spin_sums, "_DENSE_SHARE", 1)
    sparse = ModelEngine().execute(program)
    assert (dense.answers == sparse.answers).all() and (dense.scores == sparse.scores).all()
    assert len(np.unique(dense.scores)) > 1
