"""The C header of an export: its register map and, for a network core, a small driver."""

from string import Template

import numpy as np

from pllonn.boards.cores import CoreSource, registers_of
from pllonn.boards.export.register_text import register_macros
from pllonn.design import Design
from pllonn.errors import InputError
from pllonn.orthogonal import registers as filter_map
from pllonn.orthogonal.design import FilterDesign
from pllonn.program import Program, plan
from pllonn.registers import identification
from pllonn.settings import Settings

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
/* Neurons in use: the side of a weight matrix, and the bits of a probe. */
#define ${NAME}_ACTIVE ${active}u

/* Halt any run, and apply the settings that the core was exported with. */
static inline void ${name}_configure(uintptr_t base)
{
    ${NAME}_WRITE(base, ${NAME}_REG_COMMAND, ${NAME}_COMMAND_STOP);
    while (${NAME}_READ(base, ${NAME}_REG_STATUS) & ${NAME}_STATUS_BUSY) {}
${settings}
}

/* Load weights[i * ${NAME}_ACTIVE + j], from neuron j to neuron i.
 * Returns 0, or -1 if a weight is beyond +/-${limit} or the core is busy. */
static inline int ${name}_upload(uintptr_t base, const int16_t *weights)
{
    uint32_t sum = 0, i, j, status;
    for (i = 0; i < ${NAME}_ACTIVE * ${NAME}_ACTIVE; i++)
        if (weights[i] < -${limit} || weights[i] > ${limit})
            return -1;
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

/* Start from ${NAME}_PROBE_WORDS words: bit i % 32 of word i / 32 is 1 where pixel i is black.
 * Returns 0, after which irq rises when the run ends; or -1 if busy or without weights. */
static inline int ${name}_start(uintptr_t base, const uint32_t *probe)
{
    uint32_t i;
    if (${NAME}_READ(base, ${NAME}_REG_STATUS) & ${NAME}_STATUS_BUSY)
        return -1;
    for (i = 0; i < ${NAME}_PROBE_WORDS; i++)
        ${NAME}_WRITE(base, ${NAME}_REG_PROBE + 4 * i, probe[i]);
    ${NAME}_WRITE(base, ${NAME}_REG_COMMAND, ${NAME}_COMMAND_START);
    return ${NAME}_READ(base, ${NAME}_REG_STATUS) & ${NAME}_STATUS_REFUSED ? -1 : 0;
}

/* Wait for the run to end, clear irq, and give the answer, packed like the probe and in the
 * polarity nearer to it. Returns 1 if the network locked, and 0 if not. */
static inline int ${name}_finish(uintptr_t base, const uint32_t *probe, uint32_t *answer)
{
    uint32_t status, i, changed = 0, inverted;
    while ((status = ${NAME}_READ(base, ${NAME}_REG_STATUS)) & ${NAME}_STATUS_BUSY) {}
    ${NAME}_WRITE(base, ${NAME}_REG_COMMAND, ${NAME}_COMMAND_ACKNOWLEDGE);
    for (i = 0; i < ${NAME}_PROBE_WORDS; i++)
        answer[i] = ${NAME}_READ(base, ${NAME}_REG_ANSWER + 4 * i);
    for (i = 0; i < ${NAME}_ACTIVE; i++)
        changed += (answer[i / 32] ^ probe[i / 32]) >> i % 32 & 1;
    /* At a tie, the first pixel stays as it was in the probe. */
    inverted = 2 * changed + ((answer[0] ^ probe[0]) & 1) > ${NAME}_ACTIVE;
    for (i = 0; i < 32 * ${NAME}_PROBE_WORDS; i++) {
        answer[i / 32] ^= inverted << i % 32;
        if (i >= ${NAME}_ACTIVE)
            answer[i / 32] &= ~((uint32_t)1 << i % 32);
    }
    return (status & ${NAME}_STATUS_LOCKED) != 0;
}
""")


def c_header(source: CoreSource, name: str, settings: Settings) -> str:
    """C99 that is also C++. Macros begin with the name in capitals, functions with the name."""
    prefix = name.upper()
    if isinstance(source, FilterDesign):
        constants, driver = filter_map.identification(source), ""
    else:
        program = source if isinstance(source, Program) else _for_any_weights(source, settings)
        constants, driver = identification(program.design), _driver(program, name)
    return _HEADER.substitute(
        NAME=prefix,
        constants="\n".join(f"#define {prefix}_{k.upper()} {v}u" for k, v in constants.items()),
        registers=register_macros(registers_of(source), prefix),
        driver=driver,
    )


def _for_any_weights(design: Design, settings: Settings) -> Program:
    """The program for the largest weights, which bound the multiplier's gain."""
    weights = np.broadcast_to(design.weight_limit, (design.neurons, design.neurons))
    program = plan(weights, np.ones((1, design.neurons)), settings, design)
    if any(values.any() for values in program.trims.values()):
        raise InputError("delays and detuning are preloaded with a network, but none was given")
    return program


def _driver(program: Program, name: str) -> str:
    design, prefix, registers = program.design, name.upper(), registers_of(program)
    values = program.registers | {"seed": int(program.seeds[0])}
    return _DRIVER.substitute(
        name=name,
        NAME=prefix,
        active=values["active"],
        limit=design.weight_limit,
        mask=hex((1 << design.weight_bits) - 1),
        settings="\n".join(
            f"    {prefix}_WRITE(base, {prefix}_REG_{register.upper()}, {int(value)}u);"
            for register, value in values.items()
            if registers[register].bits
        ),
    )
