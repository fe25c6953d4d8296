"""The part of a C header that uploads lists of wires."""

from string import Template

from pllonn.design import Design
from pllonn.hdl.synapses.wires.lists import row_words, wire_fields
from pllonn.state import TRIM_WORDS

_UPLOAD = Template("""
/* Load lists of wires, laid out like a CSR matrix: those into neuron i are first[i] up to
 * first[i + 1] - 1. ${delays_text}
 * Returns 0, or -1 if the core is busy or cannot hold them; its old wires then stay. */
static inline int ${name}_upload(uintptr_t base, const uint32_t *first, const uint16_t *sources,
    const int16_t *weights${delays_argument})
{
    enum { LANES = ${lanes}, COLUMNS = ${columns}, WORDS = ${words} };
    uint32_t taken[LANES] = {0}, neuron[LANES], next[LANES], rows = 0, sum, i, j, status;
    if (${NAME}_READ(base, ${NAME}_REG_STATUS) & ${NAME}_STATUS_BUSY)
        return -1;
    for (i = 0; i < ${NAME}_ACTIVE; i++) {
        uint64_t sizes = 0;
        if (first[i + 1] < first[i])
            return -1;
        for (j = first[i]; j < first[i + 1]; j++) {
            int size = weights[j] < 0 ? -weights[j] : weights[j];
            sizes += (uint64_t)size;
            if (sources[j] >= ${NAME}_ACTIVE || size > ${limit} || sizes > ${sum_limit}u${too_late})
                return -1;
        }
        taken[i % LANES] += j > first[i] ? (j - first[i] + COLUMNS - 1) / COLUMNS : 1;
        rows = taken[i % LANES] > rows ? taken[i % LANES] : rows;
    }
    if (rows > ${most_rows}u)
        return -1;${gains}${modes}
    ${NAME}_WRITE(base, ${NAME}_REG_COMMAND, ${NAME}_COMMAND_UPLOAD);
    ${NAME}_WRITE(base, ${NAME}_REG_WEIGHTS, rows * LANES * WORDS);
    sum = rows * LANES * WORDS;
    for (i = 0; i < LANES; i++) {
        neuron[i] = i;
        next[i] = 0;
    }
    for (i = 0; i < rows * LANES; i++) {
        uint32_t lane = i % LANES, words[WORDS] = {0}, wire = 0, end = 0, bit = 0, k;
        if (neuron[lane] < ${NAME}_ACTIVE) {
            wire = first[neuron[lane]] + next[lane];
            end = first[neuron[lane] + 1];
        }
        for (j = 0; j < COLUMNS; j++, wire++) {
            uint64_t packed = 0;
            if (wire < end)
                packed = sources[wire] | (uint64_t)(weights[wire] & ${mask}) << ${source}${delay};
            for (k = 0; k < ${wire_bits}; k++, bit++)
                words[bit / 32] |= (uint32_t)(packed >> k & 1) << bit % 32;
        }
        next[lane] += COLUMNS;
        if (wire >= end) {
            words[bit / 32] |= (uint32_t)1 << bit % 32;
            neuron[lane] += LANES;
            next[lane] = 0;
        }
        for (j = 0; j < WORDS; j++) {
            ${NAME}_WRITE(base, ${NAME}_REG_WEIGHTS, words[j]);
            sum += words[j];
        }
    }
    ${NAME}_WRITE(base, ${NAME}_REG_COMMIT, sum);
    status = ${NAME}_READ(base, ${NAME}_REG_STATUS);
    return (status & ${NAME}_STATUS_LOADED) && !(status & ${NAME}_STATUS_REFUSED) ? 0 : -1;
}
""")

_MODES = Template("""
    for (i = 0; i < ${NAME}_ACTIVE; i++) {
        uint32_t trim = ${NAME}_REG_TRIM + ${name}_word(base, ${NAME}_TRIM_WORDS, i);
        ${NAME}_WRITE(base, ${NAME}_REG_STATE_WORD, ${delay}u);
        ${NAME}_WRITE(base, trim, 0u);
        ${NAME}_WRITE(base, ${NAME}_REG_STATE_WORD, ${feedback}u);
        ${NAME}_WRITE(base, trim, 0u);
    }
    ${NAME}_WRITE(base, ${NAME}_REG_WIRE_MODE, delays ? ${NAME}_WIRE_MODE_UNEVEN : 0u);""")


def wires_upload(design: Design, names: dict[str, str], gains: str) -> str:
    """``gains`` is C that runs once the wires have been checked."""
    bits = wire_fields(design)
    timed: dict[str, str] = {
        "delays_text": "Delays are in ticks, and may be NULL. They replace every delay that was\n"
        " * preloaded.",
        "delays_argument": ", const uint16_t *delays",
        "too_late": f"\n                    || (delays && delays[j] >= {design.tap_depth})",
        "delay": f"\n{' ' * 20}| (uint64_t)(delays ? delays[wire] : 0) << "
        f"{bits['source'] + bits['weight']}",
        "modes": _MODES.substitute(names | TRIM_WORDS),
    }
    untimed: dict[str, str] = dict.fromkeys(timed, "")
    return _UPLOAD.substitute(
        names | (timed if design.delays_wires else untimed),
        lanes=design.lanes,
        columns=design.columns,
        words=row_words(design),
        most_rows=design.list_rows,
        limit=design.weight_limit,
        sum_limit=design.sum_limit,
        mask=hex((1 << design.weight_bits) - 1),
        source=bits["source"],
        wire_bits=sum(bits.values()),
        gains=gains,
    )
