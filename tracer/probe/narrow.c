/*
 * A thread is under a function from its entry until its caller resumes, so what it reaches by a
 * tail call counts too. Depth is the number of probed calls in progress, that function being the
 * first. Both go by the stack pointer, which also shows when calls have been abandoned.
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

static void drop_frames_below(struct narrowing *narrowing, uint64_t frame)
{
	while (narrowing->frames.count && vector_last(&narrowing->frames) < frame)
		narrowing->frames.count--;
}

/*
 * A return that a tail call has put off (tail_calls.h) fires after the caller has resumed, and goes
 * by the frame that it had.
 */
bool narrow_is_under(struct thread *thread, uint64_t frame)
{
	struct narrowing *narrowing = &probe_thread(thread)->narrowing;

	if (narrowing->resume_pc && frame > narrowing->frames.items[0])
		narrowing->resume_pc = 0;
	return narrowing->resume_pc != 0;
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
	struct narrowing *narrowing = &probe_thread(hit->thread)->narrowing;

	if (narrow_leaves_out(hit->probes->options, probe)) {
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
	const struct options *options = hit->probes->options;
	struct narrowing *narrowing = &probe_thread(hit->thread)->narrowing;
	struct address_list *frames = &narrowing->frames;
	uint64_t frame = hit->firing.frame ? hit->firing.frame : thread_position(hit->thread).sp;

	if ((options->under && !narrow_is_under(hit->thread, frame)) ||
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
