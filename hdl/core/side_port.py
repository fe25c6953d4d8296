"""Short cuts past the register bus, for the blocks that run a core without a host."""

from amaranth.build import Platform
from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pllonn.design import Design
from pllonn.hdl.arithmetic import registered, select
from pllonn.state import trim_fields

_LANES_IN_A_GROUP = 8


def scan_signature(design: Design) -> wiring.Signature:
    return wiring.Signature(
        dict.fromkeys(("rewind", "read", "leave"), Out(1))
        | {
            "trim_write": Out(len(trim_fields(design))),
            "trim_data": Out(32),
            "phase_valid": In(1),
            "phase": In(design.phase_bits + design.turn_bits),
        }
    )


class Scan(wiring.PureInterface):
    """The members of ``scan_signature``, which visit the neurons in order, one each cycle.

    Use them only while the core is idle, and while the ``state`` and ``trim`` windows are not used.

    Members
    -------
    rewind : Out(1)
        Go to the first neuron.
    leave : Out(1)
        Go to the next, after this cycle's access.
    trim_write : Out(len(trim_fields(design)))
    trim_data : Out(32)
        Set these trims of this neuron.
    read : Out(1)
    phase_valid, phase : In
        Its phase, four cycles later.
    """

    rewind: Signal
    read: Signal
    leave: Signal
    trim_write: Signal
    trim_data: Signal
    phase_valid: Signal
    phase: Signal


def side_signature(design: Design) -> wiring.Signature:
    return wiring.Signature(
        dict.fromkeys(("loaded", "idle", "stepping", "answer_write"), In(1))
        | {
            "active": In(range(design.neurons + 1)),
            "answer_slot": In(range(design.fold)),
            "answer_bits": In(design.lanes),
            "scan": Out(scan_signature(design)),
        }
    )


class Side(wiring.PureInterface):
    """The members of ``side_signature``, seen from outside the core.

    Members
    -------
    active : In(range(design.neurons + 1))
        The register of that name.
    loaded, idle : In(1)
        START is obeyed if both are high. ``idle`` falls on the cycle after that write is answered.
    stepping : In(1)
        From the second cycle on which ``idle`` is low: the run has no more use for its probe.
    answer_write, answer_slot, answer_bits : In
        Each beat that is stored in the ``answer`` window.
    scan : Out(scan_signature(design))
    """

    active: Signal
    loaded: Signal
    idle: Signal
    stepping: Signal
    answer_write: Signal
    answer_slot: Signal
    answer_bits: Signal
    scan: Scan


class NeuronScan(wiring.Component):
    """Serve a ``Scan`` from the lanes.

    Members
    -------
    port : In(scan_signature(design))
    phases : In(...).array(design.lanes)
    slot, trim_writes : Out
        As in ``StatePort``.
    bus_data : In(32)
    trim_data : Out(32)
        The scan's data while it writes, and otherwise ``bus_data``, a cycle late.
    """

    port: Scan
    phases: list[Signal]
    slot: Signal
    trim_writes: list[Signal]
    bus_data: Signal
    trim_data: Signal

    def __init__(self, design: Design) -> None:
        super().__init__(
            {
                "port": In(scan_signature(design)),
                "phases": In(design.phase_bits + design.turn_bits).array(design.lanes),
                "slot": Out(range(design.fold)),
                "trim_writes": Out(len(trim_fields(design))).array(design.lanes),
                "bus_data": In(32),
                "trim_data": Out(32),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        port, lanes = self.port, len(self.phases)
        lane, slot, writes = Signal(range(lanes)), Signal.like(self.slot), port.trim_write.any()
        with m.If(port.rewind):
            m.d.sync += [lane.eq(0), slot.eq(0)]
        with m.Elif(port.leave & (lane == lanes - 1)):
            m.d.sync += [lane.eq(0), slot.eq(slot + 1)]
        with m.Elif(port.leave):
            m.d.sync += lane.eq(lane + 1)
        m.d.sync += self.slot.eq(Mux(port.read | writes, slot, 0))
        m.d.sync += self.trim_data.eq(Mux(writes, port.trim_data, self.bus_data))
        for number, write in enumerate(self.trim_writes):
            m.d.sync += write.eq(Mux(lane == number, port.trim_write, 0))

        # A cycle each to name the slot, fetch it, pick in each group, and pick the group.
        steps, fetched = Signal(4), registered(m, registered(m, lane))
        low = (_LANES_IN_A_GROUP - 1).bit_length()
        groups = [
            registered(m, select(fetched[:low], self.phases[first : first + _LANES_IN_A_GROUP]))
            for first in range(0, lanes, _LANES_IN_A_GROUP)
        ]
        m.d.sync += steps.eq(steps << 1 | port.read)
        m.d.sync += port.phase.eq(select(registered(m, fetched)[low:], groups))
        m.d.comb += port.phase_valid.eq(steps[-1])
        return m
