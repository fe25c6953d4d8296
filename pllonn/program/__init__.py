"""From physical settings to the integers that a core is given."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pllonn.bus import Access
from pllonn.design import (
    ARRAYS,
    BUILDS,
    DECAY_SHIFT,
    LEAK_SHIFT,
    MAX_NEURONS,
    MAX_TAP_DEPTH,
    RATE_BITS,
    RELEASE_BITS,
    SQUARE_WAVE,
    Block,
    Design,
)
from pllonn.errors import InputError, require_within
from pllonn.program.wiring import Wiring, degrees, least_wires, wires_needed, wiring_in_ticks
from pllonn.registers import Mode, WireMode, core_registers
from pllonn.settings import PerNeuron, Settings, Spread, extremes
from pllonn.state import TRIM_PHASE_BITS, oscillator_trims
from pllonn.types import Integers, Weights
from pllonn.wire_delays import WireDelays

_DETECTOR_BLOCKS = {
    "slip-free": Block.SLIP_FREE_PFD,
    "pfd": Block.TEXTBOOK_PFD,
    "multiplier": Block.MULTIPLIER,
}


@dataclass(frozen=True)
class Program:
    """A batch of runs, as the values that a core is given.

    Attributes:
        registers: The value of each read-write register but ``seed``, the same for every run.
        probes: (runs, neurons) True for black.
        seeds: (runs,)
        trims: (runs, neurons) for each of ``trim_fields`` that the runs depend on.
        stops: Rising ticks at which to record; the last is ``tick_limit``.
        record_state: Record phases at each stop, and integrators at the last.
        held: (runs, neurons) True for the neurons that keep still, if the mode is HOLD.
        wire_delays: Ticks by which each stored entry of ``weights``, which is then a CSR array,
            is late. The sum then passes the neuron's tap.
    """

    design: Design
    weights: Weights
    registers: dict[str, int]
    probes: NDArray[np.bool_]
    seeds: NDArray[np.uint32]
    trims: dict[str, Integers]
    stops: tuple[int, ...]
    record_state: bool
    held: NDArray[np.bool_] | None = None
    wire_delays: Integers | None = None

    @property
    def mode(self) -> Mode:
        return Mode(self.registers["mode"])

    @property
    def anneals(self) -> bool:
        """Whether runs are scored and may restart: with dither, or in the phase domain."""
        return bool(self.mode & (Mode.ANNEAL | Mode.PHASE_DOMAIN))


def wanted_design(
    weights: Weights,
    settings: Settings,
    weight_bits: int | None = None,
    *,
    wire_delays: Any = None,
    feedback: ArrayLike | None = None,
) -> Design:
    """The default core for a job. Its taps grow in powers of two, so that few cores are built."""
    wiring = _wiring(weights, settings, wire_delays, feedback)
    return _design_for(wiring, settings, weight_bits)


def _wiring(weights: Weights, settings: Settings, delays: Any, feedback: Any) -> Wiring:
    """The wires and feedback delays that are given, or else those of the settings."""
    if delays is None and isinstance(settings.delay, WireDelays):
        delays = settings.delay.fitted(weights).degrees
    if feedback is None and settings.correction_used == "stored":
        if settings.feedback is None:
            raise InputError("the stored correction needs a network from `train --delay MATRIX`")
        feedback = settings.feedback
    return wiring_in_ticks(weights, delays, feedback, settings.ticks)


def _tap_delay(settings: Settings) -> PerNeuron:
    return 0.0 if isinstance(settings.delay, WireDelays) else settings.delay


def with_array_for(weights: Weights, design: Design, *, delayed: bool = False) -> Design:
    """The design, with the wires array if no other can run these weights, and room for them."""
    # Rounded up, so that similar jobs share a core.
    room = 1 << (least_wires(degrees(weights), design.changed(array="wires")) - 1).bit_length()
    wired = delayed or design.neurons > ARRAYS[design.array].most_neurons
    room = min(room, design.neurons**2)
    return design.changed(job_wires=room, wires=room if wired else 0)


def _design_for(wiring: Wiring, settings: Settings, weight_bits: int | None) -> Design:
    weights, longest = wiring.weights, _longest_delay(settings, wiring)
    if longest >= MAX_TAP_DEPTH:
        raise InputError(_too_long(longest, MAX_TAP_DEPTH, settings))
    build = "multiplier" if settings.detector == "multiplier" else "full"
    design = Design(
        weights.shape[0],
        weight_bits=weight_bits or max(5, _largest(weights).bit_length() + 1),
        build=build,
        tap_depth=max(32, 1 << longest.bit_length()),
    )
    return with_array_for(weights, design, delayed=wiring.needs_wires)


def plan(
    weights: Weights,
    probes: ArrayLike,
    settings: Settings,
    design: Design,
    phases: ArrayLike | None = None,
    *,
    held: ArrayLike | None = None,
    release: float | None = None,
    wire_delays: Any = None,
    feedback: ArrayLike | None = None,
) -> Program:
    """Plan runs from ±1 probes, or from initial phases in degrees, that record at their end.

    Neurons that are ``held`` keep still for ``release`` periods or, without it, for ever.
    ``wire_delays[i, j]``, dense or scipy.sparse, is the degrees by which neuron j reaches neuron i
    late. ``feedback`` has the degrees by which each neuron's feedback allows for its wires, in
    place of what calibration would find. Refuses whatever the design cannot do.
    """
    pixels = np.asarray(probes) > 0
    wiring = _wiring(weights, settings, wire_delays, feedback)
    _require_fit(wiring, settings, design, own_phases=phases is not None)
    registers = registers_for(settings, design, weights)
    if wiring.delays is not None:
        registers["wire_mode"] |= int(WireMode.UNEVEN)
    if wiring.feedback is not None:
        registers["wire_mode"] |= int(WireMode.OWN_FEEDBACK)
    if phases is not None:
        registers["mode"] |= Mode.OWN_PHASES
    if held is None and settings.correction_used == "stored":
        # Such weights count on every wire's phase, so the wires must first fill with the probe.
        held, release = True, (wiring.longest + design.lag) / settings.ticks
    if held is not None:
        registers["mode"] |= Mode.HOLD
    if held is not None and release is not None:
        latest = (2**RELEASE_BITS - 1) / settings.ticks
        require_within("the release, in periods,", release, 1 / settings.ticks, latest)
        registers["release"] = round(release * settings.ticks)
    # Separate streams, so that adding detuning to a job leaves its delays as they were.
    seeds, delays, detuning = map(np.random.default_rng, ((settings.seed, k) for k in range(3)))
    late = _draw("delays", _tap_delay(settings), delays, pixels.shape)
    shares = _draw("detunings", settings.detune, detuning, pixels.shape)
    black = registers["start_phase"] / 2**design.phase_bits
    turns = np.asarray(0.0) if phases is None else np.asarray(phases) / 360 + black
    trims = {
        "phase": _nearest(turns % 1 * 2**TRIM_PHASE_BITS) % 2**TRIM_PHASE_BITS,
        "detune": _nearest(shares * registers["nominal"]),
        "delay": _nearest(late * settings.ticks / 360) + wiring.shared,
        "feedback": np.zeros(1, np.int64) if wiring.feedback is None else wiring.feedback,
    }
    if design.has(Block.TRIMS) and trims["detune"].max() >= 1 << design.phase_bits - 5:
        raise InputError(f"this much detuning needs more than {settings.ticks} ticks")
    return Program(
        design=design,
        weights=wiring.weights,
        wire_delays=wiring.delays,
        registers=registers,
        probes=pixels,
        seeds=seeds.integers(2**32, size=len(pixels), dtype=np.uint32),
        trims={
            name: np.broadcast_to(trims[name], pixels.shape) for name in oscillator_trims(design)
        },
        stops=(registers["tick_limit"],),
        record_state=True,
        held=None if held is None else np.broadcast_to(np.asarray(held, bool), pixels.shape),
    )


def _require_fit(wiring: Wiring, settings: Settings, design: Design, own_phases: bool) -> None:
    longest = _longest_delay(settings, wiring)
    blocks = _needed_blocks(settings, own_phases)
    if longest or wiring.needs_wires:
        blocks |= Block.DELAY_TAPS
    if wiring.delays is not None and settings.anneal:
        raise InputError("annealing cannot score a network whose wires differ in delay")
    problem = _shortage(wiring.weights, design, blocks)
    if not problem and wiring.needs_wires and not design.wired:
        problem = f"the {design.array} array has one delay for each neuron, not for each wire"
    if not problem and longest >= design.tap_depth:
        problem = _too_long(longest, design.tap_depth, settings)
    if problem:
        raise InputError(problem + _remedy(wiring, design, blocks, longest))


def padded_weights(program: Program) -> NDArray[np.int16]:
    """The weights as a dense matrix of the core's size, with zeros for its spare neurons."""
    weights = program.weights
    dense = weights if isinstance(weights, np.ndarray) else weights.toarray()
    return np.pad(dense.astype(np.int16), (0, program.design.neurons - len(dense)))


