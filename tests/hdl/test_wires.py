"""The wires array by itself, against plain sums."""

from types import SimpleNamespace

import numpy as np
import pytest
from amaranth.sim import Simulator

from pllonn import Design
from pllonn.hdl.synapses import array_kind
from pllonn.program.wiring import wire_list


def random_network(design, neurons, rng):
    """A hub, which keeps the other lanes waiting, and neurons with a few wires or none."""
    limit = design.weight_limit
    weights = rng.integers(-limit, limit + 1, (neurons, neurons))
    weights *= rng.random(weights.shape) < rng.choice([0, 2, 4], (neurons, 1)) / neurons
    weights[1] = limit
    delays = rng.integers(design.tap_depth, size=weights.shape) * design.delays_wires
    listed = {"weights": wire_list(weights), "wire_delays": delays[weights != 0]}
    return weights, delays, SimpleNamespace(design=design, **listed)


def plain_sums(design, weights, delays, vectors):
    sources = np.arange(len(weights))
    sums = [(weights * vectors[np.maximum(t - delays, 0), sources]).sum(1) for t in range(12)]
    return np.sign(sums) if design.delivered_bits == 2 else np.array(sums)


async def exchange(ctx, array, vectors):
    """Clear, then send vectors as soon as the core could. Gives sums, and a tick's most clocks."""
    design, beats, sent, ends = array.design, [], 0, [0]
    slots = -(-vectors.shape[1] // design.lanes)
    ctx.set(array.clear, 1)
    await ctx.tick()
    ctx.set(array.clear, 0)
    ctx.set(array.ready, 1)
    for clock in range(10**5):
        send = sent < min(len(vectors) * slots, len(beats) + design.vectors * slots)
        tick, slot = divmod(sent, slots)
        if send:
            mine = vectors[tick, slot * design.lanes :][: design.lanes]
            levels = sum(1 << int(lane) for lane in np.flatnonzero(mine > 0))
            ctx.set(array.i.payload, {"levels": levels, "slot": slot, "last": slot == slots - 1})
        ctx.set(array.i.valid, send)
        sent += send
        if ctx.get(array.valid):
            beats.append([ctx.get(lane) for lane in array.sums])
            ends += [clock] * (len(beats) % slots == 0)
        await ctx.tick()
        if len(beats) == len(vectors) * slots:
            break
    return np.reshape(beats, (len(vectors), -1))[:, : vectors.shape[1]], max(np.diff(ends))


async def upload(ctx, array, words):
    ctx.set(array.rewind, 1)
    await ctx.tick()
    ctx.set(array.rewind, 0)
    ctx.set(array.weights.valid, 1)
    for word in words.tolist():
        ctx.set(array.weights.payload, word)
        await ctx.tick()
    ctx.set(array.weights.valid, 0)
    await ctx.tick().repeat(3)


@pytest.mark.slow
@pytest.mark.parametrize(
    "choices",
    [
        {"neurons": 2, "fold": 1, "columns": 1, "weight_bits": 16, "tap_depth": 2, "lag": 3},
        {"neurons": 9, "fold": 9, "columns": 1, "tap_depth": 5, "lag": 3},
        {"neurons": 21, "fold": 6, "build": "lean", "lag": 8},
        {"neurons": 40, "fold": 2, "build": "ising", "weight_bits": 2},
        {"neurons": 90, "fold": 45, "build": "ising", "weight_bits": 3},
    ],
    ids=str,
)
def test_sums_equal_plain_ones(choices):
    design, rng = Design(array="wires", **choices), np.random.default_rng(0)
    kind, sizes = array_kind(design), (design.neurons, max(2, design.neurons * 2 // 3))
    networks = [random_network(design, neurons, rng) for neurons in sizes]
    array = kind.gateware(networks[0][2])

    async def bench(ctx):
        for index, (weights, delays, program) in enumerate(networks):
            if index:
                # An upload that is cut off must leave no trace.
                await upload(ctx, array, np.full(3, 0x5A5A5A5A))
                await upload(ctx, array, kind.upload(program)[1:])
            vectors = rng.choice([-1, 1], (12, len(weights)))
            vectors[3], vectors[4] = 1, -1
            sums, clocks = await exchange(ctx, array, vectors)
            assert sums.tolist() == plain_sums(design, weights, delays, vectors).tolist()
            assert clocks <= kind.slowest_tick()

    simulator = Simulator(array)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()
