#include "tracer/probe/probes.h"

#include <string.h>

#include "dlang/compile/program.h"
#include "dlang/session.h"
#include "tracer/probe/decode/decoder.h"
#include "tracer/probe/script/perf_map.h"
#include "tracer/probe/source/source.h"
#include "tracer/probe/stacks.h"
#include "tracer/probe/symbol_ids.h"
#include "tracer/probe/tail_calls.h"
#include "tracer/probe/trigger.h"
#include "tracer/space/module.h"
#include "tracer/task/process.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"

/*
 * While we wait for a debuginfod server, no stop is handled. A process that we did not start has
 * other things to do.
 */
static bool may_wait_for_server(void *context, uint64_t waited_ns)
{
	const struct tasks *tasks = context;

	VECTOR_EACH(process, &tasks->processes)
		if ((*process)->threads.count && !process_dies_with_tracer(*process) &&
		    waited_ns >= NS_PER_SECOND)
			return false;
	return !tasks->stop_requested;
}

void probes_init(struct probes *probes, struct spaces *spaces,
		 const struct probe_callbacks *callbacks)
{
	struct tasks *tasks = spaces->tasks;

	*probes = (struct probes){
		.callbacks = callbacks,
		.tasks = tasks,
		.spaces = spaces,
		.options = tasks->options,
		.log = tasks->notices->log,
		.notices = tasks->notices,
		.decoder = decoder_create(),
		.source = source_create(probes),
		.debuginfod = { .may_wait = may_wait_for_server, .context = tasks },
		.symbol_ids = symbol_ids_create(probes),
	};
}

void probes_deinit(struct probes *probes)
{
	struct matching *matching = &probes->matching;

	symbol_ids_destroy(probes->symbol_ids);
	stacks_deinit(&probes->stacks);
	scripts_deinit(&probes->scripts);
	source_destroy(probes->source);
	for (size_t i = 0; matching->by_clause && i < program_clause_count(probes->program); i++)
		vector_deinit(&matching->by_clause[i]);
	free(matching->by_clause);
	map_deinit(&matching->probes_by_key);
	map_deinit(&matching->fields);
	map_deinit(&probes->held_by_agent);
	probe_table_deinit(&probes->table);
	decoder_destroy(probes->decoder);
}

void probes_set_session(struct probes *probes, struct session *session)
{
	probes->session = session;
	probes->tasks->is_tracing = session != NULL;
}

size_t hit_state_size(const struct options *options)
{
	return sizeof(struct hit_state) + (narrow_depth(options) + 1) * sizeof(uint64_t);
}

struct hit_state *thread_hit_state(const struct thread *thread)
{
	struct probe_thread *own = probe_thread(thread);

	if (!own->own_state)
		own->own_state = xcalloc(1, hit_state_size(thread->tasks->options));
	return own->shared_state ?: own->own_state;
}

void thread_share_hit_state(const struct thread *thread, struct hit_state *shared)
{
	const struct hit_state *from = thread_hit_state(thread);
	size_t count = READ_ONCE(from->narrowing.frame_count);

	count = LESSER(count, narrow_depth(thread->tasks->options) + 1);
	probe_thread(thread)->shared_state = shared;
	memmove(thread_hit_state(thread), from, sizeof *from + count * sizeof *from->frames);
}

void probes_fork_space(struct space *child, const struct space *original)
{
	MAP_EACH(entry, &original->sites) {
		struct trigger_list *triggers = site_triggers(map_get(&child->sites, entry->key));

		VECTOR_EACH(trigger, site_triggers(entry->value))
			vector_push(triggers, *trigger);
	}
	for (enum watch_kind kind = 0; kind < WATCH_KINDS; kind++)
		probe_space(child)->watch_call_probes[kind] =
			probe_space(original)->watch_call_probes[kind];
	probe_space(child)->tail_calls =
		tail_calls_copy(original, child->vm.processes.items[0]->pid);
}

void probes_forget_module(const struct module *module)
{
	VECTOR_EACH(site, &module->sites)
		vector_deinit(site_triggers(*site));
}

void probes_forget_space(struct space *space)
{
	tail_calls_destroy(probe_space(space)->tail_calls);
	perf_map_destroy(probe_space(space)->perf_map);
}

void probes_after_exec(struct thread *thread)
{
	struct session *session = thread_probes(thread)->session;

	thread_hit_state(thread)->narrowing = (struct narrowing){ 0 };
	probe_thread(thread)->binding = (struct lazy_binding){ 0 };
	probe_thread(thread)->script.block = (struct runtime_block){ 0 };
	probe_thread(thread)->goroutine = (struct goroutine){ 0 };
	if (!session)
		return;
	if (probe_thread(thread)->variables)
		session_inherit_task(probe_thread(thread)->variables);
	session_end_tasks(session, thread->process->pid);
}

void probes_forget_thread(struct probes *probes, struct thread *thread)
{
	struct probe_thread *state = probe_thread(thread);

	if (state->variables && probes->session)
		session_remove_thread(probes->session, state->variables);
	if (probes->session && thread->process && thread->process->threads.count == 1)
		session_end_tasks(probes->session, thread->process->pid);
	free(state->own_state);
	call_deinit(&state->call.decoded);
	vector_deinit(&state->call.early_entries);
	vector_deinit(&state->script.used_blocks);
}
