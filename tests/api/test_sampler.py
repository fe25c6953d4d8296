import unittest

import dimod
import dimod.testing
import numpy as np
import pytest

from pllonn.errors import InputError
from pllonn.optimise.sampler import PllSampler
from pllonn.optimise.solve import qubo


@dimod.testing.load_sampler_bqm_tests(PllSampler)
class TestDimodsOwn(unittest.TestCase):
    def test_api(self):
        dimod.testing.assert_sampler_api(PllSampler())


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
@pytest.mark.parametrize("linear", [True, False])
def test_finds_the_ground_state(vartype, linear):
    bqm = dimod.generators.gnp_random_bqm("qwertyuiop", 0.7, vartype, random_state=1)
    bqm.add_linear_from((v, -1 if linear else -bqm.get_linear(v)) for v in "qwertyuiop")
    bqm.add_quadratic_from((u, v, -0.4) for u, v in list(bqm.quadratic))
    samples = PllSampler().sample(bqm, num_reads=20, seed=0)
    assert len(samples) == 20
    assert samples.first.energy == pytest.approx(dimod.ExactSolver().sample(bqm).first.energy)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_qubo_reads_dimods_graphs_and_refers_its_models_to_the_sampler():
    bqm = dimod.BQM({0: -1, 1: -2}, {(0, 1): -4}, 0, "BINARY")
    assert qubo(dimod.to_networkx_graph(bqm)).value == -7
    for other in (bqm, dimod.to_networkx_graph(bqm.change_vartype("SPIN", inplace=False))):
        with pytest.raises(InputError, match="PllSampler"):
            qubo(other)


def test_calls_differ_unless_seeded():
    bqm, sampler = dimod.generators.ran_r(1, 40, seed=0), PllSampler()
    first, second = (sampler.sample(bqm, num_reads=4, periods=5) for _ in range(2))
    again = sampler.sample(bqm, num_reads=4, periods=5, seed=first.info["seed"])
    assert first.record.sample.tolist() == again.record.sample.tolist()
    assert first.record.sample.tolist() != second.record.sample.tolist()


def test_a_numpy_seed_fills_up_the_initial_states():
    options = {"initial_states": {"a": 1}, "num_reads": 3, "seed": np.int32(3)}
    assert PllSampler().sample_ising({"a": 1}, {}, **options).record.energy.tolist() == [-1] * 3


def test_warns_of_foreign_parameters_and_of_rounding():
    with pytest.warns(dimod.exceptions.SamplerUnknownArgWarning):
        PllSampler().sample_ising({0: 1}, {}, num_sweeps=10)
    with pytest.warns(UserWarning, match="rounded to fit 3 bits"):
        PllSampler().sample_ising({0: 1}, {(0, 1): 0.21}, weight_bits=3)


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
def test_a_read_is_never_worse_than_its_initial_state(vartype):
    bqm, sampler = (
        dimod.generators.ran_r(3, 60, seed=0).change_vartype(vartype, False),
        PllSampler(),
    )
    good = sampler.sample(bqm, seed=0).first
    backwards = dict(reversed(good.sample.items()))
    tiled = {"initial_states": backwards, "initial_states_generator": "tile", "periods": 2}
    assert sampler.sample(bqm, num_reads=3, **tiled).record.energy.tolist() == [good.energy] * 3
    filled = sampler.sample(bqm, num_reads=2, initial_states=backwards, periods=2, seed=0)
    assert filled.record.energy[0] == good.energy < filled.record.energy[1]
    assert len(sampler.sample(bqm, initial_states=filled)) == 2
    with pytest.raises(ValueError, match="mismatch"):
        sampler.sample(bqm, initial_states={"other": 1})


def test_a_target_is_an_energy_of_the_model():
    bqm = dimod.generators.gnp_random_bqm(12, 0.8, "BINARY", random_state=2)
    bqm.add_linear_from((v, -2) for v in range(12))
    least = dimod.ExactSolver().sample(bqm).first.energy
    met, missed = (PllSampler().sample(bqm, target=least + gap, seed=0) for gap in (0.01, -0.01))
    assert met.first.energy == pytest.approx(least) and len(met) < len(missed)
    assert "no run reached" in missed.info["notes"][-1]


@pytest.mark.parametrize("linear", [{}, {"a": 1}])
def test_timing_has_the_keys_of_oceans_samplers(linear):
    timing = PllSampler().sample_ising(linear, {}).info["timing"]
    assert list(timing) == ["preprocessing_ns", "sampling_ns", "postprocessing_ns"]
    assert min(timing.values()) >= 0
