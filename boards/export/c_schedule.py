"""The part of the C header that chooses how to anneal a problem.

It is the rule of ``pllonn.optimise.schedule`` for a small processor: one pass, in integers, with no
memory. Row sums stand for the collective eigenvalue, and heavy edges are not clipped.
"""

import math
import re
from string import Template

from pllonn.design import GAIN_BITS, OFFSET_BITS, Design

# Each LOG(x) becomes a number, in the units of onn_log_.
_SCHEDULE = Template("""
/* How to anneal. onn_upload_problem fills it in, and you may then change any part. */
typedef struct {
    uint32_t nodes;
    /* The register `gain`. */
    uint32_t gain;
    /* The pull falls in a straight line. It is in steps of phase, up to ${most_pull}. */
    uint32_t first_pull, last_pull;
    /* The length of an anneal, and how many the core makes to keep the best: up to 65,535. */
    uint32_t periods, restarts;
    /* Any number. */
    uint32_t seed;
    /* Not a setting: 1 if the core holds the problem only roughly. */
    int rounded;
} onn_schedule;

/* 256 log2(x), nearly. The rule works in these, and so needs neither roots nor fractions. */
static inline int32_t onn_log_(uint64_t x)
{
    int32_t octaves = 8, part;
    if (!x)
        return LOG(2**-64);
    for (; x >= 512; x >>= 1)
        octaves++;
    for (; x < 256; x <<= 1)
        octaves--;
    part = (int32_t)x - 256;
    return 256 * octaves + part + part * (256 - part) / 744;
}

/* Its inverse, rounded, and no more than `most`. */
static inline uint32_t onn_exp_(int32_t level, uint32_t most)
{
    uint32_t part, value;
    if (level < LOG(0.5) || level >= LOG(2**22))
        return level < 0 ? 0 : most;
    part = (uint32_t)(level + 256) % 256;
    value = (256 + part - part * (256 - part) / 744) << (level + 256) / 256;
    return (value = (value + 256) >> 9) < most ? value : most;
}

static inline int32_t onn_larger_(int32_t a, int32_t b) { return a > b ? a : b; }
static inline int32_t onn_smaller_(int32_t a, int32_t b) { return a < b ? a : b; }

/* What the rule must know of a problem. The first five are logs. */
typedef struct {
    /* The sums that a typical node, and the most weakly held, see in a random state. */
    int32_t spread, weakest;
    /* The sum that a node sees when all swing in step, and the heaviest weight. */
    int32_t collective, heaviest;
    /* The heaviest edge, by its share in the sum of its busier end. */
    int32_t pair;
    uint32_t largest_weight, largest_sum, biased, odd;
} onn_survey_;

static inline void onn_take_survey_(onn_survey_ *survey, const onn_scaled_ *scaled)
{
    const onn_problem *problem = scaled->problem;
    uint64_t all_squares = 0, in_step = 0, weakest = 0, busiest = 0, least_rest;
    uint32_t coupled = 0, i, k, end;
    int32_t logs = 0;
    survey->largest_weight = survey->largest_sum = survey->biased = survey->odd = 0;
    for (i = 0; i < problem->nodes; i++) {
        uint32_t bias = onn_size_(onn_scale_(scaled, onn_bias_(problem, i)));
        uint32_t sizes = bias, heaviest = 0, against;
        uint64_t squares = 0, held;
        int32_t sum = 0;
        for (k = onn_row_(problem, i), end = onn_row_(problem, i + 1); k < end; k++) {
            int32_t weight = onn_scaled_weight_(scaled, i, k);
            uint32_t size = onn_size_(weight);
            sum += weight;
            sizes += size;
            squares += size * size;
            heaviest = size > heaviest ? size : heaviest;
        }
        held = squares + (uint64_t)bias * bias;
        if (held && (!weakest || held < weakest))
            weakest = held;
        if (heaviest > survey->largest_weight
                || (heaviest == survey->largest_weight && held > busiest)) {
            survey->largest_weight = heaviest;
            busiest = held;
        }
        if (squares) {
            coupled++;
            logs += onn_log_(squares);
        }
        against = sum < 0 ? onn_size_(sum) >> ${sum_shift} : 0;
        in_step += (uint64_t)against * against;
        all_squares += squares;
        survey->largest_sum = sizes > survey->largest_sum ? sizes : survey->largest_sum;
        survey->biased |= bias != 0;
        survey->odd |= sum % 2 != 0;
    }
    survey->spread = survey->weakest = weakest ? onn_log_(weakest) / 2 : 0;
    survey->collective = survey->pair = survey->heaviest = onn_log_(survey->largest_weight);
    if (!coupled)
        return;
    survey->collective = (onn_log_(in_step) - onn_log_(coupled)) / 2 + 256 * ${sum_shift};
    survey->pair = 2 * survey->heaviest - onn_log_(busiest) / 2;
    /* The spread leaves out the collective mode's share of the squares. */
    in_step = in_step / coupled << 2 * ${sum_shift};
    least_rest = (all_squares + 15) / 16;
    survey->spread = (logs / (int32_t)coupled - onn_log_(all_squares)
        + onn_log_(in_step + least_rest < all_squares ? all_squares - in_step : least_rest)) / 2;
}

/* The first figure serves up to 100 nodes and the second from 800, with a blend between them. */
static inline int32_t onn_blend_(uint32_t nodes, int32_t small, int32_t large)
{
    int32_t way = onn_smaller_(onn_larger_(onn_log_(nodes) - LOG(100), 0), LOG(8));
    return small + (large - small) * way / LOG(8);
}

/* It may also scale the problem up, if the gain's register is too short for small weights. */
static inline void onn_choose_(onn_schedule *schedule, onn_scaled_ *scaled)
{
    uint32_t nodes = scaled->problem->nodes, weight, sum, anneals;
    int32_t force = onn_blend_(nodes, LOG(0.65), LOG(0.38)), gain, first, last, periods, raised = 0;
    onn_survey_ survey;
    onn_take_survey_(&survey, scaled);
    gain = onn_smaller_(force - survey.spread,
        onn_smaller_(LOG(1.5) - survey.collective, LOG(0.6) - survey.heaviest));

    periods = onn_larger_(LOG(100), LOG(1.5) + onn_log_(nodes));
    periods += onn_larger_(0, force - gain - survey.spread - LOG(4)) + (survey.biased ? LOG(4) : 0);
    schedule->periods = onn_exp_(periods, 5000);
    anneals = 300000000 / (nodes * schedule->periods);
    anneals = anneals < 32 * nodes ? anneals : 32 * nodes;
    schedule->restarts = anneals < 16 ? 16 : anneals > 1024 ? 1024 : anneals;

    first = onn_blend_(nodes, LOG(1.95), LOG(2.3)) + survey.spread;
    first = onn_smaller_(onn_larger_(first, LOG(2.5) + survey.pair), first + LOG(3));
    last = onn_blend_(nodes, LOG(0.7), LOG(0.55)) + onn_smaller_(survey.weakest, survey.spread);
    last = survey.biased ? last + LOG(0.6)
        : onn_larger_(last, LOG(1.5) + onn_smaller_(survey.odd ? 0 : LOG(2), survey.spread));

    /* From here on, the gain is in steps of phase. */
    gain += LOG(${half_range});
    for (weight = survey.largest_weight, sum = survey.largest_sum;
            gain - raised >= LOG(2**${gain_room}) && !schedule->rounded
                && weight <= ONN_WEIGHT_LIMIT / 2 && sum <= ONN_SUM_LIMIT / 2;
            weight *= 2, sum *= 2) {
        scaled->times *= 2;
        raised += LOG(2);
    }
    gain = onn_larger_(onn_smaller_(gain - raised, LOG(2**${gain_room})), LOG(2**-${gain_shift}));
    schedule->gain = onn_exp_(gain + LOG(2**${gain_shift}), ${most_gain}u);
    schedule->first_pull = onn_exp_(gain + raised + first, ${most_pull});
    schedule->last_pull = onn_exp_(gain + raised + last, schedule->first_pull);
}
""")
# Row sums are cut to this many bits, so that their squares add up within 64.
_SQUARED_BITS = 24


def schedule_functions(design: Design) -> str:
    text = _SCHEDULE.substitute(
        most_pull=2**OFFSET_BITS - 1,
        most_gain=2**GAIN_BITS - 1,
        half_range=2 ** (OFFSET_BITS - 1),
        gain_shift=design.gain_shift,
        gain_room=GAIN_BITS - design.gain_shift,
        sum_shift=max(0, design.sum_bits - 1 - _SQUARED_BITS),
    )
    return re.sub(r"LOG\((2\*\*)?([-\d.]+)\)", _logarithm, text)


def _logarithm(found: re.Match[str]) -> str:
    power, number = found.groups()
    octaves = float(number) if power else math.log2(float(number))
    return f"({round(256 * octaves)} /* {'2^' * bool(power)}{number} */)"
