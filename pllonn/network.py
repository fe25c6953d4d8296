"""An associative memory: integer weights, and the patterns that they store."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from pllonn.engines import EngineChoice
from pllonn.errors import InputError, require_within
from pllonn.files.network_file import DAMAGE, read_network, write_network
from pllonn.memory.learning import learn
from pllonn.memory.quantise import Weights, quantisation_error, quantise, weight_limit
from pllonn.memory.recalls import Recalls
from pllonn.patterns import (
    MAX_PIXELS,
    Classes,
    Patterns,
    as_classes,
    as_spins,
    describe_shape,
    require_unmasked,
)
from pllonn.patterns.pictures import Fitting
from pllonn.settings import Settings
from pllonn.types import FilePath, Progress, Shape, Spins, no_progress

MAX_STORED_PATTERNS = 4096


@dataclass(frozen=True, eq=False)
class Network:
    """Made by ``train``, ``Network.from_weights`` or ``Network.load``.

    Attributes:
        weights: (neurons, neurons) Integers; ``weights[i, j]`` is from neuron j to neuron i.
        weight_bits: Width of a signed weight.
        patterns: (count, neurons) The stored patterns, ±1. Imported weights may come with none.
        names: One for each pattern.
        shape: (height, width) of a pattern.
        rule: The learning rule, or ``imported``.
        fitting: How pictures were turned into patterns; the same is done to probes.
        quantisation_error: Of imported weights: rms, as a share of the matrix's rms.
        classes: The class of each pattern, or ``None`` for one that came without.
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

    def __post_init__(self) -> None:
        require_unmasked("weights", self.weights)
        require_unmasked("patterns", self.patterns)
        object.__setattr__(self, "classes", as_classes(self.classes, len(self.names)))
        neurons, limit = math.prod(self.shape), weight_limit(self.weight_bits)
        _check_size(neurons, self.names)
        if self.weights.shape != (neurons, neurons) or self.weights.dtype.kind != "i":
            raise InputError(f"weights must be {neurons}x{neurons} integers")
        if self.weights.min() < -limit or self.weights.max() > limit:
            raise InputError(f"weights of {self.weight_bits} bits must lie within ±{limit}")
        if self.patterns.shape != (len(self.names), neurons):
            raise InputError(f"there must be a pattern of {neurons} values for each name")

    @property
    def neurons(self) -> int:
        return len(self.weights)

    @classmethod
    def from_weights(
        cls,
        couplings: ArrayLike,
        *,
        weight_bits: int = 5,
        patterns: ArrayLike | Patterns | None = None,
        shape: Shape | None = None,
        fitting: Fitting | None = None,
    ) -> "Network":
        """Quantise any square matrix. ``patterns`` are the answers that count as recalled."""
        require_unmasked("weights", couplings)
        matrix = np.asarray(couplings)
        if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
            raise InputError(f"the weights must be a square matrix, not of shape {matrix.shape}")
        _check_size(len(matrix), ())
        if matrix.dtype.kind not in "biuf" or not np.isfinite(matrix).all():
            raise InputError("the weights must all be finite real numbers")
        if patterns is None:
            stored = Patterns(np.empty((0, len(matrix)), np.int8), (), shape or (1, len(matrix)))
        else:
            stored = Patterns.of(patterns, shape=shape)
        if math.prod(stored.shape) != len(matrix):
            size = describe_shape(stored.shape)
            raise InputError(f"the weights join {len(matrix)} neurons, but a pattern is {size}")
        matrix = matrix.astype(float, copy=False)
        weights = quantise(matrix, weight_bits)
        error = quantisation_error(matrix, weights)
        return _network(weights, weight_bits, stored, "imported", fitting, error)

    @classmethod
    def load(cls, path: FilePath) -> "Network":
        header, arrays = read_network(path)
        try:
            height, width = map(int, header["shape"])
            source = header.get("source_shape")
            return cls(
                arrays["weights"],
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
        write_network(path, header, {"weights": self.weights, "patterns": self.patterns})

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
        """Run the network from each probe. The keywords are those of ``pllonn.run``."""
        from pllonn.runs.running import run

        spins = self.as_probes(probes)
        require_unmasked("phases", phases)
        if phases is not None and np.shape(phases)[-2:] == self.shape:
            phases = np.reshape(phases, (-1, self.neurons))
        runs = run(
            self.weights,
            spins,
            settings or Settings(),
            engine=engine,
            weight_bits=self.weight_bits,
            phases=phases,
            detail=detail,
            trace_every=trace_every,
            progress=progress,
        )
        return Recalls(spins, runs, self.patterns, self.names, self.classes)

    def as_probes(self, probes: ArrayLike | Patterns) -> Spins:
        """(count, neurons) ±1, from one probe or many, flat or as pictures."""
        spins = as_spins(probes, "probes")
        if spins.shape[-1:] != (self.neurons,) and spins.shape[-2:] != self.shape:
            raise InputError(f"probes must have {self.neurons} values, not shape {spins.shape}")
        if not spins.size:
            raise InputError("there are no probes")
        return spins.reshape(-1, self.neurons)

    def unstable(self) -> dict[str, int]:
        """The patterns that these weights do not hold, each with its count of pixels that flip."""
        fields = self.patterns.astype(float) @ self.weights.T.astype(float)
        wrong = (fields * self.patterns < 0).sum(axis=1)
        return {name: int(count) for name, count in zip(self.names, wrong, strict=True) if count}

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
    rule: str = "basin",
    weight_bits: int = 5,
    names: Sequence[str] | None = None,
    classes: Iterable[object] | None = None,
    shape: Shape | None = None,
    fitting: Fitting | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Network:
    """Store patterns: ``Patterns``, or an array of (count, neurons) or (count, height, width).

    Names must differ, while many patterns may share a class.
    ``progress`` is given shares of the job, which add up to 1 at most.
    """
    stored = Patterns.of(patterns, names=names, shape=shape, classes=classes)
    _check_size(stored.spins.shape[1], stored.names)
    require_within("seed", seed, 0, 2**63)
    weights = learn(stored.spins, rule, weight_bits, seed, progress or no_progress)
    return _network(weights, weight_bits, stored, rule, fitting)


def _network(
    weights: Weights,
    bits: int,
    stored: Patterns,
    rule: str,
    fitting: Fitting | None,
    error: float | None = None,
) -> Network:
    fitting = fitting or Fitting()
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
    )


def _check_size(neurons: int, names: tuple[str, ...]) -> None:
    require_within("the number of neurons, one for each pixel,", neurons, 2, MAX_PIXELS)
    require_within("the number of stored patterns", len(names), 0, MAX_STORED_PATTERNS)
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"two patterns are both named {repeated[0]!r}")
