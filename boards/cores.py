"""The cores that can be built and exported, behind one description."""

from typing import Any

from pllonn.bus import RegisterMap
from pllonn.design import Design
from pllonn.hdl.synapses import array_kind
from pllonn.orthogonal.design import FilterDesign
from pllonn.orthogonal.registers import filter_registers
from pllonn.program import Program
from pllonn.registers import core_registers

# A program stands for its design, with its weights, registers and first probe preloaded.
CoreSource = Design | Program | FilterDesign


def design_of(source: CoreSource) -> Design | FilterDesign:
    return source.design if isinstance(source, Program) else source


def make_core(source: CoreSource) -> Any:
    """A component with ``bus``, ``done``, ``locked`` and ``outputs``."""
    if isinstance(source, FilterDesign):
        from pllonn.hdl.orthogonal.core import FilterCore

        return FilterCore(source)
    from pllonn.hdl.core import Core

    return Core(source.design, preload=source) if isinstance(source, Program) else Core(source)


def registers_of(source: CoreSource) -> RegisterMap:
    design = design_of(source)
    return filter_registers(design) if isinstance(design, FilterDesign) else core_registers(design)


def describe(source: CoreSource) -> str:
    design = design_of(source)
    if isinstance(design, FilterDesign):
        return design.describe()
    array = array_kind(design).describe()
    preloaded = ", preloaded" if isinstance(source, Program) else ""
    return (
        f"{design.neurons} neurons, {design.build} build, {array}, "
        f"{design.weight_bits}-bit weights{preloaded}"
    )
