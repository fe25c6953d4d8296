"""The UART alone, at ratios of clock to baud that are not whole numbers."""

import numpy as np
import pytest
from amaranth.sim import Simulator

from pllonn.errors import InputError
from pllonn.hdl.link.uart import UartReceiver, UartTransmitter, clocks_per_bit

BAUD = 1_000_000
OCTETS = [0x00, 0xFF, 0x55, 0xAA, 0x01, 0x80, 0x7F, 0xFE] * 2
BITS = np.array([bit for byte in OCTETS for bit in (0, *(byte >> k & 1 for k in range(8)), 1)])


def simulate(dut, testbench):
    simulator = Simulator(dut)
    simulator.add_clock(1e-6)
    simulator.add_testbench(testbench)
    simulator.run()


def received(levels, ratio):
    dut, octets = UartReceiver(clock_hz=ratio * BAUD, baud=BAUD), []

    async def testbench(ctx):
        for level in [1] * 4 + list(levels) + [1] * 20:
            ctx.set(dut.rx, int(level))
            *_, valid, payload = await ctx.tick().sample(dut.o.valid, dut.o.payload)
            octets.extend([payload] * valid)

    simulate(dut, testbench)
    return octets


def waveform(bits, ratio):
    return bits[np.arange(0, len(bits) - 1e-9, 1 / ratio).astype(int)]


@pytest.mark.parametrize("baud_error", [-0.02, 0.02])
@pytest.mark.parametrize("ratio", [5, 5.2, 5.5, 6, 7.37, 16.5])
def test_bytes_back_to_back_are_received(ratio, baud_error):
    assert received(waveform(BITS, ratio / (1 + baud_error)), ratio) == OCTETS


def test_a_glitch_and_a_break_are_no_bytes():
    noise = [0, 0] + [1] * 20 + [0] * 300 + [1] * 8
    assert received([*noise, *waveform(BITS[20:30], 8)], 8) == [0x55]


@pytest.mark.parametrize("ratio", [5, 5.5, 7.37])
def test_bytes_are_sent_back_to_back_at_the_baud_rate(ratio):
    dut, levels = UartTransmitter(clock_hz=ratio * BAUD, baud=BAUD), []

    async def testbench(ctx):
        unsent = list(OCTETS)
        for _ in range(round((len(BITS) + 3) * ratio)):
            ctx.set(dut.i.valid, bool(unsent))
            ctx.set(dut.i.payload, unsent[0] if unsent else 0)
            *_, ready, level = await ctx.tick().sample(dut.i.ready, dut.tx)
            unsent = unsent[ready:]
            levels.append(level)

    simulate(dut, testbench)
    edges, bit_edges = np.flatnonzero(np.diff(levels)), np.flatnonzero(np.diff([1, *BITS]))
    expected = bit_edges * ratio
    assert len(edges) == len(bit_edges)
    assert np.all(abs(edges - edges[0] - expected) <= 1 + 0.0025 * expected)


@pytest.mark.parametrize("baud", [0, 300, 2_400_001])
def test_a_baud_rate_that_the_clock_cannot_make_is_refused(baud):
    with pytest.raises(InputError, match="from 1200 to 2400000 with a clock of 12 MHz"):
        clocks_per_bit(12e6, baud)
