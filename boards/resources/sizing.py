"""Rough sizes without synthesis: to choose a fold, skip hopeless builds and suggest a size.

No figure from here is reported as a count.
"""

from bisect import bisect_left
from dataclasses import asdict, dataclass, replace
from math import ceil
from typing import Any

from pllonn.boards.resources.parts import ECP5, GOWIN, ICE40, XILINX7, Family, Part, Resources
from pllonn.design import ARRAYS, MAX_WIRE_LANES, PIPELINED_FOLD, Design
from pllonn.hdl.synapses import array_kind
from pllonn.program.trials import can_have_trials, trial_registers
from pllonn.state import state_fields, trim_fields

# An estimate may be this much too high.
TOLERANCE = 1.25
# Lean cores and Gowin builds can take a fifth more LUTs than their estimates. This covers
# what the tenth of a part that is kept spare does not.
_SHORTFALL = 1.12
# The shares of a part on which a second attempt counts.
_MARGINS = {"luts": 0.75, "ffs": 1, "brams": 0.9, "dsps": 0.8}
# However large the array, the lanes may take this share of a part, if that fits.
_LANE_SHARE = 0.18

# Logic in the ECP5's LUTs, fitted to synthesis.
_CONTROL_LUTS = {"full": 1650, "multiplier": 1500, "ising": 1300, "lean": 800, "lab": 1200}
_LANE_LUTS = {"full": 1200, "multiplier": 1200, "ising": 300, "lean": 240, "lab": 670}
_LANE_DSPS = {"full": 3, "multiplier": 4, "ising": 2}
_LINK_LUTS, _LINK_RAMS = 700, 2
_TRIAL_LUTS, _TRIAL_DSPS = 4500, 8


@dataclass(frozen=True)
class _Fabric:
    """What a family's logic and memory cost.

    Attributes:
        logic: Its LUTs for one of the ECP5's.
        block: Rows and bits of the smallest block RAM at its widest, and how many RAMs that counts.
        shallow: Rows of a memory made of logic, and the LUTs for each bit of its width.
        most_shallow_rows: Yosys puts a deeper memory in block RAM.
        fill: Lanes buy speed, until a core takes this share of the LUTs. A large part that is
            fuller routes very slowly.
        multiplies: Whether products take DSP blocks.
        product_luts: What stands for one where the flow uses none.
    """

    logic: float
    block: tuple[int, int, float]
    shallow: tuple[int, float]
    most_shallow_rows: int
    fill: float
    multiplies: bool
    product_luts: int = 0

    def memory(self, rows: int, bits: int) -> tuple[float, float]:
        """LUTs and block RAMs."""
        if rows <= self.most_shallow_rows:
            return bits * ceil(rows / self.shallow[0]) * self.shallow[1], 0
        block_rows, block_bits, share = self.block
        return 0, ceil(bits * ceil(rows / block_rows) / block_bits) * share


_FABRICS = {
    ICE40.name: _Fabric(1.16, (256, 16, 1), (1, 1.5), 4, 0.83, False),
    ECP5.name: _Fabric(1.0, (512, 36, 1), (16, 1.5), 32, 0.65, True),
    GOWIN.name: _Fabric(1.16, (512, 36, 1), (16, 1.5), 32, 0.8, False, 450),
    XILINX7.name: _Fabric(0.6, (512, 36, 0.5), (32, 0.67), 64, 0.75, True),
}


def estimate(design: Design, family: Family, *, linked: bool = False, trials: int = 0) -> Resources:
    """No flip-flops. ``linked`` adds a serial link, and ``trials`` that block on so many cores."""
    fabric, cores = _FABRICS[family.name], max(1, trials)
    control = fabric.logic * _CONTROL_LUTS[design.build], 0.0
    parts = [control, _lanes(design, fabric), _array(design, fabric)] * cores
    parts += [(fabric.logic * _LINK_LUTS, _LINK_RAMS)] * linked
    parts += [_trial_block(design, fabric)] * bool(trials)
    luts, brams = map(sum, zip(*parts, strict=True))
    dsps = cores * design.lanes * _LANE_DSPS.get(design.build, 0) + bool(trials) * _TRIAL_DSPS
    return Resources(round(luts), 0, brams, dsps * fabric.multiplies)


def _trial_block(design: Design, fabric: _Fabric) -> tuple[float, float]:
    rows = [window.words for window in trial_registers(design) if window.words]
    stores = [fabric.memory(count, 32) for count in (*rows, design.neurons, design.neurons)]
    luts, brams = map(sum, zip(*stores, strict=True))
    return fabric.logic * _TRIAL_LUTS + luts, brams


def _lanes(design: Design, fabric: _Fabric) -> tuple[float, float]:
    widths = [field.size for field in trim_fields(design).values()]
    widths.append(sum(field.size for field in state_fields(design).values()))
    stores = [fabric.memory(design.fold, bits) for bits in widths]
    luts = fabric.logic * _LANE_LUTS[design.build] + sum(store[0] for store in stores)
    luts += fabric.product_luts * _LANE_DSPS.get(design.build, 0)
    return design.lanes * luts, design.lanes * sum(store[1] for store in stores)


