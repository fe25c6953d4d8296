"""Trials on damaged copies of a network's patterns: on chip if an engine can, and alike if not."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from pllonn.engines import EngineChoice, open_engine
from pllonn.memory.recalling import wiring_notes
from pllonn.memory.recalls import Recalls
from pllonn.memory.scoring import Score, require_share
from pllonn.program.draws import drawn_flips
from pllonn.program.records import Engine
from pllonn.runs.on_chip import ChipRuns, run_on_chip
from pllonn.settings import Settings
from pllonn.types import Progress, Spins, no_progress

if TYPE_CHECKING:
    from pllonn.network import Network


@dataclass(frozen=True, eq=False)
class Damage:
    """``count`` probes, each with exactly ``share`` of its pixels flipped.

    They go round the patterns that ``order`` lists, from its item ``first``. ``seed`` draws the
    flips, and takes the place of the settings' own.
    """

    network: "Network"
    order: NDArray[np.intp]
    first: int
    count: int
    share: float
    seed: int

    def __post_init__(self) -> None:
        require_share(self.share)

    @property
    def flips(self) -> int:
        return round(self.share * self.network.pixels)

    @cached_property
    def truths(self) -> NDArray[np.intp]:
        return self.order[(self.first + np.arange(self.count)) % len(self.order)]

    @cached_property
    def probes(self) -> Spins:
        probes = self.network.patterns[self.truths]
        flipped = drawn_flips(self.seed, self.count, self.network.pixels, self.flips)
        return np.where(flipped, -probes, probes)

    def recall(
        self, settings: Settings, engine: EngineChoice, progress: Progress | None = None
    ) -> Recalls:
        with open_engine(engine) as opened:
            if not (found := self._on_chip(settings, opened, True, progress or no_progress)):
                return self._from_host(settings, opened, progress)
        runs = found.as_runs(self.network.patterns[self.truths], self.probes)
        return Recalls(self.network, self.probes, runs)

    def score(self, settings: Settings, engine: EngineChoice) -> Score:
        """As the score of ``recall``, but a core need not send its answers."""
        with open_engine(engine) as opened:
            if not (found := self._on_chip(settings, opened, False, no_progress)):
                recalls = self._from_host(settings, opened, None)
                return Score.of(recalls.are(self.truths), recalls.runs)
        right, locked = found.verdicts.right, found.verdicts.locked
        return Score.of_outcomes(right, locked, found.settled, found.spreads, found.notes)

    def _from_host(self, settings: Settings, engine: Engine, progress: Progress | None) -> Recalls:
        seeded = replace(settings, seed=self.seed)
        return self.network.recall(
            self.probes, seeded, engine=engine, detail=False, progress=progress
        )

    def _on_chip(
        self, settings: Settings, engine: Engine, detail: bool, progress: Progress
    ) -> ChipRuns | None:
        network = self.network
        if network.hidden:  # Their starts depend on each probe.
            return None
        settings = network.settings_for(replace(settings, seed=self.seed))
        found = run_on_chip(
            engine,
            network.weights,
            network.patterns[self.order],
            settings,
            weight_bits=network.weight_bits,
            first_pattern=self.first,
            count=self.count,
            flips=self.flips,
            detail=detail,
            progress=progress,
        )
        return found and replace(found, notes=found.notes + wiring_notes(network, settings))
