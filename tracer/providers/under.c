/* The hooks that tell tracer/probe/narrow.c when a thread calls the function of --under. */
#include "tracer/providers/under.h"

#include "base/buffer.h"
#include "base/error.h"
#include "base/notice.h"
#include "base/text.h"
#include "dlang/options.h"
#include "symbols/demangle.h"
#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/image/survey.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/narrow.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/tail_calls.h"
#include "tracer/probe/trigger.h"
#include "tracer/providers/function.h"
#include "tracer/providers/ifunc.h"
#include "tracer/providers/pid.h"
#include "tracer/providers/provider.h"
#include "tracer/space/module.h"
#include "tracer/space/plant.h"
#include "tracer/space/space.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"

/* Of the function that --under names. */
struct under {
	bool was_found, was_called;
};

static void *create(UNUSED struct probes *probes)
{
	return xcalloc(1, sizeof(struct under));
}

/* It has no probes of its own, and is a provider only for the sake of its state. */
const struct provider under_provider = { .name = "under", .create = create, .destroy = free };

static struct under *state_of(const struct probes *probes)
{
	return provider_state(probes, &under_provider);
}

static void on_caller_resumed(struct hit *hit, UNUSED const struct trigger *trigger)
{
	struct narrowing *narrowing = &probe_thread(hit->thread)->narrowing;
	struct thread_position awaited = { narrowing->resume_pc, narrowing->resume_sp };

	if (position_equal(thread_position(hit->thread), awaited))
		narrowing->resume_pc = 0;
}

static void on_call(struct hit *hit, UNUSED const struct trigger *trigger)
{
	static const struct trigger_kind kind = { "end of --under", ORDER_HOOK,
						  .run = on_caller_resumed };
	struct thread *thread = hit->thread;
	struct narrowing *narrowing = &probe_thread(thread)->narrowing;
	uint64_t frame = tail_calls_frame(thread);

	if (hit->from_loop || narrow_is_under(thread, frame + 1) ||
	    !call_return_address(thread_registers(thread), &thread->memory, &narrowing->resume_pc))
		return;
	narrowing->resume_sp = call_return_sp(thread_registers(thread));
	state_of(hit->probes)->was_called = true;
	narrowing->frames.count = 0;
	vector_push(&narrowing->frames, frame);
	if (!tail_calls_trap_caller(thread_space(thread), narrowing->resume_pc, &kind))
		notice(hit->probes->notices,
		       "the caller of %s cannot take a trap, so --under has to guess "
		       "from the stack where the call ends",
		       hit->probes->options->under);
}

static bool watch_function(struct function function)
{
	static const struct trigger_kind kind = { "start of --under", ORDER_HOOK, .run = on_call };

	if (survey_refuse_trap(function.module->image->survey, function.shape->address))
		return false;
	site_add_trigger(function.space, function.module, function.shape->address,
			 (struct trigger){ .kind = &kind });
	function_watch_loops(function);
	state_of(space_probes(function.space))->was_found = true;
	return true;
}

static void watch_symbol(struct space *space, struct module *module, const struct symbol *symbol)
{
	struct function function = function_at(space, module, symbol->address);

	if ((symbol->kind == SYMBOL_IFUNC &&
	     !ifunc_resolve(space, module, symbol->address, &function)) ||
	    !watch_function(function))
		notice(space->spaces->notices, "--under cannot watch %s`%s", module->image->name,
		       symbol->name);
}

static void on_libc_start(struct hit *hit, UNUSED const struct trigger *trigger)
{
	struct space *space = thread_space(hit->thread);
	uint64_t address = hit_call_argument(hit, 0);
	struct module *module = space_module_at(space, address);

	if (module && watch_function(function_at(space, module, address - module->bias)))
		sites_plant(space);
}

/* In a stripped program, main is known only as what libc is asked to call. */
static void watch_nameless_main(struct space *space, struct module *module)
{
	static const struct trigger_kind kind = { "search for main", ORDER_HOOK,
						  .run = on_libc_start };
	static const char starter[] = "__libc_start_main";
	const struct module *executable = space_executable(space);

	if (!executable || module_symbol_address(executable, "main") ||
	    !module_symbol_address(module, starter))
		return;
	site_add_trigger_by_name(space, module, starter, (struct trigger){ .kind = &kind });
	state_of(space_probes(space))->was_found = true;
}

void under_watch_module(struct space *space, struct module *module)
{
	const char *pattern = space_probes(space)->options->under;
	size_t count;

	if (!pattern || module->is_vdso)
		return;
	if (text_equal(pattern, "main"))
		watch_nameless_main(space, module);
	for (const struct symbol *symbol = object_symbols(module->image->object, &count);
	     count-- > 0; symbol++)
		if (pid_symbol_is_function(symbol) && demangle_matches(pattern, symbol->stem))
			watch_symbol(space, module, symbol);
}

struct error *under_check(const struct probes *probes)
{
	struct suggestions near = { .misspelt = probes->options->under };
	AUTO_BUFFER struct buffer advice = { 0 };
	size_t count;

	if (!near.misspelt || state_of(probes)->was_found || probes->options->zdefs ||
	    probes->tasks->open_ended)
		return NULL;
	VECTOR_EACH(image, &probes->spaces->images)
		for (const struct symbol *symbol = object_symbols((*image)->object, &count);
		     count-- > 0; symbol++)
			if (pid_symbol_is_function(symbol))
				suggestions_offer(&near, symbol->name);
	suggestions_append(&near, &advice);
	return error_create("--under: no function is called %s%s\nif it is in a library that is "
			    "loaded later, -Z waits for it",
			    near.misspelt, buffer_text(&advice));
}

void under_report(const struct probes *probes)
{
	if (probes->options->under && !state_of(probes)->was_called)
		notice(probes->notices, "--under: %s was never called", probes->options->under);
}
