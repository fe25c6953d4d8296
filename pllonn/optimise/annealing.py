"""Minimise s'Js on any engine."""

from dataclasses import dataclass
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from pllonn.design import Design
from pllonn.errors import InputError, require_within
from pllonn.optimise import scaling
from pllonn.optimise.problems import Sparse, require_size
from pllonn.optimise.schedule import schedule_for
from pllonn.program.records import Engine
from pllonn.runs.results import Runs
from pllonn.runs.running import run
from pllonn.settings import Settings
from pllonn.sim.model import ModelEngine
from pllonn.types import Floats, Progress, Spins, no_progress

MAX_SPINS = 20_000_000
TRACE_SAMPLES = 200


class Options(TypedDict, total=False):
    """What ``maxcut`` and ``qubo`` take beside the problem. See ``anneal``."""

    engine: Engine | None
    periods: float | None
    runs: int | None
    restarts: int
    seed: int
    weight_bits: int | None
    trace: bool
    progress: Progress | None


@dataclass(frozen=True)
class Search:
    """What the core found, and how it was run.

    Attributes:
        spins: (runs, nodes) The best state that each run saw, by the core's weights.
        clocks: (runs,) On engines that have a clock.
        times, energies: If traced, (samples,) periods and (runs, samples) the least s'Js by then,
            by the core's weights.
        rounding: The weights' rms error, as a share of their rms. 0 if they are exact.
    """

    spins: Spins
    clocks: NDArray[np.int64] | None
    times: Floats | None
    energies: Floats | None
    rounding: float
    design: Design
    settings: Settings
    notes: tuple[str, ...]


def anneal(
    couplings: Sparse,
    *,
    engine: Engine | None = None,
    periods: float | None = None,
    runs: int | None = None,
    restarts: int = 1,
    seed: int = 0,
    weight_bits: int | None = None,
    trace: bool = False,
    progress: Progress | None = None,
) -> Search:
    """Search for spins that minimise s'Js, for a symmetric J with a zero diagonal.

    Args:
        engine: The model, unless given.
        periods: The length of one anneal. Chosen from the instance, unless given.
        runs: Answers to read back. Chosen from the instance, unless given.
        restarts: Anneals in each run, of which the core keeps the best.
        weight_bits: The core's weight width. Chosen from the instance, unless it is a board's.
        trace: Record the best score against time.
        progress: Told what further share of the whole job is done.
    """
    if isinstance(engine, str):
        raise InputError(f"engine is not a name: use `with open_engine({engine!r}) as engine`")
    engine = engine or ModelEngine()
    nodes = couplings.shape[0]
    require_size(nodes)
    couplings, peak = _normalised(couplings)
    # With no couplings at all, any schedule will do: that of a single edge.
    coupled = couplings if couplings.nnz else sparse.csr_array(1 - np.eye(2))
    schedule = schedule_for(coupled)
    bits = scaling.bits_for(coupled, schedule.spread) if weight_bits is None else weight_bits
    design = engine.core_for(Design(couplings.shape[0], bits))
    if nodes > design.neurons:
        raise InputError(
            f"the core has {design.neurons} neurons, but the problem needs {nodes}: "
            "one for each node or variable, and one more for any linear terms"
        )
    if weight_bits and weight_bits > design.weight_bits:
        raise InputError(f"the core has {design.weight_bits}-bit weights, not {weight_bits}")
    bits = weight_bits or design.weight_bits
    scaled = scaling.scale_to(coupled, bits, schedule.start)
    settings = schedule.settings(
        scale=scaled.scale, lag=design.lag, periods=periods, restarts=restarts, seed=seed
    )
    count = -(-schedule.anneals // restarts) if runs is None else runs
    require_within("runs", count, 1, MAX_SPINS // couplings.shape[0])
    if count % 1:
        raise InputError(f"runs must be a whole number, not {count}")
    report = progress or no_progress
    result = run(
        scaled.weights if couplings.nnz else couplings.astype(np.int32),
        np.ones((int(count), couplings.shape[0]), np.int8),
        settings,
        engine=engine,
        weight_bits=bits,
        detail=False,
        trace_every=(periods or schedule.periods) / TRACE_SAMPLES if trace else None,
        progress=lambda done: report(done / count),
    )
    return _search(result, nodes, scaled, peak, bits)


def _normalised(couplings: Sparse) -> tuple[Sparse, float]:
    """A copy whose largest entry is 1, of the two or more neurons that a core has."""
    copy = sparse.csr_array(couplings, dtype=float, copy=True)
    copy.resize((max(2, copy.shape[0]),) * 2)
    peak = float(abs(copy.data).max(initial=0)) or 1.0
    copy.data /= peak
    copy.eliminate_zeros()
    return copy, peak


def _search(result: Runs, nodes: int, scaled: scaling.Scaled, peak: float, bits: int) -> Search:
    trace, notes = result.trace, result.notes
    if scaled.error:
        lost = f"; {scaled.lost:,} of them became 0" if scaled.lost else ""
        notes += (
            f"weights were rounded to fit {bits} bits, by {100 * scaled.error:.2g} % rms{lost}; "
            "the answer is scored with the original ones",
        )
    return Search(
        spins=result.patterns[:, :nodes],
        clocks=result.clocks,
        times=trace.periods if trace else None,
        energies=trace.scores.astype(float) * (-peak / scaled.scale)
        if trace and trace.scores is not None
        else None,
        rounding=scaled.error,
        design=result.design,
        settings=result.settings,
        notes=notes,
    )
