"""UP and DOWN are never both high, and the loop filter never wraps, whatever their inputs."""

import pytest
from amaranth.hdl import Assert, Module, Mux, Signal
from proving import prove, with_fault

from pllonn.design import LEAK_SHIFT, Design
from pllonn.hdl.detectors import Pfd
from pllonn.hdl.loop_filter import PiFilter


def clocked_pfd(pfd):
    """Modes may change on any tick, as a host can write them during a run."""
    m = Module()
    m.submodules.pfd = pfd
    m.d.sync += pfd.state.eq(pfd.next)
    m.d.comb += Assert(~(pfd.state.up & pfd.state.down))
    return m, [pfd.reference, pfd.feedback, pfd.textbook, pfd.both_edges]


def clocked_filter(loop):
    """The integrator is the exact sum, clamped; the control is the exact sum too."""
    m = Module()
    m.submodules.loop = loop
    # Both pulses at once, which the proof above excludes, would be the fourth value of the error.
    up, down = Signal(), Signal()
    m.d.comb += loop.error.eq(up - down)
    m.d.sync += loop.integrator.eq(loop.next_integrator)

    def pulsed(gain):
        return Mux(up, gain, 0) - Mux(down, gain, 0)

    # Amaranth widens each sum, so these cannot wrap.
    whole = loop.integrator >> LEAK_SHIFT
    exact = loop.integrator - Mux(loop.leak, whole, 0) + pulsed(loop.ki)
    lowest, highest = -(2 ** (len(loop.integrator) - 1)), 2 ** (len(loop.integrator) - 1) - 1
    clamped = Mux(exact < lowest, lowest, Mux(exact > highest, highest, exact))
    m.d.comb += [
        Assert(loop.next_integrator == clamped),
        Assert(loop.control == whole + pulsed(loop.kp)),
    ]
    return m, [up, down, loop.kp, loop.ki, loop.leak]


def test_up_and_down_are_never_both_high(tmp_path):
    assert prove(*clocked_pfd(Pfd()), tmp_path) == "proved"


def test_the_proof_finds_a_detector_that_does_not_reset(tmp_path):
    faulty = with_fault(
        Pfd, ".eq(up & ~down), self.next.down.eq(down & ~up)", ".eq(up), self.next.down.eq(down)"
    )
    assert prove(*clocked_pfd(faulty()), tmp_path) == "refuted"


@pytest.mark.slow
@pytest.mark.parametrize("build", ["full", "lean"])
def test_the_loop_filter_never_wraps(build, tmp_path):
    assert prove(*clocked_filter(PiFilter(Design(20, build=build))), tmp_path) == "proved"


def test_the_proof_finds_an_integrator_that_wraps(tmp_path):
    faulty = with_fault(PiFilter, "saturated(total, bits)", "total")
    assert prove(*clocked_filter(faulty(Design(20))), tmp_path) == "refuted"
