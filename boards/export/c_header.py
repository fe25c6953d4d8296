"""The C header of an export: its register map and, for a network core, a small driver."""

from string import Template

import numpy as np

from pllonn.boards.cores import Blueprint
from pllonn.boards.export.c_recall import recall_functions
from pllonn.boards.export.c_wires import wires_upload
from pllonn.boards.export.register_text import register_macros
from pllonn.design import SQUARE_WAVE, Block, Design
from pllonn.errors import InputError
from pllonn.program import Program, plan
from pllonn.program.hidden import Hidden
from pllonn.program.register_values import exact_gains
from pllonn.registers import Mode
from pllonn.settings import Settings
from pllonn.state import TRIM_WORDS
from pllonn.types import Weights

_HEADER = Template("""\
#ifndef ${NAME}_H
#define ${NAME}_H

#include <stdint.h>

/* What the identifying registers read as. */
${constants}

/* Byte offsets from the core's base address. Write whole 32-bit words. */
${registers}
/* Define both before including this file to reach the core in another way. */
#ifndef ${NAME}_READ
#define ${NAME}_READ(base, offset) (*(volatile uint32_t *)((base) + (offset)))
#define ${NAME}_WRITE(base, offset, value) (*(volatile uint32_t *)((base) + (offset)) = (value))
#endif
${driver}
#endif
""")

_DRIVER = Template("""
/* Neurons in use: the side of a weight matrix. */
#define ${NAME}_ACTIVE ${active}u

/* Halt any run, and apply the settings that the core was exported with. */
static inline void ${name}_configure(uintptr_t base)
{
    ${NAME}_WRITE(base, ${NAME}_REG_COMMAND, ${NAME}_COMMAND_STOP);
    while (${NAME}_READ(base, ${NAME}_REG_STATUS) & ${NAME}_STATUS_BUSY) {}
${settings}
}
${word}${upload}""")

_WORD = Template("""
/* The offset of word i in a window that is `size` words long. */
static inline uint32_t ${name}_word(uintptr_t base, uint32_t size, uint32_t i)
{
    (void)base;
    return 4 * (i % size);
}
""")

_PAGED_WORD = Template("""
/* A probe is longer than its window, which shows one page of it. */
#undef ${NAME}_PROBE_WORDS
#define ${NAME}_PROBE_WORDS ${words}u

/* The offset of word i in a window that is `size` words long. Call it for i = 0, 1, 2, ... in turn,
 * just before each access: it turns the pages. */
static inline uint32_t ${name}_word(uintptr_t base, uint32_t size, uint32_t i)
{
    if (i % size == 0)
        ${NAME}_WRITE(base, ${NAME}_REG_PAGE, i / size);
    return 4 * (i % size);
}
""")

_MATRIX_UPLOAD = Template("""
/* Load weights[i * ${NAME}_ACTIVE + j], from neuron j to neuron i.
 * Returns 0, or -1 if a weight is beyond +/-${limit} or the core is busy. */
static inline int ${name}_upload(uintptr_t base, const int16_t *weights)
{
    uint32_t sum = 0, i, j, status;
    for (i = 0; i < ${NAME}_ACTIVE * ${NAME}_ACTIVE; i++)
        if (weights[i] < -${limit} || weights[i] > ${limit})
            return -1;${gains}
    ${NAME}_WRITE(base, ${NAME}_REG_COMMAND, ${NAME}_COMMAND_UPLOAD);
    for (j = 0; j < ${NAME}_NEURONS; j++) {
        uint64_t pending = 0;
        int bits = 0;
        for (i = 0; i < ${NAME}_NEURONS; i++) {
            if (i < ${NAME}_ACTIVE && j < ${NAME}_ACTIVE)
                pending |= (uint64_t)(weights[i * ${NAME}_ACTIVE + j] & ${mask}) << bits;
            bits += (int)${NAME}_WEIGHT_BITS;
            while (bits >= 32 || (bits > 0 && i == ${NAME}_NEURONS - 1)) {
                ${NAME}_WRITE(base, ${NAME}_REG_WEIGHTS, (uint32_t)pending);
                sum += (uint32_t)pending;
                pending >>= 32;
                bits -= 32;
            }
        }
    }
    ${NAME}_WRITE(base, ${NAME}_REG_COMMIT, sum);
    status = ${NAME}_READ(base, ${NAME}_REG_STATUS);
    return (status & ${NAME}_STATUS_LOADED) && !(status & ${NAME}_STATUS_REFUSED) ? 0 : -1;
}
""")

# A multiplier's gains are shares of the largest sum, so each upload works them out again.
_GAINS = Template("""
    {
        uint64_t largest = 1, row, kp, ki;
        for (i = 0; i < ${NAME}_ACTIVE; i++) {
            for (row = 0, j = ${first}; j < ${end}; j++)
                row += (uint64_t)(weights[j] < 0 ? -weights[j] : weights[j]);
            largest = row > largest ? row : largest;
        }
        /* The gains fall as the sums grow. They have 24 fraction bits, and ties round to even. */
        kp = ${kp}ull / largest;
        ki = ${ki}ull / largest;
        kp = (kp + 0x7FFFFF + (kp >> 24 & 1)) >> 24;
        ki = (ki + 0x7FFFFF + (ki >> 24 & 1)) >> 24;
        if (kp >> ${kp_bits} || ki >> ${ki_bits}
                || (${NAME}_READ(base, ${NAME}_REG_STATUS) & ${NAME}_STATUS_BUSY))
            return -1;
        ${NAME}_WRITE(base, ${NAME}_REG_KP, (uint32_t)kp);
        ${NAME}_WRITE(base, ${NAME}_REG_KI, (uint32_t)ki);
    }""")

