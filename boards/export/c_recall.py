"""The part of the C header that recalls: probes, unknown pixels, hidden neurons and classes."""

from string import Template

import numpy as np

from pllonn.program import Program
from pllonn.program.hidden import Hidden
from pllonn.settings import Settings
from pllonn.types import Bits

_RECALL = Template("""
/* A probe or an answer is ${NAME}_PROBE_WORDS words: bit i % 32 of word i / 32 is 1 where pixel i
 * is black. Any neurons past the pixels are hidden, and these functions start and hold them. */
#define ${NAME}_PIXELS ${pixels}u

/* As ${name}_start, but only the pixels whose bit is 1 in `known` are given, and they are held to
 * the end. The others start as they are in the probe, and are filled in. NULL is a whole probe. */
static inline int ${name}_start_partial(uintptr_t base, const uint32_t *probe,
    const uint32_t *known)
{
    static const uint32_t pixels[${NAME}_PROBE_WORDS] = ${pixel_bits};
    static const uint32_t starts[${NAME}_PROBE_WORDS] = ${starts};
    static const uint32_t held[${NAME}_PROBE_WORDS] = ${held};
    uint32_t i, mode;
    if (${NAME}_READ(base, ${NAME}_REG_STATUS) & ${NAME}_STATUS_BUSY)
        return -1;
    for (i = 0; i < ${NAME}_PROBE_WORDS; i++) {
        uint32_t at = ${name}_word(base, ${NAME}_ANSWER_WORDS, i);
        ${NAME}_WRITE(base, ${NAME}_REG_PROBE + at, (probe[i] & pixels[i]) | starts[i]);
        if (${holds})
            ${NAME}_WRITE(base, ${NAME}_REG_HOLD + at,
                known ? (held[i] & ~pixels[i]) | (known[i] & pixels[i]) : held[i]);
    }
    mode = ${NAME}_READ(base, ${NAME}_REG_MODE) & ~${NAME}_MODE_HOLD;
    ${NAME}_WRITE(base, ${NAME}_REG_MODE, ${holds} ? mode | ${NAME}_MODE_HOLD : mode);
    ${NAME}_WRITE(base, ${NAME}_REG_RELEASE, known ? 0u : ${release}u);
    ${NAME}_WRITE(base, ${NAME}_REG_COMMAND, ${NAME}_COMMAND_START);
    return ${NAME}_READ(base, ${NAME}_REG_STATUS) & ${NAME}_STATUS_REFUSED ? -1 : 0;
}

/* Returns 0, after which irq rises when the run ends; or -1 if busy or without weights. */
static inline int ${name}_start(uintptr_t base, const uint32_t *probe)
{
    return ${name}_start_partial(base, probe, 0);
}

/* As ${name}_finish, after ${name}_start_partial. It gives the bits of `neurons` neurons. */
static inline int ${name}_finish_partial(uintptr_t base, const uint32_t *probe,
    const uint32_t *known, uint32_t *answer, uint32_t neurons)
{
    uint32_t status, i, compared = 0, changed = 0, inverted;
    while ((status = ${NAME}_READ(base, ${NAME}_REG_STATUS)) & ${NAME}_STATUS_BUSY) {}
    ${NAME}_WRITE(base, ${NAME}_REG_COMMAND, ${NAME}_COMMAND_ACKNOWLEDGE);
    for (i = 0; i < ${NAME}_PROBE_WORDS; i++) {
        uint32_t at = ${name}_word(base, ${NAME}_ANSWER_WORDS, i);
        answer[i] = ${NAME}_READ(base, ${NAME}_REG_ANSWER + at);
    }
    for (i = 0; i < ${NAME}_PIXELS; i++)
        if (!known || known[i / 32] >> i % 32 & 1) {
            compared++;
            changed += (answer[i / 32] ^ probe[i / 32]) >> i % 32 & 1;
        }
    /* At a tie, the first pixel stays as it was in the probe. */
    inverted = 2 * changed + ((answer[0] ^ probe[0]) & 1) > compared;
    for (i = 0; i < 32 * ${NAME}_PROBE_WORDS; i++) {
        answer[i / 32] ^= inverted << i % 32;
        if (i >= neurons)
            answer[i / 32] &= ~((uint32_t)1 << i % 32);
    }
    return (status & ${NAME}_STATUS_LOCKED) != 0;
}

/* Wait for the run to end, clear irq, and give the pixels in the polarity nearer to the probe.
 * Returns 1 if the network locked, and 0 if not. */
static inline int ${name}_finish(uintptr_t base, const uint32_t *probe, uint32_t *answer)
{
    return ${name}_finish_partial(base, probe, 0, answer, ${NAME}_PIXELS);
}
""")

_CLASSIFY = Template("""
#define ${NAME}_CLASSES ${classes}u

/* In place of ${name}_finish: returns the class whose codeword is nearest the outputs, counting
 * from 0 in the order of the network's names, or -1 if the network did not lock. */
static inline int ${name}_finish_class(uintptr_t base, const uint32_t *probe)
{
    static const uint32_t codewords[${NAME}_CLASSES][${words}] = {
        ${codewords}
    };
    uint32_t answer[${NAME}_PROBE_WORDS], each, i, at, distance, least = ~(uint32_t)0, best = 0;
    if (!${name}_finish_partial(base, probe, 0, answer, ${NAME}_ACTIVE))
        return -1;
    for (each = 0; each < ${NAME}_CLASSES; each++) {
        for (distance = i = 0; i < ${outputs}u; i++) {
            at = ${NAME}_ACTIVE - ${outputs}u + i;
            distance += (answer[at / 32] >> at % 32 ^ codewords[each][i / 32] >> i % 32) & 1;
        }
        if (distance < least) {
            least = distance;
            best = each;
        }
    }
    return (int)best;
}
""")


def recall_functions(name: str, program: Program, hidden: Hidden | None, settings: Settings) -> str:
    active, filling = program.registers["active"], 0 if hidden else program.registers["release"]
    names, pixels = {"name": name, "NAME": name.upper()}, active - len(hidden or ())
    # Weights that allow for their wires hold every neuron until the wires have filled.
    starts, held = np.zeros(active, bool), np.full(active, filling > 0)
    if hidden:
        starts = np.append(np.zeros(pixels, bool), hidden.starts > 0)
        held = np.append(np.ones(pixels, bool), hidden.held)
    release = hidden.release_for(settings) if hidden else None
    text = _RECALL.substitute(
        names,
        pixels=pixels,
        pixel_bits=_words(np.ones(pixels, bool)),
        starts=_words(starts),
        held=_words(held),
        holds="1" if hidden or filling else "known",
        release=round((release or 0) * settings.ticks) or filling,
    )
    if not hidden or hidden.codewords is None:
        return text
    classes, outputs = hidden.codewords.shape
    codewords = ",\n        ".join(_words(codeword > 0) for codeword in hidden.codewords)
    sizes = {"classes": classes, "outputs": outputs, "words": -(-outputs // 32)}
    return text + _CLASSIFY.substitute(names | sizes, codewords=codewords)


def _words(bits: Bits) -> str:
    """An initialiser of 32-bit words."""
    packed = np.packbits(np.pad(bits, (0, -len(bits) % 32)), bitorder="little").view("<u4")
    return "{" + ", ".join(f"{word:#x}u" for word in packed) + "}"
