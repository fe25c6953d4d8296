"""The part of the C header that uploads weights: a matrix, or lists of wires."""

from collections.abc import Mapping
from string import Template

from pllonn.design import Design
from pllonn.hdl.synapses.wires.lists import row_words, wire_fields
from pllonn.registers import core_registers

_PACKER = """
/* Gives entry k of a matrix or of its wires, which lies in row i. */
typedef int32_t (*onn_weigher_)(const void *data, uint32_t i, uint32_t k);

static inline int32_t onn_as_given_(const void *weights, uint32_t i, uint32_t k)
{
    (void)i;
    return ((const int16_t *)weights)[k];
}

static inline uint32_t onn_size_(int32_t value)
{
    return value < 0 ? 0u - (uint32_t)value : (uint32_t)value;
}

/* Gathers fields into the words of an upload. */
typedef struct {
    uintptr_t base;
    uint32_t word, bits, sum;
} onn_packer_;

static inline void onn_begin_(onn_packer_ *packer, uintptr_t base)
{
    packer->base = base;
    packer->word = packer->bits = packer->sum = 0;
    ONN_WRITE(base, ONN_REG_COMMAND, ONN_COMMAND_UPLOAD);
}

/* A field has at most 16 bits. */
static inline void onn_put_(onn_packer_ *packer, uint32_t field, uint32_t bits)
{
    field &= ((uint32_t)1 << bits) - 1;
    packer->word |= field << packer->bits;
    if ((packer->bits += bits) >= 32) {
        ONN_WRITE(packer->base, ONN_REG_WEIGHTS, packer->word);
        packer->sum += packer->word;
        packer->bits -= 32;
        packer->word = field >> (bits - packer->bits);
    }
}

static inline void onn_pad_(onn_packer_ *packer)
{
    while (packer->bits)
        onn_put_(packer, 0, 1);
}

static inline int onn_commit_(const onn_packer_ *packer)
{
    uint32_t status;
    ONN_WRITE(packer->base, ONN_REG_COMMIT, packer->sum);
    status = ONN_READ(packer->base, ONN_REG_STATUS);
    if (ONN_READ(packer->base, ONN_REG_IDENTITY) != ONN_IDENTITY)
        return ONN_ERROR_ABSENT;
    if (status & ONN_STATUS_REFUSED)
        return ONN_ERROR_BUSY;
    return status & ONN_STATUS_LOADED ? 0 : ONN_ERROR_DAMAGED;
}

/* Check the weights k = first to end - 1, of row i, and raise `largest` to their sizes' sum. */
static inline int onn_check_row_(onn_weigher_ weight, const void *data, uint32_t i, uint32_t first,
    uint32_t end, uint32_t *largest)
{
    uint32_t sum = 0, size, k;
    for (k = first; k < end; k++) {
        if ((size = onn_size_(weight(data, i, k))) > ONN_WEIGHT_LIMIT)
            return ONN_ERROR_INVALID;
        if ((sum += size) > ONN_SUM_LIMIT)
            return ONN_ERROR_TOO_LARGE;
    }
    *largest = sum > *largest ? sum : *largest;
    return 0;
}
"""

_GAINS = Template("""
/* A multiplier's gains are shares of the largest sum, so each upload sets them. Here they have 24
 * fraction bits, and ties round to even. */
static inline int onn_set_gains_(uintptr_t base, uint32_t largest)
{
    uint64_t kp = ${kp}ull / largest, ki = ${ki}ull / largest;
    kp = (kp + 0x7FFFFF + (kp >> 24 & 1)) >> 24;
    ki = (ki + 0x7FFFFF + (ki >> 24 & 1)) >> 24;
    if (kp >> ${kp_bits} || ki >> ${ki_bits})
        return ONN_ERROR_INVALID;
    ONN_WRITE(base, ONN_REG_KP, (uint32_t)kp);
    ONN_WRITE(base, ONN_REG_KI, (uint32_t)ki);
    return 0;
}
""")
_SET_GAINS = """
    if (!error)
        error = onn_set_gains_(base, largest);"""

_MATRIX = Template("""
static inline int onn_send_(uintptr_t base, uint32_t nodes, onn_weigher_ weight, const void *data)
{
    onn_packer_ packer;
    uint32_t largest = 1, i, j, k;
    int error = onn_poll(base);
    for (i = 0; !error && i < nodes; i++)
        error = onn_check_row_(weight, data, i, i * nodes, (i + 1) * nodes, &largest);${gains}
    if (error)
        return error;
    onn_begin_(&packer, base);
    for (j = 0; j < ONN_NEURONS; j++) {
        for (i = 0, k = j; i < ONN_NEURONS; i++, k += nodes)
            onn_put_(&packer, i < nodes && j < nodes ? (uint32_t)weight(data, i, k) : 0,
                ONN_WEIGHT_BITS);
        onn_pad_(&packer);
    }
    return onn_commit_(&packer);
}

/* Load weights[i * ONN_ACTIVE + j], from neuron j to neuron i. If they are refused, the old ones
 * stay. */
static inline int onn_upload(uintptr_t base, const int16_t *weights)
{
    return onn_send_(base, ONN_ACTIVE, onn_as_given_, weights);
}
""")

