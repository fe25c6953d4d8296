"""The AXI port keeps its handshake rules, against any manager and any bus timing."""

import pytest
from amaranth.hdl import Assert, Assume, Cat, Module, Mux, ResetSignal, Signal
from proving import prove, with_fault

from pllonn.hdl.axi import AXI4_LITE, OKAY, SLVERR, AxiBridge


def holds(m, rule, valid, ready, payload):
    """Once valid is high, it and the payload stay until ready."""
    waiting, before = Signal(), Signal(len(payload))
    m.d.sync += [waiting.eq(valid & ~ready), before.eq(payload)]
    with m.If(waiting):
        m.d.comb += rule(valid & (payload == before))


def outstanding(m, asked, answered):
    count = Signal(2)
    m.d.sync += count.eq(count + asked - answered)
    return count


def checked(bridge):
    m = Module()
    m.submodules.bridge = bridge
    axi, bus = bridge.axi, bridge.bus
    holds(m, Assume, axi.awvalid, axi.awready, axi.awaddr)
    holds(m, Assume, axi.wvalid, axi.wready, Cat(axi.wdata, axi.wstrb))
    holds(m, Assume, axi.arvalid, axi.arready, axi.araddr)
    holds(m, Assert, axi.bvalid, axi.bready, axi.bresp)
    holds(m, Assert, axi.rvalid, axi.rready, Cat(axi.rdata, axi.rresp))
    request = Cat(bus.write, bus.address, Mux(bus.write, bus.write_data, 0))
    holds(m, Assert, bus.valid, bus.ready, request)

    # One response for each request, and only after it: AXI forbids anything earlier.
    address, data = axi.awvalid & axi.awready, axi.wvalid & axi.wready
    read = axi.arvalid & axi.arready
    for asked in (address, data):
        m.d.comb += Assert(outstanding(m, asked, axi.bvalid & axi.bready) == axi.bvalid)
    m.d.comb += Assert(outstanding(m, read, axi.rvalid & axi.rready) == axi.rvalid)

    # Each request reaches the bus exactly once and unchanged, but for a partial write.
    wrote, fetched, word, was_reset = Signal(), Signal(), Signal(32), Signal(reset_less=True)
    done, whole = bus.valid & bus.ready, axi.wstrb.all()
    m.d.sync += [wrote.eq(done & bus.write), fetched.eq(done & ~bus.write), word.eq(bus.read_data)]
    m.d.comb += [Assert(wrote == (address & whole)), Assert(fetched == read)]
    with m.If(bus.valid & bus.write):
        m.d.comb += Assert(axi.awvalid & axi.wvalid & whole & ~axi.bvalid & (axi.bresp == OKAY))
        m.d.comb += Assert((bus.address == axi.awaddr[2:]) & (bus.write_data == axi.wdata))
    with m.If(bus.valid & ~bus.write):
        m.d.comb += Assert(axi.arvalid & ~axi.rvalid & (bus.address == axi.araddr[2:]))
    with m.If(address):
        m.d.comb += Assert(axi.bresp == Mux(whole, OKAY, SLVERR))
    with m.If(read):
        m.d.comb += Assert(axi.rdata == word)

    m.d.sync += was_reset.eq(ResetSignal())
    with m.If(was_reset):
        m.d.comb += Assert(~axi.bvalid & ~axi.rvalid)

    # Nothing starves: bus waits apart, a request is accepted within a few cycles.
    for pending, accepted in (
        (axi.awvalid & axi.wvalid & ~axi.bvalid, address),
        (axi.arvalid & ~axi.rvalid, read),
    ):
        waited = Signal(3)
        m.d.sync += waited.eq(Mux(pending & ~accepted & ~(bus.valid & ~bus.ready), waited + 1, 0))
        m.d.comb += Assert(waited < 6)

    free = [
        getattr(axi, name) for name, port in AXI4_LITE.members.items() if port.flow.name == "Out"
    ]
    return m, [*free, bus.ready, bus.read_data]


@pytest.mark.slow
def test_the_port_keeps_its_rules(tmp_path):
    assert prove(*checked(AxiBridge()), tmp_path) == "proved"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("axi.awready | axi.bvalid & ~axi.bready", "axi.awready"),
        ("axi.awvalid & axi.wvalid & ~axi.bvalid", "axi.awvalid & ~axi.bvalid"),
        ("m.If(bus.ready & ~bus.write)", "m.If(bus.ready)"),
        ("m.Elif(~axi.awready & ~axi.arready)", "m.Else()"),
        ("axi.arvalid & ~axi.rvalid", "axi.arvalid & ~axi.rvalid & ~axi.bvalid"),
    ],
    ids=["dropped response", "no wait for data", "read data spoilt", "done twice", "starved read"],
)
def test_the_proof_finds_a_planted_fault(right, wrong, tmp_path):
    assert prove(*checked(with_fault(AxiBridge, right, wrong)()), tmp_path) == "refuted"
