"""Recall against the spread of delays, among neurons and among wires, for each design."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pllonn.engines import open_engine
from pllonn.errors import InputError
from pllonn.files.table_output import write_csv
from pllonn.lab.analysis import HOLD_PERIODS
from pllonn.lab.remedies import DESIGNS, STORED, try_design
from pllonn.lab.workers import as_finished, process_pool, shareable, useful_workers
from pllonn.memory.delay_aware import RULE as AWARE
from pllonn.network import Network, train
from pllonn.patterns import random_patterns
from pllonn.plots.laboratory import draw_margin
from pllonn.plots.style import figure
from pllonn.plots.sweeps import RECALL_LABEL
from pllonn.scripts.experiments import Bench, shi
from pllonn.settings import Settings, Spread
from pllonn.wire_delays import WireDelays

SPREADS = (0, 3.6, 7.2, 15, 30, 44, 59, 89, 119, 180, 270, 340)
TRIALS = 60
# A design's margin is the widest spread at which it reaches this recall.
ENOUGH = 0.95
# A curve ends after this many spreads in a row at which nothing was recalled.
GIVE_UP = 2
WIRE_PERIODS = 24
_EVERY_DESIGN = [*DESIGNS, AWARE]

Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Case:
    title: str
    network: Network
    settings: Settings
    flip: float
    among_wires: bool = False

    @property
    def designs(self) -> list[str]:
        """The multiplier has no correction, and holds 100 neurons at no delay at all."""
        return _EVERY_DESIGN[1:] if self.among_wires else list(DESIGNS)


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


def wire_cases(seed: int) -> list[Case]:
    few, many = (train(random_patterns(count, 100, seed), seed=seed) for count in (10, 20))
    return [
        Case(
            f"{len(network.names)} patterns, after {periods} periods",
            network,
            Settings(periods=periods, seed=seed),
            0.15,
            among_wires=True,
        )
        for network, periods in ((few, WIRE_PERIODS), (few, HOLD_PERIODS), (many, WIRE_PERIODS))
    ]


def draw(bench: Bench) -> dict[str, Any]:
    return _draw(bench, cases(bench.seed))


def draw_wires(bench: Bench) -> dict[str, Any]:
    return _draw(bench, wire_cases(bench.seed))


def _draw(bench: Bench, chosen: list[Case]) -> dict[str, Any]:
    tables, wires = _measure(bench, chosen), chosen[0].among_wires
    with figure(bench.path(".png"), width=0.5 + 3.1 * len(tables), height=3.3) as drawing:
        places = drawing.subplots(1, len(tables), sharey=True, squeeze=False)[0]
        for panel, (title, rows) in zip(places, tables.items(), strict=True):
            draw_margin(panel, rows, _EVERY_DESIGN, among_wires=wires)
            panel.set_title(title)
        places[0].set_ylabel(RECALL_LABEL + "\ndotted: right, locked or not" * wires)
        drawing.legend(*places[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    everything = [row for rows in tables.values() for row in rows]
    write_csv(bench.path(".csv"), list(everything[0]), (row.values() for row in everything))
    counts = {"margin_deg": "recalled"} | ({"right_margin_deg": "right_at_end"} if wires else {})
    return {
        name: {title: _margins(rows, count) for title, rows in tables.items()}
        for name, count in counts.items()
    }


def _measure(bench: Bench, chosen: list[Case]) -> dict[str, Rows]:
    """Each curve is a job for one core."""
    curves = [(case, design) for case in chosen for design in case.designs]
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
            try:
                outcome = try_design(
                    *_subject(case, design, spread), flip=case.flip, trials=trials, engine=engine
                )
            except InputError as error:  # A board's size and taps are fixed.
                return rows, [*notes, f"{case.title}: no {design} from {spread:g}°: {error}"]
            if outcome is None:
                return rows, [f"this core cannot run {design}"]
            rows.append({"case": case.title, "spread": spread} | outcome.summary())
            rows[-1]["design"] = design
            rounded = f"delays were rounded to whole ticks of {360 / case.settings.ticks:g}°"
            notes += [rounded] if case.among_wires else outcome.score.notes
            count = "right_at_end" if case.among_wires else "recalled"
            if [row[count] for row in rows[-GIVE_UP:]] == [0] * GIVE_UP:
                break
    return rows, notes


def _subject(case: Case, design: str, spread: float) -> tuple[str, Network, Settings]:
    """What ``try_design`` is to run at a spread."""
    network, settings = case.network, case.settings
    if not case.among_wires:
        return design, network, replace(settings, delay=Spread(0, spread))
    wires = WireDelays.drawn(network.weights, 0, spread, settings.seed)
    if design == AWARE:
        return STORED, train(network.patterns, delay=wires), settings
    return design, network, replace(settings, delay=wires)


def _margins(rows: Rows, count: str) -> dict[str, float | None]:
    good = [row for row in rows if row[count] / row["trials"] >= ENOUGH]
    return {
        design: max((row["spread"] for row in good if row["design"] == design), default=None)
        for design in dict.fromkeys(row["design"] for row in rows)
    }
