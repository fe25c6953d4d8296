"""The standard recall job, and the clocks that the gateware takes for it."""

from dataclasses import asdict, dataclass
from typing import NamedTuple

import numpy as np

from pllonn.design import Design
from pllonn.engines import open_engine
from pllonn.network import Network, train
from pllonn.patterns import flip, random_patterns
from pllonn.settings import Settings
from pllonn.types import Spins

NEURONS_PER_PATTERN = 10
FLIPPED_SHARE = 0.2


class Job(NamedTuple):
    network: Network
    probes: Spins
    targets: Spins


@dataclass(frozen=True)
class Count:
    """Clocks from the start command to the halt at lock, and shares of the probes."""

    median: float
    slow: float
    exact: float
    like_the_model: float


def standard_job(neurons: int, probes: int, seed: int) -> Job:
    """A random pattern for every ten neurons, and probes with a fifth of their pixels flipped."""
    rng = np.random.default_rng(seed)
    network = train(random_patterns(neurons // NEURONS_PER_PATTERN, neurons, rng), seed=seed)
    targets = np.resize(network.patterns, (probes, neurons))
    return Job(network, flip(targets, FLIPPED_SHARE, rng), targets)


def count_clocks(design: Design, job: Job, preset: str) -> Count:
    """Run a job on the compiled gateware. ``slow`` is the 95th percentile."""
    runs = {}
    for name in ("rtl", "model"):
        with open_engine(name, **asdict(design)) as engine:
            settings = Settings.preset(preset)
            runs[name] = job.network.recall(job.probes, settings, engine=engine, detail=False).runs
    rtl, model = runs.values()
    assert rtl.clocks is not None
    median, slow = np.percentile(rtl.clocks, [50, 95])
    exact = rtl.locked & (rtl.patterns == job.targets).all(axis=1)
    return Count(
        float(median), float(slow), float(exact.mean()), float(rtl.agrees_with(model).mean())
    )
