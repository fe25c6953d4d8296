"""The papers' figures, redrawn from runs. ``pllonn experiment NAME`` imports one when asked.

An experiment is a function of a ``Bench``. It writes its picture and data to ``bench.path(...)``
and returns what it measured, as a dictionary that JSON can hold.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pllonn.program.records import Engine

# Name: ("module:function" in this package, what it shows).
EXPERIMENTS = {
    "fig3": ("shi:fig3", "Shi et al.: the multiplier network recalls 5 when nothing is delayed."),
    "fig5": ("shi:fig5", "Shi et al.: a uniform delay splits it into two frequency clusters."),
    "fig6": ("shi:fig6", "Shi et al.: matrix C predicts those clusters."),
    "fig10": ("shi:fig10", "Shi et al.: Type-II and multiplier networks under a uniform delay."),
    "fig11": ("shi:fig11", "Shi et al.: the Type-II network recalls 5 under a uniform delay."),
    "fig13": ("shi:fig13", "Shi et al.: the sampling flop makes two delays equal."),
    "fig15": ("shi:fig15", "Shi et al.: with that flop, recall survives random delays."),
    "delay-margin": ("delay_margin:draw", "Recall against delay spread, for all four designs."),
    "wire-margin": ("delay_margin:draw_wires", "The same among wires, with delay-aware training."),
    "fm": ("citko:fm", "Citko and Sienko: an orthogonal filter demodulates eight FM carriers."),
    "hold-range": ("citko:hold_range", "Citko and Sienko: capture is narrower than hold."),
    "ring": ("citko:ring", "Citko and Sienko: a ring of two keeps a vector; longer ones forget."),
}


@dataclass(frozen=True)
class Bench:
    """What an experiment runs on, and where it writes.

    Attributes:
        engine_choices: What ``engine`` was opened with, for workers that open their own.
        trials: Runs for each point of a statistical figure. ``None`` leaves it to the experiment.
        progress: Takes the share of the experiment that has just been done.
        notes: Lines for the user, to which the experiment may add.
    """

    name: str
    folder: Path
    engine: "Engine"
    engine_choices: dict[str, Any] | None = None
    seed: int = 0
    trials: int | None = None
    progress: Callable[[float], object] = lambda share: None
    notes: list[str] = field(default_factory=list)

    def path(self, ending: str) -> Path:
        """The experiment's file with this ending, such as ``.png`` or ``-edges.csv``."""
        return self.folder / f"{self.name}{ending}"


def load(name: str) -> Callable[[Bench], dict[str, Any]]:
    module, function = EXPERIMENTS[name][0].split(":")
    return getattr(import_module(f"{__name__}.{module}"), function)
