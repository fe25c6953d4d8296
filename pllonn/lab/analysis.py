"""What theory says of a network's stored patterns, beside what the hardware does with them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pllonn.engines import EngineChoice
from pllonn.errors import InputError, require_within
from pllonn.lab.remedies import (
    DESIGNS,
    STORED,
    Outcome,
    Prediction,
    candidates,
    predict,
    try_design,
)
from pllonn.memory.scoring import require_patterns
from pllonn.network import Network
from pllonn.patterns import MAX_PIXELS
from pllonn.settings import Delay, Settings, Spread
from pllonn.sim.theory.clusters import Clusters, predicted_clusters, predicted_offsets
from pllonn.sim.theory.dynamics import phases_of, wire_delays
from pllonn.sim.theory.loop import steady_gain
from pllonn.sim.theory.stability import Stability, matrix_c, stability
from pllonn.sim.theory.waves import WAVES
from pllonn.types import Floats, Progress, Weights, no_progress, one_of_many
from pllonn.wire_delays import WireDelays

PAPER_DELAY = 7.2
# The hardware's verdict: this many starts, each phase moved by up to so many degrees.
NUDGES = 8
NUDGE_DEGREES = 20
HOLD_PERIODS = 100
# Runs of each design, unless given. One of the multiplier's has twelve times as many ticks.
TRIALS = 40
MULTIPLIER_TRIALS = 10
# Eigenvalues take time in proportion to patterns times neurons cubed: some 15 minutes for this.
MAX_EIGENVALUE_WORK = 2e12
_PREDICTED_PATTERNS = 10


@dataclass(frozen=True, eq=False)
class PatternAnalysis:
    """One stored pattern.

    Attributes:
        stability: By the sine-wave zero-crossing theory.
        clusters: Neurons, counted from 0, whose rows of C are identical.
        frequencies: For ``sine`` and ``square`` waves, the frequency of each cluster of a
            multiplier network under the delays, by eq 12. 1.0 is nominal.
        held: Of ``NUDGES`` disturbed starts without delay, how many the hardware brought back.
    """

    name: str
    stability: Stability
    clusters: Clusters
    frequencies: dict[str, Floats]
    held: int

    @property
    def hardware(self) -> str:
        return "holds" if self.held == NUDGES else "marginal" if self.held else "loses"


def _require_plain(network: Network) -> None:
    require_patterns(network)
    if network.hidden:
        raise InputError("the theory covers no hidden or held neurons; `sweep` measures delays")


def select(network: Network, names: Sequence[str]) -> Network:
    """The same weights, with only these of the stored patterns; all of them if none is named."""
    _require_plain(network)
    if unknown := [name for name in names if name not in network.names]:
        raise InputError(f"the network stores no pattern named {unknown[0]!r}")
    chosen = tuple(dict.fromkeys(names)) or network.names
    rows = [network.names.index(name) for name in chosen]
    classes = tuple(network.classes[row] for row in rows)
    return replace(network, patterns=network.patterns[rows], names=chosen, classes=classes)


def analyze(
    network: Network,
    settings: Settings | None = None,
    *,
    engine: EngineChoice = None,
    progress: Progress = no_progress,
) -> list[PatternAnalysis]:
    """Analyse each stored pattern.

    The delays are those of ``settings`` or the network, and the paper's 7.2° if there are none.
    Stability is judged without them, unless the weights were trained for them.
    """
    _require_plain(network)
    settings = network.settings_for(settings)
    require_within("the neurons of an analysed network", network.neurons, 2, MAX_PIXELS)
    if len(network.names) * network.neurons**3 > MAX_EIGENVALUE_WORK:
        most = int(MAX_EIGENVALUE_WORK // network.neurons**3)
        raise InputError(
            f"at {network.neurons} neurons, choose at most {most} patterns (--pattern)"
        )
    wires = _wires(settings.delay or PAPER_DELAY, network, settings.seed)
    weights, effective = map(dense, (network.weights, network.effective_weights()))
    gain = steady_gain(candidates("multiplier", settings)[0])
    held = _held(network, settings, engine, one_of_many(progress, 2))
    analyses = []
    for name, pattern, count in zip(network.names, network.patterns, held, strict=True):
        c = matrix_c(weights, pattern)
        clusters = predicted_clusters(c)
        offsets = {wave: predicted_offsets(c, wires, gain=gain, wave=wave) for wave in WAVES}
        frequencies = {
            wave: 1 + np.array([values[cluster].mean() for cluster in clusters])
            for wave, values in offsets.items()
        }
        verdict = stability(matrix_c(effective, pattern))
        analyses.append(PatternAnalysis(name, verdict, clusters, frequencies, count))
        progress(0.5 / len(network.names))
    return analyses


def compare_designs(
    network: Network,
    settings: Settings | None = None,
    *,
    flip: float = 0.1,
    trials: int | None = None,
    engine: EngineChoice = None,
    progress: Progress = no_progress,
) -> list[tuple[Outcome, Prediction]]:
    """Try each design that the engine has on the delays, and give the theory's view beside it.

    Runs last ``HOLD_PERIODS`` unless the settings fix a length, as a network that is drifting
    apart can raise the lock flag on its way.
    """
    _require_plain(network)
    settings = network.settings_for(settings)
    wires = _wires(settings.delay, network, settings.seed)
    settings = replace(settings, periods=settings.periods or HOLD_PERIODS)
    weights = dense(network.weights).astype(float)
    designs = [*DESIGNS, *[STORED] * (settings.feedback is not None)]
    patterns = network.patterns[:_PREDICTED_PATTERNS].astype(float)
    rows = []
    for design in designs:
        runs = trials or (MULTIPLIER_TRIALS if design == "multiplier" else TRIALS)
        if outcome := try_design(design, network, settings, flip=flip, trials=runs, engine=engine):
            rows.append((outcome, predict(weights, patterns, outcome.settings, wires)))
        progress(1 / len(designs))
    return rows


def dense(weights: Weights) -> Weights:
    """The theory's matrices are dense, whatever the weights are."""
    return weights if isinstance(weights, np.ndarray) else weights.toarray()


def _wires(delay: Delay, network: Network, seed: int) -> Floats:
    """The delay of every wire. A range gives one seeded draw."""
    if isinstance(delay, WireDelays):
        return delay.fitted(network.weights).dense()
    if isinstance(delay, Spread):
        draw = np.random.default_rng(seed).uniform(delay.low, delay.high, network.neurons)
        return wire_delays(draw, network.neurons)
    return wire_delays(delay, network.neurons)


def _held(
    network: Network, settings: Settings, engine: EngineChoice, progress: Progress
) -> list[int]:
    starts = np.repeat(network.patterns, NUDGES, axis=0)
    # Every pattern gets the same nudges, so its verdict does not depend on which others are chosen.
    nudges = np.random.default_rng(settings.seed).uniform(-1, 1, (NUDGES, network.neurons))
    delay, correction = (network.delay or 0.0, STORED) if network.feedback else (0.0, "off")
    periods = settings.periods or HOLD_PERIODS
    runs = network.recall(
        starts,
        replace(settings, delay=delay, correction=correction, periods=periods),
        engine=engine,
        phases=phases_of(starts) + NUDGE_DEGREES * np.tile(nudges, (len(network.names), 1)),
        progress=progress,
    ).runs
    kept = runs.locked & (runs.patterns == starts).all(axis=1)
    return kept.reshape(-1, NUDGES).sum(axis=1).tolist()
