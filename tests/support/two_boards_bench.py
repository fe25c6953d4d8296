"""cocotb: two board tops on clocks of their own, joined by slow wires. See test_outside.py."""

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, Timer

from pllonn import Design, Settings, plan, train
from pllonn.glyphs import five_and_seven

# Each top is told of a slow clock, which keeps its debouncing short. Only ratios matter.
CLOCK_HZ, BAUD, PACE, TICKS = 56_000, 10_000, 56, 32
# The clocks differ by 100 ppm, and the wires are late by a tick and a half, or 17°.
CLOCK_PS, WIRE_PS = (10_000, 10_001), 840_000
NETWORK = train(five_and_seven(), rule="hebb")
HALVES = range(10), range(10, 20)
# The first board's half looks more like the other digit, so it cannot recall by itself.
PROBES = NETWORK.patterns * np.where(np.isin(np.arange(20), [4, 7, 8, 12]), -1, 1)


def program(board, digit):
    design = Design(20, build="lean", fold=4, outside=HALVES[1 - board])
    return plan(NETWORK.weights, PROBES[digit : digit + 1], Settings(), design)


async def wire(source, sink):
    """A transport delay: every edge arrives, however close to the one before."""

    async def arrive(level):
        await Timer(WIRE_PS, "ps")
        sink.value = level

    while True:
        await source.value_change
        if source.value.is_resolvable:
            cocotb.start_soon(arrive(source.value))


@cocotb.test(timeout_time=5, timeout_unit="ms")
async def the_boards_recall_together(dut):
    boards = dut.first, dut.second
    for board, period in zip(boards, CLOCK_PS, strict=True):
        board.rx.value, board.button.value, board.rst.value = 1, 0, 1
        board.inputs.value, board.start_in.value = 0, 1
        Clock(board.clk, period, "ps", period_high=5000).start(start_high=False)
    await ClockCycles(dut.first.clk, 4)
    for board, other in (boards, boards[::-1]):
        board.rst.value = 0
        cocotb.start_soon(wire(board.start_out, other.start_in))
        cocotb.start_soon(wire(board.scope, other.inputs))
    await ClockCycles(dut.first.clk, 4)
    dut.first.button.value = 1
    await Timer(1100 * CLOCK_PS[0], "ps")
    dut.first.button.value = 0
    await Timer(5 * TICKS * PACE * CLOCK_PS[0], "ps")

    seen = []
    for _ in range(3 * TICKS):
        await Timer(PACE * CLOCK_PS[0], "ps")
        seen.append(int(dut.first.scope.value) | int(dut.second.scope.value) << 10)
    levels = np.array(seen)[:, None] >> np.arange(20) & 1
    stored = NETWORK.patterns[int(dut.digit.value)] > 0
    # The share of the time for which each neuron is as the pattern says it is to neuron 1.
    agreement = ((levels == levels[:, :1]) == (stored == stored[0])).mean(axis=0)
    edges = abs(np.diff(levels, axis=0)).sum(axis=0)
    dut._log.info("least agreement %.2f, edges %d to %d", agreement.min(), edges.min(), edges.max())
    assert agreement.min() > 0.5, "every pixel is within 90° of its place"
    assert 5 <= edges.min() <= edges.max() <= 7, "every neuron runs near its nominal frequency"
    assert [int(board.leds.value) for board in boards] == [0b011] * 2, "started, and locked"
