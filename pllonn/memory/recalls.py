"""What a network made of its probes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from pllonn.patterns import nearest, overlaps
from pllonn.runs.results import Runs
from pllonn.types import Bits, Floats, Spins

if TYPE_CHECKING:
    from pllonn.network import Network


@dataclass(frozen=True, eq=False)
class Recall:
    """The answer to one probe.

    Attributes:
        pattern: (pixels,) ±1, of the polarity nearer the probe.
        outcome: ``recalled`` if the network locked exactly on a stored pattern, ``spurious`` if it
            locked on anything else, and ``unlocked`` otherwise. A classifier that locks recalls.
        match: The name of the recalled pattern, or the class that a classifier gave.
        match_class: Its class, if it has one.
        inverted: ``pattern`` is the negative of ``match``. The two are one state of the network,
            and the probe lay nearer the negative.
        nearest, distance: The stored pattern nearest the answer, and how many pixels differ.
            In a classifier, the class whose codeword is nearest, and how many outputs differ.
        periods, settled, clocks, phases, frequencies, order: As in ``Runs``; ``None`` if not
            measured.
    """

    pattern: Spins
    outcome: str
    match: str | None
    match_class: str | None
    inverted: bool
    nearest: str | None
    distance: int | None
    periods: float
    settled: float | None
    clocks: int | None
    phases: Floats | None
    frequencies: Floats | None
    order: float | None

    verb: ClassVar[str] = "recalled"
    unit: ClassVar[str] = "pixel"

    def as_record(self) -> dict[str, Any]:
        """The fields under the keys that ``--json`` gives them."""
        return {key.removeprefix("match_"): value for key, value in vars(self).items()}

    def __str__(self) -> str:
        after = f"after {round(self.periods, 1):g} periods"
        if self.clocks is not None:
            after += f" ({self.clocks:,} clocks)"
        if self.match is not None:
            of = "" if self.match_class in (None, self.match) else f" (class {self.match_class})"
            return f"{self.verb} {self.match}{of}{', inverted,' * self.inverted} {after}"
        pixels = f"{self.distance} {self.unit}{'s' * (self.distance != 1)}"
        near = f"; {pixels} from {self.nearest}" if self.nearest else ""
        return f"{self.outcome} {after}{near}"


class _Classification(Recall):
    verb, unit = "class", "output"


class Recalls:
    """A ``Recall`` for each probe, by its number or in turn, and the same facts as arrays.

    Attributes:
        probes: (runs, pixels) What the network was given: ±1, and 0 for an unknown pixel.
        runs: What the engine measured. Its patterns hold only the pixels.
        hidden: (runs, hidden) ±1, where any hidden neurons ended.
        nearest: (runs,) The stored pattern, or the class, that each run ended nearest.
        recalled: (runs,) Whether each run locked on a stored pattern, or a classifier locked.
        indices: (runs,) Which stored pattern or class that was, or -1.
    """

    def __init__(
        self, network: "Network", probes: Spins, runs: Runs, hidden: Spins | None = None
    ) -> None:
        self.probes, self.runs, self.hidden, self._network = probes, runs, hidden, network
        self._width = probes.shape[1]
        if hidden is not None and (codewords := network.codewords) is not None:
            self._width = codewords.shape[1]
            table = overlaps(hidden[:, -self._width :], codewords)
            self.nearest, self._overlap = table.argmax(axis=1), table.max(axis=1)
        elif network.names:
            self.nearest, self._overlap = nearest(runs.patterns, network.patterns)
        else:
            self.nearest = self._overlap = np.zeros(len(probes), np.int64)
        exact = abs(self._overlap) == self._width
        self.recalled: Bits = runs.locked & (exact | network.classifies)
        self.indices: NDArray[np.intp] = np.where(self.recalled, self.nearest, -1)

    def are(self, truths: NDArray[np.integer]) -> Bits:
        """Which runs ended, locked or not, on these stored patterns or classes."""
        if self._network.classifies:
            return self.nearest == truths
        return same_state(self.runs.patterns, self._network.patterns[truths])

    def __len__(self) -> int:
        return len(self.probes)

    def __iter__(self) -> Iterator[Recall]:
        return (self[run] for run in range(len(self)))

    def __getitem__(self, run: int) -> Recall:
        runs, recalled, overlap = self.runs, bool(self.recalled[run]), int(self._overlap[run])
        network, index = self._network, self.nearest[run]
        name = network.names[index] if network.names else None
        inverted = overlap < 0 and not network.classifies
        distance = (self._width - (-overlap if inverted else overlap)) // 2
        return (_Classification if network.classifies else Recall)(
            pattern=runs.patterns[run],
            outcome="recalled" if recalled else "spurious" if runs.locked[run] else "unlocked",
            match=name if recalled else None,
            match_class=network.classes[index] if recalled else None,
            inverted=recalled and inverted,
            nearest=name,
            distance=distance if network.names else None,
            periods=float(runs.periods[run]),
            settled=None if np.isnan(runs.settled[run]) else float(runs.settled[run]),
            clocks=None if runs.clocks is None else int(runs.clocks[run]),
            phases=None if runs.phases is None else runs.phases[run],
            frequencies=None if runs.frequencies is None else runs.frequencies[run],
            order=None if runs.order is None else float(runs.order[run]),
        )


def same_state(answers: Spins, targets: Spins) -> Bits:
    """Which answers are their targets. A pattern and its inverse are one state of the network."""
    same = answers == targets
    return (same == same[:, :1]).all(axis=1)
