"""A ``Bus`` on an AXI4-Lite manager in a cocotb bench, for cores from ``pllonn export``."""

from typing import Any

from pllonn.boards.export.register_text import WORD_BYTES
from pllonn.errors import DeviceError
from pllonn.sim.cocotb_bus import CLOCK_NS, BenchBus


class AxiBus(BenchBus):
    """Reach the core at byte address ``base`` through cocotbext-axi's ``AxiLiteMaster``.

    ``clock_ns`` is the period of the core's clock, by which a hung core is timed out.
    """

    def __init__(self, manager: Any, *, base: int = 0, clock_ns: float = CLOCK_NS) -> None:
        super().__init__(clock_ns)
        self._manager, self._base = manager, base

    async def write(self, address: int, word: int) -> None:
        octets = word.to_bytes(WORD_BYTES, "little")
        _require_okay(await self._manager.write(self._base + address * WORD_BYTES, octets))

    async def read(self, address: int) -> int:
        response = await self._manager.read(self._base + address * WORD_BYTES, WORD_BYTES)
        _require_okay(response)
        return int.from_bytes(response.data, "little")


def _require_okay(response: Any) -> None:
    if response.resp:
        raise DeviceError(f"the access at {response.address:#x} got {response.resp.name}")