def _array(design: Design, fabric: _Fabric) -> tuple[float, float]:
    size = array_kind(design).size()
    luts, brams = fabric.logic * size.luts, 0.0
    for count, rows, bits in size.memories:
        each = fabric.memory(rows, bits)
        luts, brams = luts + count * each[0], brams + count * each[1]
    return luts, brams


def hopeless(design: Design, part: Part, *, linked: bool = False, trials: int = 0) -> bool:
    needed = estimate(design, part.family, linked=linked, trials=trials)
    return bool(_scaled(needed, dict.fromkeys(asdict(needed), 1 / TOLERANCE)).beyond(part.capacity))


def with_margin(part: Part) -> Part:
    """The part as if it were smaller, for choosing again after estimates have proved too low."""
    return replace(part, capacity=_scaled(part.capacity, _MARGINS))


def design_for(
    part: Part, *, linked: bool = False, trials: int | None = 0, **choices: Any
) -> Design:
    """A design with these fields. The fold and the columns, unless given, are the fastest to fit.

    A core that is ``linked`` has the part to itself, and fills it. Any other gets no more lanes
    than usual. ``trials`` counts that block on so many cores; ``None`` is one, if some fold allows.
    If nothing is sure to fit, the design is the fastest of those that come nearest.
    """
    design = Design(**choices)
    if not ARRAYS[design.array].folds:
        return design
    folds = [design.fold] if choices.get("fold") else _folds(design, filling=linked)
    columns = [design.columns] if choices.get("columns") else [design.columns, 1]
    designs = [replace(design, fold=fold, columns=each) for each in columns for fold in folds]
    roomy = (each for each in designs if trials is None and has_room_for_trials(each, part))

    def excess(design: Design) -> int:
        """In twentieths of the part, as finer differences between estimates mean nothing."""
        return max(0, ceil(20 * (_load(design, part, linked=linked, trials=trials or 0) - 1)))

    return next(roomy, None) or min(designs, key=excess)


def _folds(design: Design, *, filling: bool) -> list[int]:
    """Rising folds, each about the least that needs no more lanes."""
    neurons, least = design.neurons, min(PIPELINED_FOLD, design.neurons)
    if design.wired:
        lanes = (1 << n for n in reversed(range(MAX_WIRE_LANES.bit_length())))
        return [max(least, ceil(neurons / count)) for count in lanes]
    first = least if filling else design.fold
    steps = (step << n for n in range(neurons.bit_length()) for step in (3, 4))
    folds = {ceil(neurons / ceil(neurons / fold)) for fold in steps} | {first, neurons}
    return sorted(fold for fold in folds if fold >= first)


def has_room_for_trials(design: Design, part: Part) -> bool:
    return can_have_trials(design) and _load(design, part, linked=True, trials=1) <= 1


def advice(design: Design, part: Part, used: Resources, *, linked: bool = False) -> str:
    """Sizes that should fit, from estimates that are scaled up to what this design took."""
    guess = asdict(estimate(design, part.family, linked=linked))
    errors = {
        name: max(1, n / guess[name]) if guess[name] else 1 for name, n in asdict(used).items()
    }

    def wires_for(neurons: int) -> int:
        """As many for each neuron as before."""
        return min(ceil(design.wires * neurons / design.neurons), neurons**2)

    def most_neurons(build: str) -> int:
        least = _SHORTFALL if build == "lean" or part.family is GOWIN else 1
        factors = errors | {"luts": max(errors["luts"], least)}

        def too_big(neurons: int) -> bool:
            fields: dict[str, Any] = {"build": build, "neurons": neurons, "fold": 0, "columns": 0}
            fields["wires"] = wires_for(neurons)
            smaller = design_for(part, linked=linked, **asdict(design) | fields)
            needed = estimate(smaller, part.family, linked=linked)
            return bool(_scaled(needed, factors).beyond(part.usable))

        return 1 + bisect_left(range(2, design.neurons + 1), True, key=too_big)

    offers = []
    for build in dict.fromkeys((design.build, "lean")):
        if (neurons := most_neurons(build)) >= 2:
            wires = f" --wires {wires_for(neurons)}" if design.wired else ""
            offers.append(f"--neurons {neurons}{wires} --build {build}")
    if not offers:
        return "try the event array or narrower weights"
    return f"by estimate, {' or '.join(offers)} would fit, without --fold or --columns"


def _load(design: Design, part: Part, **extras: Any) -> float:
    needed, most = estimate(design, part.family, **extras), part.capacity
    dsps = needed.dsps and needed.dsps / most.dsps
    fabric = _FABRICS[part.family.name]
    luts = fabric.fill * most.luts
    if not extras.get("trials"):
        besides = needed.luts - _lanes(design, fabric)[0]
        luts = max(luts, min(besides + _LANE_SHARE * most.luts, part.usable.luts))
    return max(needed.luts / luts, needed.brams / most.brams, dsps)


def _scaled(resources: Resources, factors: dict[str, float]) -> Resources:
    return Resources(**{name: round(n * factors[name]) for name, n in asdict(resources).items()})
