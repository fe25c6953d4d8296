"""Minimise an Ising problem's energy on any engine."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray

from pllonn.design import SCORE_LAG, Design
from pllonn.engines import EngineChoice, open_engine
from pllonn.errors import InputError
from pllonn.optimise.jobs import Job, Schedule, plan_job
from pllonn.optimise.problems import Ising
from pllonn.program import Program
from pllonn.program.records import Records
from pllonn.types import Floats, Integers, Progress, Spins, one_of_many

TRACE_SAMPLES = 200
# A best value is in doubt unless this many runs reach it, and this share of them.
_ENOUGH_HITS, _ENOUGH_SHARE = 3, 0.02
# Runs towards a target are made in groups that grow to this size.
_MOST_IN_A_GROUP = 64


class Choices(TypedDict, total=False):
    """How to anneal. See ``plan_job``."""

    periods: float | None
    runs: int | None
    restarts: int
    seed: int
    weight_bits: int | None


class Options(Choices, total=False):
    """What ``maxcut`` and ``qubo`` take beside the problem and its target. See ``anneal``."""

    engine: EngineChoice
    trace: bool
    progress: Progress | None


@dataclass(frozen=True)
class Search:
    """What the core found, and how it was run.

    Attributes:
        spins: (runs, nodes) The best state that each run saw, by the core's weights.
        clocks: (runs,) On engines that have a clock.
        times, energies: If traced, (samples,) periods and (runs, samples) the least energy by
            then, by the core's weights.
        rounding: The weights' rms error, as a share of their rms. 0 if they are exact.
    """

    spins: Spins
    clocks: NDArray[np.int64] | None
    times: Floats | None
    energies: Floats | None
    rounding: float
    design: Design
    settings: Schedule
    notes: tuple[str, ...]


class Verdict(NamedTuple):
    """How many runs share the best value, whether that meets the target, and any advice."""

    hits: int
    reached: bool | None
    notes: tuple[str, ...]


def anneal(
    problem: Ising,
    *,
    engine: EngineChoice = None,
    target: float | None = None,
    starts: Spins | None = None,
    trace: bool = False,
    progress: Progress | None = None,
    **choices: Unpack[Choices],
) -> Search:
    """Search for the spins of least energy.

    Args:
        engine: An engine or its name; the model, unless given.
        target: An energy that is low enough. A run halts on reaching it, and unless ``runs`` is
            given, no more are begun.
        starts: (runs, nodes) The spins from which each run starts, in place of random ones.
        trace: Record the best energy against time.
        progress: Told what further share of the whole job is done.
    """
    enough = target if choices.get("runs") is None else None
    nodes, parts = len(problem.fields), list[Records]()
    with open_engine(engine) as opened:
        job = plan_job(problem, opened, target=target, starts=starts, **choices)
        program = _traced(job.program) if trace else job.program
        for group in [program] if enough is None else _growing_groups(program):
            parts.append(opened.execute(group, one_of_many(progress, len(program.seeds))))
            # With rounded weights, the core cannot tell that it has only just met the target.
            if enough is not None and problem.reaches(enough, _spins(parts[-1], nodes)):
                break
    return _search(job, parts, np.array(program.stops) if trace else None, nodes)


def judge(costs: Floats, target: float | None, search: Search) -> Verdict:
    """Weigh up the runs' exact ``costs``, of which the least is the best."""
    least = costs.min()
    hits = int(np.isclose(costs, least, rtol=1e-13, atol=0).sum())
    advice = f"raise the periods (now {search.settings.periods:,}) or the number of runs"
    if target is not None:
        reached = bool(least <= target + 1e-13 * abs(target))
        return Verdict(hits, reached, () if reached else (f"no run reached the target; {advice}",))
    if hits >= max(_ENOUGH_HITS, _ENOUGH_SHARE * len(costs)):
        return Verdict(hits, None, ())
    doubt = f"only {hits} of {len(costs):,} runs found the best value, so it may not be optimal"
    return Verdict(hits, None, (f"{doubt}; {advice}",))


def _traced(program: Program) -> Program:
    if program.registers["restarts"] > 1:
        raise InputError("restarts on chip cannot be traced: make a batch of runs instead")
    limit = program.stops[-1]
    stops = range(SCORE_LAG + 1, limit, math.ceil(limit / TRACE_SAMPLES))
    return replace(program, stops=(*stops, limit))


def _growing_groups(program: Program) -> Iterator[Program]:
    """The same groups on every engine, so that all stop after the same run."""
    first = 0
    while first < len(program.seeds):
        runs = slice(first, first := first + min(3 * first + 1, _MOST_IN_A_GROUP))
        trims = {name: rows[runs] for name, rows in program.trims.items()}
        yield replace(program, probes=program.probes[runs], seeds=program.seeds[runs], trims=trims)


def _spins(records: Records, nodes: int) -> Spins:
    return np.where(records.answers[:, :nodes], np.int8(1), np.int8(-1))


def _scores(records: Records) -> Integers:
    assert records.scores is not None
    return records.scores


def _search(job: Job, parts: list[Records], stops: Integers | None, nodes: int) -> Search:
    clocks = [part.clocks for part in parts if part.clocks is not None]
    scores = np.concatenate([_scores(part) for part in parts])
    return Search(
        spins=np.concatenate([_spins(part, nodes) for part in parts]),
        clocks=np.concatenate(clocks) if clocks else None,
        times=None if stops is None else (stops - SCORE_LAG).astype(float),
        energies=None if stops is None else scores / -job.scale,
        rounding=job.rounding,
        design=job.program.design,
        settings=job.schedule,
        notes=job.notes,
    )
