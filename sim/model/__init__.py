"""The ``model`` engine: programs run in numpy, many at a time."""

from typing import Any

import numpy as np

from pllonn.design import RESTART_STRIDE, Design
from pllonn.errors import InputError
from pllonn.program import Program
from pllonn.program.records import Records
from pllonn.registers import Mode
from pllonn.sim.model import annealer
from pllonn.sim.model.blocks import Twins
from pllonn.sim.model.monitors import LockDetector, Meter, Scorer
from pllonn.sim.model.neurons import Neurons
from pllonn.sim.model.synapses import Synapses
from pllonn.types import Bits, Integers, Progress, no_progress

# Neurons stepped at once. Annealing takes few enough to stay in the cache. A recall takes more, as
# its batch ends with a few slow runs on which only Python's overhead counts.
_ANNEAL_NEURONS, _RECALL_NEURONS = 1 << 15, 1 << 17
_LEAST_BATCH_RUNS = 32


class ModelEngine:
    """The bit-exact reference. ``choices`` are fields of ``Twins``, or of each job's ``Design``."""

    name = "model"

    def __init__(self, **choices: Any) -> None:
        self._twins = Twins(**{name: choices.pop(name) for name in choices.keys() & Twins._fields})
        self._design_choices = choices

    def core_for(self, wanted: Design) -> Design:
        design = wanted.changed(**self._design_choices)
        if design.outside:
            raise InputError("only gateware has pins for outside neurons, and the model has none")
        return design

    def execute(self, program: Program, progress: Progress = no_progress) -> Records:
        records = Records.blank(program, clocked=False)
        if Mode.PHASE_DOMAIN in program.mode:
            annealer.anneal(program, records, progress)
            return records
        synapses = Synapses(program.weights)
        anneals = Mode.ANNEAL in program.mode
        restarts = program.registers["restarts"] if anneals else 1
        if records.scores is not None and records.restarts is not None:
            records.restarts.fill(restarts)
            records.scores.fill(np.iinfo(np.int64).min)
        total = len(program.probes) * restarts
        size = (_ANNEAL_NEURONS if anneals else _RECALL_NEURONS) // program.probes.shape[1]
        size = max(_LEAST_BATCH_RUNS, size)
        size = -(-total // -(-total // size))
        for first in range(0, total, size):
            runs, restart = np.divmod(np.arange(first, min(first + size, total)), restarts)
            seeds = program.seeds[runs] + (restart * RESTART_STRIDE).astype(np.uint32)
            neurons = Neurons(program, synapses, runs, seeds, self._twins)
            if anneals:
                _anneal(program, neurons, runs, records, lambda done: progress(done / restarts))
            else:
                _recall(program, neurons, runs, records, progress)
        return records


def _recall(
    program: Program, neurons: Neurons, runs: Integers, records: Records, progress: Progress
) -> None:
    detector = LockDetector(len(runs), program.registers["quiet_ticks"])
    stops_at_lock = Mode.STOP_AT_LOCK in program.mode
    running, left = np.ones(len(runs), bool), len(runs)
    meter = Meter(program, len(runs), progress)

    def record(which: Bits, stops: slice) -> None:
        rows = runs[which]
        records.answers[rows] = neurons.answer()[which]
        records.ticks[rows] = neurons.ticks
        records.lock_ticks[rows] = detector.lock_tick[which]
        _record_state(neurons, which, rows, stops, records)

    for index, stop in enumerate(program.stops):
        while neurons.ticks < stop and left:
            opposed = neurons.step()
            rising = detector.observe(neurons.ticks, opposed)
            meter.update(neurons.ticks)
            if stops_at_lock and (locked := int(np.count_nonzero(rising))):
                record(rising, slice(index, None))
                running &= ~rising
                left -= locked
            if neurons.ticks % program.design.lag == 0 and 0 < left < 0.7 * len(runs):
                neurons.keep(running)
                detector.keep(running)
                runs, running = runs[running], running[running]
        record(running, slice(index, index + 1))
    meter.finish()


def _anneal(
    program: Program, neurons: Neurons, runs: Integers, records: Records, progress: Progress
) -> None:
    assert records.scores is not None
    scorer = Scorer(neurons, program.design.lag)
    meter = Meter(program, len(runs), progress)
    earlier = records.scores[:, -1].copy()
    for index, stop in enumerate(program.stops):
        while neurons.ticks < stop:
            neurons.step()
            scorer.observe()
            meter.update(neurons.ticks)
        np.maximum.at(records.scores[:, index], runs, scorer.score)
        # Restarts follow each other on chip, so the last one's state is what is left.
        last = np.append(np.diff(runs) > 0, True)
        _record_state(neurons, last, runs[last], slice(index, index + 1), records)
    for run, score, best in zip(runs, scorer.score, scorer.best, strict=True):
        if score > earlier[run]:
            earlier[run], records.answers[run] = score, best
    records.ticks[runs] = neurons.ticks
    meter.finish()


def _record_state(
    neurons: Neurons, which: Bits, rows: Integers, stops: slice, records: Records
) -> None:
    if records.phases is not None and records.integrators is not None:
        records.phases[rows, stops] = neurons.read("phase", which)[:, np.newaxis]
        records.integrators[rows] = neurons.read("integrator", which)
