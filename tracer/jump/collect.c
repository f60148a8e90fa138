/*
 * Taking in what threads have gathered by themselves, while they run.
 *
 * Records are taken before the tracer fires anything for their thread, which keeps that thread's in
 * order. Deltas are taken before aggregations are read. All is copied or checked first, and a slab
 * that makes no sense ends the jumps of its process.
 */
#include <sched.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "dlang/runtime/bytes.h"
#include "dlang/runtime/table.h"
#include "dlang/session_shared.h"
#include "tracer/control/process.h"
#include "tracer/control/thread.h"
#include "tracer/core.h"
#include "tracer/jump/engine.h"
#include "tracer/space/tail_calls.h"
#include "tracer/task_stat.h"

enum { READING_PATIENCE_NS = 500 * NS_PER_MS, CHORE_PATIENCE_NS = 20 * 1000 };

void collect_report_damage(struct slab *slab)
{
	tracer_notice(slab->engine->tracer,
		      "pid %d has overwritten the memory that it shares with the tracer, so some "
		      "results are lost",
		      slab->thread->process->pid);
	engine_refuse(slab->engine, "the process has overwritten a slab");
}

static bool queue_records(struct slab *slab, uint8_t *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		struct record_header *record = (struct record_header *)(bytes + done);

		if (size - done < sizeof *record || record->size < sizeof *record ||
		    record->size > size - done || record->size % WORD != 0)
			return false;
		if (record->frame)
			record->frame = tail_calls_frame_at(slab->thread, record->frame);
		if (!session_take_record(slab->thread->variables, record))
			return false;
		done += record->size;
	}
	return true;
}

/* They are only queued. */
void collect_records(struct slab *slab)
{
	uint64_t given = __atomic_load_n(&slab->shared->records_given, __ATOMIC_ACQUIRE);
	size_t size = LESSER(given - slab->records_taken, RING_SIZE);
	size_t start = slab->records_taken % RING_SIZE,
	       before_end = LESSER(size, RING_SIZE - start);

	if (size == 0)
		return;

	AUTO_FREE uint8_t *copy = xmalloc(size);
	memcpy(copy, slab->ring + start, before_end);
	memcpy(copy + before_end, slab->ring, size - before_end);
	slab->records_taken = given;
	__atomic_store_n(&slab->shared->records_taken, given, __ATOMIC_RELEASE);
	if (!queue_records(slab, copy, size))
		collect_report_damage(slab);
}

/* A thread that has stopped in the middle of a firing keeps its deltas until the next time. */
static bool await_deltas(const struct slab *slab, uint64_t patience_ns)
{
	enum { SHORT_WAIT_NS = 100 * 1000 };
	uint64_t start_ns = clock_now_ns(CLOCK_MONOTONIC);

	while (__atomic_load_n(&slab->shared->uses_deltas, __ATOMIC_SEQ_CST)) {
		uint64_t waited_ns = clock_now_ns(CLOCK_MONOTONIC) - start_ns;

		if (waited_ns >= patience_ns || !slab->thread->running)
			return false;
		if (waited_ns < SHORT_WAIT_NS)
			continue;
		if (task_stat(slab->thread->tid, STAT_STATE) == 't')
			return false;
		sched_yield();
	}
	return true;
}

void collect_deltas(struct slab *slab, uint64_t patience_ns)
{
	struct area *deltas = &slab->areas[AREA_DELTAS];

	if (table_is_empty(deltas))
		return;
	__atomic_store_n(&slab->shared->wants_deltas, true, __ATOMIC_SEQ_CST);
	if (await_deltas(slab, patience_ns)) {
		session_take_table(slab->engine->tracer->session, deltas);
		slab_clear_deltas(slab);
	}
	__atomic_store_n(&slab->shared->wants_deltas, false, __ATOMIC_SEQ_CST);
}

enum request collect_serve(struct slab *slab)
{
	uint32_t *word = &slab->shared->request;
	uint32_t request = __atomic_load_n(word, __ATOMIC_ACQUIRE);
	struct session *session = slab->engine->tracer->session;

	if (request == REQUEST_NONE || request == REQUEST_HAND_OVER)
		return request;
	if (!session) {
		slab->shared->records_taken = slab->shared->records_given;
	} else if (request == REQUEST_ROOM_FOR_DELTAS) {
		collect_deltas(slab, 0);
	} else {
		collect_records(slab);
	}
	__atomic_store_n(word, REQUEST_NONE, __ATOMIC_RELEASE);
	syscall(SYS_futex, word, FUTEX_WAKE, 1);
	return REQUEST_NONE;
}

/* Nothing that these visits do adds or removes a thread. */
static void visit_slabs(struct tracer *tracer, void (*visit)(struct slab *slab))
{
	for (size_t i = 0; tracer->jumps->lifelines.count > 0 && i < tracer->processes.count; i++)
		VECTOR_EACH(thread, &tracer->processes.items[i]->threads)
			if ((*thread)->slab)
				visit((*thread)->slab);
}

/* A hand-over needs the thread stopped, but no quiet stop in the program's own code. */
static void answer(struct slab *slab)
{
	if (collect_serve(slab) == REQUEST_HAND_OVER && slab->thread->running)
		ptrace(PTRACE_INTERRUPT, slab->thread->tid, 0, 0);
	session_play(slab->engine->tracer->session);
}

static void settle_slab(struct slab *slab)
{
	collect_deltas(slab, READING_PATIENCE_NS);
}

static void settle(void *context)
{
	visit_slabs(context, settle_slab);
}

void jump_begin(struct tracer *tracer)
{
	session_settle_with(tracer->session, settle, tracer);
	promote_step(tracer);
}

void jump_step(struct tracer *tracer)
{
	struct jumps *jumps = tracer->jumps;

	if (__atomic_load_n(&jumps->bell_has_rung, __ATOMIC_RELAXED) &&
	    __atomic_exchange_n(&jumps->bell_has_rung, false, __ATOMIC_SEQ_CST))
		visit_slabs(tracer, answer);
	if (jumps->has_work)
		promote_step(tracer);
}

static void tend(struct slab *slab)
{
	collect_records(slab);
	collect_deltas(slab, CHORE_PATIENCE_NS);
	answer(slab);
}

void jump_do_chores(struct tracer *tracer)
{
	visit_slabs(tracer, tend);
}

void jump_before_firing(struct tracer *tracer, struct thread *thread)
{
	if (!thread)
		visit_slabs(tracer, collect_records);
	else if (thread->slab)
		collect_records(thread->slab);
}
