"""A ``Bus`` on a Wishbone manager in a cocotb bench, for cores from ``pllonn export``."""

from typing import Any

from cocotbext.wishbone.driver import WBOp, WishboneMaster

from pllonn.errors import DeviceError
from pllonn.hdl.wishbone import PORTS
from pllonn.sim.cocotb_bus import CLOCK_NS, BenchBus

_ACK = 1


def wishbone_manager(dut: Any) -> Any:
    """cocotbext-wishbone's manager on the ports of an exported core."""
    theirs = {"dat_w": "datwr", "dat_r": "datrd"}
    signals = {theirs.get(name, name): port for name, port in PORTS.items()}
    return WishboneMaster(dut, None, dut.wb_clk_i, signals_dict=signals)


class WishboneBus(BenchBus):
    """Reach the core at word address ``base`` through cocotbext-wishbone's ``WishboneMaster``.

    ``clock_ns`` is the period of the core's clock, by which a hung core is timed out.
    """

    def __init__(self, manager: Any, *, base: int = 0, clock_ns: float = CLOCK_NS) -> None:
        super().__init__(clock_ns)
        self._manager, self._base = manager, base

    async def write(self, address: int, word: int) -> None:
        await self._access(address, word)

    async def read(self, address: int) -> int:
        return int(await self._access(address, None))

    async def _access(self, address: int, word: int | None) -> Any:
        (response,) = await self._manager.send_cycle([WBOp(self._base + address, word)])
        if response.ack != _ACK:
            raise DeviceError(f"the access at word {response.adr:#x} was refused")
        return response.datrd
