/* tracer/control/attach.h: taking hold of a process that is already running. */
#pragma once

#include "tracer/control/process.h"

struct error;

/*
 * Seizes every thread, and under -x follow every descendant. All are left parked. Other reports
 * are handled meanwhile, so call it between events, never from one.
 */
struct error *attach_process(struct tracer *tracer, pid_t pid, enum process_role role,
			     struct process **out);

/* Of the processes given with -p, for a follow option that was set after they were attached. */
void attach_descendants(struct tracer *tracer);

/* Why the kernel refused to let us trace a process, and what the user can do about it. */
struct error *attach_explain_refusal(pid_t pid, int errno_value);

/* Fails for a 32-bit program. */
struct error *attach_check_word_size(pid_t tid);

/* The value of kernel.yama.ptrace_scope; 0 if there is no Yama. */
int attach_yama_scope(void);

/* The ptrace options of every thread that we hold. */
unsigned long attach_options(void);
