"""Refusing a job that a core cannot run, and naming a core that can."""

import numpy as np
from numpy.typing import ArrayLike

from pllonn.design import (
    BUILDS,
    MAX_NEURONS,
    MAX_TAP_DEPTH,
    SQUARE_WAVE,
    Block,
    Design,
)
from pllonn.errors import InputError
from pllonn.program.choice import too_long, with_array_for
from pllonn.program.weights import largest_sum, largest_weight
from pllonn.program.wiring import (
    Wiring,
    degrees,
    least_wires,
    longest_delay,
    tap_delay,
    wires_needed,
)
from pllonn.settings import Settings, extremes
from pllonn.types import Weights

_DETECTOR_BLOCKS = {
    "slip-free": Block.SLIP_FREE_PFD,
    "pfd": Block.TEXTBOOK_PFD,
    "multiplier": Block.MULTIPLIER,
}


def require_fit(wiring: Wiring, settings: Settings, design: Design, own_phases: bool) -> None:
    longest = longest_delay(settings, wiring)
    blocks = _needed_blocks(settings, own_phases)
    if longest or wiring.needs_wires:
        blocks |= Block.DELAY_TAPS
    if wiring.delays is not None and settings.anneal:
        raise InputError("annealing cannot score a network whose wires differ in delay")
    problem = _shortage(wiring.weights, design, blocks)
    if not problem and wiring.needs_wires and not design.wired:
        problem = f"the {design.array} array has one delay for each neuron, not for each wire"
    if not problem and longest >= design.tap_depth:
        problem = too_long(longest, design.tap_depth, settings)
    if problem:
        raise InputError(problem + _remedy(wiring, design, blocks, longest))


def require_room(weights: Weights, design: Design, blocks: Block, biases: ArrayLike = 0) -> None:
    """Refuse a network that the core cannot hold, or a job that needs blocks which it lacks."""
    if problem := _shortage(weights, design, blocks, biases):
        raise InputError(problem + _remedy(Wiring(weights), design, blocks, biases=biases))


def _needed_blocks(settings: Settings, own_phases: bool) -> Block:
    needs = {
        _DETECTOR_BLOCKS[settings.detector]: True,
        Block.DELAY_TAPS: extremes(tap_delay(settings))[1] or settings.correction_used != "off",
        Block.SAMPLING_FLOP: settings.correction_used == "sampled",
        Block.TRIMS: own_phases or any(extremes(settings.detune)),
        Block.JITTER: settings.jitter,
        Block.DITHER: settings.anneal,
    }
    return Block(sum(block.value for block, needed in needs.items() if needed))


def _shortage(weights: Weights, design: Design, blocks: Block, biases: ArrayLike = 0) -> str:
    """What the core lacks for a job, or nothing."""
    if weights.shape[0] > design.neurons:
        return f"the network has {weights.shape[0]} neurons, the core {design.neurons}"
    if (largest := largest_weight(weights)) > design.weight_limit:
        return (
            f"weights reach {largest}, but the core's {design.weight_bits}-bit weights "
            f"reach only {design.weight_limit}"
        )
    if blocks & SQUARE_WAVE and not design.has(SQUARE_WAVE):
        return f"the {design.build} build only solves max-cut and QUBO, and cannot recall"
    if lacking := blocks & ~design.blocks:
        return f"the {design.build} build lacks: {lacking.describe()}"
    narrow = design.max_sum_bits or np.any(biases)
    if narrow and (largest := largest_sum(weights, biases)) > design.sum_limit:
        return (
            f"a neuron's sum could reach {largest}, but the core's {design.sum_bits}-bit sums "
            f"reach only {design.sum_limit}"
        )
    if design.wired and wires_needed(counts := degrees(weights), design) > design.wires:
        if counts.sum() > design.wires:
            return f"the network has {counts.sum()} one-way wires, the core {design.wires}"
        return f"the network's wires are too unevenly spread for the core's {design.lanes} lanes"
    return ""


def _remedy(
    wiring: Wiring, design: Design, blocks: Block, longest: int = 0, biases: ArrayLike = 0
) -> str:
    """The options that build a core for a job, as like this core as they can be."""
    weights = wiring.weights
    builds = [name for name in (design.build, *BUILDS) if blocks in BUILDS[name].blocks]
    if not builds or weights.shape[0] > MAX_NEURONS or longest >= MAX_TAP_DEPTH:
        return ""
    bits = max(design.weight_bits, largest_weight(weights).bit_length() + 1)
    options = f"--neurons {weights.shape[0]} --weight-bits {bits} --build {builds[0]}"
    if longest >= Design.tap_depth:
        options += f" --tap-depth {1 << longest.bit_length()}"
    if np.any(biases):
        sum_bits = max(largest_sum(weights, biases).bit_length(), bits, 3) + 1
        options += f" --max-sum-bits {sum_bits}"
    dense = Design(weights.shape[0])
    able = with_array_for(weights, dense, delayed=wiring.needs_wires or design.wired)
    if able.wired:
        options += f" --array wires --wires {least_wires(degrees(weights), able)}"
    return f"; a core built with `{options}` can run this"
