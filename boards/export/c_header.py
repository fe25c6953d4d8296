"""The C header of an export: its register map and, for a network core, a driver."""

from string import Template

import numpy as np

from pllonn.boards.cores import Blueprint
from pllonn.boards.export.c_anneal import anneal_functions
from pllonn.boards.export.c_control import control_functions
from pllonn.boards.export.c_network import TRIMS_OF_WIRES
from pllonn.boards.export.c_recall import recall_functions
from pllonn.boards.export.c_text import defines, named
from pllonn.boards.export.c_upload import upload_functions
from pllonn.boards.export.register_text import register_macros
from pllonn.design import SQUARE_WAVE, Block, Design
from pllonn.errors import InputError
from pllonn.program import Program, plan
from pllonn.program.hidden import Hidden
from pllonn.program.register_values import checked_registers, exact_gains
from pllonn.registers import Mode
from pllonn.settings import Settings
from pllonn.types import Integers, Weights

_HEADER = Template("""\
/* C99 that is also C++. It needs no C library, heap or floating point. Names that end in an
 * underscore are its own. */
#ifndef ONN_H
#define ONN_H

#include <stdint.h>

/* What the identifying registers read as. */
${constants}

/* Byte offsets from the core's base address. Write whole 32-bit words. */
${registers}
/* Define both before including this file to reach the core in another way. */
#ifndef ONN_READ
#define ONN_READ(base, offset) (*(volatile uint32_t *)((base) + (offset)))
#define ONN_WRITE(base, offset, value) (*(volatile uint32_t *)((base) + (offset)) = (value))
#endif
${driver}
#endif
""")


def c_header(core: Blueprint, name: str, settings: Settings, hidden: Hidden | None = None) -> str:
    """Macros begin with the name in capitals, and functions with the name."""
    text = _HEADER.substitute(
        constants=defines(core.identification()),
        registers=register_macros(core.registers(), "ONN"),
        driver="" if core.build == "filter" else _driver(core, settings, hidden),
    )
    return named(text, name)


def _driver(core: Blueprint, settings: Settings, hidden: Hidden | None) -> str:
    design, program = core.design, core.preload
    if design.has(SQUARE_WAVE):
        program = program or _for_any_weights(design, settings)
    elif settings != Settings():
        raise InputError("the ising build takes no settings: each anneal is given its own")
    values = _registers(design, program, settings)
    # An upload sets a multiplier's gains.
    gains = _gains(core, settings) if design.has(Block.MULTIPLIER) else {}
    values = {register: value for register, value in values.items() if register not in gains}
    text = control_functions(core, values, _trims(program)) + upload_functions(design, gains)
    if program and design.has(SQUARE_WAVE):
        text += recall_functions(program, hidden, settings)
    return text + (anneal_functions(design) if design.has(Block.ANNEALER) else "")


def _for_any_weights(design: Design, settings: Settings) -> Program:
    """The program for the largest weights, which every other matrix fits within."""
    shape = design.neurons, design.neurons
    weights: Weights = np.broadcast_to(design.weight_limit, shape)
    if design.wired or design.max_sum_bits:
        from scipy import sparse

        # An upload checks the sums, so one wire stands for any.
        weights = sparse.csr_array(([design.weight_limit], ([0], [1])), shape)
    program = plan(weights, np.ones((1, design.neurons)), settings, design)
    if any(values.any() for values in program.trims.values()):
        raise InputError("delays and detuning are preloaded with a network, but none was given")
    return program


def _registers(design: Design, program: Program | None, settings: Settings) -> dict[str, int]:
    if program is None:
        values = checked_registers(design, {"active": design.neurons, "mode": Mode.PHASE_DOMAIN})
    else:
        values = program.registers | {"seed": int(program.seeds[0])}
    # This goes with the wires, so an upload sets it. Any of them may bring delays to calibrate.
    values.pop("wire_mode", None)
    if design.delays_wires and settings.correction is None:
        values["mode"] |= Mode.CALIBRATED
    return values


def _trims(program: Program | None) -> dict[str, Integers]:
    """Those that the program's runs heed, and no upload sets."""
    if program is None:
        return {}
    others = [*TRIMS_OF_WIRES] * program.design.delays_wires
    others += ["phase"] * (Mode.OWN_PHASES not in program.mode)
    return {name: rows[0] for name, rows in program.trims.items() if name not in others}


def _gains(core: Blueprint, settings: Settings) -> dict[str, float]:
    """A multiplier's gains for a largest sum of 1."""
    exact = exact_gains(settings, core.design, np.ones((1, 1)))
    if core.preload:
        largest = max(1, int(abs(core.preload.weights).sum(axis=1).max()))
        exact = {gain: core.preload.registers[gain] * largest for gain in ("kp", "ki")}
    return {gain: exact[gain] for gain in ("kp", "ki")}
