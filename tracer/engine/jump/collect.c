/*
 * Taking in what threads have gathered by themselves, while they run.
 *
 * Records are taken before the tracer fires anything for their thread, which keeps that thread's in
 * order. Deltas are taken before aggregations are read. All is copied or checked first, and a
 * thread buffer that makes no sense ends the jumps of its process.
 */
#include <sched.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/notice.h"
#include "dlang/runtime/bytes.h"
#include "dlang/runtime/table.h"
#include "dlang/session_shared.h"
#include "tracer/engine/engine.h"
#include "tracer/engine/jump/internal.h"
#include "tracer/engine/jump/thread_buffer.h"
#include "tracer/engine/state.h"
#include "tracer/os/ptrace.h"
#include "tracer/os/task_stat.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/tail_calls.h"
#include "tracer/task/process.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"

enum { READING_PATIENCE_NS = 500 * NS_PER_MS, CHORE_PATIENCE_NS = 20 * 1000 };

void collect_report_damage(struct thread_buffer *buffer)
{
	notice(buffer->engine->probes->notices,
	       "pid %d has overwritten the memory that it shares with the tracer, so some "
	       "results are lost",
	       buffer->thread->process->pid);
	jump_refuse(buffer->engine, "the process has overwritten a thread buffer");
}

static bool queue_records(struct thread_buffer *buffer, uint8_t *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		struct record_header *record = (struct record_header *)(bytes + done);

		if (size - done < sizeof *record || record->size < sizeof *record ||
		    record->size > size - done || record->size % WORD != 0)
			return false;
		if (record->frame)
			record->frame = tail_calls_frame_at(buffer->thread, record->frame);
		if (!session_take_record(probe_thread(buffer->thread)->variables, record))
			return false;
		done += record->size;
	}
	return true;
}

/* They are only queued. */
void collect_records(struct thread_buffer *buffer)
{
	uint64_t given = __atomic_load_n(&buffer->shared->records_given, __ATOMIC_ACQUIRE);
	size_t size = LESSER(given - buffer->records_taken, RING_SIZE);
	size_t start = buffer->records_taken % RING_SIZE,
	       before_end = LESSER(size, RING_SIZE - start);

	if (size == 0)
		return;

	AUTO_FREE uint8_t *copy = xmalloc(size);
	memcpy(copy, buffer->ring + start, before_end);
	memcpy(copy + before_end, buffer->ring, size - before_end);
	buffer->records_taken = given;
	__atomic_store_n(&buffer->shared->records_taken, given, __ATOMIC_RELEASE);
	if (!queue_records(buffer, copy, size))
		collect_report_damage(buffer);
}

/* A thread that has stopped in the middle of a firing keeps its deltas until the next time. */
static bool await_deltas(const struct thread_buffer *buffer, uint64_t patience_ns)
{
	enum { SHORT_WAIT_NS = 100 * 1000 };
	uint64_t start_ns = clock_now_ns(CLOCK_MONOTONIC);

	while (__atomic_load_n(&buffer->shared->uses_deltas, __ATOMIC_SEQ_CST)) {
		uint64_t waited_ns = clock_now_ns(CLOCK_MONOTONIC) - start_ns;

		if (waited_ns >= patience_ns || !thread_is_running(buffer->thread))
			return false;
		if (waited_ns < SHORT_WAIT_NS)
			continue;
		if (task_stat(buffer->thread->tid, STAT_STATE) == 't')
			return false;
		sched_yield();
	}
	return true;
}

void collect_deltas(struct thread_buffer *buffer, uint64_t patience_ns)
{
	struct area *deltas = &buffer->areas[AREA_DELTAS];

	if (table_is_empty(deltas))
		return;
	__atomic_store_n(&buffer->shared->wants_deltas, true, __ATOMIC_SEQ_CST);
	if (await_deltas(buffer, patience_ns)) {
		session_take_table(buffer->engine->probes->session, deltas);
		thread_buffer_clear_deltas(buffer);
	}
	__atomic_store_n(&buffer->shared->wants_deltas, false, __ATOMIC_SEQ_CST);
}

enum request collect_serve(struct thread_buffer *buffer)
{
	uint32_t *word = &buffer->shared->request;
	uint32_t request = __atomic_load_n(word, __ATOMIC_ACQUIRE);
	struct session *session = buffer->engine->probes->session;

	if (request == REQUEST_NONE || request == REQUEST_BAIL_OUT)
		return request;
	if (!session) {
		buffer->shared->records_taken = buffer->shared->records_given;
	} else if (request == REQUEST_ROOM_FOR_DELTAS) {
		collect_deltas(buffer, 0);
	} else {
		collect_records(buffer);
	}
	__atomic_store_n(word, REQUEST_NONE, __ATOMIC_RELEASE);
	syscall(SYS_futex, word, FUTEX_WAKE, 1);
	return REQUEST_NONE;
}

/* Nothing that these visits do adds or removes a thread. */
static void visit_thread_buffers(struct engines *engines,
				 void (*visit)(struct thread_buffer *buffer))
{
	for (size_t i = 0;
	     engines->liveness.count > 0 && i < engines->probes->tasks->processes.count; i++)
		VECTOR_EACH(thread, &engines->probes->tasks->processes.items[i]->threads)
			if (engine_thread(*thread)->buffer)
				visit(engine_thread(*thread)->buffer);
}

/* A bail-out needs the thread stopped, but no interrupt stop in the program's own code. */
static void answer(struct thread_buffer *buffer)
{
	if (collect_serve(buffer) == REQUEST_BAIL_OUT && thread_is_running(buffer->thread))
		ptrace_interrupt(buffer->thread->tid);
	session_play(buffer->engine->probes->session);
}

static void settle_thread_buffer(struct thread_buffer *buffer)
{
	collect_deltas(buffer, READING_PATIENCE_NS);
}

static void settle(void *context)
{
	visit_thread_buffers(context, settle_thread_buffer);
}

void engines_begin(struct engines *engines)
{
	session_settle_with(engines->probes->session, settle, engines);
	promote_step(engines);
}

void engines_step(struct engines *engines)
{
	if (__atomic_load_n(&engines->doorbell_has_rung, __ATOMIC_RELAXED) &&
	    __atomic_exchange_n(&engines->doorbell_has_rung, false, __ATOMIC_SEQ_CST))
		visit_thread_buffers(engines, answer);
	if (engines->has_work)
		promote_step(engines);
}

static void tend(struct thread_buffer *buffer)
{
	collect_records(buffer);
	collect_deltas(buffer, CHORE_PATIENCE_NS);
	answer(buffer);
}

void engines_do_chores(struct engines *engines)
{
	visit_thread_buffers(engines, tend);
}

void engines_before_firing(struct engines *engines, struct thread *thread)
{
	if (!thread)
		visit_thread_buffers(engines, collect_records);
	else if (engine_thread(thread)->buffer)
		collect_records(engine_thread(thread)->buffer);
}