def registers_for(
    settings: Settings, design: Design, weights: Weights | None = None
) -> dict[str, int]:
    """Every read-write register of a run but ``seed``. Without weights, for a full core."""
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
        "match": _sample_ticks(settings),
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
        unit /= design.neurons * design.weight_limit if weights is None else _largest_sum(weights)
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


def require_room(weights: Weights, design: Design, blocks: Block, biases: ArrayLike = 0) -> None:
    """Refuse a network that the core cannot hold, or a job that needs blocks which it lacks."""
    if problem := _shortage(weights, design, blocks, biases):
        raise InputError(problem + _remedy(Wiring(weights), design, blocks, biases=biases))


def _remedy(
    wiring: Wiring, design: Design, blocks: Block, longest: int = 0, biases: ArrayLike = 0
) -> str:
    """The options that build a core for a job, as like this core as they can be."""
    weights = wiring.weights
    builds = [name for name in (design.build, *BUILDS) if blocks in BUILDS[name].blocks]
    if not builds or weights.shape[0] > MAX_NEURONS or longest >= MAX_TAP_DEPTH:
        return ""
    bits = max(design.weight_bits, _largest(weights).bit_length() + 1)
    options = f"--neurons {weights.shape[0]} --weight-bits {bits} --build {builds[0]}"
    if longest >= Design.tap_depth:
        options += f" --tap-depth {1 << longest.bit_length()}"
    if np.any(biases):
        sum_bits = max(_largest_sum(weights, biases).bit_length(), bits, 3) + 1
        options += f" --max-sum-bits {sum_bits}"
    dense = Design(weights.shape[0])
    able = with_array_for(weights, dense, delayed=wiring.needs_wires or design.wired)
    if able.wired:
        options += f" --array wires --wires {least_wires(degrees(weights), able)}"
    return f"; a core built with `{options}` can run this"


