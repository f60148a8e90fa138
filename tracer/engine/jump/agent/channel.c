/*
 * How a thread reaches the tracer: by futexes, never by a signal, which would kill the target if
 * the tracer had just died. Every wait checks the liveness futex now and then, so it ends too.
 *
 * Records go through a ring. Three counts of bytes, which only grow, divide it:
 *
 *	taken <= given <= written <= taken + RING_SIZE
 */
#include <linux/futex.h>
#include <sys/syscall.h>

#include "dlang/runtime/bytes.h"
#include "tracer/engine/jump/agent/agent.h"

enum { PATIENCE_NS = 50 * 1000 * 1000 };

static bool tracer_is_alive(const struct shared_thread_buffer *buffer)
{
	return !(READ_ONCE(buffer->anchor.liveness) & FUTEX_OWNER_DIED);
}

NOT_INLINED bool agent_ask(struct shared_thread_buffer *buffer, enum request request)
{
	static const struct timespec patience = { .tv_nsec = PATIENCE_NS };

	__atomic_store_n(&buffer->request, request, __ATOMIC_SEQ_CST);
	__atomic_add_fetch(&buffer->space_page->doorbell, 1, __ATOMIC_SEQ_CST);
	jump_system_call(SYS_futex, (uintptr_t)&buffer->space_page->doorbell, FUTEX_WAKE, 1, 0, 0);
	while (__atomic_load_n(&buffer->request, __ATOMIC_ACQUIRE) != REQUEST_NONE) {
		if (!tracer_is_alive(buffer))
			return false;
		jump_system_call(SYS_futex, (uintptr_t)&buffer->request, FUTEX_WAIT, request,
				 (uintptr_t)&patience, 0);
	}
	return true;
}

NOT_INLINED void agent_wait_for_deltas(struct shared_thread_buffer *buffer)
{
	do {
		agent_release_deltas(buffer);
		while (READ_ONCE(buffer->wants_deltas) && tracer_is_alive(buffer))
			jump_system_call(SYS_sched_yield, 0, 0, 0, 0, 0);
	} while (!agent_try_deltas(buffer) && tracer_is_alive(buffer));
}

/* The copy is the thread's own, so that no global changes under a firing. */
void agent_copy_globals(struct shared_thread_buffer *buffer)
{
	const struct space_page *space_page = buffer->space_page;
	uint64_t *copy = (uint64_t *)buffer->areas[AREA_GLOBALS].bytes;

	do {
		buffer->globals_version =
			__atomic_load_n(&space_page->version, __ATOMIC_ACQUIRE) & ~1ULL;
		for (size_t i = 0; i < buffer->program->global_words; i++)
			copy[i] = __atomic_load_n(&space_page->globals[i], __ATOMIC_ACQUIRE);
	} while (READ_ONCE(space_page->version) != buffer->globals_version &&
		 tracer_is_alive(buffer));
}

static struct shared_thread_buffer *thread_buffer_of(struct machine *machine)
{
	return CONTAINER_OF(machine, struct shared_thread_buffer, machine);
}

static bool ask_for_room(struct shared_thread_buffer *buffer, enum request request)
{
	agent_release_deltas(buffer);

	bool is_granted = agent_ask(buffer, request);
	agent_claim_deltas(buffer);
	return is_granted;
}

static bool make_room(struct shared_thread_buffer *buffer, size_t size)
{
	for (;;) {
		uint64_t taken = __atomic_load_n(&buffer->records_taken, __ATOMIC_ACQUIRE);

		if (buffer->records_written + size - taken <= RING_SIZE)
			return true;
		if (taken == buffer->records_given)
			agent_give_records(buffer); /* this firing fills the ring by itself */
		if (!ask_for_room(buffer, REQUEST_ROOM_FOR_RECORDS))
			return false;
	}
}

static void emit(struct machine *machine, const void *record, size_t size)
{
	struct shared_thread_buffer *buffer = thread_buffer_of(machine);
	size_t start = buffer->records_written % RING_SIZE;
	size_t before_end = LESSER(size, RING_SIZE - start);

	if (!make_room(buffer, size))
		return;
	bytes_move(buffer->ring + start, record, before_end);
	bytes_move(buffer->ring, (const uint8_t *)record + before_end, size - before_end);
	buffer->records_written += size;
}

static void drain_deltas(struct machine *machine)
{
	ask_for_room(thread_buffer_of(machine), REQUEST_ROOM_FOR_DELTAS);
}

const struct machine_operations agent_machine_operations = {
	.emit = emit,
	.drain_deltas = drain_deltas,
};
