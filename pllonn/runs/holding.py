"""Runs of fixed length: when their frequencies are measured, and how far those may differ."""

import numpy as np

from pllonn.design import LEAK_SHIFT
from pllonn.program import Program
from pllonn.program.judging import Window
from pllonn.runs.drift import leading_groups
from pllonn.settings import Settings, extremes
from pllonn.sim.model.wires import crossings
from pllonn.types import Bits, Floats, Integers

# Frequencies agree if no neuron gains more than this on another while they are measured.
_SLIP_TURNS = 1 / 16
_SLIP_TICKS = 2
# A correction runs on for about this long before the neuron's detector sees its effect.
_OVERSHOOT_TICKS = 5
# A loop's hunting is never allowed as much as this, for half a turn flips a pixel.
_MOST_HUNTING_TURNS = 3 / 8


def window_of(program: Program, settings: Settings) -> Window | None:
    """The end of a run, over which frequencies are measured; ``None`` if they are not."""
    if settings.periods is None or program.registers["restarts"] > 1:
        return None
    # A short run is mostly the transient, so less of it is used.
    periods = settings.periods // (2 if settings.periods >= 32 else 4)
    ticks = min(int(max(1, periods)) * settings.ticks, program.registers["tick_limit"] - 1)
    turns = max(least_slip(settings), _hunting(program, settings))
    return Window(ticks, int(turns * 2**program.design.phase_bits))


def least_slip(settings: Settings) -> float:
    return max(_SLIP_TURNS, _SLIP_TICKS / settings.ticks)


def _hunting(program: Program, settings: Settings) -> float:
    """Turns by which phases wander while they stay locked.

    That is further in a fast loop, at coarse ticks, and in a loop whose integrator hears late.
    """
    integrates_late = settings.ki and settings.correction_used == "calibrated"
    late = extremes(settings.delay)[1] / 360 if integrates_late else 0
    if late and program.wire_delays is not None:
        # A loop is only as late as its sum's crossing, however long its longest wire.
        late = (program.trims["delay"][0] + crossings(program)).max() / settings.ticks
    periods = max(1 / 4, _OVERSHOOT_TICKS / settings.ticks) * (1 + late)
    return min(settings.kp * periods, _MOST_HUNTING_TURNS)


def longest_gap(program: Program, settings: Settings) -> int:
    """The most ticks between two readings of a phase, if its turn counter is not to go round."""
    design, registers = program.design, program.registers
    fastest = 1.25 * registers["nominal"] * (1 + settings.kp) + registers["jitter"]
    fastest += 1 << design.integrator_bits - 1 - LEAK_SHIFT
    return int((1 << design.phase_bits + design.turn_bits) / fastest) - 1


def as_frequency(steps: Integers, program: Program, window: Window) -> Floats:
    """From steps made during the window, to shares of the nominal frequency."""
    return steps / (window.ticks * program.registers["nominal"])


def still_neurons(program: Program) -> Bits | None:
    """Those that are held to the end of their run."""
    released = 0 < program.registers.get("release", 0) < program.registers["tick_limit"]
    return None if released else program.held


def drifting_groups(program: Program, settings: Settings) -> list[Integers]:
    """The groups of neurons that do not hear each other, if there are several that could part."""
    delayed = extremes(settings.delay)[1] and settings.correction_used == "off"
    inexact = program.wire_delays is not None or settings.correction_used in ("sampled", "stored")
    if not (any(extremes(settings.detune)) or delayed or inexact):
        return []
    groups = leading_groups(program.weights, comparators=settings.detector != "multiplier")
    if (still := still_neurons(program)) is not None:
        groups = [group for group in groups if not np.all(still[:, group])]
    return groups if len(groups) > 1 else []
