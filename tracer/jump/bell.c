/*
 * One thread cannot wait for children and for a futex at once, and a target may have no right to
 * send the tracer a signal. So a small thread waits for the futex. It touches nothing of the
 * tracer's but one flag and the timer.
 */
#include "tracer/jump/bell.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tracer/core.h"
#include "tracer/jump/engine.h"

struct bell {
	struct tracer *tracer;
	uint32_t *word;
	pthread_t listener;
	bool is_closing;
};

static void *listen_for_rings(void *context)
{
	/* The target could undo the ring that ends this thread. */
	static const struct timespec longest_wait = { .tv_sec = 1 };
	struct bell *bell = context;

	for (uint32_t heard = 0; !__atomic_load_n(&bell->is_closing, __ATOMIC_SEQ_CST);) {
		syscall(SYS_futex, bell->word, FUTEX_WAIT, heard, &longest_wait);

		uint32_t rings = __atomic_load_n(bell->word, __ATOMIC_SEQ_CST);
		if (rings != heard) {
			__atomic_store_n(&bell->tracer->jumps->bell_has_rung, true,
					 __ATOMIC_SEQ_CST);
			timers_wake(&bell->tracer->timers);
		}
		heard = rings;
	}
	return NULL;
}

struct bell *bell_create(struct tracer *tracer, uint32_t *word)
{
	struct bell *bell = xcalloc(1, sizeof *bell);
	sigset_t all, before;

	bell->tracer = tracer;
	bell->word = word;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);

	int failure = pthread_create(&bell->listener, NULL, listen_for_rings, bell);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!failure)
		return bell;
	free(bell);
	return NULL;
}

void bell_destroy(struct bell *bell)
{
	if (!bell)
		return;
	__atomic_store_n(&bell->is_closing, true, __ATOMIC_SEQ_CST);
	__atomic_add_fetch(bell->word, 1, __ATOMIC_SEQ_CST);
	syscall(SYS_futex, bell->word, FUTEX_WAKE, INT32_MAX);
	pthread_join(bell->listener, NULL);
	free(bell);
}
