"""The register bus between a core and whatever drives it."""

from amaranth.hdl import Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pllonn.bus import ADDRESS_BITS

BUS = wiring.Signature(
    {
        "valid": Out(1),
        "write": Out(1),
        "address": Out(ADDRESS_BITS),
        "write_data": Out(32),
        "ready": In(1),
        "read_data": In(32),
    }
)


class BusPort(wiring.PureInterface):
    """The members of ``BUS``: one word at a time, seen from the side that asks.

    The request is held from ``valid`` rising until the cycle on which ``ready`` is high.
    ``read_data`` is good on that cycle, and the next request may stand on the one after.
    Every request is answered; unmapped words read as 0 and ignore writes.
    """

    valid: Signal
    write: Signal
    address: Signal
    write_data: Signal
    ready: Signal
    read_data: Signal
