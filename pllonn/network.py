"""An associative memory: integer weights, and the patterns that they store."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pllonn.design import Design
from pllonn.engines import EngineChoice
from pllonn.errors import InputError, require_within
from pllonn.files.couplings import as_couplings
from pllonn.files.edges import require_size
from pllonn.files.network_file import DAMAGE, read_network, stored_matrix, write_network
from pllonn.memory import delay_aware
from pllonn.memory.baselines import hopfield
from pllonn.memory.classify.examples import Examples, as_examples
from pllonn.memory.classify.training import default_hidden, learn_classes
from pllonn.memory.hidden.learning import learn_hidden
from pllonn.memory.hidden.members import hidden_members, read_hidden
from pllonn.memory.learning import learn
from pllonn.memory.recalls import Recalls
from pllonn.memory.starts import needs_two_jobs, start, upright
from pllonn.patterns import (
    Classes,
    Patterns,
    as_classes,
    as_spins,
    describe_shape,
    require_unmasked,
)
from pllonn.patterns.pictures import Fitting
from pllonn.patterns.unknown import as_partial, with_nan
from pllonn.program import Program, plan
from pllonn.program.hidden import Hidden
from pllonn.program.weights import as_weights
from pllonn.runs.quantise import quantise_matrix, weight_limit
from pllonn.settings import Delay, Settings, Spread, as_delay
from pllonn.types import FilePath, Progress, Shape, Spins, Weights, no_progress
from pllonn.wire_delays import WireDelays

MAX_STORED_PATTERNS = 4096


@dataclass(frozen=True, eq=False)
class Network:
    """Made by ``train``, ``Network.from_weights`` or ``Network.load``.

    Attributes:
        weights: (neurons, neurons) Integers; ``weights[i, j]`` is from neuron j to neuron i.
            They are scipy.sparse if they came so, or from a graph.
        weight_bits: Width of a signed weight.
        patterns: (count, pixels) The stored patterns, ±1. Imported weights may come with none, and
            a classifier has a typical example of each class.
        names: One for each pattern.
        shape: (height, width) of a pattern.
        rule: The learning rule, or ``imported``.
        fitting: How pictures were turned into patterns; the same is done to probes.
        quantisation_error: Of imported weights: rms, as a share of the matrix's rms.
        classes: The class of each pattern, or ``None`` for one that came without.
        delay: Its own delays, for each neuron or each wire, which runs have unless given others.
        feedback: The degrees by which delay-aware training made each neuron's feedback late.
        hidden: The neurons that are not pixels, if there are any.
        examples: What a classifier learnt from.
    """

    weights: Weights = field(repr=False)
    weight_bits: int
    patterns: Spins = field(repr=False)
    names: tuple[str, ...]
    shape: Shape
    rule: str
    fitting: Fitting = field(default_factory=Fitting)
    quantisation_error: float | None = None
    classes: Classes = ()
    delay: Delay | None = field(default=None, repr=False)
    feedback: tuple[float, ...] | None = field(default=None, repr=False)
    hidden: Hidden | None = None
    examples: Examples | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        require_unmasked("weights", self.weights)
        require_unmasked("patterns", self.patterns)
        object.__setattr__(self, "weights", as_weights(self.weights))
        object.__setattr__(self, "classes", as_classes(self.classes, len(self.names)))
        neurons, limit = self.pixels + len(self.hidden or ()), weight_limit(self.weight_bits)
        _check_size(neurons, self.names, dense=isinstance(self.weights, np.ndarray))
        if self.weights.shape != (neurons, neurons) or self.weights.dtype.kind != "i":
            raise InputError(f"weights must be {neurons}x{neurons} integers")
        if self.weights.min() < -limit or self.weights.max() > limit:
            raise InputError(f"weights of {self.weight_bits} bits must lie within ±{limit}")
        if self.patterns.shape != (len(self.names), self.pixels):
            raise InputError(f"there must be a pattern of {self.pixels} values for each name")
        if self.codewords is not None and len(self.codewords) != len(self.names):
            raise InputError("there must be a codeword for each class")
        if self.examples:
            self.examples.require_fit(self.pixels, len(self.names))
        object.__setattr__(self, "delay", _own_delay(self.delay, self.weights))
        if self.feedback is not None:
            object.__setattr__(self, "feedback", _own_delay(list(self.feedback), self.weights))

    @property
    def neurons(self) -> int:
        """The pixels, and then any hidden neurons."""
        return self.weights.shape[0]

    @property
    def pixels(self) -> int:
        return math.prod(self.shape)

    @property
    def codewords(self) -> Spins | None:
        return self.hidden.codewords if self.hidden else None

    @property
    def classifies(self) -> bool:
        return self.codewords is not None

    @classmethod
    def from_weights(
        cls,
        couplings: Any,
        *,
        weight_bits: int = 5,
        patterns: ArrayLike | Patterns | None = None,
        shape: Shape | None = None,
        fitting: Fitting | None = None,
        delay: Any = None,
        frequency: float | None = None,
    ) -> "Network":
        """Quantise a square matrix, dense or sparse, a networkx graph or the file of either.

        ``patterns`` are the answers that count as recalled. ``delay`` takes the place of any on
        the graph's edges, and ``frequency``, in hertz, converts those if they are in time.
        """
        graph = as_couplings(couplings, frequency)
        neurons = graph.matrix.shape[0]
        if patterns is None:
            layout = shape or graph.shape or (1, neurons)
            stored = Patterns(np.empty((0, neurons), np.int8), (), layout)
        else:
            stored = Patterns.of(patterns, shape=shape or graph.shape)
        if math.prod(stored.shape) != neurons:
            size = describe_shape(stored.shape)
            raise InputError(f"the weights join {neurons} neurons, but a pattern is {size}")
        weights, error = quantise_matrix(graph.matrix, weight_bits)
        network = _network(weights, weight_bits, stored, "imported", fitting, error)
        return replace(network, delay=graph.delay if delay is None else delay)

    @classmethod
    def load(cls, path: FilePath) -> "Network":
        header, arrays = read_network(path)
        try:
            height, width = map(int, header["shape"])
            source = header.get("source_shape")
            hidden, examples = read_hidden(header, arrays, height * width)
            return cls(
                stored_matrix(arrays, "weights", height * width),
                int(header["weight_bits"]),
                as_spins(arrays["patterns"]),
                tuple(map(str, header["names"])),
                (height, width),
                str(header["rule"]),
                Fitting(
                    (height, width) if header["resize"] else None,
                    header["threshold"],
                    (int(source[0]), int(source[1])) if source else None,
                ),
                header["quantisation_error"],
                header.get("classes", ()),
                delay=stored_matrix(arrays, "delays", height * width),
                feedback=stored_matrix(arrays, "feedback", height * width),
                hidden=hidden,
                examples=examples,
            )
        except DAMAGE as error:
            raise InputError(f"{path}: is damaged: {error}") from error

    def save(self, path: FilePath) -> None:
        """Write the file whole or not at all. Only a network file is ever replaced."""
        header = {
            "weight_bits": int(self.weight_bits),
            "names": self.names,
            "shape": [int(side) for side in self.shape],
            "rule": self.rule,
            "resize": self.fitting.shape is not None,
            "threshold": None if self.fitting.threshold is None else float(self.fitting.threshold),
            "quantisation_error": self.quantisation_error,
        }
        if any(each is not None for each in self.classes):
            header["classes"] = self.classes
        if self.fitting.source_shape:
            header["source_shape"] = [int(side) for side in self.fitting.source_shape]
        keys, arrays = hidden_members(self.hidden, self.examples)
        arrays |= {"weights": self.weights, "patterns": self.patterns}
        for name, late in (("delays", self.delay), ("feedback", self.feedback)):
            if late is not None:
                arrays[name] = late.degrees if isinstance(late, WireDelays) else np.array(late)
        write_network(path, header | keys, arrays)

    def settings_for(self, settings: Settings | None = None) -> Settings:
        """These settings, with the network's own delays and feedback where they give none."""
        return (settings or Settings()).by_default(self.delay, self.feedback)

    def effective_weights(self) -> Weights:
        """The weights or, if they were trained for wires, those that do as much without delay."""
        if self.feedback is None or not isinstance(self.delay, WireDelays):
            return self.weights
        return delay_aware.in_phase(self.weights, self.delay.dense(), np.array(self.feedback))

    def recall(
        self,
        probes: ArrayLike | Patterns,
        settings: Settings | None = None,
        *,
        engine: EngineChoice = None,
        phases: ArrayLike | None = None,
        detail: bool = True,
        trace_every: float | None = None,
        progress: Progress | None = None,
    ) -> Recalls:
        """Run the network from each probe. A pixel that is NaN or masked is unknown.

        The keywords are those of ``pllonn.run``, and ``phases`` are the pixels'.
        """
        from pllonn.memory.recalling import recall

        require_unmasked("phases", phases)
        if phases is not None and np.shape(phases)[-2:] == self.shape:
            phases = np.reshape(phases, (-1, self.pixels))
        job = self._partial(probes), self.settings_for(settings), engine, phases, progress
        return recall(self, *job, detail=detail, trace_every=trace_every)

    def plan(self, probes: ArrayLike | Patterns, settings: Settings, design: Design) -> Program:
        """As ``pllonn.plan``, with the network's starts, hold and delays."""
        settings, spins = self.settings_for(settings), upright(self, self._partial(probes))
        if needs_two_jobs(self, spins, settings):
            raise InputError(
                "a program has one release, and this network lets only whole probes go: "
                "plan those with unknown pixels apart"
            )
        begun = start(self, spins, settings)
        return plan(
            self.weights, begun.spins, settings, design, held=begun.held, release=begun.release
        )

    def as_probes(self, probes: ArrayLike | Patterns) -> NDArray:
        """(count, pixels) ±1, or NaN if unknown, from one probe or many, flat or as pictures."""
        return with_nan(self._partial(probes))

    def _partial(self, probes: ArrayLike | Patterns) -> Spins:
        spins = as_partial(probes)
        if spins.shape[-1:] != (self.pixels,) and spins.shape[-2:] != self.shape:
            raise InputError(f"probes must have {self.pixels} values, not shape {spins.shape}")
        if not spins.size:
            raise InputError("there are no probes")
        spins = spins.reshape(-1, self.pixels)
        if not (known := spins.any(axis=1)).all():
            raise InputError(f"probe {known.argmin() + 1} has no known pixel")
        return spins

    def unstable(self) -> dict[str, int]:
        """The patterns that these weights do not hold, each with its count of pixels that flip."""
        if self.classifies:
            return {}
        states = self.patterns
        if self.hidden:
            begun = start(self, states, Settings())
            states = hopfield(self.weights, begun.spins, begun.held)
        fields = (states.astype(float) @ self.effective_weights().T.astype(float))[:, : self.pixels]
        wrong = (fields * self.patterns < 0).sum(axis=1)
        return {name: count for name, count in zip(self.names, wrong, strict=True) if count}

    def twins(self) -> list[tuple[str, str, bool]]:
        """(name, earlier name, inverted) for each pattern that repeats or inverts another."""
        first: dict[bytes, int] = {}
        twins = []
        for index, pattern in enumerate(self.patterns):
            if (earlier := first.setdefault((pattern * pattern[0]).tobytes(), index)) != index:
                inverted = bool(pattern[0] != self.patterns[earlier, 0])
                twins.append((self.names[index], self.names[earlier], inverted))
        return twins


