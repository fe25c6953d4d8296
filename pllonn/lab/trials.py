"""Recall trials in seeded batches, which any worker may run."""

import numpy as np

from pllonn.engines import EngineChoice, open_engine
from pllonn.errors import require_within
from pllonn.memory.damage import Damage
from pllonn.memory.scoring import MAX_TRIALS, Score, require_patterns
from pllonn.network import Network
from pllonn.program.draws import batch_seed
from pllonn.settings import Settings

# Trials are drawn in batches of this size, so a result does not depend on who runs which.
BATCH = 500
# Raise this whenever the same arguments come to give another score: through how trials are drawn,
# run or judged, or through a default. A journal's batches are only ever joined by their own kind.
METHOD = 3


def batch_sizes(trials: int, most: int = BATCH) -> list[int]:
    require_within("trials", trials, 1, MAX_TRIALS)
    return [min(most, trials - done) for done in range(0, trials, most)]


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
    seed = batch_seed(settings.seed, batch)
    damage = Damage(network, np.arange(len(network.names)), batch * BATCH, size, share, seed)
    result = damage.score(settings, engine)
    if share and not damage.flips:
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
    with open_engine(engine) as opened:
        return Score.total(
            score_batch(network, settings, flip, batch, size, opened)
            for batch, size in enumerate(batch_sizes(trials))
        )
