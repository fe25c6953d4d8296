"""Which core a part holds, by synthesis alone."""

from dataclasses import dataclass
from typing import Any

from pllonn.boards.cores import describe, make_core
from pllonn.boards.flow import Say
from pllonn.boards.resources.parts import Part, Resources
from pllonn.boards.resources.sizing import design_for, hopeless
from pllonn.boards.resources.synthesis import synthesize
from pllonn.design import Design
from pllonn.hdl.axi import AxiCore
from pllonn.orthogonal.design import FilterDesign

FULLEST_FIRST = ("full", "lean")


@dataclass(frozen=True)
class Fit:
    """Yosys's counts for a whole core with its AXI4-Lite port."""

    design: Design | FilterDesign
    part: Part
    used: Resources

    @property
    def fits(self) -> bool:
        return not self.used.beyond(self.part.usable)


def count(design: Design | FilterDesign, part: Part) -> Fit:
    return Fit(design, part, synthesize(AxiCore(make_core(design)), part))


def fit(part: Part, *, say: Say = lambda _: None, **choices: Any) -> Fit:
    """Count the fullest named build that fits, or else the leanest.

    ``choices`` are fields of ``Design``. Builds that an estimate rules out are not synthesized.
    """
    builds = [choices.pop("build")] if "build" in choices else FULLEST_FIRST
    *fuller, leanest = (design_for(part, build=build, **choices) for build in builds)
    for design in [*(design for design in fuller if not hopeless(design, part)), leanest]:
        say(f"Synthesizing for the {part.name}: {describe(design)}")
        if (result := count(design, part)).fits:
            break
    return result