def train(
    patterns: ArrayLike | Patterns,
    *,
    rule: str | None = None,
    hidden: int | None = None,
    classify: bool = False,
    weight_bits: int = 5,
    names: Sequence[str] | None = None,
    classes: Iterable[object] | None = None,
    shape: Shape | None = None,
    fitting: Fitting | None = None,
    seed: int = 0,
    delay: Any = None,
    progress: Progress | None = None,
) -> Network:
    """Store patterns: ``Patterns``, or an array of (count, neurons) or (count, height, width).

    Names must differ, while many patterns may share a class. The network keeps ``delay``,
    in degrees. The default rule is ``delay-aware`` if that is a matrix, and otherwise ``basin``.
    ``hidden`` adds so many neurons that are not pixels. With ``classify``, the network stores
    nothing, and learns to name the patterns' classes.
    ``progress`` is given shares of the job, which add up to 1 at most.
    """
    stored = Patterns.of(patterns, names=names, shape=shape, classes=classes)
    require_within("seed", seed, 0, 2**63)
    neurons, progress, feedback = stored.spins.shape[1], progress or no_progress, None
    if not classify:
        _check_size(neurons, stored.names)
    if hidden or classify:
        if rule:
            raise InputError("hidden neurons have rules of their own, and take no other rule")
        hidden = default_hidden(neurons) if hidden is None else hidden
        if not isinstance(hidden, int | np.integer):
            raise InputError(f"the number of hidden neurons must be a whole number, not {hidden!r}")
        delay = _delay_with_hidden(delay, neurons + int(hidden))
        network = _with_hidden(stored, int(hidden), classify, fitting, weight_bits, seed, progress)
        return replace(network, delay=delay)
    delay = _own_delay(delay, np.broadcast_to(True, (neurons, neurons)))
    rule = rule or (delay_aware.RULE if isinstance(delay, WireDelays) else "basin")
    if rule == delay_aware.RULE:
        weights, feedback = delay_aware.learn_for_wires(stored.spins, delay, weight_bits, progress)
    else:
        weights = learn(stored.spins, rule, weight_bits, seed, progress)
    network = _network(weights, weight_bits, stored, rule, fitting)
    return replace(network, delay=delay, feedback=feedback)


