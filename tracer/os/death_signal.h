/* tracer/os/death_signal.h: has the kernel send a thread SIGTRAP if the tracer dies. */
#pragma once

#include <sys/types.h>

/* Zeroed, it is aimed at nobody. */
struct death_signal {
	int pipe[2];
	pid_t tid;
};

/* At one thread at a time, or at none if the ID is 0. The signal's code is SI_SIGIO. */
void death_signal_aim(struct death_signal *death, pid_t tid);
void death_signal_deinit(struct death_signal *death);

/* Each further thread of the tracer calls this first, and has no descriptors afterwards. */
void death_signal_prepare_thread(void);
