"""Recall trials in seeded batches, which any worker may run."""

from dataclasses import replace

import numpy as np

from pllonn.engines import EngineChoice
from pllonn.errors import require_within
from pllonn.memory.scoring import MAX_TRIALS, Score, require_patterns, require_share
from pllonn.network import Network
from pllonn.patterns import flip
from pllonn.settings import Settings

# Trials are drawn in batches of this size, so a result does not depend on who runs which.
BATCH = 250
# Raise this whenever the same arguments come to give another score: through how trials are drawn,
# run or judged, or through a default. A journal's batches are only ever joined by their own kind.
METHOD = 2


def batch_sizes(trials: int) -> list[int]:
    require_within("trials", trials, 1, MAX_TRIALS)
    return [min(BATCH, trials - done) for done in range(0, trials, BATCH)]


def score_batch(
    network: Network,
    settings: Settings,
    share: float,
    batch: int,
    size: int,
    engine: EngineChoice = None,
) -> Score:
    """Probe the patterns in turn, each with this share of its pixels flipped."""
    require_patterns(network)
    require_share(share)
    rng = np.random.default_rng((settings.seed, batch))
    seeded = replace(settings, seed=int(rng.integers(2**62)))
    truths = (batch * BATCH + np.arange(size)) % len(network.names)
    targets = network.patterns[truths]
    fixed_length = settings.periods is not None
    probes = flip(targets, share, rng)
    recalls = network.recall(probes, seeded, engine=engine, detail=fixed_length)
    result = Score.of(recalls.are(truths), recalls.runs)
    if share and (probes == targets).all():
        result.notes.append(f"a share of {share:g} flips none of {network.pixels} pixels")
    return result


def score(
    network: Network,
    settings: Settings,
    *,
    flip: float = 0.1,
    trials: int = 100,
    engine: EngineChoice = None,
) -> Score:
    """Run trials in this process. Each draws its own flips, delays and detuning."""
    return Score.total(
        score_batch(network, settings, flip, batch, size, engine)
        for batch, size in enumerate(batch_sizes(trials))
    )
