/*
 * Whether a call is slow is not known at its entry. So each open call holds its own records back:
 * the entry, and whatever else fires before the return and outside any inner call. A quick call
 * takes them with it when it ends. A slow one shows its callers' and then its own, and from then on
 * none of these calls holds anything.
 *
 * Only open calls take memory, so it depends on the depth of the stacks and not on the length of
 * the run.
 */
#include "dlang/output/slower.h"

#include <inttypes.h>

#include "base/sink.h"
#include "dlang/options.h"

/* In a call's buffer, each is followed by its record. */
struct held_event {
	const struct probe *probe;
	struct flow_step step;
};

static bool is_slow(const struct slower *slower, const struct flow *flow,
		    const struct open_call *call)
{
	return call->is_shown || flow->now_ns >= call->start_ns + slower->options->slower;
}

static void hold(const struct slower *slower, struct open_call *call, const struct event *event)
{
	struct held_event held = { event->probe, event->flow };

	if (call->held.length >= slower->options->bufsize) {
		call->dropped_records++;
		return;
	}
	buffer_append(&call->held, &held, sizeof held);
	buffer_append(&call->held, event->record, event->record->size);
}

static void show_held(struct slower *slower, struct open_call *call)
{
	for (size_t offset = 0; offset < call->held.length;) {
		const struct held_event *held = (const void *)(call->held.bytes + offset);
		struct event event = { .record = (const void *)(held + 1),
				       .probe = held->probe,
				       .flow = held->step };

		slower->show(slower->context, &event);
		offset += sizeof *held + event.record->size;
	}
	buffer_truncate(&call->held, 0);
	call->is_shown = true;
	slower->shown_calls++;
	slower->dropped_records += call->dropped_records;
}

static void show_with_callers(struct slower *slower, struct flow *flow, struct open_call *call)
{
	struct open_call *next = call + 1;

	while (next > flow->calls.items && !next[-1].is_shown)
		next--;
	for (; next <= call; next++)
		show_held(slower, next);
}

void slower_take(struct slower *slower, struct flow *flow, struct event *event)
{
	if (event->flow.arrow == ARROW_RETURN || event->flow.lacks_entry) {
		if (event->flow.ends_shown_call)
			slower->show(slower->context, event);
		return;
	}

	struct open_call *call = &vector_last(&flow->calls);
	if (is_slow(slower, flow, call)) {
		show_with_callers(slower, flow, call);
		slower->show(slower->context, event);
	} else {
		hold(slower, call, event);
	}
}

bool slower_end_call(struct slower *slower, struct flow *flow, struct open_call *call)
{
	if (is_slow(slower, flow, call))
		show_with_callers(slower, flow, call);
	buffer_deinit(&call->held);
	return call->is_shown;
}

void slower_sum_up(const struct slower *slower, const struct log *log)
{
	if (slower->shown_calls == 0)
		log_message(log, "no call that was recorded took as long as --slower asks");
	if (slower->dropped_records > 0)
		log_message(log,
			    "%" PRIu64 " records of slow calls were dropped: until it proves slow, "
			    "a call keeps bufsize bytes; -b gives more",
			    slower->dropped_records);
}
