"""Four ways to build a network for late inputs, and how each fares."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pllonn.design import Block
from pllonn.engines import EngineChoice, open_engine
from pllonn.lab.trials import score
from pllonn.memory.scoring import Score
from pllonn.network import Network
from pllonn.program.choice import wanted_design
from pllonn.settings import Settings, extremes
from pllonn.sim.theory import dynamics
from pllonn.sim.theory.clusters import SAME_FREQUENCY
from pllonn.sim.theory.loop import steady_gain
from pllonn.sim.theory.stability import matrix_c
from pllonn.types import Floats

# Each design's correction. All but the first share the loop and the PFD of the settings given.
DESIGNS = {"multiplier": "off", "type-ii": "off", "sampled": "sampled", "calibrated": "calibrated"}
# A fifth, for a network that was trained for its wires, is named after its correction.
STORED = "stored"
DIVIDERS = (16, 12, 8, 6, 4, 3, 2)
# The theory follows each pattern for this many of its loop's time constants.
_TIME_CONSTANTS = 40


@dataclass(frozen=True)
class Outcome:
    """One design's trials, with the settings that it ran under."""

    design: str
    settings: Settings
    score: Score

    def summary(self) -> dict[str, Any]:
        settings = self.settings
        return {
            "design": self.design,
            "detector": settings.detector,
            "correction": settings.correction_used,
            "divide": settings.divide if settings.correction_used == "sampled" else None,
            "periods": settings.periods,
        } | self.score.summary()


@dataclass(frozen=True)
class Prediction:
    """What the sine-wave theory makes of a design, started on stored patterns.

    Attributes:
        held: How many of those ``patterns`` the phases still spell at the end, at one frequency.
        frequency, frequency_spread: The neurons' mean, and their highest less their lowest:
            medians over the patterns, where 1.0 is nominal.
    """

    patterns: int
    held: int
    frequency: float
    frequency_spread: float


def with_detector(settings: Settings, detector: str) -> Settings:
    """The same conditions for another detector. A multiplier and a PFD cannot share a loop."""
    if (detector == "multiplier") == (settings.detector == "multiplier"):
        both_edges = settings.both_edges and detector == "slip-free"
        return replace(settings, detector=detector, both_edges=both_edges)
    names = ("delay", "correction", "matched", "divide", "detune", "jitter", "periods", "seed")
    kept = {name: getattr(settings, name) for name in (*names, "feedback")}
    # Ticks that were made fine for the delays' sake stay so.
    if settings.ticks > Settings.preset(detector="multiplier").ticks:
        kept["ticks"] = settings.ticks
    return Settings.preset(detector=detector, **kept)


def candidates(design: str, settings: Settings) -> list[Settings]:
    """The settings worth trying for a design: one, or one for each divider that might be best."""
    if design == "multiplier":
        # Its loop is slow, so it gets no less time than the paper gives it.
        periods = settings.periods and max(settings.periods, 400)
        return [with_detector(replace(settings, correction="off", periods=periods), design)]
    if settings.detector == "multiplier":
        settings = with_detector(settings, "slip-free")
    if design != "sampled":
        return [replace(settings, correction=DESIGNS.get(design, design))]
    possible = [divide for divide in DIVIDERS if 2 * divide <= settings.ticks]
    covering = [divide for divide in possible if 360 / divide > extremes(settings.delay)[1]]
    dividers = covering if len(covering) >= 3 else possible[-3:]
    return [replace(settings, correction="sampled", divide=divide) for divide in dividers]


def can_run(engine: EngineChoice, network: Network, settings: Settings) -> bool:
    """Whether the engine's core has this kind of detector; a board has only one kind."""
    wanted = wanted_design(network.weights, settings, network.weight_bits)
    with open_engine(engine) as engine:
        return engine.core_for(wanted).has(Block.MULTIPLIER) == wanted.has(Block.MULTIPLIER)


def try_design(
    design: str,
    network: Network,
    settings: Settings,
    *,
    flip: float = 0.1,
    trials: int = 100,
    engine: EngineChoice = None,
) -> Outcome | None:
    """Score a design at the best of its candidates. ``None`` if the engine lacks its detector."""
    outcomes = []
    for candidate in candidates(design, network.settings_for(settings)):
        if can_run(engine, network, candidate):
            result = score(network, candidate, flip=flip, trials=trials, engine=engine)
            outcomes.append(Outcome(design, candidate, result))
            if result.correct == trials:
                break
    return max(outcomes, key=lambda outcome: outcome.score.correct, default=None)


def predict(weights: Floats, patterns: Floats, settings: Settings, wires: Floats) -> Prediction:
    """Integrate eq 5 or eq 27 with the exact delay of every wire, less what is corrected."""
    paths = [_follow(matrix_c(weights, pattern), settings, wires) for pattern in patterns]
    spreads = np.array([np.ptp(path.frequencies) for path in paths])
    unchanged = np.array([(path.patterns == 1).all() for path in paths])
    return Prediction(
        patterns=len(patterns),
        held=int((unchanged & (spreads <= SAME_FREQUENCY)).sum()),
        frequency=float(np.median([path.frequencies.mean() for path in paths])),
        frequency_spread=float(np.median(spreads)),
    )


def _follow(c: Floats, settings: Settings, wires: Floats) -> dynamics.Trajectory:
    """From the pattern, which matrix C puts at a phase of 0 for every neuron."""
    gain = steady_gain(settings)
    if not 0 < gain < np.inf:  # The theory's loop is of first order.
        gain = settings.kp or settings.ki or 1.0
    left = _uncorrected(c, settings, wires)
    if settings.detector == "multiplier":
        model, rate = dynamics.multiplier(c, left, gain=gain), 2 * np.pi * gain
    else:
        model, rate = dynamics.zero_crossing(c, left, gain=gain), gain
    return dynamics.integrate(model, np.zeros(len(c)), _TIME_CONSTANTS / rate, samples=5)


def _uncorrected(c: Floats, settings: Settings, wires: Floats) -> Floats:
    """The delays that the detectors still see."""
    inputs = dynamics.input_delays(wires, c)
    own = wires - inputs[:, None]
    if settings.correction_used == "calibrated":
        return own
    if settings.correction_used == STORED:
        return wires - np.array(settings.feedback)[:, None]
    if settings.correction_used == "sampled":
        # The flop holds the zero crossing of each input back until the next fast clock.
        crossing = inputs + np.angle(np.sum(c * np.exp(1j * np.radians(own)), axis=1), deg=True)
        period = 360 / settings.divide
        sampled = (crossing.round(6) // period + (not settings.matched)) * period
        return wires + (sampled - crossing)[:, None]
    return wires
