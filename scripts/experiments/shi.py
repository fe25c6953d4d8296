"""The figures of Shi et al.: 20 neurons that store 5 and 7 by Hebb's rule."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from pllonn.files.table_output import write_csv
from pllonn.glyphs import five_and_seven
from pllonn.lab.analysis import PAPER_DELAY
from pllonn.lab.remedies import can_run
from pllonn.memory.recalls import Recall
from pllonn.network import train
from pllonn.patterns import flip
from pllonn.plots import laboratory as panels
from pllonn.plots.style import COLOURS, GREY, figure
from pllonn.scripts.experiments import Bench
from pllonn.settings import Settings, Spread
from pllonn.sim.theory.clusters import measured_clusters, predicted_clusters, predicted_offsets
from pllonn.sim.theory.loop import frequency_in_time, steady_gain
from pllonn.sim.theory.stability import matrix_c, stability
from pllonn.types import Floats

NETWORK = train(five_and_seven(), rule="hebb")
FIVE = NETWORK.patterns[0]
C = matrix_c(NETWORK.weights, FIVE)
GROUPS = predicted_clusters(C)
TWO_PIXELS = 2 / NETWORK.neurons
# Periods between samples. A PFD's pulse is a jump in phase, which a single period would show.
_EVERY = 2


@dataclass(frozen=True)
class _Run:
    """One traced run; ``turns`` is (samples, neurons)."""

    settings: Settings
    answer: Recall
    periods: Floats
    turns: Floats

    @property
    def middles(self) -> Floats:
        return (self.periods[1:] + self.periods[:-1]) / 2

    @property
    def frequencies(self) -> Floats:
        return np.diff(self.turns, axis=0) / np.diff(self.periods)[:, None]

    @property
    def final(self) -> Floats:
        assert self.answer.frequencies is not None
        return self.answer.frequencies

    def theory(self, periods: Floats) -> Floats | None:
        """(samples, neurons) frequencies, where the paper has a formula for them."""
        settings = self.settings
        late = 360 / settings.divide if settings.correction == "sampled" else settings.delay
        if not late or not isinstance(late, float):
            return None
        if settings.detector == "multiplier":
            offsets = predicted_offsets(C, late, gain=steady_gain(settings), wave="square")
            return np.tile(1 + offsets, (len(periods), 1))
        return np.tile(frequency_in_time(settings, late, periods)[:, None], NETWORK.neurons)

    def summary(self) -> dict[str, Any]:
        clusters = measured_clusters(self.final)
        # Frequencies are measured over the second half of the run.
        theory = self.theory(self.middles[len(self.middles) // 2 :])
        summary = {
            "correction": self.settings.correction_used,
            "outcome": self.answer.outcome,
            "match": self.answer.match,
            "settled": self.answer.settled if self.answer.match else None,
            "clusters": [[neuron + 1 for neuron in cluster] for cluster in clusters],
            "offsets": [self.final[cluster].mean() - 1 for cluster in clusters],
        }
        if theory is not None:
            summary["theory"] = [theory[:, cluster].mean() - 1 for cluster in clusters]
        return summary


def _paper(bench: Bench, **changes: Any) -> Settings:
    return Settings.preset("paper", seed=bench.seed, **changes)


def _run(bench: Bench, settings: Settings, share: float, every: float = _EVERY) -> _Run:
    probe = flip(FIVE, share, bench.seed)
    recalls = NETWORK.recall(probe, settings, engine=bench.engine, trace_every=every)
    bench.notes.extend(recalls.runs.notes)
    trace = recalls.runs.trace
    assert trace is not None
    return _Run(settings, recalls[0], trace.periods, trace.turns[0])


def _report(bench: Bench, runs: Mapping[str, _Run], *, phases: bool = True) -> dict[str, Any]:
    """Draw each run's phases and frequencies, and write them out."""
    lines, columns = (len(runs), 2) if phases else (1, len(runs))
    with figure(bench.path(".png"), width=1.4 + 2.9 * columns, height=0.5 + 2.4 * lines) as drawing:
        places = iter(drawing.subplots(lines, columns, squeeze=False).flat)
        for title, run in runs.items():
            if phases:
                panels.draw_phases(panel := next(places), run.periods, run.turns, GROUPS)
                panel.set_title(title)
            theory = run.theory(run.middles)
            panel = next(places)
            panels.draw_frequencies(panel, run.middles, run.frequencies, GROUPS, theory)
            answer = f"{run.answer.outcome} {run.answer.match or ''}"
            panel.set_title(answer if phases else title)
        drawing.legend(*panel.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    rows = (
        (title, run.periods[sample + 1], neuron + 1, round(degrees, 3), round(frequency, 7))
        for title, run in runs.items()
        for (sample, neuron), frequency in np.ndenumerate(run.frequencies)
        for degrees in [(run.turns[sample + 1, neuron] - run.turns[sample + 1, 0]) % 1 * 360]
    )
    write_csv(bench.path(".csv"), ("run", "periods", "neuron", "phase_deg", "frequency"), rows)
    return {title: run.summary() for title, run in runs.items()}


def fig3(bench: Bench) -> dict[str, Any]:
    run = _run(bench, _paper(bench, detector="multiplier"), TWO_PIXELS)
    return _report(bench, {"multiplier, no delay": run})


def fig5(bench: Bench) -> dict[str, Any]:
    run = _run(bench, _paper(bench, detector="multiplier", delay=PAPER_DELAY), 0)
    return _report(bench, {"multiplier, 7.2°": run})


def fig6(bench: Bench) -> dict[str, Any]:
    run = _run(bench, _paper(bench, detector="multiplier", delay=PAPER_DELAY), 0)
    theory = run.theory(run.periods)
    assert theory is not None
    # The paper leaves Hebb's sums unscaled.
    c = C * len(NETWORK.patterns) / C.max()
    with figure(bench.path(".png"), width=7, height=4.2) as drawing:
        left, right = drawing.subplots(1, 2, sharey=True, width_ratios=(2, 1))
        panels.draw_matrix(left, c, GROUPS)
        panels.draw_offsets(right, run.final, theory[0], GROUPS)
        left.set_title("matrix C of 5")
        right.set_title("multiplier, 7.2°")
    write_csv(bench.path(".csv"), None, c.astype(int))
    return {
        "predicted_clusters": [[neuron + 1 for neuron in group] for group in GROUPS],
        "eigenvalues": stability(C).eigenvalues.real,
        "multiplier, 7.2°": run.summary(),
    }


def fig10(bench: Bench) -> dict[str, Any]:
    designs = {
        "Type-II, leaky": _paper(bench, delay=PAPER_DELAY),
        "Type-II, pure integrator": _paper(bench, delay=PAPER_DELAY, leak=0),
        "multiplier": _paper(bench, delay=PAPER_DELAY, detector="multiplier"),
    }
    runs = {}
    for title, settings in designs.items():
        if can_run(bench.engine, NETWORK, settings):
            runs[title] = _run(bench, settings, 0)
        else:
            bench.notes.append(f"this core cannot run the panel {title!r}")
        bench.progress(1 / len(designs))
    return _report(bench, runs, phases=False)


def fig11(bench: Bench) -> dict[str, Any]:
    run = _run(bench, _paper(bench, delay=PAPER_DELAY), TWO_PIXELS)
    return _report(bench, {"Type-II, 7.2°": run})


def fig13(bench: Bench) -> dict[str, Any]:
    """Neurons 1 and 2 are in phase, but their inputs are late by different amounts."""
    delays = (PAPER_DELAY, 25.2) + (PAPER_DELAY,) * (NETWORK.neurons - 2)
    arrivals = {}
    for correction in ("off", "sampled"):
        settings = _paper(bench, delay=delays, correction=correction, periods=1)
        arrivals[correction] = _arrivals(_run(bench, settings, 0, 1 / settings.ticks))[:2]
    clock = 360 / settings.divide
    signals: dict[str, tuple[list[float], str]] = {"outputs 1 and 2": ([0], GREY)}
    signals |= {f"input {k + 1}": ([late], COLOURS[k]) for k, late in enumerate(arrivals["off"])}
    signals["fast clock (nominal)"] = ([edge * clock / 2 for edge in range(settings.divide)], GREY)
    for k, late in enumerate(arrivals["sampled"]):
        signals[f"input {k + 1}, sampled"] = ([late], COLOURS[k])
    with figure(bench.path(".png"), width=6.5, height=2.9) as drawing:
        panels.draw_edges(drawing.subplots(), signals, end=1.9 * clock)
    rows = zip((1, 2), delays, *arrivals.values(), strict=False)
    write_csv(bench.path(".csv"), ("neuron", "delay_deg", "seen_deg", "seen_sampled_deg"), rows)
    return {"sample_period": clock, "delays_seen": arrivals}


def _arrivals(run: _Run) -> list[float]:
    """Degrees by which each PFD's input came late: the length of its DOWN pulse in one period."""
    slowed = run.frequencies < 1 - run.settings.kp / 2
    return (slowed.sum(axis=0) * 360 / run.settings.ticks).tolist()


def fig15(bench: Bench) -> dict[str, Any]:
    runs = {
        title: _run(bench, _paper(bench, delay=Spread(0, 30), correction=correction), TWO_PIXELS)
        for title, correction in (("0..30°, uncorrected", "off"), ("0..30°, sampled", "sampled"))
    }
    return _report(bench, runs)
