/* DR0 to DR3 hold the addresses, DR7 says how each is used, and DR6 which have been hit. */
#include <sys/ptrace.h>
#include <sys/user.h>

#include "tracer/os/watchpoint.h"

enum { ADDRESS_REGISTERS = 4, STATUS = 6, CONTROL = 7 };

static size_t offset_of(size_t number)
{
	return offsetof(struct user, u_debugreg) + number * sizeof(uint64_t);
}

static bool set(pid_t tid, size_t number, uint64_t value)
{
	return ptrace(PTRACE_POKEUSER, tid, offset_of(number), value) == 0;
}

size_t debug_registers_count(UNUSED pid_t tid)
{
	return ADDRESS_REGISTERS;
}

static uint64_t control_bits(size_t number, struct watchpoint point)
{
	static const uint8_t lengths[] = { [1] = 0, [2] = 1, [4] = 3, [8] = 2 };
	uint64_t use = (point.kind == WATCH_WRITE ? 1 : 3) | lengths[point.size] << 2;

	return UINT64_C(1) << 2 * number | use << (16 + 4 * number);
}

/* All are turned off first, because the kernel checks a new address against the old length. */
bool debug_registers_set(pid_t tid, const struct watchpoint *points, size_t count, unsigned mask)
{
	uint64_t control = 0;

	if (!set(tid, CONTROL, 0))
		return false;
	for (size_t i = 0; i < count; i++) {
		if (!(mask & 1U << i))
			continue;
		if (!set(tid, i, points[i].address))
			return false;
		control |= control_bits(i, points[i]);
	}
	return !control || set(tid, CONTROL, control);
}

unsigned debug_registers_take_hits(pid_t tid)
{
	long status = ptrace(PTRACE_PEEKUSER, tid, offset_of(STATUS), NULL);
	unsigned hits = status == -1 ? 0 : status & ((1U << ADDRESS_REGISTERS) - 1);

	if (hits)
		set(tid, STATUS, (uint64_t)status ^ hits);
	return hits;
}
