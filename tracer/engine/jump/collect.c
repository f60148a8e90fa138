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
#include "dlang/store/storage.h"
#include "tracer/engine/jump/counters.h"
#include "tracer/engine/jump/internal.h"
#include "tracer/engine/jump/stack_keys.h"
#include "tracer/engine/jump/stack_misses.h"
#include "tracer/engine/jump/thread_buffer.h"
#include "tracer/os/task_stat.h"
#include "tracer/probe/probes.h"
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

struct collected {
	struct thread_buffer *buffer;
	struct record_header *record;
	int32_t number; /* counted back from the newest */
	size_t position;
};

struct collection {
	VECTOR_FIELDS(struct collected);
	VECTOR(void *) copies;
	bool is_numbered;
	uint32_t end; /* the first number that has to wait */
};

/* Gives how many bytes it has dealt with. */
static size_t add_records(struct collection *collection, struct thread_buffer *buffer,
			  uint8_t *bytes, size_t size)
{
	size_t done = 0;

	while (done < size) {
		struct record_header *record = (struct record_header *)(bytes + done);

		if (size - done < sizeof *record || record->size < sizeof *record ||
		    record->size > size - done || record->size % WORD != 0) {
			collect_report_damage(buffer);
			return size;
		}

		int32_t number = collection->is_numbered
					 ? (int32_t)(record->position - collection->end)
					 : -1;
		if (number >= 0)
			break;
		vector_push(collection, { buffer, record, number, collection->count });
		done += record->size;
	}
	return done;
}

uint8_t *collect_copy_ring(struct thread_buffer *buffer, size_t *size)
{
	uint64_t given = __atomic_load_n(&buffer->shared->records_given, __ATOMIC_ACQUIRE);

	*size = LESSER(given - buffer->records_taken, RING_SIZE);
	if (*size == 0)
		return NULL;
	buffer->records_taken = given - *size;

	size_t start = buffer->records_taken % RING_SIZE;
	size_t before_end = LESSER(*size, RING_SIZE - start);
	uint8_t *copy = xmalloc(*size);

	memcpy(copy, buffer->ring + start, before_end);
	memcpy(copy + before_end, buffer->ring, *size - before_end);
	return copy;
}

void collect_free_ring(struct thread_buffer *buffer, size_t size)
{
	buffer->records_taken += size;
	__atomic_store_n(&buffer->shared->records_taken, buffer->records_taken, __ATOMIC_RELEASE);
}

static void add_ring(struct collection *collection, struct thread_buffer *buffer)
{
	size_t size;
	uint8_t *copy = collect_copy_ring(buffer, &size);

	if (!copy)
		return;
	vector_push(&collection->copies, copy);
	collect_free_ring(buffer, add_records(collection, buffer, copy, size));
}

static int compare_collected(const void *a, const void *b)
{
	const struct collected *first = a, *second = b;

	return COMPARE(first->number, second->number) ?: COMPARE(first->position, second->position);
}

/* Whatever has led to a firing was given before that got its number, and so is found here too. */
static void add_all_rings(struct collection *collection, struct jump_engine *engine)
{
	struct space_page *page = engine->buffers.space_page;

	collection->is_numbered = true;
	collection->end = __atomic_load_n(&page->record_count, __ATOMIC_SEQ_CST);
	VECTOR_EACH(buffer, &engine->buffers)
		if ((*buffer)->thread)
			add_ring(collection, *buffer);
	engine->buffers.records_collected = collection->end;
	vector_sort(collection, compare_collected);
}

/* A thread that is killed may have given records and not counted them. */
static bool has_numbered_records(const struct thread_buffer *buffer)
{
	const struct space_page *page = buffer->engine->buffers.space_page;

	return READ_ONCE(page->record_count) != buffer->engine->buffers.records_collected ||
	       READ_ONCE(buffer->shared->records_given) != buffer->records_taken;
}

/* The records are only queued; session_play() prints them. */
void collect_records(struct thread_buffer *buffer)
{
	struct collection collection = { 0 };

	if (buffer->engine->probes->defers_calls)
		return; /* its ring holds the call log */
	if (!buffer->engine->shares_terminal)
		add_ring(&collection, buffer);
	else if (has_numbered_records(buffer))
		add_all_rings(&collection, buffer->engine);
	VECTOR_EACH(each, &collection)
		if (!session_take_record(probe_thread(each->buffer->thread)->variables,
					 each->record))
			collect_report_damage(each->buffer);
	VECTOR_EACH(copy, &collection.copies)
		free(*copy);
	vector_deinit(&collection.copies);
	vector_deinit(&collection);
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

/* A shortcut that began just before it was asked to wait may still spoil the first try. */
static void collect_counters(struct thread_buffer *buffer, uint64_t patience_ns)
{
	enum { MOST_TRIES = 3 };
	struct budget budget = { UINT64_MAX };
	struct storage table;

	storage_init(&table, &budget);
	for (int tries = 0; tries < MOST_TRIES && await_deltas(buffer, patience_ns); tries++)
		if (counters_take(&buffer->engine->engines->counter_rows,
				  &buffer->areas[AREA_COUNTERS], &buffer->shared->uses_deltas,
				  &table.area))
			break;
	session_take_table(buffer->engine->probes->session, &table.area);
	storage_release(&table);
}

void collect_deltas(struct thread_buffer *buffer, uint64_t patience_ns)
{
	struct area *deltas = &buffer->areas[AREA_DELTAS];

	if (table_is_empty(deltas) && !counters_have_news(&buffer->engine->engines->counter_rows,
							  &buffer->areas[AREA_COUNTERS]))
		return;
	__atomic_store_n(&buffer->shared->wants_deltas, true, __ATOMIC_SEQ_CST);
	if (await_deltas(buffer, patience_ns)) {
		collect_counters(buffer, patience_ns);
		if (!table_is_empty(deltas)) {
			stack_keys_take_table(buffer->engine->probes, deltas);
			thread_buffer_clear_deltas(buffer);
		}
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
	} else if (request == REQUEST_ANSWER) {
		stack_misses_answer(buffer);
	} else if (request == REQUEST_ROOM_FOR_DELTAS) {
		collect_deltas(buffer, 0);
		thread_buffer_enlarge_deltas(buffer);
	} else if (buffer->engine->probes->defers_calls) {
		call_log_take(buffer->engine->engines);
	} else {
		collect_records(buffer);
	}
	__atomic_store_n(word, REQUEST_NONE, __ATOMIC_RELEASE);
	syscall(SYS_futex, word, FUTEX_WAKE, 1);
	return REQUEST_NONE;
}
