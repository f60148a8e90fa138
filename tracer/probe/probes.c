#include "tracer/probe/probes.h"

#include "dlang/compile/program.h"
#include "dlang/session.h"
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
	source_destroy(probes->source);
	for (size_t i = 0; matching->by_clause && i < program_clause_count(probes->program); i++)
		vector_deinit(&matching->by_clause[i]);
	free(matching->by_clause);
	map_deinit(&matching->probes_by_key);
	map_deinit(&matching->fields);
	probe_table_deinit(&probes->table);
}

void probes_set_session(struct probes *probes, struct session *session)
{
	probes->session = session;
	probes->tasks->is_tracing = session != NULL;
}

void probes_fork_space(struct space *child, const struct space *original)
{
	MAP_EACH(entry, &original->sites) {
		struct trigger_list *triggers = site_triggers(map_get(&child->sites, entry->key));

		VECTOR_EACH(trigger, site_triggers(entry->value))
			vector_push(triggers, *trigger);
	}
	probe_space(child)->added_variable = probe_space(original)->added_variable;
	probe_space(child)->tail_calls = tail_calls_copy(probe_space(original)->tail_calls,
							 child->vm.processes.items[0]->pid);
}

void probes_forget_module(const struct module *module)
{
	VECTOR_EACH(site, &module->sites)
		vector_deinit(site_triggers(*site));
}

void probes_forget_space(struct space *space)
{
	tail_calls_destroy(probe_space(space)->tail_calls);
}

void probes_after_exec(struct thread *thread)
{
	struct narrowing *narrowing = &probe_thread(thread)->narrowing;

	narrowing->frames.count = narrowing->resume_pc = 0;
}

void probes_forget_thread(struct probes *probes, struct thread *thread)
{
	struct probe_thread *state = probe_thread(thread);

	if (state->variables && probes->session)
		session_remove_thread(probes->session, state->variables);
	vector_deinit(&state->narrowing.frames);
}
