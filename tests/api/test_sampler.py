import unittest

import dimod
import dimod.testing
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


def test_warns_of_foreign_parameters_and_of_rounding():
    with pytest.warns(dimod.exceptions.SamplerUnknownArgWarning):
        PllSampler().sample_ising({0: 1}, {}, num_sweeps=10)
    with pytest.warns(UserWarning, match="rounded to fit 3 bits"):
        PllSampler().sample_ising({0: 1}, {(0, 1): 0.21}, weight_bits=3)
