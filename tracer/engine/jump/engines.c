/* The engines_...() calls of engine.h. They concern the whole run, and traps need none of them. */
#include "dlang/options.h"
#include "dlang/session_shared.h"
#include "tracer/engine/jump/internal.h"
#include "tracer/os/ptrace.h"
#include "tracer/task/process.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"

/* How long to wait for a firing to end: before aggregations are read, and at a routine visit. */
enum { READING_PATIENCE_NS = 500 * NS_PER_MS, CHORE_PATIENCE_NS = 20 * 1000 };

struct engines *engines_create(struct probes *probes)
{
	struct engines *engines = xcalloc(1, sizeof *engines);

	engines->probes = probes;
	engines->cpu_refusal = jump_refuse_cpu();
	return engines;
}

void engines_destroy(struct engines *engines)
{
	liveness_deinit(&engines->liveness);
	stats_deinit(&engines->stats);
	free(engines);
}

/* Nothing that these visits do adds or removes a thread. */
static void visit_thread_buffers(struct engines *engines,
				 void (*visit)(struct thread_buffer *buffer))
{
	const struct tasks *tasks = engines->probes->tasks;

	for (size_t i = 0; engines->liveness.count > 0 && i < tasks->processes.count; i++)
		VECTOR_EACH(thread, &tasks->processes.items[i]->threads)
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

static void do_chores(struct thread_buffer *buffer)
{
	collect_records(buffer);
	collect_deltas(buffer, CHORE_PATIENCE_NS);
	answer(buffer);
}

void engines_do_chores(struct engines *engines)
{
	visit_thread_buffers(engines, do_chores);
}

void engines_before_firing(struct engines *engines, struct thread *thread)
{
	if (!thread)
		visit_thread_buffers(engines, collect_records);
	else if (engine_thread(thread)->buffer)
		collect_records(engine_thread(thread)->buffer);
}

/* Global variables, exit() and setopt() concern the threads that are firing by themselves too. */
void engines_after_firing(struct engines *engines)
{
	const struct probes *probes = engines->probes;

	if (engines->liveness.count == 0)
		return;
	VECTOR_EACH(process, &probes->tasks->processes)
		if ((*process)->vm && jump_engine_of(process_space(*process)))
			thread_buffers_mirror_globals(jump_engine_of(process_space(*process)));

	bool is_over = session_is_over(probes->session);
	unsigned details = session_image(probes->session)->record_details;
	if (is_over == engines->is_over && details == engines->record_details)
		return;
	engines->is_over = is_over;
	engines->record_details = details;
	MAP_EACH(entry, &probes->tasks->threads) {
		const struct thread *thread = entry->value;

		if (engine_thread(thread)->buffer)
			thread_buffer_refresh(engine_thread(thread)->buffer);
	}
}

void engines_report(struct engines *engines)
{
	if (engines->probes->options->stats)
		stats_report(&engines->stats, engines->probes->log);
}
