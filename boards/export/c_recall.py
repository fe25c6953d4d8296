"""The part of the C header that recalls: probes, held and hidden neurons, and classes."""

from string import Template

import numpy as np

from pllonn.boards.export.c_text import bit_words
from pllonn.design import RELEASE_BITS
from pllonn.program import Program
from pllonn.program.hidden import Hidden
from pllonn.settings import Settings

_RECALL = Template("""
/* A probe or an answer is ONN_PROBE_WORDS words: bit i % 32 of word i / 32 is 1 where pixel i is
 * black. Any neurons past the pixels are hidden, and these functions start and hold them. */
#define ONN_PIXELS ${pixels}u

/* As onn_start, but each pixel whose bit is 1 in `held` keeps its phase for `release` ticks or, if
 * that is 0, for the whole run. NULL holds what the network itself needs held. */
static inline int onn_start_held(uintptr_t base, const uint32_t *probe, const uint32_t *held,
    uint32_t release)
{
    static const uint32_t pixels[ONN_PROBE_WORDS] = ${pixel_bits};
    static const uint32_t starts[ONN_PROBE_WORDS] = ${starts};
    static const uint32_t usual[ONN_PROBE_WORDS] = ${held};
    uint32_t i, mode;
    int error = release > ${latest_release}u ? ONN_ERROR_INVALID : onn_poll(base);
    if (error)
        return error;
    /* An anneal has changed the settings. */
    if (ONN_READ(base, ONN_REG_MODE) & ONN_MODE_PHASE_DOMAIN)
        onn_write_settings_(base);
    for (i = 0; i < ONN_PROBE_WORDS; i++) {
        uint32_t at = onn_word(base, ONN_ANSWER_WORDS, i);
        ONN_WRITE(base, ONN_REG_PROBE + at, (probe[i] & pixels[i]) | starts[i]);
        if (${holds})
            ONN_WRITE(base, ONN_REG_HOLD + at,
                held ? (usual[i] & ~pixels[i]) | (held[i] & pixels[i]) : usual[i]);
    }
    mode = ONN_READ(base, ONN_REG_MODE) & ~ONN_MODE_HOLD;
    ONN_WRITE(base, ONN_REG_MODE, ${holds} ? mode | ONN_MODE_HOLD : mode);
    ONN_WRITE(base, ONN_REG_RELEASE, release);
    return onn_launch_(base);
}

/* Begin a recall. Returns 0, after which irq rises when the run ends. */
static inline int onn_start(uintptr_t base, const uint32_t *probe)
{
    return onn_start_held(base, probe, 0, ${release}u);
}

/* As onn_start, but only the pixels whose bit is 1 in `known` are given, and they are held to the
 * end. The others start as they are in the probe, and are filled in. NULL is a whole probe. */
static inline int onn_start_partial(uintptr_t base, const uint32_t *probe, const uint32_t *known)
{
    return known ? onn_start_held(base, probe, known, 0) : onn_start(base, probe);
}

/* As onn_finish, but only the `known` pixels choose the polarity. It gives the bits of `neurons`
 * neurons. Use it after onn_start_partial, or after a hold that lasts for the whole run. */
static inline int onn_finish_partial(uintptr_t base, const uint32_t *probe, const uint32_t *known,
    uint32_t *answer, uint32_t neurons)
{
    uint32_t i, compared = 0, changed = 0, inverted;
    int error = onn_collect_(base, 0);
    if (error)
        return error;
    for (i = 0; i < ONN_PROBE_WORDS; i++) {
        uint32_t at = onn_word(base, ONN_ANSWER_WORDS, i);
        answer[i] = ONN_READ(base, ONN_REG_ANSWER + at);
    }
    for (i = 0; i < ONN_PIXELS; i++)
        if (!known || known[i / 32] >> i % 32 & 1) {
            compared++;
            changed += (answer[i / 32] ^ probe[i / 32]) >> i % 32 & 1;
        }
    /* At a tie, the first pixel stays as it was in the probe. */
    inverted = 2 * changed + ((answer[0] ^ probe[0]) & 1) > compared;
    for (i = 0; i < ONN_PROBE_WORDS; i++) {
        answer[i] ^= 0u - inverted;
        if (neurons / 32 <= i)
            answer[i] &= neurons / 32 < i ? 0 : ((uint32_t)1 << neurons % 32) - 1;
    }
    return (ONN_READ(base, ONN_REG_STATUS) & ONN_STATUS_LOCKED) != 0;
}

/* Wait for the run to end, lower irq, and give the pixels in the polarity nearer to the probe, in
 * another array. Returns 1 if the network locked, 0 if not, or an error. */
static inline int onn_finish(uintptr_t base, const uint32_t *probe, uint32_t *answer)
{
    return onn_finish_partial(base, probe, 0, answer, ONN_PIXELS);
}
""")

_CLASSIFY = Template("""
#define ONN_CLASSES ${classes}u

/* In place of onn_finish: returns the class whose codeword is nearest the outputs, counting from 0
 * in the order of the network's names, or an error. */
static inline int onn_finish_class(uintptr_t base, const uint32_t *probe)
{
    static const uint32_t codewords[ONN_CLASSES][${words}] = {
        ${codewords}
    };
    uint32_t answer[ONN_PROBE_WORDS], each, i, at, distance, least = ~(uint32_t)0, best = 0;
    int locked = onn_finish_partial(base, probe, 0, answer, ONN_ACTIVE);
    if (locked != 1)
        return locked ? locked : ONN_ERROR_UNLOCKED;
    for (each = 0; each < ONN_CLASSES; each++) {
        for (distance = i = 0; i < ${outputs}u; i++) {
            at = ONN_ACTIVE - ${outputs}u + i;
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


def recall_functions(program: Program, hidden: Hidden | None, settings: Settings) -> str:
    active = program.registers["active"]
    pixels = active - len(hidden or ())
    # Weights that allow for their wires hold every neuron until the wires have filled.
    starts, release = np.zeros(active, bool), program.registers["release"]
    held = np.zeros(active, bool) if program.held is None else program.held[0]
    if hidden:
        starts = np.append(np.zeros(pixels, bool), hidden.starts > 0)
        held = np.append(np.ones(pixels, bool), hidden.held)
        release = round((hidden.release_for(settings) or 0) * settings.ticks)
    text = _RECALL.substitute(
        pixels=pixels,
        pixel_bits=bit_words(np.ones(pixels, bool)),
        starts=bit_words(starts),
        held=bit_words(held),
        holds="1" if held.any() else "held",
        release=release,
        latest_release=2**RELEASE_BITS - 1,
    )
    if not hidden or hidden.codewords is None:
        return text
    classes, outputs = hidden.codewords.shape
    codewords = ",\n        ".join(bit_words(codeword > 0) for codeword in hidden.codewords)
    sizes = {"classes": classes, "outputs": outputs, "words": -(-outputs // 32)}
    return text + _CLASSIFY.substitute(sizes, codewords=codewords)
