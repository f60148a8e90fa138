/*
 * A thread is under a function from its entry until its caller resumes, so what it reaches by a
 * tail call counts too. Depth is the number of probed calls in progress, that function being the
 * first. Both go by the stack pointer, which also shows when calls have been abandoned.
 *
 * The functions of a script have no stack pointer, and their calls are counted instead.
 */
#include "tracer/probe/narrow.h"

#include "base/text.h"
#include "dlang/options.h"
#include "dlang/output/flow.h"
#include "symbols/demangle.h"
#include "tracer/image/image.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/probes.h"
#include "tracer/space/space.h"
#include "tracer/task/thread.h"

bool narrow_is_wanted(const struct options *options)
{
	return options->under || options->depth;
}

size_t narrow_depth(const struct options *options)
{
	enum { MOST_NESTED_CALLS = 1 << 20 };

	return LESSER(options->depth, (uint64_t)MOST_NESTED_CALLS);
}

void narrow_enter_script(struct thread *thread, bool is_named)
{
	struct narrowing *narrowing = &thread_hit_state(thread)->narrowing;

	if (is_named && !narrowing_is_under(narrowing, thread_position(thread).sp)) {
		narrowing->is_under_script = true;
		narrowing->frame_count = narrowing->script_depth = 0;
	}
	narrowing->script_depth++;
}

void narrow_leave_script(struct thread *thread)
{
	struct narrowing *narrowing = &thread_hit_state(thread)->narrowing;

	narrowing->script_depth -= narrowing->script_depth > 0;
	narrowing->is_under_script &= narrowing->script_depth > 0;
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

/* Whether the caller is in this module, as the dynamic linker is for an IFUNC's resolver. */
static bool is_called_from(const struct hit *hit, const char *module_name)
{
	struct thread *thread = hit->thread;
	uint64_t address;

	if (!call_return_address(thread_registers(thread), &thread->memory, &address))
		return false;

	const struct module *caller = space_module_at(thread_space(thread), address);
	return caller && text_equal(caller->image->name, module_name);
}

static bool is_lazy_binding(const struct hit *hit, const struct probe *probe, uint64_t frame)
{
	struct lazy_binding *binding = &probe_thread(hit->thread)->binding;
	bool is_left_out = narrow_leaves_out(hit->probes->options, probe);

	if (is_left_out)
		*binding = (struct lazy_binding){
			flow_arrow_of(probe) == ARROW_RETURN ? NULL : probe->name.module, frame
		};
	else if (frame > binding->frame)
		binding->linker = NULL;
	thread_hit_state(hit->thread)->narrowing.is_binding = binding->linker != NULL;
	return is_left_out ||
	       (binding->linker && (text_equal(probe->name.module, binding->linker) ||
				    is_called_from(hit, binding->linker)));
}

/* The agent does the same in engine/jump/agent/calls.c. */
bool narrow_admits(const struct hit *hit, const struct probe *probe)
{
	const struct options *options = hit->probes->options;
	struct hit_state *state = thread_hit_state(hit->thread);
	uint64_t frame = hit->firing.frame ? hit->firing.frame : thread_position(hit->thread).sp;
	size_t depth = narrow_depth(options);

	if ((options->under && !narrowing_is_under(&state->narrowing, frame)) ||
	    is_lazy_binding(hit, probe, frame))
		return false;
	if (!depth)
		return true;

	bool is_within = narrowing_is_within(state, depth, frame, hit->firing.frame != 0);
	if (hit->firing.frame && flow_arrow_of(probe) == ARROW_RETURN)
		narrowing_note_return(state, depth, frame);
	return is_within;
}
