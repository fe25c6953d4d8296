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
from pllonn.program.judging import Window
from pllonn.program.records import Engine, Records
from pllonn.program.weights import as_weights
from pllonn.program.wiring import Wiring, wiring_for
from pllonn.registers import Mode
from pllonn.runs.drift import drift_between, lone_neurons_agree
from pllonn.runs.holding import (
    as_frequency,
    drifting_groups,
    least_slip,
    longest_gap,
    still_neurons,
    window_of,
)
from pllonn.runs.notes import rounding_notes
from pllonn.runs.quantise import quantise_matrix
from pllonn.runs.readout import aligned_phases, nearer_polarity, split_phases
from pllonn.runs.results import Runs, Trace, settling_periods
from pllonn.settings import Settings
from pllonn.types import Bits, Floats, Integers, Progress, Spins, Weights, one_of_many
from pllonn.wire_delays import WireDelays

# Phases recorded in one job, at 8 bytes each.
MAX_RECORDED_PHASES = 200_000_000
# Groups that are not coupled to each other are watched for at least this long.
_DRIFT_PERIODS = 128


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
    wiring, settings, notes = wired(weights, settings, weight_bits)
    spins = _checked_probes(probes, wiring.weights)
    with open_engine(engine) as engine:
        design = engine.core_for(wanted_design(wiring, settings, weight_bits))
        phases, held = checked_phases(phases, spins), _checked_hold(held, release, spins)
        program = plan(wiring, spins, settings, design, phases, held=held, release=release)
        program = _with_stops(program, settings, detail, trace_every)
        records = engine.execute(program, one_of_many(progress, len(spins)))

        steps, window = _unwrapped_steps(program, records), window_of(program, settings)
        turns = None if steps is None else steps / (1 << design.phase_bits)
        locked, bits, frequencies, spreads = records.lock_ticks > 0, records.answers, None, None
        if steps is not None and turns is not None and window:
            gained = _gained(program, window, steps)
            locked = _keep_step(program, window, gained)
            bits = bits if settings.anneal else split_phases(turns[:, -1])
            frequencies = as_frequency(gained, program, window)
            spreads = as_frequency(np.ptp(gained, axis=1), program, window)
        elif records.integrators is not None:
            offset = (records.integrators >> LEAK_SHIFT) + program.trims.get("detune", 0)
            frequencies = 1 + offset / program.registers["nominal"]
        if locked.any() and not settings.anneal:
            locked = locked & _groups_keep_step(program, settings, engine, steps)
    detail = detail and turns is not None
    delays = program.trims.get("delay", np.zeros(spins.shape, np.int8))
    still = still_neurons(program)
    # Neurons that never moved say which way round the answer is.
    counted = None if still is None else still | ~still.any(axis=1, keepdims=True)
    return Runs(
        patterns=_spins(bits)
        if settings.anneal
        else nearer_polarity(bits, program.probes, counted),
        locked=locked,
        periods=records.ticks / settings.ticks,
        settled=settling_periods(records.lock_ticks, settings),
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
        notes=notes + rounding_notes(program, settings),
        spreads=spreads,
    )


def wired(
    weights: Weights, settings: Settings, weight_bits: int | None
) -> tuple[Wiring, Settings, tuple[str, ...]]:
    """Any weights that ``run`` takes, with their delays in ticks; the settings; and notes."""
    weights, settings, notes = _as_matrix(weights, settings, weight_bits)
    if isinstance(settings.delay, WireDelays):
        settings = replace(settings, delay=(wires := settings.delay.fitted(weights)))
        notes += wires.notes
    return wiring_for(weights, settings), settings, notes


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


def _spins(bits: np.ndarray) -> Spins:
    return np.where(bits, np.int8(1), np.int8(-1))


def _with_stops(
    program: Program, settings: Settings, detail: bool, trace_every: float | None
) -> Program:
    """Add the ticks at which phases are needed."""
    registers, limit = program.registers, program.registers["tick_limit"]
    gap = longest_gap(program, settings)
    fixed_length = settings.periods is not None and not settings.anneal
    record_state = detail or fixed_length or (trace_every is not None and not settings.anneal)
    spans = []
    if record_state and (window := window_of(program, settings)):
        spans.append(range(limit - window.ticks, limit, gap))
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


def _unwrapped_steps(program: Program, records: Records) -> Integers | None:
    if records.phases is None:
        return None
    advances = np.diff(records.phases, axis=1, prepend=0)
    advances &= (1 << program.design.phase_bits + program.design.turn_bits) - 1
    return advances.cumsum(axis=1)


def _gained(program: Program, window: Window, steps: Integers) -> Integers:
    return steps[:, -1] - steps[:, program.stops.index(program.stops[-1] - window.ticks)]


def _keep_step(program: Program, window: Window, gained: Integers) -> Bits:
    """Whether the frequencies agree, among the neurons that are free."""
    judged = gained
    if (still := still_neurons(program)) is not None:
        one_free = np.take_along_axis(gained, still.argmin(axis=1)[:, None], 1)
        judged = np.where(still, one_free, gained)
    return window.holds(np.ptp(judged, axis=1), gained.min(axis=1))


def _groups_keep_step(
    program: Program, settings: Settings, engine: Engine, steps: Integers | None
) -> np.ndarray | bool:
    """For each run, whether the groups that do not hear each other run at one frequency.

    The lock flag says only that each neuron agrees with its inputs, and a short run hides a slow
    drift. So if such groups could differ, the same runs are made again for long enough to tell.
    """
    if not (groups := drifting_groups(program, settings)):
        return True
    agree = lone_neurons_agree(groups, program.trims["detune"])
    if not agree.any():
        return agree
    if steps is None or (settings.periods or 0) < _DRIFT_PERIODS:
        settings = replace(settings, periods=_DRIFT_PERIODS)
        longer = {
            "mode": int(program.mode & ~Mode.STOP_AT_LOCK),
            "tick_limit": _DRIFT_PERIODS * settings.ticks,
        }
        program = replace(program, registers=program.registers | longer)
        program = _with_stops(program, settings, detail=True, trace_every=None)
        steps = _unwrapped_steps(program, engine.execute(program))
    window = window_of(program, settings)
    assert steps is not None and window
    drift = drift_between(groups, _gained(program, window, steps) / 2**program.design.phase_bits)
    return agree & (drift <= least_slip(settings))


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
