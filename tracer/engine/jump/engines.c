/* The engines_...() calls of engine.h. They concern the whole run, and traps need none of them. */
#include "dlang/options.h"
#include "dlang/session_shared.h"
#include "tracer/engine/jump/internal.h"
#include "tracer/os/clock_source.h"
#include "tracer/os/ptrace.h"
#include "tracer/task/process.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"

/* How long to wait for a firing to end: before aggregations are read, and at a routine visit. */
enum { READING_PATIENCE_NS = 500 * NS_PER_MS, CHORE_PATIENCE_NS = 20 * 1000 };

struct engines *engines_create(struct probes *probes, engine_hook_installer *install_hooks)
{
	struct engines *engines = xcalloc(1, sizeof *engines);

	engines->probes = probes;
	engines->install_hooks = install_hooks;
	engines->cpu_refusal = jump_refuse_cpu();
	engines->clock_follows_counter = clock_source_is_counter();
	return engines;
}

void engines_destroy(struct engines *engines)
{
	call_log_deinit(&engines->call_log);
	globals_deinit(&engines->globals);
	liveness_deinit(&engines->liveness);
	counter_rows_deinit(&engines->counter_rows);
	stats_deinit(&engines->stats);
	vector_deinit(&engines->held_for_patching);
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

static void answer_askers(struct jump_engine *engine)
{
	struct space_page *page = engine->buffers.space_page;

	for (size_t i = 0; i < ASKER_SLOTS; i++) {
		uint32_t tid = READ_ONCE(page->askers[i])
				       ? __atomic_exchange_n(&page->askers[i], 0, __ATOMIC_SEQ_CST)
				       : 0;
		const struct thread *thread =
			tid ? map_get(&engine->probes->tasks->threads, tid) : NULL;

		if (thread && engine_thread(thread)->buffer)
			answer(engine_thread(thread)->buffer);
	}
	if (__atomic_exchange_n(&page->has_other_askers, false, __ATOMIC_SEQ_CST))
		VECTOR_EACH(buffer, &engine->buffers)
			if ((*buffer)->thread)
				answer(*buffer);
}

static void answer_doorbells(const struct engines *engines)
{
	VECTOR_EACH(process, &engines->probes->tasks->processes) {
		struct jump_engine *engine =
			(*process)->vm ? jump_engine_of(process_space(*process)) : NULL;

		if (engine && engine->buffers.space_page)
			answer_askers(engine);
	}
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
	install_step(engines);
}

void engines_step(struct engines *engines)
{
	if (__atomic_load_n(&engines->doorbell_has_rung, __ATOMIC_RELAXED) &&
	    __atomic_exchange_n(&engines->doorbell_has_rung, false, __ATOMIC_SEQ_CST)) {
		answer_doorbells(engines);
		call_log_play(engines);
	}
	if (engines->stack_misses.tid)
		stack_misses_step(engines);
	if (engines->has_work)
		install_step(engines);
}

static void do_chores(struct thread_buffer *buffer)
{
	collect_records(buffer);
	engine_catch_up(buffer->thread);
	syscall_probes_look_at_call(buffer);
	collect_deltas(buffer, CHORE_PATIENCE_NS);
	answer(buffer);
}

void engines_do_chores(struct engines *engines)
{
	visit_thread_buffers(engines, do_chores);
	call_log_play(engines);
}

void engines_before_firing(struct engines *engines, struct thread *thread)
{
	if (!thread)
		call_log_play(engines);
	globals_before_firing(engines);
	if (!thread)
		visit_thread_buffers(engines, collect_records);
	else if (engine_thread(thread)->buffer)
		collect_records(engine_thread(thread)->buffer);
}

/* Global variables, exit() and setopt() concern the threads that are firing by themselves too. */
void engines_after_firing(struct engines *engines)
{
	const struct probes *probes = engines->probes;

	globals_after_firing(engines);
	if (engines->liveness.count == 0)
		return;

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
