/*
 * A task's flow lasts only while it has open calls, since a program may start millions. Records
 * without a frame, such as a system call's, belong to the task that their thread last ran.
 */
#include "dlang/output/flows.h"

#define IS_TASK (1ULL << 63)

/* Threads are numbered from 1, and so never meet these. */
static uint64_t owner_of_task(uint32_t pid, uint32_t task)
{
	return (uint64_t)pid << 32 | task | IS_TASK;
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

struct flow *flows_advance(struct flows *flows, const struct probe *probe,
			   const struct record_header *record, bool has_arrow,
			   struct flow_step *step)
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

	*step = flow_advance(flow, probe, record, has_arrow);
	if (!task || flow->calls.count > 0)
		return flow;
	end_flow(flows, owner);
	return NULL;
}

static void let_time_pass(struct flow *flow, uint64_t end_ns)
{
	if (flow)
		flow->now_ns = GREATER(flow->now_ns, end_ns);
}

void flows_end_thread(struct flows *flows, uint64_t thread, uint64_t end_ns)
{
	flows->last_end_ns = end_ns;
	let_time_pass(map_get(&flows->by_owner, thread), end_ns);
	end_flow(flows, thread);
}

void flows_end_all(struct flows *flows)
{
	MAP_EACH(entry, &flows->by_owner) {
		if (entry->key & IS_TASK)
			let_time_pass(entry->value, flows->last_end_ns);
		destroy_flow(entry->value);
	}
	map_deinit(&flows->by_owner);
	*flows = (struct flows){ .listener = flows->listener };
}