def _shortage(weights: Weights, design: Design, blocks: Block, biases: ArrayLike = 0) -> str:
    """What the core lacks for a job, or nothing."""
    if weights.shape[0] > design.neurons:
        return f"the network has {weights.shape[0]} neurons, the core {design.neurons}"
    if (largest := _largest(weights)) > design.weight_limit:
        return (
            f"weights reach {largest}, but the core's {design.weight_bits}-bit weights "
            f"reach only {design.weight_limit}"
        )
    if blocks & SQUARE_WAVE and not design.has(SQUARE_WAVE):
        return f"the {design.build} build only solves max-cut and QUBO, and cannot recall"
    if lacking := blocks & ~design.blocks:
        return f"the {design.build} build lacks: {lacking.describe()}"
    narrow = design.max_sum_bits or np.any(biases)
    if narrow and (largest := _largest_sum(weights, biases)) > design.sum_limit:
        return (
            f"a neuron's sum could reach {largest}, but the core's {design.sum_bits}-bit sums "
            f"reach only {design.sum_limit}"
        )
    if design.wired and wires_needed(counts := degrees(weights), design) > design.wires:
        if counts.sum() > design.wires:
            return f"the network has {counts.sum()} one-way wires, the core {design.wires}"
        return f"the network's wires are too unevenly spread for the core's {design.lanes} lanes"
    return ""


def _needed_blocks(settings: Settings, own_phases: bool) -> Block:
    needs = {
        _DETECTOR_BLOCKS[settings.detector]: True,
        Block.DELAY_TAPS: extremes(_tap_delay(settings))[1] or settings.correction_used != "off",
        Block.SAMPLING_FLOP: settings.correction_used == "sampled",
        Block.TRIMS: own_phases or any(extremes(settings.detune)),
        Block.JITTER: settings.jitter,
        Block.DITHER: settings.anneal,
    }
    return Block(sum(block.value for block, needed in needs.items() if needed))


def _too_long(longest: int, depth: int, settings: Settings) -> str:
    return (
        f"a delay of {longest} ticks ({longest * 360 / settings.ticks:g}°) is too long for taps "
        f"that reach {depth - 1}; use fewer than {settings.ticks} ticks a period"
    )


def _longest_delay(settings: Settings, wiring: Wiring) -> int:
    late = int(_nearest(extremes(_tap_delay(settings))[1] * settings.ticks / 360)) + wiring.longest
    chosen = 0 if wiring.feedback is None else int(wiring.feedback.max())
    return max(late, _sample_ticks(settings) + chosen)


def _sample_ticks(settings: Settings) -> int:
    matched = settings.correction_used == "sampled" and settings.matched
    return int(_nearest(settings.ticks / settings.divide)) if matched else 0


def _draw(
    name: str, value: PerNeuron, rng: np.random.Generator, shape: tuple[int, ...]
) -> NDArray[np.float64]:
    if isinstance(value, Spread):
        return rng.uniform(value.low, value.high, shape)
    if isinstance(value, tuple) and len(value) != shape[1]:
        raise InputError(f"{len(value)} {name} were given for {shape[1]} neurons")
    return np.asarray(value, dtype=float)


def _nearest(values: ArrayLike) -> Integers:
    return np.floor(np.asarray(values) + 0.5).astype(np.int64)


def _largest(weights: Weights) -> int:
    return max(int(weights.max()), -int(weights.min()))


def _largest_sum(weights: Weights, biases: ArrayLike = 0) -> int:
    return max(1, int((np.ravel(abs(weights).sum(axis=1)) + np.abs(biases)).max()))
