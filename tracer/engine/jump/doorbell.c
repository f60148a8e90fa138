/*
 * One thread cannot wait for children and for a futex at once, and a target may have no right to
 * send the tracer a signal. So a small thread waits for the futex. It touches nothing of the
 * tracer's but one flag and the timer.
 */
#include "tracer/engine/jump/doorbell.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tracer/engine/jump/internal.h"
#include "tracer/os/death_signal.h"
#include "tracer/os/helper_thread.h"
#include "tracer/os/timers.h"
#include "tracer/probe/probes.h"
#include "tracer/task/tasks.h"

struct doorbell {
	struct engines *engines;
	uint32_t *word;
	pthread_t listener;
	bool is_closing;
};

static void *listen_for_rings(void *context)
{
	/* The target could undo the ring that ends this thread. */
	static const struct timespec longest_wait = { .tv_sec = 1 };
	struct doorbell *doorbell = context;

	death_signal_prepare_thread();
	for (uint32_t heard = 0; !__atomic_load_n(&doorbell->is_closing, __ATOMIC_SEQ_CST);) {
		syscall(SYS_futex, doorbell->word, FUTEX_WAIT, heard, &longest_wait);

		uint32_t rings = __atomic_load_n(doorbell->word, __ATOMIC_SEQ_CST);
		if (rings != heard) {
			__atomic_store_n(&doorbell->engines->doorbell_has_rung, true,
					 __ATOMIC_SEQ_CST);
			timers_wake(&doorbell->engines->probes->tasks->timers);
		}
		heard = rings;
	}
	return NULL;
}

struct doorbell *doorbell_create(struct engines *engines, uint32_t *word)
{
	struct doorbell *doorbell = xcalloc(1, sizeof *doorbell);

	doorbell->engines = engines;
	doorbell->word = word;
	if (helper_thread_start(&doorbell->listener, listen_for_rings, doorbell))
		return doorbell;
	free(doorbell);
	return NULL;
}

void doorbell_destroy(struct doorbell *doorbell)
{
	if (!doorbell)
		return;
	__atomic_store_n(&doorbell->is_closing, true, __ATOMIC_SEQ_CST);
	__atomic_add_fetch(doorbell->word, 1, __ATOMIC_SEQ_CST);
	syscall(SYS_futex, doorbell->word, FUTEX_WAKE, INT32_MAX);
	pthread_join(doorbell->listener, NULL);
	free(doorbell);
}
