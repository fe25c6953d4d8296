"""The part of the C header that turns a max-cut, QUBO or Ising problem into weights and biases."""

from string import Template

from pllonn.design import Design

_PROBLEM = Template("""
/* The kinds of problem. An answer has a bit x for each node, and s is +1 where x is 1, else -1. */
enum {
    /* Maximise the weight of the edges whose ends differ. `linear` must be NULL. */
    ONN_MAXCUT,
    /* Minimise x'Qx + c'x, where `weights` is Q and `linear` is c. */
    ONN_QUBO,
    /* Maximise s'Ws + 2b's, where `weights` is W and `linear` is b. */
    ONN_ISING
};

/* ${layout}
 * `linear` has a term for each node, or is NULL. */
typedef struct {
    int kind;
    uint32_t nodes;${members}
    const int16_t *weights;
    const int32_t *linear;
} onn_problem;
${entries}
/* What entry k, of row i, and its mirror image give the core's symmetric W, before scaling. */
static inline int32_t onn_coupling_(const onn_problem *problem, uint32_t i, uint32_t k)
{
    int32_t own = problem->weights[k], other;
    if (onn_column_(problem, i, k) == i)
        return 0;
    other = problem->weights[onn_mirror_(problem, i, k)];
    if (problem->kind == ONN_MAXCUT)
        return own ? -own : -other;
    return problem->kind == ONN_QUBO ? -own - other : own + other;
}

static inline int64_t onn_bias_(const onn_problem *problem, uint32_t i)
{
    int64_t bias = problem->linear ? 2 * (int64_t)problem->linear[i] : 0;
    uint32_t k, end = onn_row_(problem, i + 1);
    if (problem->kind != ONN_QUBO)
        return bias;
    for (k = onn_row_(problem, i); k < end; k++)
        bias += problem->weights[k] + problem->weights[onn_mirror_(problem, i, k)];
    return -bias;
}

static inline int onn_check_problem_(const onn_problem *problem)
{
    uint32_t i, k, end, cuts = problem->kind == ONN_MAXCUT;
    if (problem->nodes > ONN_NEURONS)
        return ONN_ERROR_TOO_LARGE;
    if (problem->kind < ONN_MAXCUT || problem->kind > ONN_ISING || problem->nodes < 2
            || (cuts && problem->linear))
        return ONN_ERROR_INVALID;${check_lists}
    for (i = 0; cuts && i < problem->nodes; i++)
        for (k = onn_row_(problem, i), end = onn_row_(problem, i + 1); k < end; k++) {
            int16_t own = problem->weights[k], other = problem->weights[onn_mirror_(problem, i, k)];
            if (own && other && own != other)
                return ONN_ERROR_INVALID;
        }
    return 0;
}

/* What an answer is worth, by the problem's own numbers: its cut, x'Qx + c'x, or s'Ws + 2b's. */
static inline int64_t onn_value(const onn_problem *problem, const uint32_t *answer)
{
    int64_t value = 0;
    uint32_t i, j, k, end, mine, its;
    for (i = 0; i < problem->nodes; i++) {
        int64_t linear = problem->linear ? problem->linear[i] : 0;
        mine = answer[i / 32] >> i % 32 & 1;
        value += problem->kind == ONN_QUBO ? (mine ? linear : 0) : (mine ? 2 : -2) * linear;
        for (k = onn_row_(problem, i), end = onn_row_(problem, i + 1); k < end; k++) {
            j = onn_column_(problem, i, k);
            its = answer[j / 32] >> j % 32 & 1;
            if (problem->kind == ONN_ISING)
                value += mine == its ? problem->weights[k] : -problem->weights[k];
            else if (problem->kind == ONN_QUBO && mine && its)
                value += problem->weights[k];
            else if (problem->kind == ONN_MAXCUT && mine && !its)
                value -= onn_coupling_(problem, i, k);
        }
    }
    return value;
}

/* A problem whose terms the core gets times `times` / `over`, rounded. */
typedef struct {
    const onn_problem *problem;
    uint64_t times, over;
} onn_scaled_;

static inline int32_t onn_scale_(const onn_scaled_ *scaled, int64_t term)
{
    uint64_t size = (uint64_t)(term < 0 ? -term : term);
    if (size && scaled->times != scaled->over)
        size = (size * scaled->times + scaled->over / 2) / scaled->over;
    return term < 0 ? -(int32_t)size : (int32_t)size;
}

static inline int32_t onn_scaled_weight_(const void *data, uint32_t i, uint32_t k)
{
    const onn_scaled_ *scaled = (const onn_scaled_ *)data;
    return onn_scale_(scaled, onn_coupling_(scaled->problem, i, k));
}

static inline uint64_t onn_gcd_(uint64_t unit, uint64_t size)
{
    while (size && unit != 1) {
        uint64_t rest = unit % size;
        unit = size;
        size = rest;
    }
    return unit;
}

/* Choose the least whole numbers that are exact and return 0 or, if the core cannot hold those,
 * the largest that it can and return 1. It refuses if the sums are so narrow that the heaviest
 * weight would be under ${fewest_steps}. */
static inline int onn_fit_(onn_scaled_ *scaled, const onn_problem *problem)
{
    uint64_t unit = 0, reach = 0, sum, room = ${room}u;
    uint32_t heaviest = 0, most_terms = 0, terms, size, i, k, end;
    for (i = 0; i < problem->nodes; i++) {
        int64_t bias = onn_bias_(problem, i);
        unit = onn_gcd_(unit, sum = (uint64_t)(bias < 0 ? -bias : bias));
        for (terms = 1, k = onn_row_(problem, i), end = onn_row_(problem, i + 1); k < end; k++)
            if ((size = onn_size_(onn_coupling_(problem, i, k))) != 0) {
                unit = onn_gcd_(unit, size);
                heaviest = size > heaviest ? size : heaviest;
                sum += size;
                terms++;
            }
        reach = sum > reach ? sum : reach;
        most_terms = terms > most_terms ? terms : most_terms;
    }
    scaled->problem = problem;
    scaled->times = 1;
    scaled->over = unit = unit ? unit : 1;
    if (heaviest / unit <= ONN_WEIGHT_LIMIT && reach / unit <= ONN_SUM_LIMIT)
        return 0;
    /* Rounding adds at most a half to each term of a sum. */
    room = room > most_terms / 2 ? room - most_terms / 2 : 0;
    scaled->times = ONN_WEIGHT_LIMIT;
    scaled->over = heaviest;
    if (heaviest && reach * ONN_WEIGHT_LIMIT <= room * heaviest)
        return 1;
    scaled->times = room;
    scaled->over = reach;
    return heaviest && heaviest * room < ${fewest_steps} * reach ? ONN_ERROR_TOO_LARGE : 1;
}
""")

