"""What every entry point has in common: engines, paths and progress."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from PIL import Image

import pllonn
from pllonn import InputError, ModelEngine, Settings

NETWORK = pllonn.train(pllonn.five_and_seven(), rule="hebb")
PROBES = pllonn.flip(np.repeat(NETWORK.patterns, 3, axis=0), 0.1, 0)
SWEEP = partial(pllonn.sweep, NETWORK, {"flip": [0.1, 0.3]}, trials=8, workers=1)
JOBS = {
    "run": lambda **how: pllonn.run(NETWORK.weights, PROBES, **how).periods.tolist(),
    "recall": lambda **how: NETWORK.recall(PROBES, **how).runs.periods.tolist(),
    "evaluate": lambda **how: pllonn.evaluate(NETWORK, trials=8, **how).score,
    "analyze": lambda **how: [p.held for p in pllonn.analyze(NETWORK, Settings(periods=8), **how)],
    "sweep": lambda **how: [row["settling"] for row in SWEEP(**how).rows],
}


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_an_engine_is_a_name_or_an_object(job):
    assert job(engine="model") == job(engine=ModelEngine()) == job()
    assert job(engine=ModelEngine(lag=12)) != job() or job is JOBS["analyze"]
    with pytest.raises(InputError, match="engine must be one of model, rtl, board"):
        job(engine="fpga")


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_progress_is_given_shares_of_the_job(job):
    shares = []
    job(progress=shares.append)
    assert sum(shares) == pytest.approx(1)


def test_a_search_reports_shares_too():
    shares, signal = [], np.sin(np.arange(64))
    templates = {"wave": pllonn.Template(signal[:8], engine="model")}
    assert pllonn.find_matches(signal, templates, progress=shares.append)
    assert sum(shares) == pytest.approx(1)


@pytest.mark.slow
def test_the_gateware_runs_by_name():
    assert JOBS["recall"](engine="rtl") == JOBS["recall"]()
    model, rtl = (pllonn.OrthogonalFilter([4, 1], engine=name) for name in ("model", "rtl"))
    assert rtl([1, -0.5]).tolist() == model([1, -0.5]).tolist()


def test_a_sweep_resumes_only_on_an_open_engine_that_behaves_alike(tmp_path):
    SWEEP(folder=tmp_path, engine=ModelEngine())
    assert SWEEP(folder=tmp_path, engine=ModelEngine()).resumed == 16
    with pytest.raises(InputError, match="another network, engine"):
        SWEEP(folder=tmp_path, engine=ModelEngine(lag=12))
    with pytest.raises(InputError, match="one worker"):
        SWEEP(engine=ModelEngine(), workers=2)


class Place:
    """A path that is neither a ``str`` nor a ``Path``."""

    def __init__(self, path):
        self.path = path

    def __fspath__(self):
        return str(self.path)


@pytest.mark.parametrize("kind", [str, Place, lambda path: path])
def test_every_reader_takes_any_path(tmp_path, kind):
    def written(name, text):
        (tmp_path / name).write_text(text)
        return kind(tmp_path / name)

    NETWORK.save(kind(tmp_path / "net.npz"))
    network = pllonn.Network.load(kind(tmp_path / "net.npz"))
    row = written(f"{network.names[0]}.csv", ",".join(map(str, network.patterns[0])))
    assert pllonn.read_patterns(row).spins.size == network.neurons
    assert len(pllonn.read_probes([row], network)) == len(pllonn.read_test_set(row, network)) == 1
    assert pllonn.read_delays(written("delays.csv", "3\n5\n")) == (3, 5)
    assert pllonn.read_graph(written("graph.txt", "a b\nb c\n")) is not None
    assert pllonn.read_qubo(written("qubo.csv", "1,-2\n0,1\n")) is not None


def test_runs_agree_only_where_everything_but_the_clocks_does():
    runs = NETWORK.recall(PROBES).runs
    phases = runs.phases.copy()
    phases[1, 3] += 1
    other = replace(runs, phases=phases, clocks=np.arange(6))
    assert runs.agrees_with(other).tolist() == [True, False, True, True, True, True]
    unlocked = replace(runs, settled=np.full(6, np.nan))
    assert unlocked.agrees_with(unlocked).all() and not unlocked.agrees_with(runs).any()


def test_a_network_treats_probes_as_its_patterns_were_read(tmp_path):
    greys = np.array([[0, 150, 255], [255, 150, 0]], np.uint8)
    Image.fromarray(greys).resize((30, 20), Image.Resampling.NEAREST).save(tmp_path / "a.png")
    fitting = pllonn.Fitting(shape=(2, 3), threshold=200)
    patterns = pllonn.read_patterns(tmp_path / "a.png", fitting=fitting)
    pllonn.train(patterns, rule="hebb").save(tmp_path / "net.npz")
    probes = pllonn.read_probes(tmp_path / "a.png", pllonn.Network.load(tmp_path / "net.npz"))
    assert probes.spins.tolist() == [[1, 1, -1, -1, 1, 1]]


def test_a_path_in_place_of_an_array_names_the_reader(tmp_path):
    with pytest.raises(InputError, match="read_patterns"):
        pllonn.train(tmp_path)
    with pytest.raises(InputError, match="read_probes"):
        NETWORK.recall(["a.png", "b.png"])
