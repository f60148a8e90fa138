/* The agent's side of the call log. See ../call_log.c for the tracer's. */
#include "tracer/engine/jump/agent/agent.h"
#include "tracer/probe/logged_call.h"

/* The entry is put together in the area of records. */
struct logger {
	struct shared_thread_buffer *buffer;
	struct logged_call *call;
	bool is_full;
};

static size_t read_and_log(void *context, uint64_t address, void *bytes, size_t size)
{
	struct logger *logger = context;
	struct firing *firing = &logger->buffer->firing;
	struct logged_read *read = area_reserve(&logger->buffer->areas[AREA_RECORD],
						logger->call->size, logged_read_extent(size));

	logger->is_full |= !read;
	if (!read)
		return 0;
	*read = (struct logged_read){ address, size,
				      firing->operations->read(firing, address, bytes, size) };
	bytes_move(read->bytes, bytes, read->size);
	logger->call->size += logged_read_extent(read->size);
	return read->size;
}

/* As form_choose() does. */
static const struct capture_rule *choose_rules(const struct plan_capture *plan,
					       const uint64_t *arguments)
{
	while ((arguments[plan->selector] & plan->mask) != plan->value)
		plan++;
	return plan->rules;
}

/* False if only the tracer can show the call, while its descriptors are still open. */
static bool log_reads(struct logger *logger, const struct plan_capture *plan)
{
	const struct logged_call *call = logger->call;
	struct capture capture = { read_and_log,
				   logger,
				   logger->buffer->program->capture_limit,
				   call->request.arguments,
				   call->is_return ? capture_moment_after(call->result) : ON_ENTRY,
				   call->result,
				   .snapshot = logger->buffer->areas[AREA_TEMPORARIES].bytes };

	capture_call(&capture, choose_rules(plan, call->request.arguments));
	return !logger->is_full && !capture.may_be_netlink;
}

NOT_INLINED bool agent_log_call(struct shared_thread_buffer *buffer, const struct plan_call *plan,
				bool is_return)
{
	const struct plan_program *program = buffer->program;
	struct firing *firing = &buffer->firing;
	struct logged_call *call = (struct logged_call *)buffer->areas[AREA_RECORD].bytes;
	struct logger logger = { buffer, call, false };

	call->size = sizeof *call;
	call->is_return = is_return;
	call->cpu = firing->operations->fact(firing, FACT_CPU, 0);
	call->request.number = (long)buffer->call.number;
	for (size_t i = 0; i < ARCH_SYSCALL_ARGUMENTS; i++)
		call->request.arguments[i] = agent_operand(buffer, &program->syscall_arguments[i]);
	call->result = (int64_t)agent_operand(buffer, &program->syscall_result);
	if ((plan->captures && !log_reads(&logger, plan->captures)) ||
	    !agent_make_room(buffer, call->size))
		return false;
	agent_release_deltas(buffer); /* a wait for room ends by claiming them */

	/* Only now, so that the wait for room is not a part of the call. */
	call->timestamp = agent_timestamp(buffer);
	agent_write_ring(buffer, call, call->size);
	agent_give_records(buffer);
	return true;
}
