"""The program of a phase-domain anneal, which maximises s'Ws + 2b's."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pllonn.design import Block, Design
from pllonn.program import Program
from pllonn.program.fit import require_room
from pllonn.program.register_values import checked_registers
from pllonn.program.weights import as_weights
from pllonn.registers import Mode, split_score
from pllonn.types import Weights


def plan_anneal(
    weights: Weights,
    biases: ArrayLike,
    design: Design,
    *,
    gain: int,
    pull: int,
    pull_step: int,
    ticks: int,
    seeds: NDArray[np.uint32],
    restarts: int = 1,
    starts: NDArray[np.bool_] | None = None,
    target: int | None = None,
) -> Program:
    """Plan a run for each seed, from random spins or from its row of ``starts``.

    ``pull`` and ``pull_step`` go in the registers ``dither`` and ``cooling``, and the rest in those
    of their own names. Refuses whatever the design cannot do.
    """
    weights = as_weights(weights)
    shape, fields = (len(seeds), weights.shape[0]), np.asarray(biases, np.int64)
    require_room(weights, design, Block.ANNEALER, fields)
    mode = Mode.PHASE_DOMAIN
    mode |= Mode.FROM_PROBE * (starts is not None) | Mode.STOP_AT_TARGET * (target is not None)
    values = {"active": shape[1], "mode": int(mode), "tick_limit": ticks, "restarts": restarts}
    values |= {"gain": gain, "dither": pull, "cooling": pull_step}
    values |= split_score(design, target or 0)
    return Program(
        design=design,
        weights=weights,
        registers=checked_registers(design, values),
        probes=np.broadcast_to(False if starts is None else starts, shape),
        seeds=seeds,
        trims={"bias": np.broadcast_to(fields, shape)},
        stops=(ticks,),
        record_state=False,
    )
