"""What every packaged core has, whichever bus it is on."""

from collections.abc import Mapping
from typing import Any

from amaranth.hdl import ClockDomain, ClockSignal, Module, ResetSignal, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out


class PackagedCore(wiring.Component):
    """A core behind a bridge, with flat ports and a clock and reset of its own.

    Members
    -------
    irq : Out(1)
        The core's ``done``: high from the end of a run until it is acknowledged or another starts.
    locked, outputs, inputs
        The core's own; it may have no ``inputs``.
    """

    irq: Signal
    locked: Signal
    outputs: Signal
    inputs: Signal

    def __init__(self, core: Any, bus_ports: Mapping[str, wiring.Member]) -> None:
        self._core = core
        own = {"irq": Out(1), "locked": Out(1), "outputs": Out(len(core.outputs))}
        if hasattr(core, "inputs"):
            own["inputs"] = In(len(core.inputs))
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
        wiring.connect(m, bridge.bus, core.bus)
        inside = {**ports, "irq": core.done, "locked": core.locked, "outputs": core.outputs}
        if hasattr(core, "inputs"):
            inside["inputs"] = core.inputs
        for name, inner in inside.items():
            outer = getattr(self, name)
            enters = self.signature.members[name].flow is In
            m.d.comb += inner.eq(outer) if enters else outer.eq(inner)
        return m
