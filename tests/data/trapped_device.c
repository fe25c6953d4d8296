/* Makes the mapping of a file act as a device, on x86-64 Linux. Each instruction that touches it
 * faults, is single-stepped, and is reported with its exact address. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { STEP_FLAG = 0x100, WRITE_FAULT = 2, POISON = 0xA5, MARGIN = 64 };
enum { LOAD, STORE, WIDE_STORE };

static uint32_t (*device)(uint32_t offset, uint32_t kind, uint32_t word);
static unsigned char *start, *at;
static size_t size;
static int storing;
static struct sigaction old_fault, old_step;

static size_t margin(void)
{
    size_t left = start + size - at;
    return left < MARGIN ? left : MARGIN;
}

static void on_fault(int number, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    at = info->si_addr;
    if (at < start || at >= start + size) {
        sigaction(number, &old_fault, 0);
        return;
    }
    mprotect(start, size, PROT_READ | PROT_WRITE);
    memset(at, POISON, margin());
    if (!(storing = registers[REG_ERR] & WRITE_FAULT))
        *(uint32_t *)at = device(at - start, LOAD, 0);
    registers[REG_EFL] |= STEP_FLAG;
}

static void on_step(int number, siginfo_t *info, void *context)
{
    uint32_t kind = STORE;
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~STEP_FLAG;
    for (size_t i = 4; i < margin(); i++)
        if (at[i] != POISON)
            kind = WIDE_STORE;
    if (storing)
        device(at - start, kind, *(uint32_t *)at);
    mprotect(start, size, PROT_NONE);
}

void trap(void *mapping, size_t length, uint32_t (*given)(uint32_t, uint32_t, uint32_t))
{
    struct sigaction action = {.sa_flags = SA_SIGINFO, .sa_sigaction = on_fault};
    start = mapping, size = length, device = given;
    sigaction(SIGSEGV, &action, &old_fault);
    action.sa_sigaction = on_step;
    sigaction(SIGTRAP, &action, &old_step);
    mprotect(start, size, PROT_NONE);
}

void release(void)
{
    sigaction(SIGSEGV, &old_fault, 0);
    sigaction(SIGTRAP, &old_step, 0);
}
