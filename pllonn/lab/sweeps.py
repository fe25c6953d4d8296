"""Recall over a grid of conditions."""

import hashlib
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from pllonn.engines import PLACES, EngineChoice, open_engine
from pllonn.errors import InputError, require_within
from pllonn.files.table_output import write_csv
from pllonn.lab import axes as axis
from pllonn.lab.journal import PICTURE, TABLE, Journal
from pllonn.lab.trials import batch_sizes, score_batch
from pllonn.lab.workers import as_finished, process_pool, shareable, useful_workers
from pllonn.memory import delay_aware
from pllonn.memory.scoring import Score, require_patterns, require_share
from pllonn.network import Network
from pllonn.patterns import flip as flip_pixels
from pllonn.program.choice import wanted_design
from pllonn.program.records import Engine
from pllonn.settings import Settings, Spread
from pllonn.types import FilePath, Progress, no_progress
from pllonn.wire_delays import MOST_DEGREES, WireDelays

MAX_RUNS = 20_000_000
# In all the layouts of a sweep together, at 8 bytes each.
MAX_WIRE_DELAYS = 2**28


@dataclass(frozen=True)
class Sweep:
    """The result of ``sweep``.

    Attributes:
        axes: The values of each name that was varied.
        rows: One for each point, the last axis changing fastest; the columns of ``sweep.csv``.
        resumed: Runs that were taken from the folder instead of being made again.
        notes: Where the core could not do exactly what was asked.
    """

    axes: dict[str, list[axis.Value]]
    rows: list[dict[str, Any]]
    resumed: int
    notes: tuple[str, ...]


@dataclass(frozen=True)
class _Case:
    """A point of the grid, checked and ready to run."""

    point: axis.Point
    settings: Settings
    training: axis.Training
    flip: float
    correction: str

    def key(self, batch: int, size: int) -> str:
        return f"{sorted(self.point.items())} batch {batch} of size {size}"


def sweep(
    network: Network,
    vary: Mapping[str, Sequence[axis.Value]],
    settings: Settings | None = None,
    *,
    flip: float = 0.1,
    trials: int = 200,
    folder: FilePath | None = None,
    engine: EngineChoice = None,
    engine_choices: Mapping[str, Any] | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = no_progress,
) -> Sweep:
    """Score recall at every combination of the values in ``vary``.

    A point's numbers depend on its own conditions and the seed, and on nothing else.

    Args:
        vary: Values for any of the names in ``pllonn.lab.axes.AXES``.
        folder: Gets ``sweep.csv``, ``sweep.png`` and the journal from which a sweep resumes.
        engine: A name, which each worker opens for itself, or an open engine, for one worker.
        engine_choices: The options with which ``open_engine`` opens that name.
        workers: Processes to start; one for each core unless given.
        executor: Runs the jobs, in place of those processes.
    """
    require_patterns(network)
    settings, choices = (
        settings or Settings(),
        {"name": engine or "model", **(engine_choices or {})},
    )
    axes, jobs_a_point = axis.checked_axes(vary), len(batch_sizes(trials))
    axis.require_effect(axes, network, settings)
    layouts = _layouts(network, axes, settings.seed)
    cases = [_case(point, network, settings, flip, layouts) for point in axis.grid(axes)]
    total = len(cases) * trials
    require_within("points times trials", total, 1, MAX_RUNS)
    if choices.get("vcd"):
        raise InputError("a sweep writes no VCD trace: trace one of its points with recall")
    if not shareable(choices) and (executor or workers not in (None, 1)):
        raise InputError(
            "a board's port, a mapped core or an engine that is already open takes one worker"
        )
    workers = min(
        useful_workers(choices) if workers is None else workers, len(cases) * jobs_a_point
    )
    place = None if folder is None else Path(folder)
    subject = _subject(network, settings, flip, choices) if place else {}
    journal = Journal(place, subject | {"axes": sorted(axes)}, settings)

    batches = list(enumerate(batch_sizes(trials, journal.batch)))
    wanted = product(cases, batches)
    missing = [(case, batch) for case, batch in wanted if case.key(*batch) not in journal.scores]
    if missing:
        journal.require_open()
    resumed = total - sum(size for _, (_, size) in missing)
    progress(resumed / total)
    with ExitStack() as stack:
        pool = executor or stack.enter_context(process_pool(workers))
        networks = _networks(network, {case.training for case, _ in missing}, settings.seed, pool)
        # In this process the engine stays open, so that a core keeps what it has been sent.
        where = choices
        if missing and not pool:
            where = {"name": (opened := stack.enter_context(open_engine(**choices)))}
            if not shareable(choices):
                for case in {id(case): case for case, _ in missing}.values():
                    _require_runnable(networks[case.training], case.settings, opened)
        jobs = {
            case.key(*batch): partial(_run, networks[case.training], case, where, *batch)
            for case, batch in missing
        }
        with closing(as_finished(jobs, pool)) as finished:
            for key, part in finished:
                journal.add(key, part)
                progress(part.trials / total)

    scores = [Score.total(journal.scores[case.key(*batch)] for batch in batches) for case in cases]
    rows = [_row(case, score, choices) for case, score in zip(cases, scores, strict=True)]
    notes = tuple(dict.fromkeys(note for score in scores for note in score.notes))
    notes += axis.notes_on(axes, network)
    if journal.maker:
        notes += (f"these runs were made by {journal.maker}, with the defaults that it had",)
    result = Sweep(axes, rows, resumed, notes)
    if place:
        _write(result, place)
    return result


