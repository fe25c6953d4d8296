"""Run a network on any engine, and put what it recorded in physical terms."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from pllonn.design import LEAK_SHIFT, SCORE_LAG, Design
from pllonn.engines import EngineChoice, open_engine
from pllonn.errors import InputError, require_within
from pllonn.files.couplings import as_couplings, is_graph
from pllonn.patterns import require_unmasked
from pllonn.program import Program, plan
from pllonn.program.choice import wanted_design
from pllonn.program.records import Engine, Records
from pllonn.program.register_values import exact_gains
from pllonn.program.weights import as_weights
from pllonn.program.wiring import wiring_for
from pllonn.registers import Mode
from pllonn.runs.drift import drift_between, leading_groups, lone_neurons_agree
from pllonn.runs.quantise import quantise_matrix
from pllonn.runs.readout import aligned_phases, nearer_polarity, split_phases
from pllonn.runs.results import Runs, Trace
from pllonn.settings import Settings, Spread, extremes
from pllonn.sim.model.wires import crossings
from pllonn.types import Bits, Floats, Progress, Spins, Weights, one_of_many
from pllonn.wire_delays import WireDelays

# Phases recorded in one job, at 8 bytes each.
MAX_RECORDED_PHASES = 200_000_000
# Frequencies agree if no neuron gains more than this on another while they are measured.
_SLIP_TURNS = 1 / 16
_SLIP_TICKS = 2
# A correction runs on for about this long before the neuron's detector sees its effect.
_OVERSHOOT_TICKS = 5
# A loop's hunting is never allowed as much as this, for half a turn flips a pixel.
_MOST_HUNTING_TURNS = 3 / 8
# Groups that are not coupled to each other are watched for at least this long.
_DRIFT_PERIODS = 128
# Rounding matters little to a range of delays that spans this many ticks.
_FINE_RANGE_TICKS = 8


def run(
    weights: Weights,
    probes: ArrayLike,
    settings: Settings = Settings(),  # noqa: B008 (it is frozen)
    *,
    engine: EngineChoice = None,
    weight_bits: int | None = None,
    phases: ArrayLike | None = None,
    held: ArrayLike | None = None,
    release: float | None = None,
    detail: bool = True,
    trace_every: float | None = None,
    progress: Progress | None = None,
) -> Runs:
    """Start the network from each probe, and let it settle.

    Args:
        weights: Integers, dense or scipy.sparse; ``w[i, j]`` couples neuron j to neuron i. Or a
            networkx graph or an edge list's name, whose edges may have a weight and a delay.
        probes: (runs, neurons) ±1. When annealing, only their number matters.
        engine: ``model``, which is the default, ``rtl``, or an engine from ``open_engine``.
        weight_bits: The core's weight width: 5, or more if the weights need it.
        phases: (runs, neurons) Initial phases in degrees, in place of 0 for +1 and 180 for -1.
            Only their differences count.
        held: (runs, neurons) or (neurons,) True for each neuron that is to keep still. It does
            not count against lock while it does.
        release: Periods after which those are let go, and lock is judged. ``None`` is never.
        detail: Read back phases and frequencies too.
        trace_every: Periods between the samples of ``Runs.trace``.
    """
    for what, values in (("weights", weights), ("probes", probes), ("phases", phases)):
        require_unmasked(what, values)
    weights, settings, notes = _as_matrix(weights, settings, weight_bits)
    spins = _checked_probes(probes, weights)
    if isinstance(settings.delay, WireDelays):
        settings = replace(settings, delay=(wires := settings.delay.fitted(weights)))
        notes += wires.notes
    wiring = wiring_for(weights, settings)
    with open_engine(engine) as engine:
        design = engine.core_for(wanted_design(wiring, settings, weight_bits))
        phases, held = checked_phases(phases, spins), _checked_hold(held, release, spins)
        program = plan(wiring, spins, settings, design, phases, held=held, release=release)
        program = _with_stops(program, settings, detail, trace_every)
        records = engine.execute(program, one_of_many(progress, len(spins)))

        turns = _unwrapped_turns(program, records)
        locked, bits, frequencies = records.lock_ticks > 0, records.answers, None
        if turns is not None and _window(program, settings):
            frequencies, locked = _measured_frequencies(program, settings, turns)
            bits = bits if settings.anneal else split_phases(turns[:, -1])
        elif records.integrators is not None:
            offset = (records.integrators >> LEAK_SHIFT) + program.trims.get("detune", 0)
            frequencies = 1 + offset / program.registers["nominal"]
        if locked.any() and not settings.anneal:
            locked = locked & _groups_keep_step(program, settings, engine, turns)
    detail = detail and turns is not None
    delays = program.trims.get("delay", np.zeros(spins.shape, np.int8))
    still = _still(program)
    # Neurons that never moved say which way round the answer is.
    counted = None if still is None else still | ~still.any(axis=1, keepdims=True)
    return Runs(
        patterns=_spins(bits)
        if settings.anneal
        else nearer_polarity(bits, program.probes, counted),
        locked=locked,
        periods=records.ticks / settings.ticks,
        settled=np.where(records.lock_ticks > 0, records.lock_ticks / settings.ticks, np.nan),
        clocks=records.clocks,
        phases=(turns[:, -1] - turns[:, -1, :1]) % 1 * 360
        if detail and turns is not None
        else None,
        frequencies=frequencies if detail else None,
        delays=np.multiply(delays, 360 / settings.ticks),
        scores=None if records.scores is None else records.scores[:, -1],
        trace=_trace(program, settings, records, turns) if trace_every else None,
        design=design,
        settings=settings,
        notes=notes + _notes(program, settings),
    )


def _as_matrix(
    weights: Weights, settings: Settings, bits: int | None
) -> tuple[Weights, Settings, tuple[str, ...]]:
    """A graph's integer weights, the settings with its delays, and notes on both."""
    if not (is_graph(weights) or (hasattr(weights, "nnz") and weights.dtype.kind in "bf")):
        return as_weights(weights), settings, ()
    graph = as_couplings(weights)
    # Whole numbers stay as they are if any core could hold them.
    weights, error = quantise_matrix(graph.matrix, bits or 16)
    if not bits and (weights != graph.matrix).sum():
        weights, error = quantise_matrix(graph.matrix, Design.weight_bits)
    rounded = (f"the weights were quantised, with an error of {error:.2%} rms",) if error else ()
    return weights, settings.by_default(graph.delay), graph.notes + rounded


