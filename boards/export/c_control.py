"""The part of the C header that every job needs: errors, waits, trims and settings."""

from collections.abc import Mapping
from string import Template

import numpy as np

from pllonn.boards.cores import Blueprint
from pllonn.boards.export.c_text import defines, numbers
from pllonn.design import SCORING, Design
from pllonn.hdl.synapses import array_kind
from pllonn.state import TRIM_WORDS, trim_fields
from pllonn.types import Integers

# They count down from -1.
ERRORS = {
    "INVALID": "An argument is out of range or malformed.",
    "BUSY": "A run is going.",
    "NO_WEIGHTS": "The core holds no weights.",
    "TIMEOUT": "The run did not end in time.",
    "ABSENT": "No network core answers at this address.",
    "MISMATCH": "The core is not the one that this header was exported with.",
    "TOO_LARGE": "The core has too few neurons or wires, or its sums are too narrow.",
    "DAMAGED": "An upload did not arrive whole, so the core now holds no weights.",
    "NO_RUN": "There is no such run to finish: none was started, or the core was reset.",
    "UNLOCKED": "A classifier did not lock, so it has no class to give.",
}
# As in the Python driver: ticks' worth of time that a run may spend on anything but its ticks.
_SPARE_TICKS = 64

_WAITS = Template("""
/* A function that fails returns one of these, all of which are negative. */
${errors}

/* Neurons in use, which is the side of a weight matrix; the largest weight; and the most that the
 * sizes of a neuron's weights and bias may add up to. */
${limits}

/* Returns 0 if the core at `base` is the one that this header was exported with. It only reads. */
static inline int onn_identify(uintptr_t base)
{
    if (ONN_READ(base, ONN_REG_IDENTITY) != ONN_IDENTITY)
        return ONN_ERROR_ABSENT;
    if (${differences})
        return ONN_ERROR_MISMATCH;
    return 0;
}

/* Returns 0 if the core is there and idle. It only reads, and never waits. */
static inline int onn_poll(uintptr_t base)
{
    uint32_t status = ONN_READ(base, ONN_REG_STATUS);
    if (ONN_READ(base, ONN_REG_IDENTITY) != ONN_IDENTITY)
        return ONN_ERROR_ABSENT;
    return status & ONN_STATUS_BUSY ? ONN_ERROR_BUSY : 0;
}

/* Poll until the core is idle, at most `retries` times after the first. After ONN_ERROR_TIMEOUT the
 * run goes on: wait again, or call onn_stop. */
static inline int onn_wait(uintptr_t base, uint64_t retries)
{
    int error;
    while ((error = onn_poll(base)) == ONN_ERROR_BUSY)
        if (retries-- == 0)
            return ONN_ERROR_TIMEOUT;
    return error;
}

/* More polls than fit in the slowest run of this many ticks. One takes over four of the core's
 * clocks on any bus, so this needs no timer. An earlier pace may still have 2^16 clocks to go. */
static inline uint64_t onn_patience_(uintptr_t base, uint32_t ticks)
{
    uint32_t clocks = ${slowest_tick}u + (ONN_READ(base, ONN_REG_PACE) & 0xFFFFu);
    return (((uint64_t)ticks + ${spare_ticks}u) * clocks + 0x10000u) / 4;
}

/* Lower irq. The read keeps a buffered write from arriving after an interrupt handler has left. */
static inline void onn_acknowledge(uintptr_t base)
{
    ONN_WRITE(base, ONN_REG_COMMAND, ONN_COMMAND_ACKNOWLEDGE);
    (void)ONN_READ(base, ONN_REG_STATUS);
}

/* Halt any run, and leave irq low. A run that it halts raises irq for a moment. */
static inline int onn_stop(uintptr_t base)
{
    int error = onn_poll(base);
    if (error == ONN_ERROR_BUSY) {
        ONN_WRITE(base, ONN_REG_COMMAND, ONN_COMMAND_STOP);
        error = onn_wait(base, onn_patience_(base, 1));
    }
    if (!error)
        onn_acknowledge(base);
    return error;
}

static inline int onn_launch_(uintptr_t base)
{
    uint32_t status;
    ONN_WRITE(base, ONN_REG_COMMAND, ONN_COMMAND_START);
    status = ONN_READ(base, ONN_REG_STATUS);
    if (!(status & ONN_STATUS_LOADED))
        return ONN_ERROR_NO_WEIGHTS;
    return status & ONN_STATUS_REFUSED ? ONN_ERROR_BUSY : 0;
}

/* Wait for as long as the registers allow a run to last, and lower irq. `domain` is what its mode
 * must have of PHASE_DOMAIN. A run that outlasts its time is told to stop. */
static inline int onn_collect_(uintptr_t base, uint32_t domain)
{
    uint64_t patience = onn_patience_(base, ONN_READ(base, ONN_REG_TICK_LIMIT));
    uint32_t restarts = ${restarts};
    int error;
    do
        error = onn_wait(base, patience);
    while (error == ONN_ERROR_TIMEOUT && restarts-- > 1);
    if (error == ONN_ERROR_TIMEOUT)
        onn_stop(base);
    if (error)
        return error;
    onn_acknowledge(base);
    if (!ONN_READ(base, ONN_REG_CLOCKS)
            || (ONN_READ(base, ONN_REG_MODE) & ONN_MODE_PHASE_DOMAIN) != domain)
        return ONN_ERROR_NO_RUN;
    return 0;
}
""")

