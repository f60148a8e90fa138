/*
 * A layer includes only those below it, so what it has to tell those above goes through callbacks
 * that it defines. This file joins those that concern more than one layer above.
 */
#include "base/error.h"
#include "dlang/options.h"
#include "tracer/engine/engine.h"
#include "tracer/image/image.h"
#include "tracer/os/timers.h"
#include "tracer/probe/probes.h"
#include "tracer/providers/provider.h"
#include "tracer/run/core.h"
#include "tracer/run/events.h"
#include "tracer/run/hooks.h"
#include "tracer/run/lifecycle.h"
#include "tracer/space/module.h"
#include "tracer/space/space.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"

/* --- From task/ --- */

static void observe(struct tasks *tasks, const struct occurrence *occurrence)
{
	engine_observe(occurrence);
	providers_observe(&tracer_of(tasks)->probes, occurrence);
}

static void forget_thread(struct thread *thread)
{
	engine_end_thread(thread);
	probes_forget_thread(&tracer_of(thread->tasks)->probes, thread);
}

static const struct task_callbacks task_callbacks = {
	.thread_size = engine_thread_size,
	.observe = observe,
	.on_exit_stop = lifecycle_on_exiting,
	.on_destroy = forget_thread,
};

/* --- From space/ --- */

static void init_space(struct space *space)
{
	struct tracer *tracer = tracer_of(space->spaces->tasks);

	probe_space(space)->probes = &tracer->probes;
	engine_init_space(tracer->engines, space);
}

static void fork_space(struct space *child, const struct space *original)
{
	watches_fork(&child->vm, &original->vm);
	probes_fork_space(child, original);
	engine_fork_space(child, original);
}

static void forget_space(struct space *space)
{
	engine_forget_space(space);
	probes_forget_space(space);
}

static void forget_module(struct space *space, const struct module *module)
{
	engine_forget_module(space, module);
	probes_forget_module(module);
	watches_remove_within(&space->vm, module->range);
}

static const struct space_callbacks space_callbacks = {
	.space_size = engine_space_size,
	.site_size = engine_site_size,
	.on_create = init_space,
	.on_fork = fork_space,
	.on_destroy = forget_space,
	.on_unload = forget_module,
	.on_layout_change = engine_note_layout,
	.on_site_change = engine_note_site,
};

/* --- From probe/ --- */

static void before_firing(struct probes *probes, struct thread *thread)
{
	events_take_globals(tracer_of(probes->tasks));
	engines_before_firing(tracer_of(probes->tasks)->engines, thread);
}

static void after_firing(struct probes *probes)
{
	engines_after_firing(tracer_of(probes->tasks)->engines);
}

static const struct probe_callbacks probe_callbacks = {
	.before_firing = before_firing,
	.after_firing = after_firing,
};

/* --- The layers, from the bottom up --- */

struct error *layers_init(struct tracer *tracer)
{
	tracer->notices =
		(struct notices){ .log = tracer->log, .tells_all = &tracer->options->allnotices };
	tracer->tasks = (struct tasks){ .callbacks = &task_callbacks,
					.options = tracer->options,
					.notices = &tracer->notices };
	TRY(timers_init(&tracer->tasks.timers));
	spaces_init(&tracer->spaces, &tracer->tasks, &space_callbacks);
	probes_init(&tracer->probes, &tracer->spaces, &probe_callbacks);
	tracer->engines = engines_create(&tracer->probes, hooks_try_install);
	providers_create(&tracer->probes);
	return NULL;
}

/* The last threads go first, because every layer has a part in them. */
void layers_deinit(struct tracer *tracer)
{
	tasks_forget_threads(&tracer->tasks);
	providers_destroy(&tracer->probes);
	engines_destroy(tracer->engines);
	probes_deinit(&tracer->probes);
	images_deinit(&tracer->spaces.images);
	tasks_deinit(&tracer->tasks);
	notices_sum_up(&tracer->notices);
	notices_deinit(&tracer->notices);
}
