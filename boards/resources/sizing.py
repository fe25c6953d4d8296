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
from pllonn.state import state_fields, trim_fields

# An estimate may be this much too high.
TOLERANCE = 1.25
# Lean cores and Gowin builds can take a fifth more LUTs than their estimates. This covers
# what the tenth of a part that is kept spare does not.
_SHORTFALL = 1.12
# Lanes buy speed, until they take this share of a part.
LANE_SHARE = 0.18

# Logic in the ECP5's LUTs, fitted to synthesis.
_CONTROL_LUTS = {"full": 1650, "multiplier": 1500, "ising": 1300, "lean": 800, "lab": 1200}
_LANE_LUTS = {"full": 1200, "multiplier": 1200, "ising": 300, "lean": 200, "lab": 850}
_LINK_LUTS, _LINK_RAMS = 700, 2


@dataclass(frozen=True)
class _Fabric:
    """What a family's logic and memory cost.

    Attributes:
        logic: Its LUTs for one of the ECP5's.
        block: Rows and bits of the smallest block RAM at its widest, and how many RAMs that counts.
        shallow: Rows of a memory made of logic, and the LUTs for each bit of its width.
        most_shallow_rows: Yosys puts a deeper memory in block RAM.
    """

    logic: float
    block: tuple[int, int, float]
    shallow: tuple[int, float]
    most_shallow_rows: int

    def memory(self, rows: int, bits: int) -> tuple[float, float]:
        """LUTs and block RAMs."""
        if rows <= self.most_shallow_rows:
            return bits * ceil(rows / self.shallow[0]) * self.shallow[1], 0
        block_rows, block_bits, share = self.block
        return 0, ceil(bits * ceil(rows / block_rows) / block_bits) * share


_FABRICS = {
    ICE40.name: _Fabric(1.16, (256, 16, 1), (1, 1.5), 4),
    ECP5.name: _Fabric(1.0, (512, 36, 1), (16, 1.5), 32),
    GOWIN.name: _Fabric(1.16, (512, 36, 1), (16, 1.5), 32),
    XILINX7.name: _Fabric(0.6, (512, 36, 0.5), (32, 0.67), 64),
}


def estimate(design: Design, family: Family, *, linked: bool = False) -> Resources:
    """LUTs and block RAMs; ``linked`` adds a board's serial link."""
    fabric = _FABRICS[family.name]
    control = fabric.logic * (_CONTROL_LUTS[design.build] + linked * _LINK_LUTS)
    parts = (control, linked * _LINK_RAMS), _lanes(design, fabric), _array(design, fabric)
    return Resources(round(sum(part[0] for part in parts)), 0, sum(part[1] for part in parts), 0)


def _lanes(design: Design, fabric: _Fabric) -> tuple[float, float]:
    widths = [field.size for field in trim_fields(design).values()]
    widths.append(sum(field.size for field in state_fields(design).values()))
    stores = [fabric.memory(design.fold, bits) for bits in widths]
    luts = fabric.logic * _LANE_LUTS[design.build] + sum(store[0] for store in stores)
    return design.lanes * luts, design.lanes * sum(store[1] for store in stores)


def _array(design: Design, fabric: _Fabric) -> tuple[float, float]:
    size = array_kind(design).size()
    luts, brams = fabric.logic * size.luts, 0.0
    for count, rows, bits in size.memories:
        each = fabric.memory(rows, bits)
        luts, brams = luts + count * each[0], brams + count * each[1]
    return luts, brams


def hopeless(design: Design, part: Part, *, linked: bool = False) -> bool:
    needed = estimate(design, part.family, linked=linked)
    return bool(_scaled(needed, dict.fromkeys(asdict(needed), 1 / TOLERANCE)).beyond(part.capacity))


def design_for(part: Part, *, linked: bool = False, **choices: Any) -> Design:
    """A design with these fields. The fold and the columns, unless given, are the fastest to fit.

    If nothing is sure to fit, it is the fastest of those that come nearest.
    """
    design = Design(**choices)
    if not ARRAYS[design.array].folds:
        return design
    folds, columns = [design.fold], [design.columns]
    if not choices.get("fold") and design.wired:
        least = min(PIPELINED_FOLD, design.neurons)
        lanes = (1 << n for n in reversed(range(MAX_WIRE_LANES.bit_length())))
        folds = [max(least, ceil(design.neurons / count)) for count in lanes]
    elif not choices.get("fold"):
        doubled = (1 << n for n in range(design.fold.bit_length(), design.neurons.bit_length()))
        # Each is then cut to the least that needs no more lanes.
        folds += [ceil(design.neurons / ceil(design.neurons / n)) for n in doubled]
        folds.append(design.neurons)
    if not choices.get("columns"):
        columns.append(1)
    fabric, allowed = _FABRICS[part.family.name], LANE_SHARE * part.capacity.luts
    modest = [fold for fold in folds if _lanes(replace(design, fold=fold), fabric)[0] <= allowed]

    def excess(design: Design) -> int:
        """In twentieths of the part, as finer differences between estimates mean nothing."""
        return max(0, ceil(20 * (_load(design, part, linked) - 1)))

    designs = (replace(design, fold=n, columns=c) for c in columns for n in modest or folds[-1:])
    return min(designs, key=excess)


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
            fields = {"build": build, "neurons": neurons, "fold": 0, "columns": 0}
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


def _load(design: Design, part: Part, linked: bool) -> float:
    needed = estimate(design, part.family, linked=linked)
    return max(needed.luts / part.usable.luts, needed.brams / part.usable.brams)


def _scaled(resources: Resources, factors: dict[str, float]) -> Resources:
    return Resources(**{name: round(n * factors[name]) for name, n in asdict(resources).items()})
