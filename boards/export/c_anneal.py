"""The part of the C header that runs the annealer."""

from string import Template

from pllonn.boards.export.c_problems import problem_functions
from pllonn.boards.export.c_schedule import schedule_functions
from pllonn.design import GAIN_BITS, NEURON_STRIDE, OFFSET_BITS, RATE_BITS, SCORE_LAG, Design

_ANNEAL = Template("""
/* Load a problem in place of any weights, and choose a schedule for it. After an error, that is
 * one which will not start. */
static inline int onn_upload_problem(uintptr_t base, const onn_problem *problem,
    onn_schedule *schedule)
{
    onn_scaled_ scaled;
    uint32_t i;
    int error = onn_check_problem_(problem);
    schedule->nodes = schedule->gain = schedule->first_pull = schedule->last_pull = 0;
    schedule->periods = schedule->restarts = schedule->seed = 0;
    schedule->rounded = 0;
    if (error || (error = onn_fit_(&scaled, problem)) < 0)
        return error;
    schedule->rounded = error;
    onn_choose_(schedule, &scaled);
    error = onn_send_(base, problem->nodes, onn_scaled_weight_, &scaled${lists});
    if (error)
        return error;
    schedule->nodes = problem->nodes;
    ONN_WRITE(base, ONN_REG_STATE_WORD, ONN_TRIM_BIAS);
    for (i = 0; i < problem->nodes; i++)
        onn_write_trim_(base, i, onn_scale_(&scaled, onn_bias_(problem, i)));
    return 0;
}

/* Begin to anneal the problem that is loaded. Returns 0, after which irq rises at the end. */
static inline int onn_start_anneal(uintptr_t base, const onn_schedule *schedule)
{
    uint32_t fall = (schedule->first_pull - schedule->last_pull) << ${rate_bits};
    uint32_t seed = schedule->seed + ${stride}u;
    int error;
    if (schedule->nodes < 2 || schedule->nodes > ONN_NEURONS || schedule->gain >> ${gain_bits}
            || schedule->first_pull >> ${pull_bits} || schedule->last_pull > schedule->first_pull
            || schedule->periods < 1 || schedule->periods > 0xFFFFFFFFu - ${score_lag}
            || schedule->restarts < 1 || schedule->restarts > 0xFFFFu)
        return ONN_ERROR_INVALID;
    if ((error = onn_poll(base)) != 0)
        return error;
    /* The first phases come straight from the seed's bits, so mix them, as MurmurHash3 does. */
    seed = (seed ^ seed >> 16) * 0x85EBCA6Bu;
    seed = (seed ^ seed >> 13) * 0xC2B2AE35u;
    ONN_WRITE(base, ONN_REG_SEED, seed ^ seed >> 16);
    ONN_WRITE(base, ONN_REG_ACTIVE, schedule->nodes);
    ONN_WRITE(base, ONN_REG_MODE, ONN_MODE_PHASE_DOMAIN);
    ONN_WRITE(base, ONN_REG_GAIN, schedule->gain);
    ONN_WRITE(base, ONN_REG_DITHER, schedule->first_pull << ${rate_bits});
    ONN_WRITE(base, ONN_REG_COOLING, fall / schedule->periods);
    ONN_WRITE(base, ONN_REG_TICK_LIMIT, schedule->periods + ${score_lag});
    ONN_WRITE(base, ONN_REG_RESTARTS, schedule->restarts);
#ifdef ONN_REG_REDRAW
    ONN_WRITE(base, ONN_REG_REDRAW, 0u);
#endif
    return onn_launch_(base);
}

/* Wait for the anneals to end, lower irq, and give the best answer in (nodes + 31) / 32 words: bit
 * i % 32 of word i / 32 is node i's. `value` gets its onn_value, unless it is NULL. */
static inline int onn_finish_anneal(uintptr_t base, const onn_problem *problem, uint32_t *answer,
    int64_t *value)
{
    uint32_t i;
    int error = onn_collect_(base, ONN_MODE_PHASE_DOMAIN);
    if (error)
        return error;
    if (ONN_READ(base, ONN_REG_ACTIVE) != problem->nodes)
        return ONN_ERROR_NO_RUN;
    for (i = 0; 32 * i < problem->nodes; i++) {
        uint32_t at = onn_word(base, ONN_BEST_WORDS, i);
        answer[i] = ONN_READ(base, ONN_REG_BEST + at);
    }
    if (problem->nodes % 32)
        answer[i - 1] &= ((uint32_t)1 << problem->nodes % 32) - 1;
    if (value)
        *value = onn_value(problem, answer);
    return 0;
}

/* Upload a problem, anneal it on the schedule that is chosen for it, and give the best answer. */
static inline int onn_solve(uintptr_t base, const onn_problem *problem, uint32_t seed,
    uint32_t *answer, int64_t *value)
{
    onn_schedule schedule;
    int error = onn_upload_problem(base, problem, &schedule);
    schedule.seed = seed;
    if (!error)
        error = onn_start_anneal(base, &schedule);
    return error ? error : onn_finish_anneal(base, problem, answer, value);
}
""")


def anneal_functions(design: Design) -> str:
    runs = _ANNEAL.substitute(
        lists=",\n        problem->first, problem->sources, 0" if design.wired else "",
        stride=hex(NEURON_STRIDE),
        rate_bits=RATE_BITS,
        gain_bits=GAIN_BITS,
        pull_bits=OFFSET_BITS,
        score_lag=SCORE_LAG,
    )
    return problem_functions(design) + schedule_functions(design) + runs
