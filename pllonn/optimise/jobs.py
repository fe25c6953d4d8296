"""From an Ising problem to the program that anneals it on an engine's core."""

import math
from dataclasses import dataclass, replace

import numpy as np

from pllonn.design import GAIN_BITS, OFFSET_BITS, RATE_BITS, SCORE_LAG, Design
from pllonn.errors import InputError, require_within
from pllonn.optimise.problems import Ising, require_size
from pllonn.optimise.scaling import LEAST_BITS, MOST_BITS, Scaled, scaled_to
from pllonn.optimise.schedule import Rule, rule_for
from pllonn.program import Program
from pllonn.program.anneal import plan_anneal
from pllonn.program.choice import with_array_for
from pllonn.program.records import Engine
from pllonn.settings import MAX_PERIODS, MAX_RESTARTS
from pllonn.types import Spins

MAX_SPINS = 20_000_000
_HALF_RANGE = 1 << OFFSET_BITS - 1
# A coarse gain keeps the last bits of a machine's arithmetic from reaching the registers, and
# lets the model multiply in 16 bits.
_GAIN_DIGITS = 6
# To fit a core's sums, weights are rounded unasked to no fewer bits than these.
_COARSEST_BITS = 5


@dataclass(frozen=True)
class Schedule:
    """How a problem was annealed.

    Attributes:
        periods: Ticks of one anneal whose states are scored.
        gain: The force of a sum of 1 in the problem's least whole weights, in steps of phase.
        pull: Its first and last value, in steps of phase.
    """

    periods: int
    restarts: int
    seed: int
    gain: float
    pull: tuple[int, int]


@dataclass(frozen=True)
class Job:
    """A program whose scores are a problem's energies times minus ``scale``, within rounding."""

    program: Program
    schedule: Schedule
    scale: float
    rounding: float
    notes: tuple[str, ...]


def plan_job(
    problem: Ising,
    engine: Engine,
    *,
    periods: float | None = None,
    runs: int | None = None,
    restarts: int = 1,
    seed: int = 0,
    weight_bits: int | None = None,
    target: float | None = None,
    starts: Spins | None = None,
) -> Job:
    """Refuses whatever the engine's core cannot do.

    Args:
        periods: The length of one anneal. Chosen from the instance, unless given.
        runs: Answers to read back. Chosen from the instance, unless given.
        restarts: Anneals in each run, of which the core keeps the best.
        weight_bits: The weights' width. Chosen from the instance, unless it is a board's.
    """
    require_size(len(problem.fields))
    scaled, design = _fitted(problem, engine, weight_bits)
    rule, neurons = rule_for(scaled), len(scaled.biases)
    require_within(
        "periods", periods := rule.periods if periods is None else periods, 1, MAX_PERIODS
    )
    restarts = _whole("restarts", restarts, 1, MAX_RESTARTS)
    runs = -(-rule.anneals // restarts) if runs is None else runs
    runs = _whole("runs", runs, 1, MAX_SPINS // neurons)
    gain, pull = _loop(rule, Design(neurons, scaled.weight_bits).gain_shift)
    schedule = Schedule(round(periods), restarts, _whole("seed", seed, 0, 2**63), gain, pull)
    # A wider core's gain has more fraction bits. Larger weights make up for them exactly.
    exact_gain = round(gain * 2**design.gain_shift)
    factor = 1 << (exact_gain >> GAIN_BITS).bit_length()
    scaled = scaled.times(factor)
    sum_bits = max(scaled.sum_bits, design.weight_bits + 1, 4)
    wanted = Design(neurons, design.weight_bits, "ising", max_sum_bits=sum_bits)
    program = plan_anneal(
        scaled.weights,
        scaled.biases,
        engine.core_for(with_array_for(scaled.weights, wanted)),
        gain=exact_gain // factor,
        pull=pull[0] << RATE_BITS,
        pull_step=(pull[0] - pull[1] << RATE_BITS) // schedule.periods,
        ticks=schedule.periods + SCORE_LAG,
        seeds=np.random.default_rng(schedule.seed).integers(2**32, size=runs, dtype=np.uint32),
        restarts=restarts,
        starts=None if starts is None else np.resize(starts.T > 0, (neurons, runs)).T,
        target=None if target is None else _least_score(scaled, target),
    )
    return Job(program, schedule, scaled.scale, scaled.error, scaled.notes)


def _fitted(problem: Ising, engine: Engine, weight_bits: int | None) -> tuple[Scaled, Design]:
    """The problem in the widest weights that it needs, may have and the core holds."""
    nodes = len(problem.fields)
    bits = MOST_BITS
    if weight_bits is not None:
        bits = _whole("weight bits", weight_bits, LEAST_BITS, MOST_BITS)
    scaled = scaled_to(problem, bits)
    wanted = Design(max(2, nodes), bits if weight_bits else scaled.weight_bits, "ising")
    design = engine.core_for(with_array_for(scaled.weights, wanted))
    if nodes > design.neurons:
        raise InputError(
            f"the core has {design.neurons} neurons, but the problem needs {nodes}: "
            "one for each node or variable"
        )
    if weight_bits and weight_bits > design.weight_bits:
        raise InputError(f"the core has {design.weight_bits}-bit weights, not {weight_bits}")
    if scaled.weight_bits > design.weight_bits:
        scaled = scaled_to(problem, design.weight_bits)
    if scaled.error and not weight_bits:
        widest = engine.core_for(replace(design, max_sum_bits=32))
        scaled = _within_sums(problem, scaled, widest)
    return scaled, design


def _within_sums(problem: Ising, scaled: Scaled, design: Design) -> Scaled:
    """The scale of a rounded problem is our own choice, so it gives way to narrow sums."""
    if scaled.sum_bits <= design.sum_bits:
        return scaled
    # Rounding adds at most a half to each term of a sum.
    terms = int(np.diff(scaled.weights.indptr).max()) + 1
    coarser = scaled_to(problem, design.weight_bits, max(1, design.sum_limit - terms // 2))
    return coarser if coarser.weight_bits >= _COARSEST_BITS or not scaled.weights.nnz else scaled


def _loop(rule: Rule, gain_shift: int) -> tuple[float, tuple[int, int]]:
    """The gain that a core of the problem's own width holds, and the pulls that go with it."""
    wanted = min(rule.gain * _HALF_RANGE * 2**gain_shift, 2**GAIN_BITS - 1)
    spare = max(0, int(wanted).bit_length() - _GAIN_DIGITS)
    gain = max(1, min(round(wanted / 2**spare), 2**_GAIN_DIGITS - 1) << spare) / 2**gain_shift
    first, last = (
        min(round(gain * pull), 2**OFFSET_BITS - 1) for pull in (rule.first_pull, rule.last_pull)
    )
    return gain, (first, last)


def _least_score(scaled: Scaled, energy: float) -> int:
    """A score that only states of this energy or less can reach, in spite of rounding."""
    if not math.isfinite(energy):
        raise InputError("the target must be a finite number")
    score = float(np.clip(scaled.slack - energy * scaled.scale, -(2.0**62), 2.0**62))
    return math.ceil(score - min(0.25, 1e-6 + 1e-12 * abs(score)))


def _whole(name: str, value: float, lowest: int, highest: int) -> int:
    require_within(name, value, lowest, highest)
    if value % 1:
        raise InputError(f"{name} must be a whole number, not {value}")
    return int(value)
