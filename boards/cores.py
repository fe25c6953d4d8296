"""The two kinds of core behind one description, for all that makes, exports or simulates one."""

from dataclasses import dataclass, field, replace
from pkgutil import resolve_name
from typing import Any

from pllonn import registers as network_map
from pllonn.boards.resources import sizing
from pllonn.boards.resources.parts import Part, Resources
from pllonn.bus import RegisterMap
from pllonn.design import PAGE_NEURONS, SQUARE_WAVE, Block, Design
from pllonn.errors import InputError, require_within
from pllonn.hdl.synapses import array_kind
from pllonn.orthogonal import registers as filter_map
from pllonn.orthogonal.design import FilterDesign
from pllonn.program import Program
from pllonn.program.trials import MOST_CORES, can_have_trials

# Each block that a user may replace: its base class, and the builds that have a place for it.
_SLOTS = {
    "loop_filter": ("pllonn.hdl.loop_filter:LoopFilter", SQUARE_WAVE),
    "detector": ("pllonn.hdl.detectors:Detector", Block.SLIP_FREE_PFD | Block.TEXTBOOK_PFD),
}


@dataclass(frozen=True)
class Blueprint:
    """A network core, with any program that it starts out holding and any blocks of the user's.

    With ``trials`` it has the block that makes recall trials by itself, on so many like cores.
    """

    design: Any
    preload: Program | None = None
    slots: dict[str, Any] = field(default_factory=dict)
    pace: int = 0
    trials: int = 0

    @property
    def build(self) -> str:
        return self.design.build

    @property
    def outside(self) -> tuple[int, ...]:
        return getattr(self.design, "outside", ())

    @property
    def can_have_trials(self) -> bool:
        return isinstance(self.design, Design) and can_have_trials(self.design)

    def make(self) -> Any:
        """A component with ``bus``, ``done``, ``locked`` and ``outputs``."""
        from pllonn.hdl.core import Core

        options = {"preload": self.preload, "pace": self.pace, **self.slots}
        if not self.trials:
            return Core(self.design, **options)
        from pllonn.hdl.trials import TrialCore

        return TrialCore(
            *(Core(self.design, side_port=True, **options) for _ in range(self.trials))
        )

    def key(self) -> str:
        """What tells this core from others in the simulators' cache."""
        if self.preload:
            raise InputError("a simulated core takes a design, and its weights are uploaded")
        if not self.slots:
            return repr((self.design, int(self.trials)))
        from pllonn.hdl.backend.netlist import rtlil
        from pllonn.hdl.neuron import Neuron, Slots

        # A user's block can change in any way, so it is known by the logic that it makes.
        neuron = rtlil(Neuron(self.design, Slots(**self.slots)), "neuron")
        return repr((self.design, self.trials, neuron))

    def registers(self) -> RegisterMap:
        return network_map.core_registers(self.design)

    def identification(self) -> dict[str, int]:
        return network_map.identification(self.design)

    def reset_values(self) -> dict[str, int]:
        """What the registers read as after reset. Any that is not named reads as 0."""
        from pllonn.hdl.core.reset import reset_values

        status = {"status": int(network_map.Status.LOADED)} if self.preload else {}
        return self.identification() | status | reset_values(self.design, self.preload, self.pace)

    def describe(self) -> str:
        design = self.design
        own = "".join(f", own {slot.replace('_', ' ')}" for slot in self.slots)
        trials = ", trials on chip" * bool(self.trials) + f" in {self.trials} cores" * (
            self.trials > 1
        )
        outside = f" ({len(self.outside)} outside)" * bool(self.outside)
        return (
            f"{design.neurons} neurons{outside}, {design.build} build, "
            f"{array_kind(design).describe()}, "
            f"{design.weight_bits}-bit weights{own}{', preloaded' * bool(self.preload)}"
            f"{trials}"
        )

    def advice(self, part: Part | None, used: Resources, *, linked: bool = False) -> str:
        """What to try instead of a core that does not fit."""
        if part is None:
            return "try fewer neurons, a larger --fold or --build lean"
        if self.trials and not sizing.hopeless(self.design, part, linked=linked):
            return "try fewer --trial-cores or a larger --fold"
        return sizing.advice(self.design, part, used, linked=linked)


class FilterBlueprint(Blueprint):
    """An orthogonal-filter core."""

    build = "filter"

    def make(self) -> Any:
        from pllonn.hdl.orthogonal.core import FilterCore

        return FilterCore(self.design)

    def registers(self) -> RegisterMap:
        return filter_map.filter_registers(self.design)

    def identification(self) -> dict[str, int]:
        return filter_map.identification(self.design)

    def reset_values(self) -> dict[str, int]:
        return self.identification() | filter_map.reset_values(self.design)

    def describe(self) -> str:
        return self.design.describe()

    def advice(self, part: Part | None, used: Resources, *, linked: bool = False) -> str:
        return "try fewer channels or blocks, or the serial array"


# A program stands for its design, with its weights, registers and first probe preloaded.
CoreSource = Design | Program | FilterDesign | Blueprint


def blueprint(source: CoreSource, **slots: Any) -> Blueprint:
    """``slots`` are a user's ``loop_filter`` and ``detector``, for which there must be a place."""
    if isinstance(source, Program):
        source = Blueprint(source.design, preload=source)
    elif not isinstance(source, Blueprint):
        source = (Blueprint if isinstance(source, Design) else FilterBlueprint)(source)
    slots = {slot: block for slot, block in slots.items() if block}
    for slot, block in slots.items():
        if slot not in _SLOTS or source.build == "filter" or not source.design.has(_SLOTS[slot][1]):
            raise InputError(f"the {source.build} build has no {slot.replace('_', ' ')} to replace")
        base = resolve_name(_SLOTS[slot][0])
        if not (isinstance(block, type) and issubclass(block, base) and block is not base):
            raise InputError(f"{block!r} is not a subclass of pllonn.{base.__name__}")
    return replace(source, slots=source.slots | slots)


def with_trials(core: Blueprint, part: Part | None, wanted: int | None) -> Blueprint:
    """Add the trial block, on so many cores. If that is not said, on one if the part has room."""
    require_within("the number of cores for trials", wanted or 0, 0, MOST_CORES)
    if wanted and not core.can_have_trials:
        raise InputError(
            f"trials on chip need a core that recalls, with at most {PAGE_NEURONS:,} neurons "
            "and none outside"
        )
    if wanted and part and _only_the_block_is_hopeless(core.design, part, wanted):
        raise InputError(
            f"the {part.name} has no room for this core with --trial-cores {wanted}: give fewer, "
            "or make the core smaller"
        )
    if wanted is None:
        roomy = core.can_have_trials and part and sizing.has_room_for_trials(core.design, part)
        wanted = core.trials or bool(roomy)
    return replace(core, trials=int(wanted))


def _only_the_block_is_hopeless(design: Design, part: Part, trials: int) -> bool:
    """A core that is itself too large is refused later, with the sizes that would fit."""
    alone, whole = (sizing.hopeless(design, part, linked=True, trials=n) for n in (0, trials))
    return whole and not alone
