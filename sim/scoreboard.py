"""Comparing a core with the model: every field of every neuron, on every tick."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from pllonn.boards.driver import Driver
from pllonn.errors import PllonnError
from pllonn.orthogonal.program import FilterProgram
from pllonn.program import Program
from pllonn.registers import Mode
from pllonn.sim.model import ModelEngine
from pllonn.sim.model.annealer import PhaseNeurons
from pllonn.sim.model.blocks import Twins
from pllonn.sim.model.neurons import Neurons
from pllonn.sim.model.synapses import Synapses
from pllonn.sim.orthogonal.model import FilterModel
from pllonn.sim.rtl import RtlEngine
from pllonn.state import annealer_fields, oscillator_fields
from pllonn.types import Integers, Progress, no_progress


class Mismatch(PllonnError, AssertionError):
    """The gateware and the model differ. The message says where they first do."""


def compare(
    driver: Any,
    program: Program | FilterProgram,
    *,
    progress: Progress = no_progress,
    **twins: Any,
) -> int:
    """Raise ``Mismatch`` unless the core does just what the model does. Gives the ticks compared.

    ``driver`` is a driver or an rtl engine. A filter is compared after each stage. A network makes
    each run twice: tick by tick, then at full speed, where only its results can be seen but the
    core's pipelines are full. ``twins`` model a user's ``loop_filter`` or ``detector``.
    """
    if isinstance(program, FilterProgram):
        wanted = FilterModel().execute(program)
        _require_equal(driver.execute(program), wanted, partial(_in_filter, program))
        return len(program.deviations) * sum(each.settle + each.window for each in program.stages)
    driver = driver.driver(program.design) if isinstance(driver, RtlEngine) else driver
    expected = ModelEngine(**twins).execute(program)
    # A halt at the tick limit would begin the next restart, so only the first is stepped.
    stepped = replace(program, registers=program.registers | {"restarts": 1})
    driver.load(stepped)
    for run, ticks in enumerate(expected.ticks.tolist()):
        _compare_ticks(driver, stepped, run, ticks, Twins(**twins), progress)
    _require_equal(driver.execute(program), expected, partial(_in_network, expected.ticks))
    return int(expected.ticks.sum())


def _compare_ticks(
    driver: Driver,
    program: Program,
    run: int,
    ticks: int,
    twins: Twins,
    progress: Progress,
) -> None:
    runs, seeds = np.array([run]), program.seeds[run : run + 1]
    model: Neurons | PhaseNeurons
    if Mode.PHASE_DOMAIN in program.mode:
        model, names = PhaseNeurons(program, runs, seeds), list(annealer_fields())
    else:
        model = Neurons(program, Synapses(program.weights), runs, seeds, twins, whole_state=True)
        names = list(oscillator_fields(program.design))
    reads = driver.read_fields(names, program.probes.shape[1])
    driver.transact(driver.prepare(program, run))
    for tick in range(ticks + 1):
        if tick:
            model.step()
        advance = driver.run_to(program, tick, since=tick - 1 if tick else None)
        found = driver.fields(names, driver.transact(advance + reads))
        wanted = {name: model.read(name)[0] for name in names}
        wrong = [
            (int(np.argwhere(found[name] != wanted[name])[0, 0]), name)
            for name in names
            if not np.array_equal(found[name], wanted[name])
        ]
        if wrong:
            neuron, name = min(wrong, key=lambda place: place[0])
            raise Mismatch(
                f"probe {run + 1}, tick {tick}, neuron {neuron + 1}: {name} is "
                f"{found[name][neuron].tolist()} in the gateware and "
                f"{wanted[name][neuron].tolist()} in the model"
            )
        progress(1 / (ticks + 1))


def _in_filter(program: FilterProgram, name: str, place: Sequence[int]) -> str:
    run, stage, block, *channel = place
    tick = sum(done.settle + done.window for done in program.stages[: stage + 1])
    where = f"ring of {program.ring}, run {run + 1}, by tick {tick}, block {block + 1}"
    return where + "".join(f", channel {index + 1}" for index in channel)


def _in_network(ticks: Integers, name: str, place: Sequence[int]) -> str:
    neuron = f", neuron {place[-1] + 1}" * (name in ("answers", "phases", "integrators"))
    return f"probe {place[0] + 1} at full speed, tick {ticks[place[0]]}{neuron}"


def _require_equal(found: object, wanted: object, where: Callable[..., str]) -> None:
    """Compare each array that the model gives. ``where`` puts an array's index in words."""
    for name, ours in vars(wanted).items():
        if ours is not None and not np.array_equal(theirs := getattr(found, name), ours):
            place = tuple(np.argwhere(theirs != ours)[0])
            raise Mismatch(
                f"{where(name, place)}: {name} has {theirs[place]} in the gateware "
                f"and {ours[place]} in the model"
            )