def _layouts(
    network: Network, axes: Mapping[str, Sequence[Any]], seed: int
) -> dict[float, WireDelays]:
    """The wires at each value of ``wire_spread``: one random layout, stretched."""
    spreads, weights = axes.get("wire_spread", ()), network.weights
    if "rule" in axes:
        weights = np.broadcast_to(True, weights.shape)  # Training may use any wire.
    require_within("wires times their spreads", len(spreads) * weights.size, 0, MAX_WIRE_DELAYS)
    for spread in spreads:
        require_within("the spread among wires", spread, 0, MOST_DEGREES)
    return {spread: WireDelays.drawn(weights, 0, spread, seed) for spread in spreads}


def _case(
    point: axis.Point,
    network: Network,
    settings: Settings,
    flip: float,
    layouts: dict[float, WireDelays],
) -> _Case:
    """Refuse a point that cannot be run now, before any work is done."""
    settings = axis.settings_at(point, settings).by_default(network.delay)
    if "wire_spread" in point:
        settings = replace(settings, delay=layouts[point["wire_spread"]])
    training = axis.training_at(point, network, settings)
    require_share(share := point.get("flip", flip))
    # The point's network, which has the real feedback delays, is yet to be trained.
    stores = training.rule == delay_aware.RULE
    stand_in = replace(network, feedback=(0.0,) * network.neurons if stores else None)
    _require_runnable(stand_in, settings)
    return _Case(point, settings, training, share, stand_in.settings_for(settings).correction_used)


def _require_runnable(network: Network, settings: Settings, engine: Engine | None = None) -> None:
    """On the engine's core or, without one, on the core that suits the job."""
    settings = network.settings_for(settings)
    design = wanted_design(network.weights, settings, network.weight_bits)
    network.plan(network.patterns[:1], settings, engine.core_for(design) if engine else design)


def _subject(
    network: Network, settings: Settings, flip: float, choices: dict[str, Any]
) -> dict[str, Any]:
    """All that decides a batch's result, besides its point and the settings."""
    weights = network.weights
    if not isinstance(weights, np.ndarray):
        weights = np.array([*weights.tocoo().coords, weights.tocoo().data])
    digest = hashlib.sha256(weights.astype("<i4").tobytes() + network.patterns.tobytes())
    if network.delay is not None:
        digest.update(f"{network.delay} {network.feedback}".encode())
    design = {name: value for name, value in choices.items() if name not in PLACES}
    if not isinstance(engine := choices["name"], str):
        # An open engine may hold any block of the user's, so it is known by what it does.
        probe = flip_pixels(network.patterns[:1], 0.25, 0)
        runs = network.recall(probe, settings, engine=engine).runs
        design = {
            "name": engine.name,
            "core": repr(runs.design),
            "ends": np.array(runs.phases).tolist(),
        }
    return {
        "network": [digest.hexdigest(), network.rule, network.weight_bits],
        "flip": flip,
        "engine": design,
    }


def _networks(
    network: Network, trainings: set[axis.Training], seed: int, pool: Executor | None
) -> dict[axis.Training, Network]:
    jobs = {training: partial(axis.retrained, network, training, seed) for training in trainings}
    return dict(as_finished(jobs, pool))


def _run(network: Network, case: _Case, choices: dict[str, Any], batch: int, size: int) -> Score:
    with open_engine(**choices) as engine:
        return score_batch(network, case.settings, case.flip, batch, size, engine)


def _row(case: _Case, score: Score, choices: dict[str, Any]) -> dict[str, Any]:
    point = {name: str(x) if isinstance(x, Spread) else x for name, x in case.point.items()}
    conditions = {
        "detector": case.settings.detector,
        "correction": case.correction,
        "periods": case.settings.periods,
        "flip": case.flip,
        "engine": getattr(choices["name"], "name", choices["name"]),
        "seed": case.settings.seed,
        "notes": "; ".join(score.notes),
    }
    return point | score.summary() | conditions


def _write(result: Sweep, folder: Path) -> None:
    from pllonn.plots.sweeps import plot_sweep

    write_csv(folder / TABLE, list(result.rows[0]), (row.values() for row in result.rows))
    plot_sweep(folder / PICTURE, result.axes, result.rows)
