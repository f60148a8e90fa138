/*
 * Counting entries and returns would drift, for exceptions and longjmp() skip returns, a predicate
 * may hide either, and a function may jump into another and return from there. So each open call
 * keeps its frame, and one is over once the thread is seen at or above that frame.
 *
 * Frames can only be compared within one stack. A frame far from the innermost belongs to another,
 * such as a signal stack or a coroutine's, and nests inside whatever was running.
 *
 * System calls and USDT probes have no frame. They pair up by order, and end with any abandoned
 * function that they began in. They do outlive one that returns, since a runtime may well fire
 * function-entry from a small helper.
 */
#include "dlang/output/flow.h"

#include "base/text.h"
#include "dlang/runtime/bytes.h"

enum {
	STACK_SPAN = 8 << 20,
	FRAMELESS_DEPTH_LIMIT = 1 << 16, /* for USDT entries whose returns are not probed */
	DEPTH_LIMIT = 1 << 22,           /* for calls on stacks that are never resumed */
};

#define NOWHERE SIZE_MAX

enum flow_arrow flow_arrow_of(const struct probe *probe)
{
	const char *dash = strrchr(probe->name.name, '-');
	const char *word = dash ? dash + 1 : probe->name.name;

	if (text_equal(word, "entry"))
		return ARROW_ENTRY;
	return text_equal(word, "return") ? ARROW_RETURN : ARROW_NONE;
}

const char *flow_call_name(const struct probe *entry)
{
	return *entry->name.function ? entry->name.function : entry->name.name;
}

static size_t inner_depth(const struct flow *flow)
{
	return flow->calls.count ? vector_last(&flow->calls).depth + 1 : 0;
}

static bool end_call(struct flow *flow, size_t index)
{
	bool is_shown =
		flow->listener.call_ended(flow->listener.context, flow, &flow->calls.items[index]);

	vector_remove(&flow->calls, index);
	return is_shown;
}

static void keep_calls(struct flow *flow, size_t count)
{
	while (flow->calls.count > count)
		end_call(flow, flow->calls.count - 1);
}

static bool shares_stack(const struct open_call *call, uint64_t frame)
{
	return call->frame && magnitude_of((int64_t)(call->frame - frame)) < STACK_SPAN;
}

/* Ends the calls below `frame` on its stack, and those made on other stacks since it was left. */
static void unwind_to(struct flow *flow, uint64_t frame)
{
	size_t kept = flow->calls.count;

	for (size_t i = flow->calls.count, other = NOWHERE; i-- > 0;) {
		const struct open_call *call = &flow->calls.items[i];

		if (!shares_stack(call, frame)) {
			other = call->frame ? i : other;
			continue;
		}
		kept = LESSER(kept, other);
		if (call->frame >= frame)
			break;
		kept = i;
	}
	keep_calls(flow, kept);
}

static size_t innermost(const struct flow *flow, bool has_frame)
{
	for (size_t i = flow->calls.count; i-- > 0;)
		if ((flow->calls.items[i].frame != 0) == has_frame)
			return i;
	return NOWHERE;
}

/* The index of the call that a return ends. */
static size_t find_call(struct flow *flow, const struct probe *probe, uint64_t frame)
{
	size_t index;

	if (!frame) {
		index = innermost(flow, false);
		return index != NOWHERE && flow->calls.items[index].probe->layer == probe->layer
			       ? index
			       : NOWHERE;
	}
	unwind_to(flow, frame);
	index = innermost(flow, true);
	return index != NOWHERE && flow->calls.items[index].frame == frame ? index : NOWHERE;
}

static struct flow_step leave(struct flow *flow, const struct probe *probe, uint64_t frame,
			      bool has_arrow)
{
	size_t index = find_call(flow, probe, frame);
	struct flow_step step = { .arrow = has_arrow ? ARROW_RETURN : ARROW_NONE,
				  .depth = inner_depth(flow),
				  .lacks_entry = index == NOWHERE };

	if (index != NOWHERE && has_arrow) {
		step.depth = flow->calls.items[index].depth;
		step.is_timed = true;
		step.elapsed_ns = flow->now_ns - flow->calls.items[index].start_ns;
		step.ends_shown_call = end_call(flow, index);
	}
	return step;
}

static struct flow_step enter(struct flow *flow, const struct probe *probe, uint64_t frame)
{
	if (frame)
		unwind_to(flow, frame + 1);
	if (flow->calls.count > 0 &&
	    flow->calls.count >=
		    (vector_last(&flow->calls).frame ? DEPTH_LIMIT : FRAMELESS_DEPTH_LIMIT))
		end_call(flow, flow->calls.count - 1);

	struct flow_step step = { .arrow = ARROW_ENTRY, .depth = inner_depth(flow) };
	step.caller = flow->calls.count ? vector_last(&flow->calls).probe : NULL;
	vector_push(&flow->calls, (struct open_call){ .probe = probe,
						      .frame = frame,
						      .start_ns = flow->now_ns,
						      .depth = step.depth });
	return step;
}

/* Nothing runs inside a system call, so any arrow but its return shows that it is over. */
static void end_system_call(struct flow *flow, const struct probe *probe, enum flow_arrow arrow)
{
	const struct probe *last = flow->calls.count ? vector_last(&flow->calls).probe : NULL;

	if (last && last->layer == LAYER_SYSCALL &&
	    !(probe->layer == LAYER_SYSCALL && arrow == ARROW_RETURN))
		end_call(flow, flow->calls.count - 1);
}

struct flow_step flow_advance(struct flow *flow, const struct probe *probe,
			      const struct record_header *record, bool has_arrow)
{
	enum flow_arrow arrow = flow_arrow_of(probe);

	flow->now_ns = record->timestamp;
	if (arrow == ARROW_NONE || (arrow == ARROW_ENTRY && !has_arrow))
		return (struct flow_step){ .arrow = ARROW_NONE, .depth = inner_depth(flow) };

	end_system_call(flow, probe, arrow);
	return arrow == ARROW_ENTRY ? enter(flow, probe, record->frame)
				    : leave(flow, probe, record->frame, has_arrow);
}

void flow_deinit(struct flow *flow)
{
	keep_calls(flow, 0);
	vector_deinit(&flow->calls);
}
