"""Runs from damaged patterns that a core makes by itself, in physical terms."""

from dataclasses import dataclass

import numpy as np

from pllonn.program import plan, trim_ranges
from pllonn.program.choice import wanted_design
from pllonn.program.draws import drawn_trims
from pllonn.program.records import Engine
from pllonn.program.trials import PATTERN_WORDS, TrialEngine, Trials, Verdicts, can_have_trials
from pllonn.runs.holding import as_frequency, drifting_groups, longest_gap, still_neurons, window_of
from pllonn.runs.notes import rounding_notes
from pllonn.runs.readout import nearer_polarity
from pllonn.runs.results import Runs, settling_periods
from pllonn.runs.running import wired
from pllonn.settings import Settings
from pllonn.types import Floats, Progress, Spins, Weights


@dataclass(frozen=True)
class ChipRuns:
    """What a core said of some trials."""

    trials: Trials
    verdicts: Verdicts
    settings: Settings
    notes: tuple[str, ...]

    @property
    def settled(self) -> Floats:
        return settling_periods(self.verdicts.lock_ticks, self.settings)

    @property
    def spreads(self) -> Floats | None:
        spreads, window = self.verdicts.spreads, self.trials.window
        if spreads is None or window is None:
            return None
        return as_frequency(spreads, self.trials.program, window)

    def as_runs(self, targets: Spins, probes: Spins) -> Runs:
        """What ``run`` gives for the same probes, without detail. The trials must have had it."""
        trials, verdicts, ticks = self.trials, self.verdicts, self.settings.ticks
        program, answers = trials.program, targets > 0
        answers[~verdicts.right] = verdicts.wrong_answers
        stopped = (verdicts.lock_ticks > 0) & (trials.window is None)
        trims = program.trims | drawn_trims(
            trials.seed, trials.count, probes.shape[1], trials.ranges
        )
        return Runs(
            patterns=nearer_polarity(answers, probes > 0),
            locked=verdicts.locked,
            periods=np.where(stopped, verdicts.lock_ticks, program.stops[-1]) / ticks,
            settled=self.settled,
            clocks=verdicts.clocks,
            phases=None,
            frequencies=None,
            delays=np.broadcast_to(trims.get("delay", 0), probes.shape) * (360 / ticks),
            scores=None,
            trace=None,
            design=program.design,
            settings=self.settings,
            notes=self.notes,
            spreads=self.spreads,
        )


def run_on_chip(
    engine: Engine,
    weights: Weights,
    patterns: Spins,
    settings: Settings,
    *,
    weight_bits: int,
    first_pattern: int,
    count: int,
    flips: int,
    detail: bool,
    progress: Progress,
) -> ChipRuns | None:
    """``None`` if the engine has no trial block, or if these runs need a host to judge them."""
    words = len(patterns) * -(-patterns.shape[1] // 32)
    if not isinstance(engine, TrialEngine) or not engine.has_trials:
        return None
    if settings.anneal or words > PATTERN_WORDS:
        return None
    wiring, settings, notes = wired(weights, settings, weight_bits)
    design = engine.core_for(wanted_design(wiring, settings, weight_bits))
    program = plan(wiring, patterns[:1], settings, design)
    window = window_of(program, settings)
    wraps = window and window.ticks > longest_gap(program, settings)
    unusual = wraps or still_neurons(program) is not None or drifting_groups(program, settings)
    if unusual or not can_have_trials(design):
        return None
    ranges = trim_ranges(settings, program.registers["nominal"])
    ranges = {name: each for name, each in ranges.items() if name in program.trims}
    job = first_pattern, count, flips, int(settings.seed), ranges, window, detail
    trials = Trials(program, patterns > 0, *job)
    verdicts = engine.run_trials(trials, progress)
    return ChipRuns(trials, verdicts, settings, notes + rounding_notes(program, settings))