_WIRES = Template("""
static inline int onn_send_(uintptr_t base, uint32_t nodes, onn_weigher_ weight, const void *data,
    const uint32_t *first, const uint16_t *sources, const uint16_t *delays)
{
    enum { LANES = ${lanes}, COLUMNS = ${columns}, ROW_WORDS = ${words} };
    /* For each lane: the neuron that it has reached, and how many of its wires have been sent. */
    uint32_t neuron[LANES], sent[LANES], largest = 1, rows = 0, lane, i, k;
    onn_packer_ packer;
    int error = onn_poll(base);
    for (i = 0; !error && i < nodes; i++) {
        if (first[i + 1] < first[i])
            return ONN_ERROR_INVALID;
        for (k = first[i]; k < first[i + 1]; k++)
            if (sources[k] >= nodes || (delays && delays[k] >= ONN_TAP_DEPTH))
                return ONN_ERROR_INVALID;
        error = onn_check_row_(weight, data, i, first[i], first[i + 1], &largest);
    }
    for (lane = 0; !error && lane < LANES; lane++) {
        uint32_t taken = 0;
        /* A lane that has no neuron in the last beat still takes a row for it. */
        for (i = lane; i - lane < nodes; i += LANES) {
            uint32_t count = i < nodes ? first[i + 1] - first[i] : 0;
            taken += count ? (count + COLUMNS - 1) / COLUMNS : 1;
        }
        if ((rows = taken > rows ? taken : rows) > ${most_rows}u)
            return ONN_ERROR_TOO_LARGE;
        neuron[lane] = lane;
        sent[lane] = 0;
    }${gains}${clear_delays}
    if (error)
        return error;${wire_mode}
    onn_begin_(&packer, base);
    onn_put_(&packer, rows * LANES * ROW_WORDS, 16);
    onn_put_(&packer, rows * LANES * ROW_WORDS >> 16, 16);
    for (i = 0; i < rows * LANES; i++) {
        uint32_t wire = 0, end = 0;
        if (neuron[lane = i % LANES] < nodes) {
            wire = first[neuron[lane]] + sent[lane];
            end = first[neuron[lane] + 1];
        }
        for (k = wire; k < wire + COLUMNS; k++) {
            onn_put_(&packer, k < end ? sources[k] : 0u, ${source_bits});
            onn_put_(&packer, k < end ? (uint32_t)weight(data, neuron[lane], k) : 0u,
                ONN_WEIGHT_BITS);
            onn_put_(&packer, k < end && delays ? delays[k] : 0u, ${delay_bits});
        }
        onn_put_(&packer, k >= end, 1);
        onn_pad_(&packer);
        sent[lane] = k >= end ? 0 : sent[lane] + COLUMNS;
        if (k >= end)
            neuron[lane] += LANES;
    }
    return onn_commit_(&packer);
}

/* Load lists of wires, laid out like a CSR matrix: those into neuron i are first[i] up to
 * first[i + 1] - 1. If they are refused, the old ones stay.${delays_text} */
static inline int onn_upload(uintptr_t base, const uint32_t *first, const uint16_t *sources,
    const int16_t *weights${delays_argument})
{
    return onn_send_(base, ONN_ACTIVE, onn_as_given_, weights, first, sources, ${delays});
}
""")

_WITH_DELAYS = {
    "delays_text": "\n * Delays are in ticks, and may be NULL. They replace every earlier delay.",
    "delays_argument": ", const uint16_t *delays",
    "delays": "delays",
    "clear_delays": """
    if (!error)
        error = onn_set_trim(base, ONN_TRIM_DELAY, 0, nodes);
    if (!error)
        error = onn_set_trim(base, ONN_TRIM_FEEDBACK, 0, nodes);""",
    "wire_mode": """
    ONN_WRITE(base, ONN_REG_WIRE_MODE, delays ? ONN_WIRE_MODE_UNEVEN : 0u);""",
}
_WITHOUT_DELAYS = dict.fromkeys(_WITH_DELAYS, "") | {"delays": "0"}


def upload_functions(design: Design, gains: Mapping[str, float]) -> str:
    """``gains`` are a multiplier's ``kp`` and ``ki`` for a largest sum of 1, or else empty."""
    text, set_gains = _PACKER, _SET_GAINS if gains else ""
    if gains:
        widths = {f"{gain}_bits": core_registers(design)[gain].bits for gain in gains}
        text += _GAINS.substitute({k: round(v * 2**24) for k, v in gains.items()} | widths)
    if not design.wired:
        return text + _MATRIX.substitute(gains=set_gains)
    bits = wire_fields(design)
    return text + _WIRES.substitute(
        _WITH_DELAYS if design.delays_wires else _WITHOUT_DELAYS,
        lanes=design.lanes,
        columns=design.columns,
        words=row_words(design),
        most_rows=design.list_rows,
        source_bits=bits["source"],
        delay_bits=bits["delay"],
        gains=set_gains,
    )
