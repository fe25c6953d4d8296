"""A dimod sampler, for programs written with D-Wave's Ocean tools. Needs the ``dimod`` extra."""

import secrets
import warnings
from typing import Any

import dimod
import numpy as np
from scipy import sparse

from pllonn.optimise.annealing import anneal
from pllonn.optimise.problems import checked_weights, with_reference
from pllonn.program.records import Engine


class PllSampler(dimod.Sampler):
    """Samples a binary quadratic model on a PLL core: the model, unless ``engine`` is given."""

    def __init__(self, engine: Engine | None = None) -> None:
        self._engine = engine

    @property
    def parameters(self) -> dict[str, list[str]]:
        return {name: [] for name in ("num_reads", "periods", "restarts", "seed", "weight_bits")}

    @property
    def properties(self) -> dict[str, Any]:
        return {"engine": self._engine.name if self._engine else "model"}

    def sample(
        self,
        bqm: dimod.BinaryQuadraticModel,
        *,
        num_reads: int | None = None,
        periods: float | None = None,
        restarts: int = 1,
        seed: int | None = None,
        weight_bits: int | None = None,
        **others: Any,
    ) -> dimod.SampleSet:
        """Give the best state of each of ``num_reads`` runs, with its energy in ``bqm``.

        As with Ocean's samplers, each call without a seed gives new samples, and parameters meant
        for another sampler are ignored with a warning.
        """
        self.remove_unknown_kwargs(**others)
        labels = list(bqm.variables)
        if not labels:
            return dimod.SampleSet.from_samples_bqm((np.empty((num_reads or 1, 0)), []), bqm)
        spin_model = bqm.change_vartype(dimod.SPIN, inplace=False)
        fields, (rows, columns, biases), *_ = spin_model.to_numpy_vectors(labels)
        triangle = sparse.coo_array((checked_weights(biases), (rows, columns)), (len(labels),) * 2)
        couplings = triangle + triangle.T
        if has_fields := (fields := checked_weights(fields)).any():
            couplings = with_reference(couplings, fields)
        search = anneal(
            couplings,
            engine=self._engine,
            periods=periods,
            runs=num_reads,
            restarts=restarts,
            seed=secrets.randbits(32) if seed is None else seed,
            weight_bits=weight_bits,
        )
        # The widest weights are far finer than the dither, so only coarser ones merit a warning.
        if search.rounding > 1e-3:
            warnings.warn(search.notes[-1], stacklevel=2)
        spins = search.spins[:, :-1] * search.spins[:, -1:] if has_fields else search.spins
        samples = spins if bqm.vartype is dimod.SPIN else (spins + 1) // 2
        info = {"seed": search.settings.seed, "notes": list(search.notes)}
        return dimod.SampleSet.from_samples_bqm((samples, labels), bqm, info=info)
