/*
 * The hooks before and after a system call. They do what tracer/engine/call_duty.h says, and fire
 * the call's probes.
 *
 * Most calls of a kind that the tracer watches are of no concern to it. Some programs change their
 * signal mask all the time, and it cares only for the signals that traps and loads raise. Likewise
 * it cares for few of the calls that map memory or open files.
 */
#include <errno.h>
#include <sys/syscall.h>

#include "tracer/engine/jump/agent/agent.h"
#include "tracer/space/memory_call.h"
#include "tracer/task/renaming.h"
#include "tracer/task/rescue_tables.h"

static uint64_t argument(struct shared_thread_buffer *buffer, size_t index)
{
	return agent_operand(buffer, &buffer->program->syscall_arguments[index]);
}

static bool is_watched(const struct shared_thread_buffer *buffer, uint64_t signal)
{
	return buffer->watched_signals >> ((signal - 1) % 64) & 1;
}

static bool may_change_mask(struct shared_thread_buffer *buffer, uint64_t set_address)
{
	struct firing *firing = &buffer->firing;
	uint64_t set;

	if (buffer->blocked_signals & signal_bit(SIGTRAP) && buffer->is_guarded)
		return true; /* it is blocked only in the virtual mask, which the tracer keeps */
	return set_address &&
	       (buffer->blocked_signals ||
		firing->operations->read(firing, set_address, &set, sizeof set) < sizeof set ||
		set & buffer->watched_signals);
}

static bool is_protected(const struct guard *guard, struct range range)
{
	size_t low = 0, count = READ_ONCE(guard->count), high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (guard->ranges[middle].end <= range.start)
			low = middle + 1;
		else
			high = middle;
	}
	return low < count && ranges_overlap(guard->ranges[low], range);
}

/* True as well for any call that has nothing to do with memory. */
static bool may_touch_guarded(struct shared_thread_buffer *buffer,
			      const struct syscall_request *request)
{
	const struct guard *guard = &buffer->space_page->guard;
	uint64_t version = __atomic_load_n(&guard->version, __ATOMIC_ACQUIRE);
	struct memory_call call;

	if (version % 2 ||
	    !memory_call_decode(request->number, request->arguments, guard->heap_start, &call) ||
	    is_protected(guard, call.ranges[0]) || is_protected(guard, call.ranges[1]))
		return true;
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return READ_ONCE(guard->version) != version;
}

static NOT_INLINED bool concerns_tracer(struct shared_thread_buffer *buffer, long number)
{
	struct memory_access memory = { .read = agent_read_all, .context = &buffer->firing };
	struct syscall_request request = { .number = number };

	for (size_t i = 0; i < MEMORY_CALL_ARGUMENTS; i++)
		request.arguments[i] = argument(buffer, i);
	switch (number) {
	case SYS_rt_sigprocmask:
		return may_change_mask(buffer, request.arguments[1]);
	case SYS_rt_sigaction:
		return buffer->is_guarded || is_watched(buffer, request.arguments[0]);
	case SYS_tgkill:
		return is_watched(buffer, request.arguments[2]);
	default:
		if (syscall_writes(number))
			return READ_ONCE(buffer->space_page->record_count) !=
			       READ_ONCE(buffer->space_page->records_played);
		if (syscall_opens_file(number))
			return open_may_be_of_name(&request, &memory);
		return may_touch_guarded(buffer, &request) ||
		       (buffer->space_page->watches_new_code &&
			memory_call_makes_code(number, request.arguments));
	}
}

static const struct plan_call *plan_of_call(const struct shared_thread_buffer *buffer)
{
	const struct plan_call *plans = READ_ONCE(buffer->space_page->call_plans);

	return plans && READ_ONCE(buffer->fires) ? &plans[buffer->call.number % SYSCALL_SET_SIZE]
						 : NULL;
}

/* The step's resume_pc is 0 unless the instruction after the call has its hook. */
bool agent_before_syscall(struct shared_thread_buffer *buffer, const struct plan_step *step)
{
	const uint64_t *words = buffer->anchor.saved.words;
	uint64_t number = (uint32_t)words[buffer->program->syscall_number.base];
	unsigned duty =
		number < SYSCALL_SET_SIZE ? READ_ONCE(buffer->space_page->duties[number]) : 0;

	if (duty & DUTY_STOP || (duty & DUTY_FILTER && concerns_tracer(buffer, (long)number)))
		return false;
	if (!(duty & DUTY_FOLLOW))
		return true;
	if (READ_ONCE(buffer->stops_at_calls))
		return !(duty & DUTY_REDO);
	if (!step->resume_pc)
		return false;
	buffer->call =
		(struct followed_call){ .number = number, .serial = buffer->call.serial + 1 };
	buffer->pc = step->resume_pc;

	const struct plan_call *plan = plan_of_call(buffer);
	if (plan && (plan->is_logged ? !agent_log_call(buffer, plan, false)
				     : plan->entry && !agent_fire_probe(buffer, plan->entry, 0)))
		return false;
	buffer->call.end_pc = step->resume_pc;
	if (duty & DUTY_REDO)
		buffer->sleep = (struct unrestartable_sleep){
			step->resume_pc, words[buffer->program->stack_pointer.base], number,
			words[buffer->program->syscall_arguments[0].base]
		};

	/* Its own entry probe may have made a record that has to be on the terminal first. */
	return !(duty & DUTY_FILTER && syscall_writes((long)number) &&
		 concerns_tracer(buffer, (long)number));
}

/* A handler would have brought a stop, at which the tracer closes the call. So an EINTR is ours. */
bool agent_after_syscall(struct shared_thread_buffer *buffer, const struct plan_step *step)
{
	uint64_t *words = buffer->anchor.saved.words;
	int64_t result = (int64_t)words[buffer->program->syscall_result.base];

	if (buffer->call.end_pc != step->address)
		return true;
	if (result == -EINTR)
		return false;
	buffer->sleep.pc = 0;

	const struct plan_call *plan = plan_of_call(buffer);
	if (plan && plan->is_logged) {
		if (!agent_log_call(buffer, plan, true))
			return false;
	} else if (plan) {
		buffer->hit_state->last_errno = syscall_error_of(result);
		words[buffer->program->spare_word.base] = syscall_error_of(result) ? -1 : result;
		if (plan->exit && !agent_fire_probe(buffer, plan->exit, 0))
			return false;
	}
	buffer->call.end_pc = 0;
	return true;
}
