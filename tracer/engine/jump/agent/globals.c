/*
 * The agent's side of the lock on the global variables. See ../globals.c for the tracer's.
 *
 * A thread may be stopped or killed while it holds the lock, so no other waits for it blindly: it
 * bails out if the tracer recalls it, has died, or keeps the lock for itself.
 */
#include <sys/syscall.h>

#include "dlang/runtime/table.h"
#include "tracer/engine/jump/agent/agent.h"

enum { SPINS = 2000, MOST_SLEEPS_FOR_TRACER = 4, LONGEST_SLEEP_NS = 20 * 1000 * 1000 };

static bool try_lock(struct globals_page *page, uint32_t tid)
{
	union globals_lock unlocked = { 0 }, ours = { .holder = tid };

	return __atomic_compare_exchange_n(&page->lock.both, &unlocked.both, ours.both, false,
					   __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

static bool spin_for_lock(struct globals_page *page, uint32_t tid)
{
	for (int i = 0; i < SPINS; i++)
		if (!READ_ONCE(page->lock.both) && try_lock(page, tid))
			return true;
	return false;
}

/* Whoever is woken cannot tell if others still sleep, and so says that they do. */
static NOT_INLINED bool wait_for_lock(struct shared_thread_buffer *buffer,
				      struct globals_page *page)
{
	static const struct timespec longest = { .tv_nsec = LONGEST_SLEEP_NS };
	unsigned sleeps_for_tracer = 0;

	if (spin_for_lock(page, buffer->tid))
		return true;
	for (;;) {
		uint32_t turn = __atomic_load_n(&page->turn, __ATOMIC_SEQ_CST);

		__atomic_store_n(&page->has_sleepers, true, __ATOMIC_SEQ_CST);
		if (spin_for_lock(page, buffer->tid))
			return true;
		sleeps_for_tracer += READ_ONCE(page->lock.is_wanted) != 0;
		if (READ_ONCE(buffer->anchor.is_recalled) || !agent_has_tracer(buffer) ||
		    sleeps_for_tracer > MOST_SLEEPS_FOR_TRACER)
			return false;
		jump_system_call(SYS_futex, (uintptr_t)&page->turn, FUTEX_WAIT, turn,
				 (uintptr_t)&longest, 0);
	}
}

static NOT_INLINED void wake_sleeper(struct globals_page *page)
{
	page->has_sleepers = false;
	__atomic_add_fetch(&page->turn, 1, __ATOMIC_SEQ_CST);
	jump_system_call(SYS_futex, (uintptr_t)&page->turn, FUTEX_WAKE, 1, 0, 0);
}

/*
 * A fence would double the cost of the lock. Without it a sleeper may be missed, but not for
 * long.
 */
void agent_release_globals(struct shared_thread_buffer *buffer)
{
	struct globals_page *page = buffer->program->globals_page;

	__atomic_store_n(&page->lock.holder, 0, __ATOMIC_RELEASE);
	if (READ_ONCE(page->has_sleepers))
		wake_sleeper(page);
}

static bool lock(struct shared_thread_buffer *buffer, struct globals_page *page)
{
	return try_lock(page, buffer->tid) || wait_for_lock(buffer, page);
}

static NOT_INLINED bool copy_words(struct shared_thread_buffer *buffer, struct globals_page *page)
{
	if (!lock(buffer, page))
		return false;
	bytes_move(buffer->areas[AREA_GLOBALS].bytes, buffer->true_globals.bytes,
		   buffer->program->global_words * WORD);
	buffer->globals_version = page->version;
	agent_release_globals(buffer);
	return true;
}

bool agent_take_globals(struct shared_thread_buffer *buffer, struct plan_needs needs)
{
	struct globals_page *page = buffer->program->globals_page;
	struct area **globals = &buffer->machine.areas[AREA_GLOBALS];

	if (!page)
		return false;
	if (!needs.locks_globals) {
		*globals = &buffer->areas[AREA_GLOBALS];
		return buffer->globals_version == READ_ONCE(page->version) ||
		       copy_words(buffer, page);
	}
	if (!lock(buffer, page))
		return false;

	/* The firing before may have called exit(). */
	if (!READ_ONCE(buffer->fires) ||
	    (needs.uses_global_elements && table_is_crowded(&buffer->areas[AREA_GLOBAL_ELEMENTS])))
		return false;
	*globals = &buffer->true_globals;
	if (needs.changes_copied_words)
		page->version++;
	return true;
}
