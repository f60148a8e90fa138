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
#include "dlang/runtime/record.h"
#include "tracer/engine/jump/agent/agent.h"

enum { PATIENCE_NS = 50 * 1000 * 1000 };

/* An answer comes soon, and waking an idle CPU would take longer than it does. */
static void stay_awake_for_answer(const struct shared_thread_buffer *buffer)
{
	enum { MOST_YIELDS = 400 };

	for (int i = 0; i < MOST_YIELDS && READ_ONCE(buffer->request) != REQUEST_NONE; i++)
		jump_system_call(SYS_sched_yield, 0, 0, 0, 0, 0);
}

NOT_INLINED bool agent_ask(struct shared_thread_buffer *buffer, enum request request)
{
	static const struct timespec patience = { .tv_nsec = PATIENCE_NS };

	__atomic_store_n(&buffer->request, request, __ATOMIC_SEQ_CST);
	if (__atomic_exchange_n(&buffer->space_page->askers[buffer->tid % ASKER_SLOTS], buffer->tid,
				__ATOMIC_SEQ_CST))
		__atomic_store_n(&buffer->space_page->has_other_askers, true, __ATOMIC_SEQ_CST);
	__atomic_add_fetch(&buffer->space_page->doorbell, 1, __ATOMIC_SEQ_CST);
	jump_system_call(SYS_futex, (uintptr_t)&buffer->space_page->doorbell, FUTEX_WAKE, 1, 0, 0);
	if (request == REQUEST_ANSWER)
		stay_awake_for_answer(buffer);
	while (__atomic_load_n(&buffer->request, __ATOMIC_ACQUIRE) != REQUEST_NONE) {
		if (!agent_has_tracer(buffer))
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
		while (READ_ONCE(buffer->wants_deltas) && agent_has_tracer(buffer))
			jump_system_call(SYS_sched_yield, 0, 0, 0, 0, 0);
	} while (!agent_try_deltas(buffer) && agent_has_tracer(buffer));
}

static struct shared_thread_buffer *thread_buffer_of(struct machine *machine)
{
	return CONTAINER_OF(machine, struct shared_thread_buffer, machine);
}

bool agent_ask_in_clause(struct shared_thread_buffer *buffer, enum request request)
{
	agent_release_deltas(buffer);

	bool is_granted = agent_ask(buffer, request);
	agent_claim_deltas(buffer);
	return is_granted;
}

bool agent_make_room(struct shared_thread_buffer *buffer, size_t size)
{
	for (;;) {
		uint64_t taken = __atomic_load_n(&buffer->records_taken, __ATOMIC_ACQUIRE);

		if (buffer->records_written + size - taken <= RING_SIZE)
			return true;
		if (taken == buffer->records_given)
			agent_give_records(buffer); /* this firing fills the ring by itself */
		if (!agent_ask_in_clause(buffer, REQUEST_ROOM_FOR_RECORDS))
			return false;
	}
}

static uint32_t count_record(struct shared_thread_buffer *buffer)
{
	return __atomic_fetch_add(&buffer->space_page->record_count, 1, __ATOMIC_SEQ_CST);
}

/* The records of one firing have one number. */
static uint32_t number_firing(struct shared_thread_buffer *buffer)
{
	if (buffer->records_written == buffer->records_given)
		buffer->firing_number = count_record(buffer);
	return buffer->firing_number;
}

/* The count grows once more, in case the tracer has looked since these got their number. */
void agent_give_records(struct shared_thread_buffer *buffer)
{
	if (buffer->records_given == buffer->records_written)
		return;
	__atomic_store_n(&buffer->records_given, buffer->records_written, __ATOMIC_RELEASE);
	if (buffer->program->numbers_records)
		count_record(buffer);
}

void agent_write_ring(struct shared_thread_buffer *buffer, const void *bytes, size_t size)
{
	size_t start = buffer->records_written % RING_SIZE;
	size_t before_end = LESSER(size, RING_SIZE - start);

	bytes_move(buffer->ring + start, bytes, before_end);
	bytes_move(buffer->ring, (const uint8_t *)bytes + before_end, size - before_end);
	buffer->records_written += size;
}

static void emit(struct machine *machine, void *record, size_t size)
{
	struct shared_thread_buffer *buffer = thread_buffer_of(machine);

	if (size > RING_SIZE || !agent_make_room(buffer, size))
		return;
	if (buffer->program->numbers_records)
		((struct record_header *)record)->position = number_firing(buffer);
	agent_write_ring(buffer, record, size);
}

static void drain_deltas(struct machine *machine)
{
	agent_ask_in_clause(thread_buffer_of(machine), REQUEST_ROOM_FOR_DELTAS);
}

const struct machine_operations agent_machine_operations = {
	.emit = emit,
	.drain_deltas = drain_deltas,
};
