"""Guards on the clock counts and synthesis counts in docs/results/hardware.md."""

import numpy as np
import pytest

from pllonn.boards.resources.parts import PARTS
from pllonn.boards.resources.synthesis import synthesize
from pllonn.design import Design
from pllonn.hdl.synapses.event.weight_bank import WeightBank
from pllonn.scripts.benchmarks.hardware import ULX3S, ZYNQ_EVENT, ZYNQ_PARALLEL
from pllonn.scripts.benchmarks.support import hopfield_peer
from pllonn.scripts.benchmarks.support.clock_counts import count_clocks, standard_job

LARGEST, PARALLEL = ZYNQ_EVENT[-1], ZYNQ_PARALLEL[-1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("design", "preset", "clocks_per_neuron"),
    [(Design(128, build="lean"), "default", 3.5), (ULX3S, "default", 1.9), (ULX3S, "fast", 1.0)],
    ids=["128", "512", "512-fast"],
)
def test_a_recall_takes_few_clocks(design, preset, clocks_per_neuron):
    count = count_clocks(design, standard_job(design.neurons, 40, seed=1), preset)
    assert design.neurons / design.columns / 2 < count.median <= clocks_per_neuron * design.neurons
    assert count.exact == count.like_the_model == 1


@pytest.mark.slow
@pytest.mark.parametrize("design", [LARGEST, PARALLEL], ids=["event", "parallel"])
def test_the_largest_cores_fit_the_zynq(cli, design):
    options = "--neurons", design.neurons, "--build", design.build, "--array", design.array
    assert cli.json("fit", "--part", "xc7z020", *options)["fits"]


@pytest.mark.slow
def test_weights_take_no_spare_block_ram():
    assert synthesize(WeightBank(Design(64)), PARTS["ice40up5k"]).brams == 64 * 5 / 16


@pytest.mark.slow
def test_each_of_the_peers_methods_recalls():
    network, probes, targets = standard_job(128, 20, seed=1)
    peer, states = hopfield_peer.Hopfield(network.weights), probes.astype(np.float32)
    for method in (peer.by_products, peer.by_changes):
        assert np.array_equal([*map(method, states)], targets)
    assert np.array_equal(peer.in_a_batch(states), targets)
