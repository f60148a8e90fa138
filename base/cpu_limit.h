/* base/cpu_limit.h: running a library's code on input that may keep it from ever returning. */
#pragma once

#include "base/common.h"

/* The first run takes it over. */
#define CPU_LIMIT_SIGNAL (SIGRTMAX - 1)

/*
 * False if the job was abandoned, after about 50 ms of CPU time. It is left at any instruction, so
 * it must hold no lock and no memory by then. For the main thread only.
 */
bool cpu_limit_run(void (*job)(void *context), void *context);

/* For a job that can tell sooner. */
_Noreturn void cpu_limit_abandon(void);
