/*
 * A thread is under a function from its entry until its caller resumes, so what it reaches by a
 * tail call counts too. Depth is the number of probed calls in progress, that function being the
 * first. Both go by the stack pointer, which also shows when calls have been abandoned.
 */
#include "tracer/narrow.h"

#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"
#include "dlang/options.h"
#include "symbols/demangle.h"
#include "symbols/object.h"
#include "tracer/code/survey.h"
#include "tracer/control/process.h"
#include "tracer/control/thread.h"
#include "tracer/core.h"
#include "tracer/firing/hit.h"
#include "tracer/providers/ifunc.h"
#include "tracer/providers/pid.h"
#include "tracer/space/image.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"
#include "tracer/space/tail_calls.h"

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
	struct position awaited = { narrowing->resume_pc, narrowing->resume_sp };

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

static void watch_function(struct space *space, struct module *module, const struct symbol *symbol)
{
	static const struct trigger_kind kind = { "start of --under", ORDER_HOOK, .run = on_call };
	struct function function = function_at(space, module, symbol->address);

	if ((symbol->kind == SYMBOL_IFUNC &&
	     !ifunc_resolve(space, module, symbol->address, &function)) ||
	    survey_refuse_trap(function.module->image->survey, function.shape->address)) {
		tracer_notice(space->tracer, "--under cannot watch %s`%s", module->image->name,
			      symbol->name);
		return;
	}
	site_add_trigger(space, function.module, function.shape->address,
			 (struct trigger){ .kind = &kind });
	function_watch_loops(function);
	space->tracer->under_was_found = true;
}

void narrow_watch_module(struct space *space, struct module *module)
{
	const char *pattern = space->tracer->options->under;
	size_t count;

	if (!pattern || module->is_vdso)
		return;
	for (const struct symbol *symbol = object_symbols(module->image->object, &count);
	     count-- > 0; symbol++)
		if (pid_symbol_is_function(symbol) && demangle_matches(pattern, symbol->name))
			watch_function(space, module, symbol);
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

bool narrow_admits(const struct hit *hit)
{
	const struct options *options = hit->tracer->options;
	struct narrowing *narrowing = &hit->thread->narrowing;
	uint64_t frame = hit->firing.frame ? hit->firing.frame : thread_position(hit->thread).sp;

	if (options->under && !is_under_the_function(hit->thread, frame))
		return false;
	drop_frames_below(narrowing, frame);
	if (hit->firing.frame &&
	    (!narrowing->frames.count || vector_last(&narrowing->frames) != frame))
		vector_push(&narrowing->frames, frame);
	return !options->depth || narrowing->frames.count <= options->depth;
}