def _checked_probes(probes: ArrayLike, weights: Weights) -> Spins:
    spins = np.atleast_2d(probes)
    if spins.ndim != 2 or spins.shape[1] != weights.shape[0] or not len(spins):
        raise InputError(f"probes of shape {spins.shape} do not fit {weights.shape[0]} neurons")
    if not ((spins == 1) | (spins == -1)).all():
        raise InputError("probes must hold only 1 and -1")
    return spins


def checked_phases(phases: ArrayLike | None, probes: Spins) -> Floats | None:
    if phases is None:
        return None
    degrees = np.atleast_2d(np.asarray(phases, dtype=float))
    if degrees.shape not in (probes.shape, (1, probes.shape[1])):
        raise InputError(
            f"initial phases of shape {degrees.shape} do not fit {probes.shape} probes"
        )
    if not np.isfinite(degrees).all():
        raise InputError("initial phases must be finite numbers")
    return aligned_phases(degrees, probes)


def _checked_hold(held: ArrayLike | None, release: float | None, probes: Spins) -> Bits | None:
    if held is None:
        if release is not None:
            raise InputError("a release lets go of held neurons, but none is held")
        return None
    require_unmasked("held neurons", held)
    flags = np.atleast_2d(held)
    if flags.shape not in (probes.shape, (1, probes.shape[1])) or not np.isin(flags, (0, 1)).all():
        raise InputError(f"held must be True or False for each of {probes.shape[1]} neurons")
    return flags.astype(bool)


def _still(program: Program) -> Bits | None:
    """The neurons that are held to the end of their run."""
    released = 0 < program.registers.get("release", 0) < program.registers["tick_limit"]
    return None if released else program.held


def _spins(bits: np.ndarray) -> Spins:
    return np.where(bits, np.int8(1), np.int8(-1))


def _window(program: Program, settings: Settings) -> int:
    """Ticks at the end of a run over which frequencies are measured; 0 if they are not."""
    if settings.periods is None or program.registers["restarts"] > 1:
        return 0
    # A short run is mostly the transient, so less of it is used.
    periods = settings.periods // (2 if settings.periods >= 32 else 4)
    return min(int(max(1, periods)) * settings.ticks, program.registers["tick_limit"] - 1)


