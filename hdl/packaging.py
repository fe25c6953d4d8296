"""What every packaged core has, whichever bus it is on."""

from collections.abc import Mapping
from typing import Any

from amaranth.hdl import ClockDomain, ClockSignal, Module, ResetSignal, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pllonn.errors import InputError
from pllonn.hdl.stream import Streams


class PackagedCore(wiring.Component):
    """A core behind a bridge, with flat ports and a clock and reset of its own.

    Members
    -------
    irq : Out(1)
        High from the end of a run that the host started, until ACKNOWLEDGE or the next start.
    locked, outputs, inputs
        The core's own; it may have no ``inputs``.
    s_axis_tdata, m_axis_tdata, ...
        With ``stream``: AXI4-Stream probes in and answers out. See ``Streams``.
    """

    irq: Signal
    locked: Signal
    outputs: Signal
    inputs: Signal

    def __init__(self, core: Any, bus_ports: Mapping[str, wiring.Member], stream: bool) -> None:
        if stream and not hasattr(core, "side"):
            raise InputError("a stream needs a network core that is made with side_port=True")
        self._core, self._streams = core, Streams(core.design) if stream else None
        # For each port that is not the bus's: its direction, and the signal inside.
        self._own: dict[str, tuple[wiring.Flow, Value]] = {
            "irq": (Out, self._streams.irq if self._streams else core.done),
            "locked": (Out, core.locked),
            "outputs": (Out, core.outputs),
        }
        if hasattr(core, "inputs"):
            self._own["inputs"] = In, core.inputs
        if self._streams:
            self._own |= _axis("s_axis", self._streams.probes, In)
            self._own |= _axis("m_axis", self._streams.answers, Out)
        own = {name: flow(len(inner)) for name, (flow, inner) in self._own.items()}
        super().__init__({**bus_ports, **own})

    def _assemble(
        self, bridge: Any, ports: Mapping[str, Signal], clock: Value, reset: Value
    ) -> Module:
        """``ports`` gives the bridge's signal for each port of the bus."""
        m = Module()
        m.domains.sync = ClockDomain("sync", local=True)
        m.d.comb += [ClockSignal().eq(clock), ResetSignal().eq(reset)]
        m.submodules.core = core = self._core
        m.submodules.bridge = bridge
        if self._streams:
            self._streams.attach(m, core)
        wiring.connect(m, bridge.bus, self._streams.host if self._streams else core.bus)
        for name, inner in {**ports, **{name: own[1] for name, own in self._own.items()}}.items():
            outer = getattr(self, name)
            enters = self.signature.members[name].flow is In
            m.d.comb += inner.eq(outer) if enters else outer.eq(inner)
        return m


def _axis(prefix: str, port: Any, flow: wiring.Flow) -> dict[str, tuple[wiring.Flow, Value]]:
    signals = {name: Value.cast(port.payload[name]) for name, _ in port.payload.shape()}
    ports = {f"{prefix}_t{name}": (flow, signal) for name, signal in signals.items()}
    back = flow.flip()
    return ports | {f"{prefix}_tvalid": (flow, port.valid), f"{prefix}_tready": (back, port.ready)}
