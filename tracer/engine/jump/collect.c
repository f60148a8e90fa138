/*
 * Taking in what running threads have put in their buffers: records, which are output, and deltas,
 * which are additions to aggregations.
 *
 * Records are taken before the tracer fires anything for their thread, which keeps that thread's in
 * order. Deltas are taken before aggregations are read. All is copied or checked first, and a
 * thread buffer that makes no sense ends the jumps of its process.
 */
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/notice.h"
#include "dlang/runtime/bytes.h"
#include "dlang/runtime/table.h"
#include "dlang/session_shared.h"
#include "tracer/engine/jump/internal.h"
#include "tracer/engine/jump/thread_buffer.h"
#include "tracer/os/task_stat.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/tail_calls.h"
#include "tracer/task/process.h"
#include "tracer/task/thread.h"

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

/* The records are only queued; session_play() prints them. */
void collect_records(struct thread_buffer *buffer)
{
	uint64_t given = __atomic_load_n(&buffer->shared->records_given, __ATOMIC_ACQUIRE);
	size_t size = LESSER(given - buffer->records_taken, RING_SIZE);
	size_t start = buffer->records_taken % RING_SIZE;
	size_t before_end = LESSER(size, RING_SIZE - start);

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