_ANNEAL = Template("""
/* Search for spins s that maximise s'Ws + 2b's, with a bias b for each neuron. The other arguments
 * are the registers of those names. Returns 0, after which irq rises at the end; or -1 if busy or
 * without weights. The best spins are then in BEST, and their score in SCORE_LOW and SCORE_HIGH. */
static inline int ${name}_anneal(uintptr_t base, const int32_t *biases, uint32_t gain,
    uint32_t dither, uint32_t cooling, uint32_t tick_limit, uint32_t restarts, uint32_t seed)
{
    uint32_t i;
    if (${NAME}_READ(base, ${NAME}_REG_STATUS) & ${NAME}_STATUS_BUSY)
        return -1;
    for (i = 0; i < ${NAME}_ACTIVE; i++) {
        uint32_t at = ${name}_word(base, ${NAME}_TRIM_WORDS, i);
        ${NAME}_WRITE(base, ${NAME}_REG_TRIM + at, (uint32_t)biases[i]);
    }
${arguments}
    ${NAME}_WRITE(base, ${NAME}_REG_COMMAND, ${NAME}_COMMAND_START);
    return ${NAME}_READ(base, ${NAME}_REG_STATUS) & ${NAME}_STATUS_REFUSED ? -1 : 0;
}
""")


def c_header(core: Blueprint, name: str, settings: Settings, hidden: Hidden | None = None) -> str:
    """C99 that is also C++. Macros begin with the name in capitals, functions with the name."""
    prefix, constants = name.upper(), core.identification()
    return _HEADER.substitute(
        NAME=prefix,
        constants="\n".join(f"#define {prefix}_{k.upper()} {v}u" for k, v in constants.items()),
        registers=register_macros(core.registers(), prefix),
        driver="" if core.build == "filter" else _driver(core, name, settings, hidden),
    )


def _for_any_weights(design: Design, settings: Settings) -> Program:
    """The program for the largest weights, which every other matrix fits within."""
    shape = design.neurons, design.neurons
    weights: Weights = np.broadcast_to(design.weight_limit, shape)
    if design.wired:
        from scipy import sparse

        # Its upload checks the sums, so one wire stands for any.
        weights = sparse.csr_array(([design.weight_limit], ([0], [1])), shape)
    program = plan(weights, np.ones((1, design.neurons)), settings, design)
    if any(values.any() for values in program.trims.values()):
        raise InputError("delays and detuning are preloaded with a network, but none was given")
    return program


def _matrix_upload(design: Design, names: dict[str, str], gains: str) -> str:
    mask = hex((1 << design.weight_bits) - 1)
    return _MATRIX_UPLOAD.substitute(names, limit=design.weight_limit, mask=mask, gains=gains)


def _driver(core: Blueprint, name: str, settings: Settings, hidden: Hidden | None) -> str:
    design, registers, names = core.design, core.registers(), {"name": name, "NAME": name.upper()}

    def writes(values: dict[str, str]) -> str:
        return "\n".join(
            f"    {name.upper()}_WRITE(base, {name.upper()}_REG_{register.upper()}, {value});"
            for register, value in values.items()
            if registers[register].bits
        )

    if design.has(SQUARE_WAVE):
        program = core.preload or _for_any_weights(design, settings)
        values = program.registers | {"seed": int(program.seeds[0])}
        # This goes with the wires, so an upload sets it. Any of them may bring delays to calibrate.
        values.pop("wire_mode", None)
        if design.delays_wires and settings.correction is None:
            values["mode"] |= Mode.CALIBRATED
        runner = recall_functions(name, program, hidden, settings)
    elif settings == Settings():
        values = {"active": design.neurons, "mode": Mode.PHASE_DOMAIN, "pace": 0}
        values["state_word"] = TRIM_WORDS["bias"]
        arguments = ("gain", "dither", "cooling", "tick_limit", "restarts", "seed")
        runner = _ANNEAL.substitute(names, arguments=writes({each: each for each in arguments}))
    else:
        raise InputError("the ising build takes no settings: each anneal is given its own")
    gains = ""
    if design.has(Block.MULTIPLIER):
        exact = exact_gains(settings, design, np.ones((1, 1)))
        if core.preload:
            largest = max(1, int(abs(core.preload.weights).sum(axis=1).max()))
            exact = {gain: values[gain] * largest for gain in ("kp", "ki")}
        numbers = {gain: round(exact[gain] * 2**24) for gain in ("kp", "ki")}
        widths = {f"{gain}_bits": registers[gain].bits for gain in numbers}
        active = f"{name.upper()}_ACTIVE"
        row = (
            ("first[i]", "first[i + 1]")
            if design.wired
            else (f"i * {active}", f"(i + 1) * {active}")
        )
        gains = _GAINS.substitute(names | numbers | widths, first=row[0], end=row[1])
        del values["kp"], values["ki"]
    word = _PAGED_WORD if registers["page"].bits else _WORD
    loader = _DRIVER.substitute(
        names,
        active=values["active"],
        word=word.substitute(names, words=-(-design.neurons // 32)),
        upload=(wires_upload if design.wired else _matrix_upload)(design, names, gains),
        settings=writes({register: f"{int(value)}u" for register, value in values.items()}),
    )
    return loader + runner
