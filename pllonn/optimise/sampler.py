"""A dimod sampler, for programs written with D-Wave's Ocean tools. Needs the ``dimod`` extra."""

import secrets
import time
import warnings
from typing import Any

import dimod
import numpy as np
from scipy import sparse

from pllonn.engines import EngineChoice
from pllonn.optimise.annealing import anneal, judge
from pllonn.optimise.problems import Ising, checked_weights

_PARAMETERS: tuple[str, ...] = ("num_reads", "periods", "restarts", "seed", "weight_bits", "target")
_PARAMETERS += ("initial_states", "initial_states_generator")


class PllSampler(dimod.Sampler, dimod.Initialized):
    """Samples a binary quadratic model on a PLL core: the model, unless ``engine`` is given."""

    def __init__(self, engine: EngineChoice = None) -> None:
        self._engine = engine

    @property
    def parameters(self) -> dict[str, list[str]]:
        return {name: [] for name in _PARAMETERS}

    @property
    def properties(self) -> dict[str, Any]:
        return {"engine": getattr(self._engine, "name", self._engine or "model")}

    def sample(
        self,
        bqm: dimod.BinaryQuadraticModel,
        *,
        num_reads: int | None = None,
        periods: float | None = None,
        restarts: int = 1,
        seed: int | None = None,
        weight_bits: int | None = None,
        target: float | None = None,
        initial_states: Any = None,
        initial_states_generator: Any = "random",
        **others: Any,
    ) -> dimod.SampleSet:
        """Give the best state of each of ``num_reads`` runs, with its energy in ``bqm``.

        As with Ocean's samplers, each call without a seed gives new samples, ``initial_states``
        are tiled or filled up to ``num_reads``, and parameters meant for another sampler are
        ignored with a warning. A run halts at an energy of ``target`` or less.
        """
        began = time.perf_counter_ns()
        self.remove_unknown_kwargs(**others)
        labels, seed = list(bqm.variables), secrets.randbits(32) if seed is None else seed
        if not labels:
            info = {"seed": seed, "notes": [], "timing": _timing(began, began, began)}
            empty = np.empty((num_reads or 1, 0)), labels
            return dimod.SampleSet.from_samples_bqm(empty, bqm, info=info)
        starts = None
        if initial_states is not None:
            states, _, num_reads, _ = self.parse_initial_states(
                bqm, initial_states, initial_states_generator, num_reads, int(seed) % 2**32
            )
            starts = states.record.sample[:, [states.variables.index(v) for v in labels]]
        problem, offset = _as_ising(bqm, labels)
        prepared = time.perf_counter_ns()
        search = anneal(
            problem,
            engine=self._engine,
            periods=periods,
            runs=num_reads,
            restarts=restarts,
            seed=seed,
            weight_bits=weight_bits,
            target=None if target is None else 2 * (target - offset),
            starts=starts,
        )
        sampled = time.perf_counter_ns()
        # The widest weights are far finer than the phase, so only coarser ones merit a warning.
        if search.rounding > 1e-3:
            warnings.warn(search.notes[-1], stacklevel=2)
        rows = search.spins if bqm.vartype is dimod.SPIN else (search.spins + 1) // 2
        samples = dimod.SampleSet.from_samples_bqm((rows, labels), bqm)
        samples.info.update(
            seed=search.settings.seed,
            periods=search.settings.periods,
            notes=[*search.notes, *judge(samples.record.energy, target, search).notes],
            clocks=None if search.clocks is None else int(search.clocks.sum()),
            timing=_timing(began, prepared, sampled),
        )
        return samples


def _as_ising(bqm: dimod.BinaryQuadraticModel, labels: list[Any]) -> tuple[Ising, float]:
    """The problem whose energy is twice the model's less an offset, and that offset."""
    spin_model = bqm.change_vartype(dimod.SPIN, inplace=False)
    fields, (rows, columns, biases), offset, *_ = spin_model.to_numpy_vectors(labels)
    triangle = sparse.coo_array((checked_weights(biases), (rows, columns)), (len(labels),) * 2)
    return Ising(triangle + triangle.T, checked_weights(fields)), float(offset)


def _timing(began: int, prepared: int, sampled: int) -> dict[str, int]:
    """Under the keys of dwave-samplers."""
    return {
        "preprocessing_ns": prepared - began,
        "sampling_ns": sampled - prepared,
        "postprocessing_ns": time.perf_counter_ns() - sampled,
    }
