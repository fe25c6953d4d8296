"""Which core a part holds, by synthesis alone."""

from dataclasses import dataclass
from typing import Any

from pllonn.boards.cores import Blueprint, CoreSource, blueprint
from pllonn.boards.flow import Say
from pllonn.boards.resources.parts import Part, Resources
from pllonn.boards.resources.sizing import design_for, hopeless
from pllonn.boards.resources.synthesis import synthesize
from pllonn.hdl.axi import AxiCore

FULLEST_FIRST = ("full", "lean")


@dataclass(frozen=True)
class Fit:
    """Yosys's counts for a whole core with its AXI4-Lite port."""

    core: Blueprint
    part: Part
    used: Resources

    @property
    def fits(self) -> bool:
        return not self.used.beyond(self.part.usable)


def count(source: CoreSource, part: Part) -> Fit:
    core = blueprint(source)
    return Fit(core, part, synthesize(AxiCore(core.make()), part))


def fit(
    part: Part, *, say: Say = lambda _: None, slots: dict[str, Any] | None = None, **choices: Any
) -> Fit:
    """Count the fullest named build that fits, or else the leanest.

    ``choices`` are fields of ``Design``. Builds that an estimate rules out are not synthesized.
    """
    builds = [choices.pop("build")] if "build" in choices else FULLEST_FIRST
    *fuller, leanest = (design_for(part, build=build, **choices) for build in builds)
    for design in [*(design for design in fuller if not hopeless(design, part)), leanest]:
        core = blueprint(design, **slots or {})
        say(f"Synthesizing for the {part.name}: {core.describe()}")
        if (result := count(core, part)).fits:
            break
    return result
