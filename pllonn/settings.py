"""What may change from run to run, in physical terms."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pllonn.errors import InputError, require_one_of, require_whole_fields, require_within
from pllonn.wire_delays import MOST_DEGREES, WireDelays

DETECTORS = ("slip-free", "pfd", "multiplier")
CORRECTIONS = ("off", "sampled", "calibrated", "stored")
MAX_PERIODS = 1_000_000
MAX_RESTARTS = 65535


@dataclass(frozen=True)
class Spread:
    """A value drawn uniformly from ``low`` to ``high`` for each neuron, afresh for each run."""

    low: float
    high: float

    def __post_init__(self) -> None:
        if not self.low <= self.high:
            raise InputError(f"a range must go from low to high, not {self}")

    def __str__(self) -> str:
        return f"{self.low:g}..{self.high:g}"


PerNeuron = float | Spread | tuple[float, ...]


Delay = PerNeuron | WireDelays


def as_delay(value: Any) -> Delay:
    """A list or an array becomes one delay for each neuron or, if it is square, for each wire."""
    if not (isinstance(value, list | tuple) or np.ndim(value)):
        return value
    return tuple(map(float, value)) if np.ndim(value) == 1 else WireDelays(value)


def extremes(value: Delay) -> tuple[float, float]:
    """The least and the most that any neuron or wire can get."""
    if isinstance(value, WireDelays):
        return value.extremes
    values: NDArray[np.float64] = np.array(
        (value.low, value.high) if isinstance(value, Spread) else value, dtype=float
    )
    return float(values.min()), float(values.max())


@dataclass(frozen=True)
class Anneal:
    """Dither at the comparators, falling over each restart.

    Attributes:
        start, end: Peak dither, in the units of the integer weights.
        restarts: Runs from random states, made on chip; the best state of all is kept.
        redraw: Periods between draws of the dither. A detector counts edges, so a neuron that
            hears only dither runs slow if draws are rarer than the default, and fast if not.
        geometric: Fall in steps of about an eighth, at most one a draw, not in a straight line.
    """

    start: float
    end: float = 0.0
    restarts: int = 1
    redraw: float = 3 / 16
    geometric: bool = False

    def __post_init__(self) -> None:
        require_whole_fields(self)
        require_within("dither at the start", self.start, 0, 65535)
        require_within("dither at the end", self.end, 0, self.start)
        require_within("restarts", self.restarts, 1, MAX_RESTARTS)
        require_within("redraw", self.redraw, 0, 16)


class _DefaultInt(int):
    """A value that nobody gave. The type carries that fact through ``dataclasses.replace``."""


class _DefaultFloat(float):
    """Likewise."""


class _NoDelay(float):
    """Likewise, but it stays among the settings given."""


_NO_DELAY = _NoDelay(0)
_DEFAULT_TYPES = (_DefaultInt, _DefaultFloat)
_LOOP: dict[str, Any] = {
    "ticks": _DefaultInt(32),
    "kp": _DefaultFloat(3 / 4),
    "ki": _DefaultFloat(1 / 16),
    "leak": _DefaultFloat(1 / 8),
    "timeout": _DefaultFloat(64),
}


def _holding_loop(ticks: int) -> dict[str, float]:
    """The integrator that keeps a pattern against detuning.

    A neuron that is detuned by d settles d / (kp + ki / leak) of a turn off, and a pattern drifts
    once its edges part by a tick. So ki grows with the ticks, which keeps 2 % to a third of a tick.
    The leak is a measured compromise: with more, a grid slips; with less, the frequency differences
    that a recall leaves in the integrators last long enough to part the edges.
    """
    return {"ki": min((ticks + 8) / 320, 1), "leak": (ticks / 32) ** 0.25 / 24}


def _multiplier_loop(ticks: int) -> dict[str, float]:
    """One pole at 0.64 periods, and 5 % of the nominal frequency at the largest sum."""
    leak = min(1 / 0.64, ticks / 16)
    return {"ticks": ticks, "kp": 0, "ki": 0.05 * leak, "leak": leak, "timeout": 400}


@dataclass(frozen=True)
class Settings:
    """How the neurons run. Every value ends up in a register.

    Those of ``ticks``, ``kp``, ``ki``, ``leak`` and ``timeout`` that are not given are chosen to
    suit the rest, and chosen again in a copy made by ``dataclasses.replace``.

    Attributes:
        ticks: NCO steps in one nominal period.
        kp: Share of the nominal frequency added while UP is high.
        ki: Share of the nominal frequency that a whole period of UP adds to the integrator.
            The multiplier's output counts as UP when its sum is the largest possible.
        leak: Rate at which the integrator decays, per period. 0 is a pure integrator.
        detector: ``slip-free``, ``pfd`` (the textbook one) or ``multiplier``.
        both_edges: The slip-free detector acts on falling edges too.
        delay: Degrees by which each neuron's input is late or, as a dense or sparse matrix, each
            wire: ``[i, j]`` is from neuron j to neuron i. Unless given, the network's own.
        correction: ``off``, ``sampled``, ``calibrated`` or ``stored``. ``None`` takes any stored
            ``feedback``, and otherwise calibrates if there are delays.
        matched: With ``sampled``, delay the feedback by one sample period.
        divide: Cycles of neuron 1's fast clock in one of its periods.
        detune: Each neuron's frequency error, as a share of nominal.
        jitter: Degrees rms that each phase wanders in one period.
        periods: Run exactly this long. ``None`` stops at lock.
        timeout: Periods after which a run that has not locked is given up.
        anneal: Optimise instead of recalling; needs ``periods``.
        seed: Seeds delays, detuning, jitter and dither.
        feedback: With ``stored``, each neuron's feedback delay. Unless given, the network's own.
    """

    ticks: int = _LOOP["ticks"]
    kp: float = _LOOP["kp"]
    ki: float = _LOOP["ki"]
    leak: float = _LOOP["leak"]
    detector: str = "slip-free"
    both_edges: bool = False
    delay: Delay = _NO_DELAY
    correction: str | None = None
    matched: bool = True
    divide: int = 8
    detune: PerNeuron = 0.0
    jitter: float = 0.0
    periods: float | None = None
    timeout: float = _LOOP["timeout"]
    anneal: Anneal | None = None
    seed: int = 0
    feedback: tuple[float, ...] | None = field(default=None, repr=False)
    # True in a copy, which tells it from new settings that are given another's default as a value.
    _copied: bool = field(default=False, repr=False, compare=False, kw_only=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "delay", as_delay(self.delay))
        for name in ("detune", "feedback"):
            if isinstance(value := getattr(self, name), list | np.ndarray):
                if np.ndim(value) != 1:
                    raise InputError(
                        f"{name} needs one value for each neuron, not the shape {np.shape(value)}"
                    )
                object.__setattr__(self, name, tuple(map(float, value)))
        defaults = [name for name in _LOOP if self._takes_default(name)]
        require_whole_fields(self)
        require_within("ticks", self.ticks, 8, 1000)
        self._choose_loop(defaults)
        require_within("kp", self.kp, 0, 1.5)
        require_within("ki", self.ki, 0, 1)
        require_within("leak", self.leak, 0, self.ticks / 16)
        require_one_of("detector", self.detector, DETECTORS)
        require_one_of("correction", self.correction, (*CORRECTIONS, None))
        require_within("divide", self.divide, 2, 63)
        require_within("jitter in degrees", self.jitter, 0, 30)
        require_within("timeout", self.timeout, 1, MAX_PERIODS)
        require_within("seed", self.seed, 0, 2**63)
        for delay, detune in zip(extremes(self.delay), extremes(self.detune), strict=True):
            require_within("delay in degrees", delay, 0, MOST_DEGREES)
            require_within("detuning, as a share of the nominal frequency,", detune, -0.25, 0.25)
        if self.periods is not None:
            require_within("periods", self.periods, 1, MAX_PERIODS)
        elif self.anneal:
            raise InputError("annealing needs a number of periods")
        if self.both_edges and self.detector != "slip-free":
            raise InputError(f"only the slip-free detector acts on both edges, not {self.detector}")
        if self.correction == "sampled" and 2 * self.divide > self.ticks:
            raise InputError(f"dividing by {self.divide} needs at least {2 * self.divide} ticks")

    def _takes_default(self, name: str) -> bool:
        value = getattr(self, name)
        return value is _LOOP[name] or (self._copied and isinstance(value, _DEFAULT_TYPES))

    def _choose_loop(self, defaults: list[str]) -> None:
        multiplies = self.detector == "multiplier"
        ticks = self.ticks if "ticks" not in defaults else 100 if multiplies else _LOOP["ticks"]
        loop = _LOOP
        if multiplies:
            loop = _multiplier_loop(ticks)
        elif self.periods is not None and any(extremes(self.detune)):
            # Only here, since at fine ticks a strong integrator mends less damage.
            loop = _LOOP | _holding_loop(ticks)
        for name, usual in _LOOP.items():
            if name in defaults:
                object.__setattr__(self, name, type(usual)(loop[name]))
            elif isinstance(value := getattr(self, name), _DefaultFloat):
                object.__setattr__(self, name, float(value))
        object.__setattr__(self, "_copied", True)

    def given(self) -> dict[str, Any]:
        """The fields by name, without those of the loop that were left to their defaults."""
        values = {each.name: getattr(self, each.name) for each in fields(self) if each.compare}
        return {name: x for name, x in values.items() if not isinstance(x, _DEFAULT_TYPES)}

    @property
    def correction_used(self) -> str:
        if not self.correction and self.feedback is not None:
            return "stored"
        return self.correction or ("calibrated" if extremes(self.delay)[1] else "off")

    def by_default(
        self, delay: Delay | None, feedback: tuple[float, ...] | None = None
    ) -> "Settings":
        """With a network's own delays and feedback delays, where these settings give none."""
        own = delay is not None and isinstance(self.delay, _NoDelay)
        changes: dict[str, Any] = {"delay": delay} if own else {}
        return replace(self, **changes, feedback=self.feedback or feedback)

    @classmethod
    def preset(cls, name: str = "default", **changes: Any) -> "Settings":
        """A named setting, with changes. The multiplier brings the loop that it needs."""
        require_one_of("preset", name, tuple(PRESETS))
        base = PRESETS[name]
        if changes.get("detector") == "multiplier":
            changes = _LOOP | changes
        if changes.get("detector", base.detector) != "slip-free":
            changes = {"both_edges": False} | changes
        return cls(**base.given() | changes)


PRESETS = {
    "default": Settings(),
    "fast": Settings(ticks=20, kp=1, ki=0, leak=1 / 8, both_edges=True),
    "paper": Settings(
        ticks=100,
        kp=0.05,
        ki=0.003,
        leak=1 / 8,
        detector="pfd",
        correction="off",
        matched=False,
        periods=400,
    ),
}
