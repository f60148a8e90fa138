/* arch/sample.h: a thread's registers, as perf_event_open(2) records them in a sample. */
#pragma once

#include "arch/arch.h"

/* For sample_regs_user. A sample has a word for each bit, in the order of the bits. */
extern const uint64_t sample_register_mask;

/* Those that a sample lacks, such as the thread pointer, keep their values. */
void registers_take_sample(struct registers *registers, const uint64_t *words);

/* Whether a stopped thread is on its way back from a page fault. Not every CPU can tell. */
bool registers_show_fault(const struct registers *registers);
