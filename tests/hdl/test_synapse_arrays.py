"""Both synapse arrays against a matrix product, under stalls, clears and uploads."""

import numpy as np
import pytest
from amaranth.sim import Simulator

from pllonn.design import Design
from pllonn.hdl.synapses.event.array import EventArray
from pllonn.hdl.synapses.parallel.array import ParallelArray

ARRAYS = {"event": EventArray, "parallel": ParallelArray}


def simulate(array, bench):
    simulator = Simulator(array)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()


def random_weights(design, rng):
    limit, size = design.weight_limit, design.neurons
    weights = rng.integers(-limit, limit + 1, (size, size))
    weights[0] = limit  # the largest sums
    return weights


def random_vectors(neurons, count, rng):
    """Ticks in which no, few, half, most and all outputs toggle, and the two extreme vectors."""
    shares = rng.choice([0, 0, 0.05, 0.5, 0.95, 1], (count, 1))
    vectors = np.cumprod(np.where(rng.random((count, neurons)) < shares, -1, 1), axis=0)
    vectors *= rng.choice([-1, 1], neurons)
    vectors[-3], vectors[-2] = 1, -1
    return vectors


def expected_sums(design, weights, vectors):
    sums = vectors @ weights.T
    sums = np.sign(sums) if design.delivered_bits == 2 else sums
    return np.pad(sums, ((0, 0), (0, design.fold * design.lanes - design.neurons))).tolist()


def upload_words(design, weights):
    bits = design.weight_bits
    for column in weights.T:
        packed = sum(int(weight) % 2**bits << row * bits for row, weight in enumerate(column))
        yield from (packed >> 32 * word & 0xFFFFFFFF for word in range(design.column_words))


async def pulse(ctx, signal):
    ctx.set(signal, 1)
    await ctx.tick()
    ctx.set(signal, 0)


async def upload(ctx, array, words, rng):
    await pulse(ctx, array.rewind)
    for word in words:
        if rng.random() < 0.2:
            await ctx.tick()
        ctx.set(array.weights.payload, word)
        ctx.set(array.weights.valid, 1)
        await ctx.tick().until(array.weights.ready)
        ctx.set(array.weights.valid, 0)


async def exchange(ctx, array, vectors, rng=None, *, wanted=None):
    """Clear, then send vectors as the core does. With `rng`, both sides pause at random."""
    design, beats, sent, clocks, waiting = array.design, [], 0, 0, False
    while not ctx.get(array.weights.ready):
        await ctx.tick()
    await pulse(ctx, array.clear)
    slots = design.fold
    while len(beats) < (wanted or len(vectors)) * slots:
        room = sent < min(len(vectors) * slots, len(beats) + design.vectors * slots)
        send = room and (rng is None or rng.random() < 0.8)
        ready = rng is None or (clocks % 64 < 44 and rng.random() < 0.7)
        outputs = vectors[sent // slots] if send else vectors[clocks % len(vectors)]
        slot, lanes = sent % slots, design.lanes
        mine = outputs[slot * lanes :][:lanes]
        beat = {"levels": sum(1 << int(j) for j in np.flatnonzero(mine > 0)), "slot": slot}
        ctx.set(array.i.payload, beat | {"active": 2 ** len(mine) - 1, "last": slot == slots - 1})
        ctx.set(array.i.valid, send)
        ctx.set(array.ready, ready)
        valid = ctx.get(array.valid)
        assert valid or not waiting
        if valid and ready:
            beats.append([ctx.get(lane) for lane in array.sums])
        waiting, sent, clocks = valid and not ready, sent + send, clocks + 1
        assert clocks < 100 + len(vectors) * (20 + 2 * design.neurons), "the array hangs"
        await ctx.tick()
    ctx.set(array.i.valid, 0)
    ctx.set(array.ready, 0)
    return np.reshape(beats, (-1, design.fold * design.lanes)).tolist(), clocks


def name(design):
    return f"{design.array}-{design.neurons}-{design.build}-{design.fold}x{design.columns}"


DESIGNS = [
    Design(2, weight_bits=2, fold=1, columns=1, lag=3),
    Design(2, weight_bits=16, fold=2, columns=2),
    Design(7, fold=5, columns=3, lag=5),
    Design(16, build="lean", fold=2, columns=1),
    Design(21, build="ising", fold=1, columns=8),
    Design(35, weight_bits=3, fold=3, columns=2, lag=16),
    Design(67, weight_bits=2, build="lean", fold=8, columns=1),
    Design(66, weight_bits=2, fold=1, columns=1, lag=3),
    Design(2, array="parallel", weight_bits=16),
    Design(10, array="parallel", lag=3),
    Design(13, array="parallel", weight_bits=3, build="lean"),
]


@pytest.mark.slow
@pytest.mark.parametrize("design", DESIGNS, ids=name)
def test_sums_equal_the_matrix_product(design):
    rng = np.random.default_rng(design.neurons)
    preloaded, uploaded = random_weights(design, rng), random_weights(design, rng)
    array = ARRAYS[design.array](design, weights=preloaded)
    first, second = (random_vectors(design.neurons, 30, rng) for _ in range(2))

    async def bench(ctx):
        sums, _ = await exchange(ctx, array, first, rng)
        assert sums == expected_sums(design, preloaded, first)
        # A run and an upload that are both cut off must leave no trace.
        await exchange(ctx, array, first, rng, wanted=3)
        await upload(ctx, array, [0x5A5A5A5A] * (design.column_words + 1), rng)
        await upload(ctx, array, upload_words(design, uploaded), rng)
        await exchange(ctx, array, first, wanted=2)
        sums, _ = await exchange(ctx, array, second, rng)
        assert sums == expected_sums(design, uploaded, second)

    simulate(array, bench)


@pytest.mark.slow
@pytest.mark.parametrize("lag", [3, 4])
def test_first_sums_follow_from_those_of_the_run_before(lag):
    design = Design(67, weight_bits=2, build="lean", fold=5, columns=1, lag=lag)
    rng = np.random.default_rng(lag)
    weights = random_weights(design, rng)
    array = EventArray(design, weights=weights)

    async def run(ctx, vectors, *, then_wait):
        """Halt with the array full, as a core does. Gives the clocks taken."""
        wanted = len(vectors) - lag
        sums, clocks = await exchange(ctx, array, vectors, wanted=wanted)
        assert sums == expected_sums(design, weights, vectors[:wanted])
        for _ in range(then_wait):
            await ctx.tick()
        return clocks

    async def bench(ctx):
        nonlocal weights
        for pause in (0, 3, 8, 20, 100, 100, 100):
            await run(ctx, random_vectors(67, lag + rng.integers(1, 5), rng), then_wait=pause)
        still = np.tile(rng.choice([-1, 1], 67), (lag + 1, 1))
        await run(ctx, still, then_wait=50)
        carried = await run(ctx, -still, then_wait=50)
        await pulse(ctx, array.forget)
        assert await run(ctx, still, then_wait=50) > carried + 50
        weights = random_weights(design, rng)
        await upload(ctx, array, upload_words(design, weights), rng)
        await run(ctx, still, then_wait=0)

    simulate(array, bench)
