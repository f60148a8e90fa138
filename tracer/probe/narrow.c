/*
 * A thread is under a function from its entry until its caller resumes, so what it reaches by a
 * tail call counts too. Depth is the number of probed calls in progress, that function being the
 * first. Both go by the stack pointer, which also shows when calls have been abandoned.
 */
#include "tracer/probe/narrow.h"

#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"
#include "dlang/options.h"
#include "dlang/output/flow.h"
#include "symbols/demangle.h"
#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/image/survey.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/tail_calls.h"
#include "tracer/providers/ifunc.h"
#include "tracer/providers/pid.h"
#include "tracer/run/core.h"
#include "tracer/space/plant.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"
#include "tracer/task/process.h"
#include "tracer/task/thread.h"

bool narrow_is_wanted(const struct options *options)
{
	return options->under || options->depth;
}

static void drop_frames_below(struct narrowing *narrowing, uint64_t frame)
{
	while (narrowing->frames.count && vector_last(&narrowing->frames) < frame)
		narrowing->frames.count--;
}

/* A held return fires after the caller has resumed, and goes by the frame that it had. */
static bool is_under_the_function(struct thread *thread, uint64_t frame)
{
	struct narrowing *narrowing = &thread->narrowing;

	if (narrowing->resume_pc && frame > narrowing->frames.items[0])
		narrowing->resume_pc = 0;
	return narrowing->resume_pc != 0;
}

static void on_caller_resumed(struct hit *hit, const struct trigger *trigger UNUSED)
{
	struct narrowing *narrowing = &hit->thread->narrowing;
	struct thread_position awaited = { narrowing->resume_pc, narrowing->resume_sp };

	if (position_equal(thread_position(hit->thread), awaited))
		narrowing->resume_pc = 0;
}

static void on_call(struct hit *hit, const struct trigger *trigger UNUSED)
{
	static const struct trigger_kind kind = { "end of --under", ORDER_HOOK,
						  .run = on_caller_resumed };
	struct thread *thread = hit->thread;
	struct narrowing *narrowing = &thread->narrowing;
	uint64_t frame = tail_calls_frame(thread);

	if (hit->from_loop || is_under_the_function(thread, frame + 1) ||
	    !call_return_address(thread_registers(thread), &thread->memory, &narrowing->resume_pc))
		return;
	narrowing->resume_sp = call_return_sp(thread_registers(thread));
	hit->tracer->under_was_called = true;
	narrowing->frames.count = 0;
	vector_push(&narrowing->frames, frame);
	if (!tail_calls_trap_caller(thread->process->space, narrowing->resume_pc, &kind))
		tracer_notice(hit->tracer,
			      "the caller of %s cannot take a trap, so --under has to guess "
			      "from the stack where the call ends",
			      hit->tracer->options->under);
}

static bool watch_function(struct function function)
{
	static const struct trigger_kind kind = { "start of --under", ORDER_HOOK, .run = on_call };

	if (survey_refuse_trap(function.module->image->survey, function.shape->address))
		return false;
	site_add_trigger(function.space, function.module, function.shape->address,
			 (struct trigger){ .kind = &kind });
	function_watch_loops(function);
	function.space->tracer->under_was_found = true;
	return true;
}

static void watch_symbol(struct space *space, struct module *module, const struct symbol *symbol)
{
	struct function function = function_at(space, module, symbol->address);

	if ((symbol->kind == SYMBOL_IFUNC &&
	     !ifunc_resolve(space, module, symbol->address, &function)) ||
	    !watch_function(function))
		tracer_notice(space->tracer, "--under cannot watch %s`%s", module->image->name,
			      symbol->name);
}

static void on_libc_start(struct hit *hit, const struct trigger *trigger UNUSED)
{
	struct space *space = hit->thread->process->space;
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
	space->tracer->under_was_found = true;
}

void narrow_watch_module(struct space *space, struct module *module)
{
	const char *pattern = space->tracer->options->under;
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

struct error *narrow_check(const struct tracer *tracer)
{
	struct suggestions near = { .misspelt = tracer->options->under };
	AUTO_BUFFER struct buffer advice = { 0 };
	size_t count;

	if (!near.misspelt || tracer->under_was_found || tracer->options->zdefs ||
	    tracer->open_ended)
		return NULL;
	VECTOR_EACH(image, &tracer->images)
		for (const struct symbol *symbol = object_symbols((*image)->object, &count);
		     count-- > 0; symbol++)
			if (pid_symbol_is_function(symbol))
				suggestions_offer(&near, symbol->name);
	suggestions_append(&near, &advice);
	return error_create("--under: no function is called %s%s\nif it is in a library that is "
			    "loaded later, -Z waits for it",
			    near.misspelt, buffer_text(&advice));
}

/*
 * The first call of a library's function goes through the dynamic linker, which looks it up. The
 * source has no such call, so a graph is clearer without it, unless that is what it is a graph of.
 */
bool narrow_leaves_out(const struct options *options, const struct probe *probe)
{
	return narrow_is_wanted(options) && options_follow_calls(options) &&
	       text_starts_with(probe->name.function, "_dl_runtime_resolve") &&
	       !(options->under && demangle_matches(options->under, probe->name.function));
}

/* As an IFUNC's resolver is. */
static bool is_called_from(const struct hit *hit, const char *module_name)
{
	struct thread *thread = hit->thread;
	uint64_t address;

	if (!call_return_address(thread_registers(thread), &thread->memory, &address))
		return false;

	const struct module *caller = space_module_at(thread->process->space, address);
	return caller && text_equal(caller->image->name, module_name);
}

static bool is_lazy_binding(const struct hit *hit, const struct probe *probe, uint64_t frame)
{
	struct narrowing *narrowing = &hit->thread->narrowing;

	if (narrow_leaves_out(hit->tracer->options, probe)) {
		narrowing->linker =
			flow_arrow_of(probe) == ARROW_RETURN ? NULL : probe->name.module;
		narrowing->linker_frame = frame;
		return true;
	}
	if (frame > narrowing->linker_frame)
		narrowing->linker = NULL;
	return narrowing->linker && (text_equal(probe->name.module, narrowing->linker) ||
				     is_called_from(hit, narrowing->linker));
}

bool narrow_admits(const struct hit *hit, const struct probe *probe)
{
	const struct options *options = hit->tracer->options;
	struct narrowing *narrowing = &hit->thread->narrowing;
	struct address_list *frames = &narrowing->frames;
	uint64_t frame = hit->firing.frame ? hit->firing.frame : thread_position(hit->thread).sp;

	if ((options->under && !is_under_the_function(hit->thread, frame)) ||
	    is_lazy_binding(hit, probe, frame))
		return false;
	drop_frames_below(narrowing, frame);
	if (hit->firing.frame && (!frames->count || vector_last(frames) != frame))
		vector_push(frames, frame);

	/* The caller's next call may have a lower frame, as with arguments on the stack. */
	size_t depth = frames->count;
	if (hit->firing.frame && flow_arrow_of(probe) == ARROW_RETURN &&
	    !(options->under && depth == 1))
		frames->count--;
	return !options->depth || depth <= options->depth;
}
