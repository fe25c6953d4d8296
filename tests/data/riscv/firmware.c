/* Solves a max-cut, and then recalls a letter. The test writes job.h, and reads what is reported. */
#include "job.h"
#include "onn_network.h"

#define CORE 0x40000000u
#define TEST (*(volatile uint32_t *)0x10000000u)

static void report(const uint32_t *words, uint32_t count)
{
    while (count--)
        TEST = *words++;
}

static void solve(void)
{
    static const onn_problem problem = {ONN_MAXCUT, NODES, edges, 0};
    onn_schedule schedule;
    uint32_t sides = 0;
    int64_t cut = 0;
    TEST = (uint32_t)onn_upload_problem(CORE, &problem, &schedule);
    schedule.restarts = RESTARTS;
    TEST = (uint32_t)onn_start_anneal(CORE, &schedule);
    TEST = (uint32_t)onn_finish_anneal(CORE, &problem, &sides, &cut);
    TEST = sides;
    TEST = (uint32_t)cut;
    TEST = ONN_READ(CORE, ONN_REG_SCORE_LOW);
    TEST = ONN_READ(CORE, ONN_REG_SEED);
    TEST = ONN_READ(CORE, ONN_REG_GAIN);
    TEST = ONN_READ(CORE, ONN_REG_DITHER);
    TEST = ONN_READ(CORE, ONN_REG_COOLING);
    TEST = ONN_READ(CORE, ONN_REG_TICK_LIMIT);
}

static void recall(void)
{
    uint32_t answer[ONN_PROBE_WORDS] = {0};
    TEST = (uint32_t)onn_upload_network(CORE);
    TEST = (uint32_t)onn_start(CORE, smudged);
    while (!TEST) {}
    TEST = (uint32_t)onn_finish(CORE, smudged, answer);
    TEST = TEST;
    TEST = ONN_READ(CORE, ONN_REG_TICKS);
    report(answer, ONN_PROBE_WORDS);
}

/* The processor starts here, with its stack pointer set. */
__attribute__((section(".init"))) void _start(void)
{
    /* A run that is stopped must leave no interrupt. */
    TEST = (uint32_t)onn_start_held(CORE, smudged, smudged, 60000);
    TEST = (uint32_t)onn_poll(CORE);
    TEST = (uint32_t)onn_configure(CORE);
    TEST = TEST;
    solve();
    recall();
    __builtin_trap();
}
