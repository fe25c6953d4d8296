"""Guards on what is exact in docs/results/hardware.md: clock counts and synthesis counts."""

import numpy as np
import pytest

from pllonn.boards.resources.parts import PARTS
from pllonn.boards.resources.synthesis import synthesize
from pllonn.design import Design
from pllonn.hdl.core.oscillators import OscillatorLane
from pllonn.hdl.neuron import Slots
from pllonn.hdl.synapses.event.accumulator import Accumulator
from pllonn.hdl.synapses.event.snapshot import Snapshot
from pllonn.hdl.synapses.event.weight_bank import WeightBank
from pllonn.hdl.synapses.parallel.table_loader import EntryAdder
from pllonn.hdl.synapses.parallel.table_row import TableRow
from pllonn.scripts.benchmarks.hardware import ULX3S, ZYNQ, ZYNQ_EVENT, ZYNQ_PARALLEL
from pllonn.scripts.benchmarks.support import hopfield_peer
from pllonn.scripts.benchmarks.support.clock_counts import count_clocks, standard_job

LARGEST, PARALLEL = ZYNQ_EVENT[-1], ZYNQ_PARALLEL[-1]


@pytest.mark.parametrize(
    ("design", "preset", "clocks_per_neuron"),
    [(Design(128, build="lean"), "default", 4), (ULX3S, "default", 4), (ULX3S, "fast", 2)],
    ids=["128", "512", "512-fast"],
)
def test_a_recall_takes_few_clocks(design, preset, clocks_per_neuron):
    count = count_clocks(design, standard_job(design.neurons, 40, seed=1), preset)
    assert design.neurons / design.columns < count.median <= clocks_per_neuron * design.neurons
    assert count.exact == count.like_the_model == 1


def luts(block):
    return synthesize(block, ZYNQ).luts


def room_for_a_neuron(design, rest):
    """`rest` is what `pllonn fit` counts for the whole core beyond the repeated blocks."""
    return (ZYNQ.usable.luts - rest) / design.neurons


def test_a_neuron_of_the_largest_core_stays_small():
    accumulator = Accumulator(weight_bits=5, sum_bits=LARGEST.sum_bits, columns=LARGEST.columns)
    shared = luts(OscillatorLane(LARGEST, Slots())) + luts(Snapshot(LARGEST))
    assert luts(accumulator) + shared / LARGEST.fold <= room_for_a_neuron(LARGEST, rest=7500)


def test_a_neuron_of_the_parallel_core_stays_small():
    used = sum(luts(block(PARALLEL)) for block in (TableRow, EntryAdder))
    used += luts(OscillatorLane(PARALLEL, Slots()))
    assert used <= room_for_a_neuron(PARALLEL, rest=2900)


def test_weights_take_no_spare_block_ram():
    assert synthesize(WeightBank(Design(64)), PARTS["ice40up5k"]).brams == 64 * 5 / 16


def test_each_of_the_peers_methods_recalls():
    network, probes, targets = standard_job(128, 20, seed=1)
    peer, states = hopfield_peer.Hopfield(network.weights), probes.astype(np.float32)
    for method in (peer.by_products, peer.by_changes):
        assert np.array_equal([*map(method, states)], targets)
    assert np.array_equal(peer.in_a_batch(states), targets)
