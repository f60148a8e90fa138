/*
 * The hook before a system call. Some programs change their signal mask all the time, and the
 * tracer cares for a few signals only: those that traps and loads raise. Likewise it cares for few
 * of the calls that map and unmap memory.
 */
#include <sys/syscall.h>

#include "tracer/engine/jump/agent/agent.h"
#include "tracer/space/memory_call.h"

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

	return set_address &&
	       (buffer->blocked_signals ||
		firing->operations->read(firing, set_address, &set, sizeof set) < sizeof set ||
		set & buffer->watched_signals);
}

static bool is_guarded(const struct guard *guard, struct range range)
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
static bool may_touch_guarded(struct shared_thread_buffer *buffer, long number)
{
	const struct guard *guard = &buffer->space_page->guard;
	uint64_t version = __atomic_load_n(&guard->version, __ATOMIC_ACQUIRE);
	uint64_t arguments[MEMORY_CALL_ARGUMENTS];
	struct memory_call call;

	for (size_t i = 0; i < COUNT_OF(arguments); i++)
		arguments[i] = argument(buffer, i);
	if (version % 2 || !memory_call_decode(number, arguments, guard->heap_start, &call) ||
	    is_guarded(guard, call.ranges[0]) || is_guarded(guard, call.ranges[1]))
		return true;
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return READ_ONCE(guard->version) != version;
}

NOT_INLINED bool agent_syscall_matters(struct shared_thread_buffer *buffer)
{
	uint64_t number = agent_operand(buffer, &buffer->program->syscall_number);

	if (!syscall_set_has(&buffer->watched, number))
		return false;
	switch (number) {
	case SYS_rt_sigprocmask:
		return may_change_mask(buffer, argument(buffer, 1));
	case SYS_rt_sigaction:
		return is_watched(buffer, argument(buffer, 0));
	case SYS_tgkill:
		return is_watched(buffer, argument(buffer, 2));
	default:
		return may_touch_guarded(buffer, (long)number);
	}
}
