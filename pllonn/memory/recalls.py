"""What a network made of its probes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pllonn.patterns import Classes, nearest
from pllonn.runs.results import Runs
from pllonn.types import Floats, Spins


@dataclass(frozen=True, eq=False)
class Recall:
    """The answer to one probe.

    Attributes:
        pattern: (neurons,) ±1, of the polarity nearer the probe.
        outcome: ``recalled`` if the network locked exactly on a stored pattern, ``spurious`` if it
            locked on anything else, and ``unlocked`` otherwise.
        match: The name of the recalled pattern.
        match_class: Its class, if it has one.
        inverted: ``pattern`` is the negative of ``match``. The two are one state of the network,
            and the probe lay nearer the negative.
        nearest, distance: The stored pattern nearest the answer, and how many pixels differ.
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

    def as_record(self) -> dict[str, Any]:
        """The fields under the keys that ``--json`` gives them."""
        return {key.removeprefix("match_"): value for key, value in vars(self).items()}

    def __str__(self) -> str:
        after = f"after {round(self.periods, 1):g} periods"
        if self.clocks is not None:
            after += f" ({self.clocks:,} clocks)"
        if self.match is not None:
            of = "" if self.match_class in (None, self.match) else f" (class {self.match_class})"
            return f"recalled {self.match}{of}{', inverted,' * self.inverted} {after}"
        pixels = f"{self.distance} pixel{'s' * (self.distance != 1)}"
        near = f"; {pixels} from {self.nearest}" if self.nearest else ""
        return f"{self.outcome} {after}{near}"


class Recalls:
    """A ``Recall`` for each probe, by its number or in turn, and the same facts as arrays.

    Attributes:
        probes: (runs, neurons) What the network was given.
        runs: What the engine measured.
        recalled: (runs,) Whether each run locked on a stored pattern.
        indices: (runs,) Which stored pattern that was, or -1.
    """

    def __init__(
        self, probes: Spins, runs: Runs, stored: Spins, names: tuple[str, ...], classes: Classes
    ) -> None:
        self.probes, self.runs, self._names, self._classes = probes, runs, names, classes
        if names:
            self._nearest, self._overlap = nearest(runs.patterns, stored)
        else:
            self._nearest = self._overlap = np.zeros(len(probes), np.int64)
        self.recalled: NDArray[np.bool_] = runs.locked & (abs(self._overlap) == probes.shape[1])
        self.indices: NDArray[np.intp] = np.where(self.recalled, self._nearest, -1)

    def __len__(self) -> int:
        return len(self.probes)

    def __iter__(self) -> Iterator[Recall]:
        return (self[run] for run in range(len(self)))

    def __getitem__(self, run: int) -> Recall:
        runs, recalled, overlap = self.runs, bool(self.recalled[run]), int(self._overlap[run])
        name = self._names[self._nearest[run]] if self._names else None
        return Recall(
            pattern=runs.patterns[run],
            outcome="recalled" if recalled else "spurious" if runs.locked[run] else "unlocked",
            match=name if recalled else None,
            match_class=self._classes[self._nearest[run]] if recalled else None,
            inverted=recalled and overlap < 0,
            nearest=name,
            distance=(self.probes.shape[1] - abs(overlap)) // 2 if self._names else None,
            periods=float(runs.periods[run]),
            settled=None if np.isnan(runs.settled[run]) else float(runs.settled[run]),
            clocks=None if runs.clocks is None else int(runs.clocks[run]),
            phases=None if runs.phases is None else runs.phases[run],
            frequencies=None if runs.frequencies is None else runs.frequencies[run],
            order=None if runs.order is None else float(runs.order[run]),
        )
