"""What a sweep can vary, and how a point of its grid becomes settings and a network."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import product
from typing import Any, NamedTuple

from pllonn.errors import InputError, require_one_of, require_within
from pllonn.files.numbers import parse_number
from pllonn.lab.remedies import with_detector
from pllonn.memory import delay_aware
from pllonn.memory.learning import RULES
from pllonn.network import MAX_STORED_PATTERNS, Network, train
from pllonn.patterns import Patterns, random_patterns
from pllonn.settings import DETECTORS, Delay, Settings, Spread, extremes
from pllonn.wire_delays import WireDelays

Value = float | str | Spread
Point = dict[str, Any]

MAX_POINTS = 20_000
# Each axis, with its label in pictures.
AXES = {
    "delay": "delay (°)",
    "spread": "delay spread (°)",
    "wire_spread": "delay spread among wires (°)",
    "detune": "detuning (± share of nominal)",
    "jitter": "jitter (° rms per period)",
    "gain": "gain",
    "kp": "kp",
    "ki": "ki",
    "leak": "leak",
    "flip": "share of pixels flipped",
    "load": "load (patterns; below 1, per neuron)",
    "weight_bits": "weight bits",
    "rule": "learning rule",
    "ticks": "ticks per period",
    "divide": "divider",
    "periods": "periods",
    "correction": "correction",
    "detector": "detector",
}
_ALIASES = {"t": "ticks", "flips": "flip", "detuning": "detune", "bits": "weight_bits"}
_WORDS = ("correction", "detector", "rule")
_WHOLE = ("weight_bits", "ticks", "divide")
_DELAYS = {"delay", "spread", "wire_spread"}
_SAME_SETTING = (_DELAYS, {"gain", "kp"})
_PLAIN_SETTINGS = (
    "delay",
    "jitter",
    "kp",
    "ki",
    "leak",
    "ticks",
    "divide",
    "periods",
    "correction",
)


def parse_axis(text: str) -> tuple[str, list[Value]]:
    """Read ``NAME=A,B,C``, where an item may be ``FIRST:LAST:STEP`` and a number may end in %."""
    name, equals, items = text.lower().partition("=")
    if not equals:
        raise InputError(f"an axis looks like flip=0.1,0.2 or spread=0:360:30, not {text!r}")
    name = _axis_name(name)
    values: list[Value] = []
    for item in filter(None, map(str.strip, items.split(","))):
        if name in _WORDS:
            values.append(item)
        elif name == "delay" and item.count("..") == 1:
            values.append(Spread(*(float(_number(name, end)) for end in item.split(".."))))
        else:
            values += _steps(name, item)
    return name, values


def _number(name: str, text: str) -> Decimal:
    """Decimal, so that steps of 0.1 land on 0.3 and on the last value."""
    try:
        return parse_number(text)
    except ValueError:
        message = f"{name}: {text!r} is not a number; steps are written FIRST:LAST:STEP"
        raise InputError(message) from None


def _steps(name: str, item: str) -> list[float]:
    numbers = [_number(name, part) for part in item.split(":")]
    if len(numbers) == 1:
        return [float(numbers[0])]
    if len(numbers) != 3 or numbers[0] > numbers[1] or numbers[2] <= 0:
        raise InputError(f"{name}: {item!r} must be FIRST:LAST:STEP, rising")
    first, last, step = numbers
    if last - first > MAX_POINTS * step:
        raise InputError(f"{name}: {item!r} has over {MAX_POINTS:,} values")
    return [float(first + index * step) for index in range(int((last - first) / step) + 1)]


def _axis_name(text: str) -> str:
    name = text.strip().lower().replace("-", "_")
    name = _ALIASES.get(name, name)
    require_one_of("the name of an axis", name, tuple(AXES))
    return name


def _value(name: str, value: Any) -> Value:
    if name in _WORDS or (name == "delay" and isinstance(value, Spread)):
        return value
    number = float(value)
    if not number.is_integer() and (name in _WHOLE or (name == "load" and number > 1)):
        raise InputError(f"{name} must be a whole number, not {number:g}")
    return int(number) if number.is_integer() else number


def checked_axes(vary: Mapping[str, Sequence[Value]]) -> dict[str, list[Value]]:
    """The axes under their proper names, with plain values, each once."""
    axes = {}
    for text, values in vary.items():
        if (name := _axis_name(text)) in axes:
            raise InputError(f"{name} is varied twice")
        axes[name] = list(dict.fromkeys(_value(name, value) for value in values))
        if not axes[name]:
            raise InputError(f"{name} has no values")
    if len({load >= 1 for load in axes.get("load", ()) if isinstance(load, int | float)}) > 1:
        raise InputError("load takes patterns per neuron, below 1, or counts, from 1: not both")
    for names in _SAME_SETTING:
        if len(pair := names & axes.keys()) > 1:
            raise InputError(f"{' and '.join(sorted(pair))} set the same thing: vary one of them")
    require_within("the number of axes", len(axes), 1, len(AXES))
    require_within("the number of points", math.prod(map(len, axes.values())), 1, MAX_POINTS)
    return axes


def grid(axes: Mapping[str, Sequence[Value]]) -> list[Point]:
    """Every combination; the last axis changes fastest."""
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def settings_at(point: Point, settings: Settings) -> Settings:
    if "detector" in point:
        require_one_of("detector", point["detector"], DETECTORS)
        settings = with_detector(settings, point["detector"])
    changes = {name: point[name] for name in _PLAIN_SETTINGS if name in point}
    if "spread" in point:
        changes["delay"] = Spread(0, point["spread"])
    if "detune" in point:
        changes["detune"] = Spread(-abs(point["detune"]), abs(point["detune"]))
    if settings.detector == "multiplier":
        changes = _multiplier_loop(point, settings) | changes
    elif "gain" in point:
        changes["kp"] = point["gain"]
    return replace(settings, **changes)


def _multiplier_loop(point: Point, settings: Settings) -> dict[str, float]:
    """Its gain is ki / leak. Few ticks allow less leak, and the gain then stays as it was."""
    if {"gain", "ki"} <= point.keys():
        raise InputError("for the multiplier, gain and ki set the same thing: vary one of them")
    leak = point.get("leak", min(settings.leak, point.get("ticks", settings.ticks) / 16))
    if "gain" in point:
        return {"leak": leak, "ki": point["gain"] * leak}
    if "leak" not in point and leak < settings.leak:
        return {"leak": leak, "ki": settings.ki / settings.leak * leak}
    return {}


def require_effect(
    axes: Mapping[str, Sequence[Value]], network: Network, settings: Settings
) -> None:
    """Refuse an axis that would change nothing, or would discard delays that matter."""
    if "divide" in axes and "sampled" not in axes.get("correction", [settings.correction]):
        raise InputError("divide changes only the sampling flop: add --correction sampled")
    if (names := axes.keys() & _DELAYS) and extremes(settings.delay)[1]:
        raise InputError(f"varying {min(names)} would replace the delays given: leave out --delay")
    if names - {"wire_spread"} and delay_aware.RULE in axes.get("rule", [network.rule]):
        raise InputError(
            f"varying {min(names)} would replace the wires that {delay_aware.RULE} weights are "
            "trained for: vary wire_spread, which trains them for each layout"
        )
    wires = network.settings_for(settings).delay
    if "rule" in axes and not names and network.rule == "imported" and _lacks_wires(wires):
        raise InputError(
            "a rule joins every pair of neurons, but there are delays only for this network's own "
            "wires: give --delay a dense matrix, or vary wire_spread"
        )


def _lacks_wires(delay: Delay) -> bool:
    if not (isinstance(delay, WireDelays) and delay.sparse) or delay.listed:
        return False
    neurons = delay.degrees.shape[0]
    return delay.degrees.nnz < neurons * (neurons - 1)


def notes_on(axes: Mapping[str, Sequence[Value]], network: Network) -> tuple[str, ...]:
    if (names := axes.keys() & _DELAYS) and network.delay is not None:
        return (f"{min(names)} took the place of the delays that the network keeps",)
    return ()


class Training(NamedTuple):
    """What a point's network is made from.

    Attributes:
        load: How many random patterns it stores; ``None`` for the network's own.
        wires: What the delay-aware rule trains for.
    """

    load: int | None
    bits: int
    rule: str
    wires: WireDelays | None


def training_at(point: Point, network: Network, settings: Settings) -> Training:
    """``settings`` are the point's, with its delays."""
    bits, rule = point.get("weight_bits", network.weight_bits), point.get("rule", network.rule)
    require_within("weight bits", bits, 2, 16)
    count = wires = None
    if "rule" in point:
        require_one_of("rule", rule, (*RULES, delay_aware.RULE))
        if network.neurons > network.pixels:
            raise InputError("rule cannot be varied, as hidden neurons have a rule of their own")
    if rule == delay_aware.RULE:
        # Other delays that are given try the weights on wires that they were not trained for.
        same = rule == network.rule and "wire_spread" not in point
        if not isinstance(delay := network.delay if same else settings.delay, WireDelays):
            raise InputError(f"the {rule} rule needs --delay MATRIX, or an axis of wire_spread")
        wires = delay
    if "load" in point:
        if rule == "imported":
            raise InputError("load cannot be varied, as imported weights have no learning rule")
        if network.classifies:
            raise InputError("load cannot be varied, as a classifier stores no patterns")
        count = point["load"] if point["load"] >= 1 else round(point["load"] * network.pixels)
        require_within("the number of patterns that load gives", count, 1, MAX_STORED_PATTERNS)
    return Training(count, bits, rule, wires)


def retrained(network: Network, training: Training, seed: int) -> Network:
    count, bits, rule, wires = training
    if training == (None, network.weight_bits, network.rule, wires and network.delay):
        return network
    if rule == "imported":
        return Network.from_weights(network.weights, weight_bits=bits, patterns=network.patterns)
    hidden = network.neurons - network.pixels
    if examples := network.examples:
        classes = [network.names[label] for label in examples.labels]
        labelled = Patterns.of(examples.spins, shape=network.shape, classes=classes)
        return train(labelled, classify=True, hidden=hidden, weight_bits=bits, seed=seed)
    patterns = network.patterns if count is None else random_patterns(count, network.pixels, seed)
    if hidden:
        return train(patterns, hidden=hidden, weight_bits=bits, seed=seed)
    return train(patterns, rule=rule, weight_bits=bits, seed=seed, delay=wires)