def _with_stops(
    program: Program, settings: Settings, detail: bool, trace_every: float | None
) -> Program:
    """Add the ticks at which phases are needed."""
    design, registers, limit = program.design, program.registers, program.registers["tick_limit"]
    fastest = 1.25 * registers["nominal"] * (1 + settings.kp) + registers["jitter"]
    fastest += 1 << design.integrator_bits - 1 - LEAK_SHIFT
    # No turn counter may go right round between two stops.
    gap = int((1 << design.phase_bits + design.turn_bits) / fastest) - 1
    fixed_length = settings.periods is not None and not settings.anneal
    record_state = detail or fixed_length or (trace_every is not None and not settings.anneal)
    spans = []
    if record_state and (window := _window(program, settings)):
        spans.append(range(limit - window, limit, gap))
    if trace_every is not None:
        require_within("the time between samples", trace_every, 1e-6, 1e9)
        if registers["restarts"] > 1:
            raise InputError("restarts on chip cannot be traced: make a batch of runs instead")
        stride = min(max(1, round(trace_every * settings.ticks)), gap if record_state else limit)
        spans.append(range(SCORE_LAG + 1 if settings.anneal else 0, limit, stride))
    if record_state and (1 + sum(map(len, spans))) * program.probes.size > MAX_RECORDED_PHASES:
        raise InputError(f"this would record over {MAX_RECORDED_PHASES:,} phases: make fewer runs")
    stops = tuple(sorted({limit}.union(*spans)))
    return replace(program, stops=stops, record_state=record_state)


def _unwrapped_turns(program: Program, records: Records) -> Floats | None:
    if records.phases is None:
        return None
    design = program.design
    advances = np.diff(records.phases, axis=1, prepend=0)
    advances &= (1 << design.phase_bits + design.turn_bits) - 1
    return advances.cumsum(axis=1) / (1 << design.phase_bits)


def _measured_frequencies(
    program: Program, settings: Settings, turns: Floats
) -> tuple[Floats, np.ndarray]:
    """Each neuron's mean frequency over the window, and whether they all agree."""
    gained = _gained_turns(program, settings, turns)
    steps = _window(program, settings) * program.registers["nominal"]
    nominal = steps / (1 << program.design.phase_bits)
    judged = gained
    if (still := _still(program)) is not None:
        judged = np.where(
            still, np.take_along_axis(gained, still.argmin(axis=1)[:, None], 1), gained
        )
    agree = np.ptp(judged, axis=1) <= max(_least_slip(settings), _hunting(program, settings))
    # Oscillators that a pure integrator has brought to a standstill are not locked.
    return gained / nominal, agree & (gained.min(axis=1) > 0)


def _gained_turns(program: Program, settings: Settings, turns: Floats) -> Floats:
    start = program.stops.index(program.stops[-1] - _window(program, settings))
    return turns[:, -1] - turns[:, start]


def _least_slip(settings: Settings) -> float:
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


def _groups_keep_step(
    program: Program, settings: Settings, engine: Engine, turns: Floats | None
) -> np.ndarray | bool:
    """For each run, whether the groups that do not hear each other run at one frequency.

    The lock flag says only that each neuron agrees with its inputs, and a short run hides a slow
    drift. So if such groups could differ, the same runs are made again for long enough to tell.
    """
    delayed = extremes(settings.delay)[1] and settings.correction_used == "off"
    inexact = program.wire_delays is not None or settings.correction_used in ("sampled", "stored")
    if not (any(extremes(settings.detune)) or delayed or inexact):
        return True
    groups = leading_groups(program.weights, comparators=settings.detector != "multiplier")
    if (still := _still(program)) is not None:
        groups = [group for group in groups if not still[:, group].all()]
    if len(groups) <= 1:
        return True
    agree = lone_neurons_agree(groups, program.trims["detune"])
    if not agree.any():
        return agree
    if turns is None or (settings.periods or 0) < _DRIFT_PERIODS:
        settings = replace(settings, periods=_DRIFT_PERIODS)
        longer = {
            "mode": int(program.mode & ~Mode.STOP_AT_LOCK),
            "tick_limit": _DRIFT_PERIODS * settings.ticks,
        }
        program = replace(program, registers=program.registers | longer)
        program = _with_stops(program, settings, detail=True, trace_every=None)
        turns = _unwrapped_turns(program, engine.execute(program))
        assert turns is not None
    drift = drift_between(groups, _gained_turns(program, settings, turns))
    return agree & (drift <= _least_slip(settings))


def _trace(program: Program, settings: Settings, records: Records, turns: Floats | None) -> Trace:
    stops = np.minimum(program.stops, records.ticks.max())
    used = slice(int(stops.argmax()) + 1)
    return Trace(
        periods=stops[used] / settings.ticks,
        turns=np.empty((len(records.ticks), len(stops), 0))[:, used]
        if turns is None
        else turns[:, used],
        scores=None if records.scores is None else records.scores[:, used],
    )


def _notes(program: Program, settings: Settings) -> tuple[str, ...]:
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