def _delay_with_hidden(delay: Any, neurons: int) -> Delay | None:
    """Calibration cancels a delay for each neuron, so that needs no training."""
    if isinstance(as_delay(delay), WireDelays):
        raise InputError(
            "hidden neurons cannot be trained for a delay on each wire: train without the delays, "
            "and give them to `evaluate` to see what they cost"
        )
    return _own_delay(delay, np.broadcast_to(True, (max(0, neurons),) * 2))


def _with_hidden(
    stored: Patterns,
    count: int,
    classify: bool,
    fitting: Fitting | None,
    bits: int,
    seed: int,
    progress: Progress,
) -> Network:
    if not classify:
        weights, hidden, rule = learn_hidden(stored.spins, count, bits, seed, progress)
        return _network(weights, bits, stored, rule, fitting, hidden=hidden)
    examples, names = as_examples(stored)
    weights, hidden = learn_classes(examples, stored.shape, count, bits, seed, progress)
    typical = replace(stored, spins=examples.typical(), names=names, classes=names)
    network = _network(weights, bits, typical, "classifier", fitting, hidden=hidden)
    return replace(network, examples=examples)


def _own_delay(delay: Any, weights: Weights) -> Delay | None:
    """Delays that a network can keep: one for each of its neurons, or for each of its wires."""
    if delay is None:
        return None
    delay, neurons = Settings(delay=delay).delay, weights.shape[0]
    if isinstance(delay, WireDelays):
        return delay.fitted(weights)
    if isinstance(delay, Spread):
        raise InputError(f"a network keeps a layout's delays, not a range such as {delay}")
    if isinstance(delay, tuple) and len(delay) != neurons:
        raise InputError(f"{len(delay)} delays were given for {neurons} neurons")
    return delay if isinstance(delay, tuple) else (float(delay),) * neurons


def _network(
    weights: Weights,
    bits: int,
    stored: Patterns,
    rule: str,
    fitting: Fitting | None,
    error: float | None = None,
    hidden: Hidden | None = None,
) -> Network:
    fitting = fitting or stored.fitting or Fitting()
    if fitting.shape and not fitting.source_shape and stored.fitting:
        fitting = replace(fitting, source_shape=stored.fitting.source_shape)
    return Network(
        weights,
        bits,
        stored.spins,
        stored.names,
        stored.shape,
        rule,
        fitting,
        error,
        stored.classes,
        hidden=hidden,
    )


def _check_size(neurons: int, names: tuple[str, ...], dense: bool = True) -> None:
    require_size(neurons, dense=dense)
    require_within("the number of stored patterns", len(names), 0, MAX_STORED_PATTERNS)
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"two patterns are both named {repeated[0]!r}")
