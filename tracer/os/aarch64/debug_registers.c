/* Each watchpoint is the address of an aligned word, and a control word that picks bytes of it. */
#include <elf.h>

#include "tracer/os/ptrace.h"
#include "tracer/os/watchpoint.h"

enum { ENABLED = 1, IN_USER_MODE = 2 << 1, ON_LOAD = 1 << 3, ON_STORE = 2 << 3, BYTES_SHIFT = 5 };

/* The kernel's struct user_hwdebug_state, whose header clashes with libc's. */
struct debug_state {
	uint8_t count;
	struct debug_register {
		uint64_t address;
		uint32_t control, padding;
	} registers[MOST_WATCHPOINTS];
};

size_t debug_registers_count(pid_t tid)
{
	struct debug_state state = { 0 };
	struct iovec span = { &state, offsetof(struct debug_state, registers) };

	return ptrace_get_register_set(tid, NT_ARM_HW_WATCH, &span) ? state.count : 0;
}

static struct debug_register encode(struct watchpoint point)
{
	uint32_t bytes = ((1U << point.size) - 1) << point.address % WATCHPOINT_SPAN;

	return (struct debug_register){
		.address = align_down(point.address, WATCHPOINT_SPAN),
		.control = ENABLED | IN_USER_MODE | ON_STORE | bytes << BYTES_SHIFT |
			   (point.kind == WATCH_ACCESS ? ON_LOAD : 0),
	};
}

bool debug_registers_set(pid_t tid, const struct watchpoint *points, size_t count, unsigned mask)
{
	struct debug_state state = { 0 };
	struct iovec span = { &state, offsetof(struct debug_state, registers) +
					      count * sizeof *state.registers };

	for (size_t i = 0; i < count; i++) {
		state.registers[i] = encode(points[i]);
		if (!(mask & 1U << i))
			state.registers[i].control &= ~ENABLED;
	}
	return ptrace_set_register_set(tid, NT_ARM_HW_WATCH, &span);
}

unsigned debug_registers_take_hits(UNUSED pid_t tid)
{
	return 0;
}
