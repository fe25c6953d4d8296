"""Recall against delay spread, for each of the four designs."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

from pllonn.engines import open_engine
from pllonn.errors import InputError
from pllonn.files.table_output import write_csv
from pllonn.lab.analysis import HOLD_PERIODS
from pllonn.lab.remedies import DESIGNS, try_design
from pllonn.lab.workers import as_finished, process_pool, shareable, useful_workers
from pllonn.network import Network, train
from pllonn.patterns import random_patterns
from pllonn.plots.laboratory import draw_margin
from pllonn.plots.style import figure
from pllonn.plots.sweeps import RECALL_LABEL
from pllonn.scripts.experiments import Bench, shi
from pllonn.settings import Settings, Spread

SPREADS = (0, 3.6, 7.2, 15, 30, 44, 59, 89, 119, 180, 270, 340)
TRIALS = 60
# A design's margin is the widest spread at which it reaches this recall.
ENOUGH = 0.95
# A curve ends after this many spreads in a row at which nothing was recalled.
GIVE_UP = 2

Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Case:
    title: str
    network: Network
    settings: Settings
    flip: float


def cases(seed: int) -> list[Case]:
    large = train(random_patterns(20, 100, seed), seed=seed)
    default = Settings(seed=seed)
    held = replace(default, periods=HOLD_PERIODS)
    paper = Settings.preset("paper", seed=seed)
    return [
        Case("5 and 7, the paper's loop, held", shi.NETWORK, paper, shi.TWO_PIXELS),
        Case("100 neurons, default loop, held", large, held, 0.15),
        Case("100 neurons, read at first lock", large, default, 0.15),
    ]


def draw(bench: Bench) -> dict[str, Any]:
    tables = _measure(bench, cases(bench.seed))
    with figure(bench.path(".png"), width=0.5 + 3.1 * len(tables), height=3.3) as drawing:
        places = drawing.subplots(1, len(tables), sharey=True, squeeze=False)[0]
        for panel, (title, rows) in zip(places, tables.items(), strict=True):
            draw_margin(panel, rows, list(DESIGNS))
            panel.set_title(title)
        places[0].set_ylabel(RECALL_LABEL)
        drawing.legend(*places[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    everything = [row for rows in tables.values() for row in rows]
    write_csv(bench.path(".csv"), list(everything[0]), (row.values() for row in everything))
    return {"margin_deg": {title: _margins(rows) for title, rows in tables.items()}}


def _measure(bench: Bench, chosen: list[Case]) -> dict[str, Rows]:
    """Each curve is a job for one core."""
    curves = list(product(chosen, DESIGNS))
    shared = bench.engine_choices is not None and shareable(bench.engine_choices)
    engine = bench.engine_choices or {} if shared else {"name": bench.engine}
    workers = min(useful_workers(engine), len(curves))
    jobs = {
        index: partial(_curve, case, design, SPREADS, bench.trials or TRIALS, engine)
        for index, (case, design) in enumerate(curves)
    }
    results = {}
    with process_pool(workers) as pool, closing(as_finished(jobs, pool)) as finished:
        for index, result in finished:
            results[index] = result
            bench.progress(1 / len(jobs))
    tables: dict[str, Rows] = {}
    for _, (rows, notes) in sorted(results.items()):
        bench.notes.extend(notes)
        for row in rows:
            tables.setdefault(row["case"], []).append(row)
    if not tables:
        raise InputError(bench.notes[-1])
    return tables


def _curve(
    case: Case,
    design: str,
    spreads: Sequence[float],
    trials: int,
    choices: dict[str, Any],
) -> tuple[Rows, list[str]]:
    """One design's rows and notes, as far as the core reaches and anything is recalled."""
    rows: Rows = []
    notes: list[str] = []
    with open_engine(**choices) as engine:
        for spread in spreads:
            settings = replace(case.settings, delay=Spread(0, spread))
            try:
                outcome = try_design(
                    design, case.network, settings, flip=case.flip, trials=trials, engine=engine
                )
            except InputError as error:  # A board's size and taps are fixed.
                return rows, [*notes, f"{case.title}: no {design} from {spread:g}°: {error}"]
            if outcome is None:
                return rows, [f"this core cannot run {design}"]
            rows.append({"case": case.title, "spread": spread} | outcome.summary())
            notes += outcome.score.notes
            if [row["recalled"] for row in rows[-GIVE_UP:]] == [0] * GIVE_UP:
                break
    return rows, notes


def _margins(rows: Rows) -> dict[str, float | None]:
    good = [row for row in rows if row["recall"] >= ENOUGH]
    return {
        design: max((row["spread"] for row in good if row["design"] == design), default=None)
        for design in dict.fromkeys(row["design"] for row in rows)
    }
