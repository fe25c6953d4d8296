"""The Wishbone port: exports under cocotbext-wishbone, and a proof against any manager."""

import pytest
from amaranth.hdl import Assert, Assume, Cat, Module, Mux, ResetSignal, Signal
from proving import prove, with_fault
from wishbone_bench import NEURONS

from pllonn import Design, InputError, export
from pllonn.hdl.wishbone import WISHBONE, WishboneBridge
from pllonn.sim.icarus import run_bench


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "arguments"),
    [("network", ["--neurons", NEURONS, "--build", "lean"]), ("filter", ["--filter", 2])],
)
def test_an_export_works_through_the_port(cli, tmp_path, kind, arguments):
    cli("export", *arguments, "--bus", "wishbone", "--name", "onn", "-o", tmp_path)
    run_bench([tmp_path / "onn.v"], "onn", "wishbone_bench", tmp_path, test_filter=f"{kind}_")


def test_an_unknown_bus_is_named(tmp_path):
    with pytest.raises(InputError, match="bus must be axi-lite or wishbone, not 'apb'"):
        export(Design(4), tmp_path, bus="apb")


def checked(bridge):
    m = Module()
    m.submodules.bridge = bridge
    port, bus = bridge.wishbone, bridge.bus

    def past(value):
        before = Signal(len(value))
        m.d.sync += before.eq(value)
        return before

    asked, answered = port.cyc & port.stb, port.ack | port.err
    request = Cat(port.we, port.adr, port.dat_w)
    passed_on = Cat(bus.write, bus.address, bus.write_data)
    whole = ~port.we | port.sel.all()
    stood, waiting = past(asked & ~answered), past(bus.valid & ~bus.ready)
    # A manager may give up at any time, but does not change a request that stands.
    m.d.comb += Assume(~(stood & asked) | (request == past(request)) & (port.sel == past(port.sel)))
    # To keep the induction short, the core answers within three cycles.
    m.d.comb += Assume(~(waiting & past(waiting)) | bus.ready)
    m.d.comb += Assert(~waiting | bus.valid & (passed_on == past(passed_on)))

    with m.If(answered):
        m.d.comb += Assert(asked & stood & (port.ack != port.err))
        m.d.comb += Assert(port.err == ~whole & port.sel.any())
    with m.If(port.ack & whole):
        m.d.comb += Assert(bus.valid & bus.ready & (passed_on == request))
        m.d.comb += Assert(port.dat_r == bus.read_data)
    # Nothing reaches the core but a whole request that is still owed its answer.
    m.d.comb += Assert(~bus.valid | waiting | stood & past(whole) & (passed_on == past(request)))

    was_reset, waited = Signal(reset_less=True), Signal(3)
    m.d.sync += [was_reset.eq(ResetSignal()), waited.eq(Mux(asked & ~answered, waited + 1, 0))]
    m.d.comb += [Assert(~(was_reset & answered)), Assert(waited < 6)]
    free = [getattr(port, name) for name, way in WISHBONE.members.items() if way.flow.name == "Out"]
    return m, [*free, bus.ready, bus.read_data]


@pytest.mark.slow
def test_the_port_keeps_its_rules(tmp_path):
    assert prove(*checked(WishboneBridge()), tmp_path) == "proved"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("right", "wrong"),
    [("awaited.eq(awaited & asked)", "awaited.eq(1)"), ("port.cyc & port.stb", "port.stb")],
    ids=["stale answer", "cycle ignored"],
)
def test_the_proof_finds_a_planted_fault(right, wrong, tmp_path):
    assert prove(*checked(with_fault(WishboneBridge, right, wrong)()), tmp_path) == "refuted"
