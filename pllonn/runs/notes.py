"""What a user should know of the difference between their settings and a core's integers."""

import numpy as np

from pllonn.program import Program
from pllonn.program.register_values import exact_gains
from pllonn.settings import Settings, Spread, extremes
from pllonn.wire_delays import WireDelays

# Rounding matters little to a range of delays that spans this many ticks.
_FINE_RANGE_TICKS = 8


def rounding_notes(program: Program, settings: Settings) -> tuple[str, ...]:
    """Say where whole ticks or whole steps differ from what was asked."""
    notes = []
    tick = 360 / settings.ticks
    if isinstance(settings.delay, Spread):
        if 0 < settings.delay.high - settings.delay.low < _FINE_RANGE_TICKS * tick:
            notes.append(
                f"delays from {settings.delay}° were rounded to whole ticks of {tick:g}°; "
                "more ticks a period are finer"
            )
    elif extremes(delay := settings.delay)[1]:
        if isinstance(delay, WireDelays):
            asked = delay.at(*program.weights.nonzero())
        else:
            asked = np.broadcast_to(np.asarray(delay), program.probes.shape[1])
        given = np.floor(asked / tick + 0.5) * tick
        if (error := float(abs(asked - given).max(initial=0))) > tick / 100:
            lost = int(((asked > 0) & (given == 0)).sum())
            notes.append(
                f"delays were rounded to whole ticks of {tick:g}°, by up to {error:.3g}°"
                + (f"; {lost} of them too fine for a tick became 0" if lost else "")
                + "; more ticks a period are finer"
            )
    for name, exact in exact_gains(settings, program.design, program.weights).items():
        if exact and abs(error := program.registers[name] / exact - 1) > 0.02:
            notes.append(f"{name} was rounded by {error:+.0%} to fit its register")
    period = (1 << program.design.phase_bits) / program.registers["nominal"]
    if abs(period / settings.ticks - 1) > 1e-3:
        notes.append(f"the {program.design.build} build's period is {period:.2f} ticks")
    return tuple(notes)
