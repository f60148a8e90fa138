/*
 * How a thread reaches the tracer: by futexes, never by a signal, which would kill the target if
 * the tracer had just died. Every wait looks at the lifeline now and then, and so ends if the
 * tracer does.
 *
 * Records go through a ring. Three counts of bytes, which only grow, divide it:
 *
 *	taken <= given <= written <= taken + RING_SIZE
 */
#include <linux/futex.h>
#include <sys/syscall.h>

#include "dlang/runtime/bytes.h"
#include "tracer/jump/resident/resident.h"

enum { PATIENCE_NS = 50 * 1000 * 1000 };

static bool tracer_is_alive(const struct shared_slab *slab)
{
	return !(READ_ONCE(slab->anchor.lifeline) & FUTEX_OWNER_DIED);
}

NOT_INLINED bool resident_ask(struct shared_slab *slab, enum request request)
{
	static const struct timespec patience = { .tv_nsec = PATIENCE_NS };

	__atomic_store_n(&slab->request, request, __ATOMIC_SEQ_CST);
	__atomic_add_fetch(&slab->commons->bell, 1, __ATOMIC_SEQ_CST);
	jump_system_call(SYS_futex, (uintptr_t)&slab->commons->bell, FUTEX_WAKE, 1, 0, 0);
	while (__atomic_load_n(&slab->request, __ATOMIC_ACQUIRE) != REQUEST_NONE) {
		if (!tracer_is_alive(slab))
			return false;
		jump_system_call(SYS_futex, (uintptr_t)&slab->request, FUTEX_WAIT, request,
				 (uintptr_t)&patience, 0);
	}
	return true;
}

NOT_INLINED void resident_wait_for_deltas(struct shared_slab *slab)
{
	do {
		resident_release_deltas(slab);
		while (READ_ONCE(slab->wants_deltas) && tracer_is_alive(slab))
			jump_system_call(SYS_sched_yield, 0, 0, 0, 0, 0);
	} while (!resident_try_deltas(slab) && tracer_is_alive(slab));
}

/* The copy is the thread's own, so that no global changes under a firing. */
void resident_copy_globals(struct shared_slab *slab)
{
	const struct commons *commons = slab->commons;
	uint64_t *copy = (uint64_t *)slab->areas[AREA_GLOBALS].bytes;

	do {
		slab->globals_version =
			__atomic_load_n(&commons->version, __ATOMIC_ACQUIRE) & ~1ULL;
		for (size_t i = 0; i < slab->program->global_words; i++)
			copy[i] = __atomic_load_n(&commons->globals[i], __ATOMIC_ACQUIRE);
	} while (READ_ONCE(commons->version) != slab->globals_version && tracer_is_alive(slab));
}

static struct shared_slab *slab_of(struct machine *machine)
{
	return CONTAINER_OF(machine, struct shared_slab, machine);
}

static bool ask_for_room(struct shared_slab *slab, enum request request)
{
	resident_release_deltas(slab);

	bool is_granted = resident_ask(slab, request);
	resident_claim_deltas(slab);
	return is_granted;
}

static bool make_room(struct shared_slab *slab, size_t size)
{
	for (;;) {
		uint64_t taken = __atomic_load_n(&slab->records_taken, __ATOMIC_ACQUIRE);

		if (slab->records_written + size - taken <= RING_SIZE)
			return true;
		if (taken == slab->records_given)
			resident_give_records(slab); /* this firing fills the ring by itself */
		if (!ask_for_room(slab, REQUEST_ROOM_FOR_RECORDS))
			return false;
	}
}

static void emit(struct machine *machine, const void *record, size_t size)
{
	struct shared_slab *slab = slab_of(machine);
	size_t start = slab->records_written % RING_SIZE;
	size_t before_end = LESSER(size, RING_SIZE - start);

	if (!make_room(slab, size))
		return;
	bytes_move(slab->ring + start, record, before_end);
	bytes_move(slab->ring, (const uint8_t *)record + before_end, size - before_end);
	slab->records_written += size;
}

static void drain_deltas(struct machine *machine)
{
	ask_for_room(slab_of(machine), REQUEST_ROOM_FOR_DELTAS);
}

const struct machine_operations resident_machine_operations = {
	.emit = emit,
	.drain_deltas = drain_deltas,
};
