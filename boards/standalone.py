"""What the button does on a board whose network is in the bitstream."""

import math

from pllonn.bus import Wait, Write
from pllonn.design import Design
from pllonn.errors import require_within
from pllonn.hdl.synapses import array_kind
from pllonn.program import Program
from pllonn.registers import Command, Mode, Status, core_registers

# At the default 32 ticks a period, the oscillators then run at 1 kHz.
DEFAULT_TICK_HZ = 32_000


def pace_for(design: Design, *, clock_hz: float, tick_hz: float | None = None) -> int:
    """The clocks in each tick at this rate.

    A rate that the core could not always keep is refused. The default is ``DEFAULT_TICK_HZ``,
    or as near to it as the core can keep.
    """
    fastest = math.floor(clock_hz / array_kind(design).slowest_tick())
    slowest = math.ceil(clock_hz / (2 ** core_registers(design)["pace"].bits - 1))
    if tick_hz is None:
        tick_hz = min(DEFAULT_TICK_HZ, fastest)
    require_within("the tick rate in Hz", tick_hz, slowest, fastest)
    return round(clock_hz / tick_hz)


def free_run(
    program: Program, *, clock_hz: float, tick_hz: float | None = None
) -> list[Write | Wait]:
    """The script that starts a preloaded core from its probe, to run on at a constant tick rate."""
    registers = core_registers(program.design)
    return [
        registers["command"].write(Command.STOP),
        registers["status"].wait_until_clear(Status.BUSY, 2 ** registers["pace"].bits),
        registers["mode"].write(program.registers["mode"] & ~int(Mode.STOP_AT_LOCK)),
        registers["tick_limit"].write(2 ** registers["tick_limit"].bits - 1),
        registers["pace"].write(pace_for(program.design, clock_hz=clock_hz, tick_hz=tick_hz)),
        registers["command"].write(Command.START),
    ]
