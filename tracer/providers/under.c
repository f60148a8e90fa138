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
#include "tracer/probe/recipe.h"
#include "tracer/probe/tail_calls.h"
#include "tracer/probe/trigger.h"
#include "tracer/providers/function.h"
#include "tracer/providers/ifunc.h"
#include "tracer/providers/pid.h"
#include "tracer/providers/provider.h"
#include "tracer/providers/script_calls.h"
#include "tracer/providers/usdt.h"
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
	struct thread_position here = thread_position(hit->thread);

	narrowing_note_resumption(&thread_hit_state(hit->thread)->narrowing, here.pc, here.sp);
}

static const char *describe_caller(struct recipe *recipe)
{
	recipe->kind = STEP_END_UNDER;
	recipe->may_repeat = true;
	recipe->resume_pc = recipe->site->address;
	return NULL;
}

static void on_call(struct hit *hit, UNUSED const struct trigger *trigger)
{
	static const struct trigger_kind kind = { "end of --under", ORDER_HOOK, on_caller_resumed,
						  describe_caller };
	struct thread *thread = hit->thread;
	struct hit_state *state = thread_hit_state(thread);
	uint64_t frame = tail_calls_frame(thread), resume_pc;

	if (hit->from_loop || narrowing_is_under(&state->narrowing, frame + 1) ||
	    !call_return_address(thread_registers(thread), &thread->memory, &resume_pc))
		return;
	narrowing_begin(state, resume_pc, call_return_sp(thread_registers(thread)), frame);
	state_of(hit->probes)->was_called = true;
	if (tail_calls_trap_caller(thread_space(thread), resume_pc, &kind))
		tail_calls_tell_caller(thread_space(thread), resume_pc, CALLER_OF_UNDER);
	else
		notice(hit->probes->notices,
		       "the caller of %s cannot take a trap, so --under has to guess "
		       "from the stack where the call ends",
		       hit->probes->options->under);
}

static const char *describe_call(struct recipe *recipe)
{
	const struct function_shape *shape = recipe->trigger->data;

	recipe->kind = STEP_BEGIN_UNDER;
	recipe->may_repeat = true;
	return shape->loops.count > 0
		       ? "the function of --under loops back to its first instruction"
		       : NULL;
}

static bool watch_function(struct function function)
{
	static const struct trigger_kind kind = { "start of --under", ORDER_HOOK, on_call,
						  describe_call };

	if (survey_refuse_trap(function.module->image->survey, function.shape->address))
		return false;
	site_add_trigger(function.space, function.module, function.shape->address,
			 (struct trigger){ .kind = &kind, .data = function.shape });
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

static bool is_named(const struct symbol *symbol, const char *pattern)
{
	return pid_symbol_is_function(symbol) && demangle_matches(pattern, symbol->stem);
}

static bool knows_function(struct object *object, const char *pattern)
{
	struct map imports = { 0 };
	bool is_known = false;
	size_t count;

	for (const struct symbol *symbol = object_symbols(object, &count); count-- > 0; symbol++)
		if (is_named(symbol, pattern))
			return true;
	object_imports(object, &imports);
	MAP_EACH(entry, &imports)
		is_known |= demangle_matches(pattern, entry->value);
	map_deinit(&imports);
	return is_known;
}

bool under_lacks_native_function(const struct space *space)
{
	const char *pattern = space_probes(space)->options->under;

	if (!pattern || text_equal(pattern, "main"))
		return false;
	VECTOR_EACH(module, &space->modules)
		if (knows_function((*module)->image->object, pattern))
			return false;
	return true;
}

static void on_script_call(struct hit *hit, const struct trigger *trigger)
{
	const char *pattern = hit->probes->options->under;
	const struct usdt_note *note = usdt_begin_hit(hit, trigger);
	bool is_wanted = pattern && script_call_matches(script_call_probe(note), hit, pattern);

	state_of(hit->probes)->was_called |= is_wanted;
	narrow_enter_script(hit->thread, is_wanted);
}

static void on_script_return(struct hit *hit, UNUSED const struct trigger *trigger)
{
	narrow_leave_script(hit->thread);
}

/* Whether the D program has probes on the calls of a script that this module runs. */
static bool probes_script_calls(struct process *process, const struct module *module)
{
	size_t count = 0;

	for (const struct usdt_note *note = object_usdt_notes(module->image->object, &count);
	     count-- > 0; note++)
		if (script_call_probe(note) && usdt_note_is_wanted(note, process))
			return true;
	return false;
}

static bool tells_of_script_calls(const struct module *module)
{
	size_t count = 0;

	for (const struct usdt_note *note = object_usdt_notes(module->image->object, &count);
	     count-- > 0; note++)
		if (script_call_begins(note))
			return true;
	return false;
}

/* These triggers enclose those of the probes at the same sites. */
static void watch_script_calls(struct process *process, struct module *module)
{
	static const struct trigger_kind call = { "call in a script", ORDER_ENTRY,
						  .run = on_script_call };
	static const struct trigger_kind end = { "return in a script", ORDER_EXIT,
						 .run = on_script_return };
	size_t count = 0;

	for (const struct usdt_note *note = object_usdt_notes(module->image->object, &count);
	     count-- > 0; note++)
		if (script_call_begins(note) || script_call_ends(note))
			usdt_add_trigger(process, module, note,
					 script_call_begins(note) ? &call : &end);
	state_of(space_probes(process_space(process)))->was_found = true;
}

/* Whoever probes a script's calls means its main, and not the interpreter's, which covers all. */
static bool means_main_of_script(struct process *process, const char *pattern)
{
	VECTOR_EACH(module, &process_space(process)->modules)
		if (text_equal(pattern, "main") && probes_script_calls(process, *module))
			return true;
	return false;
}

void under_watch_module(struct process *process, struct module *module)
{
	struct space *space = process_space(process);
	const struct options *options = space_probes(space)->options;
	const char *pattern = options->under;
	size_t count;

	if (!narrow_is_wanted(options) || module->is_vdso)
		return;
	if (probes_script_calls(process, module) ||
	    (tells_of_script_calls(module) && under_lacks_native_function(space)))
		watch_script_calls(process, module);
	if (!pattern || means_main_of_script(process, pattern))
		return;
	if (text_equal(pattern, "main"))
		watch_nameless_main(space, module);
	for (const struct symbol *symbol = object_symbols(module->image->object, &count);
	     count-- > 0; symbol++)
		if (is_named(symbol, pattern))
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
