/*
 * A task's flow lasts only while it has open calls, since a program may start millions. Records
 * without a frame, such as a system call's, belong to the task that their thread last ran.
 */
#include "dlang/output/flows.h"

/* Threads are numbered from 1, and so never meet these. */
static uint64_t owner_of_task(uint32_t pid, uint32_t task)
{
	return (uint64_t)pid << 32 | task | 1ULL << 63;
}

static struct flow *flow_of(struct flows *flows, uint64_t owner)
{
	struct flow *flow = map_get(&flows->by_owner, owner);

	if (!flow) {
		flow = xmalloc(sizeof *flow);
		*flow = (struct flow){ .listener = flows->listener };
		map_put(&flows->by_owner, owner, flow);
	}
	return flow;
}

static void destroy_flow(struct flow *flow)
{
	flow_deinit(flow);
	free(flow);
}

static void end_flow(struct flows *flows, uint64_t owner)
{
	struct flow *flow = map_get(&flows->by_owner, owner);

	if (flow) {
		map_remove(&flows->by_owner, owner);
		destroy_flow(flow);
	}
}

struct flow_step flows_advance(struct flows *flows, const struct probe *probe,
			       const struct record_header *record, bool has_arrow)
{
	struct flow *flow = flow_of(flows, record->thread);

	if (record->frame)
		flow->task = frame_task(record->frame);

	uint32_t task = flow->task;
	uint64_t owner = owner_of_task(record->pid, task);
	if (task && (record->frame || map_get(&flows->by_owner, owner)))
		flow = flow_of(flows, owner);
	else
		task = 0;
	flow->pid = record->pid;
	flow->tid = task ? task : record->tid;

	struct flow_step step = flow_advance(flow, probe, record, has_arrow);
	if (task && flow->calls.count == 0)
		end_flow(flows, owner);
	return step;
}

void flows_end_thread(struct flows *flows, uint64_t thread)
{
	end_flow(flows, thread);
}

void flows_end_all(struct flows *flows)
{
	MAP_EACH(entry, &flows->by_owner)
		destroy_flow(entry->value);
	map_deinit(&flows->by_owner);
	*flows = (struct flows){ .listener = flows->listener };
}