_WORD = """
/* The offset of word i in a window that is `size` words long. */
static inline uint32_t onn_word(uintptr_t base, uint32_t size, uint32_t i)
{
    (void)base, (void)size;
    return 4 * i;
}
"""

_PAGED_WORD = Template("""
/* A probe is longer than its window, which shows one page of it. */
#undef ONN_PROBE_WORDS
#define ONN_PROBE_WORDS ${words}u

/* The offset of word i in a window that is `size` words long. Call it for i = 0, 1, 2, ... in turn,
 * just before each access: it turns the pages. */
static inline uint32_t onn_word(uintptr_t base, uint32_t size, uint32_t i)
{
    if (i % size == 0)
        ONN_WRITE(base, ONN_REG_PAGE, i / size);
    return 4 * (i % size);
}
""")

_TRIMS = Template("""
/* The trims that this core has. */
${names}

static inline void onn_write_trim_(uintptr_t base, uint32_t neuron, int32_t value)
{
    uint32_t at = onn_word(base, ONN_TRIM_WORDS, neuron);
    ONN_WRITE(base, ONN_REG_TRIM + at, (uint32_t)value);
}

/* Set one trim of the first `neurons` neurons. NULL stands for zeros. */
static inline int onn_set_trim(uintptr_t base, uint32_t trim, const int32_t *values,
    uint32_t neurons)
{
    int32_t lowest, highest;
    uint32_t i;
    int error;
    switch (trim) {
${ranges}
    default: return ONN_ERROR_INVALID;
    }
    if (neurons > ONN_NEURONS)
        return ONN_ERROR_TOO_LARGE;
    for (i = 0; values && i < neurons; i++)
        if (values[i] < lowest || values[i] > highest)
            return ONN_ERROR_INVALID;
    if ((error = onn_poll(base)) != 0)
        return error;
    ONN_WRITE(base, ONN_REG_STATE_WORD, trim);
    for (i = 0; i < neurons; i++)
        onn_write_trim_(base, i, values ? values[i] : 0);
    return 0;
}
""")

_CONFIGURE = Template("""
static inline void onn_write_settings_(uintptr_t base)
{
${settings}
}

/* Check that this is the right core, halt any run, leave irq low, and apply the settings that the
 * core was exported with. It writes nothing to any other core. */
static inline int onn_configure(uintptr_t base)
{
${tables}    int error = onn_identify(base);
    if (!error)
        error = onn_stop(base);
${trims}    if (!error)
        onn_write_settings_(base);
    return error;
}
""")


def control_functions(
    core: Blueprint, settings: Mapping[str, int], trims: Mapping[str, Integers]
) -> str:
    """``onn_configure`` writes these registers and trims."""
    design, registers = core.design, core.registers()
    limits = {"weight_limit": design.weight_limit, "sum_limit": design.sum_limit}
    waits = _WAITS.substitute(
        errors="\n".join(
            f"#define ONN_ERROR_{name} ({-number}) /* {meaning} */"
            for number, (name, meaning) in enumerate(ERRORS.items(), 1)
        ),
        limits=defines({"active": settings["active"]} | limits),
        differences="\n            || ".join(
            f"ONN_READ(base, ONN_REG_{name}) != ONN_{name}"
            for name in map(str.upper, core.identification())
            if name != "IDENTITY"
        ),
        slowest_tick=array_kind(design).slowest_tick(),
        spare_ticks=design.tap_depth + design.lag + _SPARE_TICKS,
        restarts="ONN_READ(base, ONN_REG_RESTARTS) & 0xFFFFu" if design.has(SCORING) else "1",
    )
    paged = _PAGED_WORD.substitute(words=-(-design.neurons // 32))
    writes = "\n".join(
        f"    ONN_WRITE(base, ONN_REG_{name.upper()}, {int(value)}u);"
        for name, value in settings.items()
        if registers[name].bits
    )
    return (
        waits
        + (paged if registers["page"].bits else _WORD)
        + _trim_functions(design)
        + _CONFIGURE.substitute(trim_statements(trims), settings=writes)
    )


def trim_statements(trims: Mapping[str, Integers]) -> dict[str, str]:
    """The ``tables`` that hold these trims, and the statements, ``trims``, that set them."""
    tables, statements = "", ""
    for name, values in trims.items():
        table = name if np.any(values) else "0"
        if table == name:
            tables += f"    static const int32_t {name}[ONN_ACTIVE] = {numbers(values, 4)};\n"
        call = f"onn_set_trim(base, ONN_TRIM_{name.upper()}, {table}, ONN_ACTIVE)"
        statements += f"    if (!error)\n        error = {call};\n"
    return {"tables": tables, "trims": statements}


def _trim_functions(design: Design) -> str:
    ranges = []
    for name, field in (fields := trim_fields(design)).items():
        highest = (1 << field.bits - field.signed) - 1
        lowest = -highest - (name != "bias") if field.signed else 0
        if name in ("delay", "feedback"):
            highest = design.tap_depth - 1
        ranges.append(
            f"    case ONN_TRIM_{name.upper()}: lowest = {lowest}, highest = {highest}; break;"
        )
    names = defines({f"trim_{name}": TRIM_WORDS[name] for name in fields})
    return _TRIMS.substitute(names=names, ranges="\n".join(ranges)) if fields else ""