_MATRIX = {
    "layout": "`weights` is a matrix of `nodes` rows of `nodes` entries. An edge of a max-cut may\n"
    " * stand in one triangle, or equally in both.",
    "members": "",
    "entries": """
static inline uint32_t onn_row_(const onn_problem *problem, uint32_t i)
{
    return i * problem->nodes;
}

static inline uint32_t onn_column_(const onn_problem *problem, uint32_t i, uint32_t k)
{
    return k - i * problem->nodes;
}

static inline uint32_t onn_mirror_(const onn_problem *problem, uint32_t i, uint32_t k)
{
    return onn_column_(problem, i, k) * problem->nodes + i;
}
""",
    "check_lists": "",
}

_WIRES = {
    "layout": "A CSR matrix: row i is entries first[i] up to first[i + 1] - 1, whose columns, in\n"
    " * `sources`, must rise. Where it has entry (i, j) it must have (j, i), though that may be 0.",
    "members": "\n    const uint32_t *first;\n    const uint16_t *sources;",
    "entries": """
static inline uint32_t onn_row_(const onn_problem *problem, uint32_t i)
{
    return problem->first[i];
}

static inline uint32_t onn_column_(const onn_problem *problem, uint32_t i, uint32_t k)
{
    (void)i;
    return problem->sources[k];
}

/* The first entry of the row of k's column whose own column is not below i. */
static inline uint32_t onn_mirror_(const onn_problem *problem, uint32_t i, uint32_t k)
{
    uint32_t j = problem->sources[k], low = problem->first[j], high = problem->first[j + 1];
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (problem->sources[middle] < i)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
""",
    "check_lists": """
    for (i = 0; i < problem->nodes; i++)
        if (problem->first[i + 1] < problem->first[i])
            return ONN_ERROR_INVALID;
    for (i = 0; i < problem->nodes; i++)
        for (k = problem->first[i]; k < problem->first[i + 1]; k++) {
            uint32_t j = problem->sources[k], mirror;
            if (j >= problem->nodes || (k > problem->first[i] && j <= problem->sources[k - 1]))
                return ONN_ERROR_INVALID;
            mirror = onn_mirror_(problem, i, k);
            if (mirror == problem->first[j + 1] || problem->sources[mirror] != i)
                return ONN_ERROR_INVALID;
        }""",
}
# Coarser weights than these are another problem.
_FEWEST_STEPS = 7
# Terms have up to 34 bits, and their products with this must fit in 64.
_MOST_ROOM = 2**29


def problem_functions(design: Design) -> str:
    return _PROBLEM.substitute(
        _WIRES if design.wired else _MATRIX,
        room=min(design.sum_limit, _MOST_ROOM),
        fewest_steps=min(design.weight_limit, _FEWEST_STEPS),
    )
