/*
 * The hook before a system call. Some programs change their signal mask all the time, and the
 * tracer cares for a few signals only: those that traps and loads raise.
 */
#include <sys/syscall.h>

#include "tracer/jump/resident/resident.h"

static uint64_t argument(struct shared_slab *slab, size_t index)
{
	return resident_operand(slab, &slab->program->syscall_arguments[index]);
}

static bool is_watched(const struct shared_slab *slab, uint64_t signal)
{
	return slab->watched_signals >> ((signal - 1) % 64) & 1;
}

static bool may_change_mask(struct shared_slab *slab, uint64_t set_address)
{
	struct firing *firing = &slab->firing;
	uint64_t set;

	return set_address &&
	       (slab->blocked_signals ||
		firing->operations->read(firing, set_address, &set, sizeof set) < sizeof set ||
		set & slab->watched_signals);
}

NOT_INLINED bool resident_syscall_matters(struct shared_slab *slab)
{
	uint64_t number = resident_operand(slab, &slab->program->syscall_number);

	if (!syscall_set_has(&slab->watched, number))
		return false;
	switch (number) {
	case SYS_rt_sigprocmask:
		return may_change_mask(slab, argument(slab, 1));
	case SYS_rt_sigaction:
		return is_watched(slab, argument(slab, 0));
	case SYS_tgkill:
		return is_watched(slab, argument(slab, 2));
	default:
		return true;
	}
}
