"""From physical settings to the values of a core's registers."""

import math

from pllonn.bus import Access
from pllonn.design import (
    DECAY_SHIFT,
    LEAK_SHIFT,
    RATE_BITS,
    Block,
    Design,
)
from pllonn.errors import InputError
from pllonn.program.weights import as_weights, largest_sum
from pllonn.program.wiring import (
    sample_ticks,
)
from pllonn.registers import Mode, core_registers
from pllonn.settings import Settings
from pllonn.types import Weights


def registers_for(
    settings: Settings, design: Design, weights: Weights | None = None
) -> dict[str, int]:
    """Every read-write register of a run but ``seed``. Without weights, for a full core."""
    weights = None if weights is None else as_weights(weights)
    turn, ticks = 1 << design.phase_bits, settings.ticks
    nominal = round(turn / ticks)
    sampled = settings.correction_used == "sampled"
    values = {
        "active": design.neurons if weights is None else weights.shape[0],
        "mode": int(_mode(settings)),
        "tick_limit": round((settings.periods or settings.timeout) * ticks),
        "quiet_ticks": ticks // 4,
        "start_phase": _start_phase(design, nominal),
        "nominal": nominal,
        "match": sample_ticks(settings),
        "divide": settings.divide if sampled else 0,
    }
    for name, exact in exact_gains(settings, design, weights).items():
        values[name] = round(exact)
        if exact and not values[name]:
            raise InputError(
                f"{name} is too fine for the {design.build} build at {ticks} ticks: it would be 0"
            )
    values |= _schedule(settings, values["tick_limit"])
    return checked_registers(design, values, f" at {ticks} ticks")


def checked_registers(design: Design, values: dict[str, int], when: str = "") -> dict[str, int]:
    """These values, which must fit, and 0 for every other register that a run sets."""
    registers = core_registers(design)
    for name, value in values.items():
        if value >> registers[name].bits:
            raise InputError(f"{name} is too large for this core{when}")
    # A core with outside neurons keeps the pace that it was built with.
    kept = ("seed", "pace") if design.outside else ("seed",)
    others = [r.name for r in registers if r.access is Access.READ_WRITE and r.name not in kept]
    return dict.fromkeys(others, 0) | values


def exact_gains(settings: Settings, design: Design, weights: Weights | None) -> dict[str, float]:
    """The registers that hold a gain or a rate, before they are rounded."""
    turn, ticks = 1 << design.phase_bits, settings.ticks
    unit = float(round(turn / ticks))
    if design.has(Block.MULTIPLIER):
        unit /= design.neurons * design.weight_limit if weights is None else largest_sum(weights)
    ki = settings.ki * unit * 2**LEAK_SHIFT / ticks
    # A build that cannot be detuned needs no exact integrator, so a default takes what fits.
    if not design.has(Block.TRIMS) and "ki" not in settings.given():
        ki = round(ki)
    return {
        "kp": settings.kp * unit,
        "ki": ki,
        "leak_rate": settings.leak / ticks * 2 ** (LEAK_SHIFT + RATE_BITS),
        "jitter": settings.jitter / 360 * turn / math.sqrt(ticks),
    }


def _start_phase(design: Design, nominal: int) -> int:
    """Just before an edge, so that the detectors have something to measure at once."""
    half = 1 << design.phase_bits - 1
    # A multiplier is balanced at exactly 180°, and only its ripple, moving an edge that lies on
    # a tick, can tip it. For a PFD, edges between ticks are safe from rounding in `nominal`.
    return half if design.has(Block.MULTIPLIER) else half - nominal // 2


def _mode(settings: Settings) -> Mode:
    chosen = {
        Mode.STOP_AT_LOCK: settings.periods is None,
        Mode.BOTH_EDGES: settings.both_edges,
        Mode.TEXTBOOK: settings.detector == "pfd",
        Mode.SAMPLED: settings.correction_used == "sampled",
        Mode.CALIBRATED: settings.correction_used == "calibrated",
        Mode.ANNEAL: settings.anneal is not None,
        Mode.GEOMETRIC: settings.anneal is not None and settings.anneal.geometric,
    }
    return Mode(sum(flag for flag, on in chosen.items() if on))


def _schedule(settings: Settings, tick_limit: int) -> dict[str, int]:
    anneal = settings.anneal
    if anneal is None:
        return {}
    redraw = max(1, round(anneal.redraw * settings.ticks))
    fall = (
        _geometric_steps(anneal.start, anneal.end)
        if anneal.geometric
        else anneal.start - anneal.end
    )
    cooling = round(fall * 2**RATE_BITS * min(1, redraw / tick_limit))
    return {
        "dither": round(anneal.start * 2**RATE_BITS),
        "cooling": min(cooling, 2**RATE_BITS - 1) if anneal.geometric else cooling,
        "redraw": redraw,
        "restarts": anneal.restarts,
    }


def _geometric_steps(start: float, end: float) -> int:
    peak, steps = int(start), 0
    while peak > end:
        peak, steps = peak - 1 - (peak >> DECAY_SHIFT), steps + 1
    return steps
