/*
 * A function is overridden by doing at its first instruction what its last would: the result goes
 * into its register, and the thread to the return address. Nothing of the function has run, so
 * there is nothing to undo. A system call is left to tracer/task/syscall/call.c.
 */
#include "tracer/probe/override.h"

#include "base/notice.h"
#include "tracer/image/survey.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/tail_calls.h"
#include "tracer/probe/trigger.h"
#include "tracer/space/module.h"
#include "tracer/task/inferior.h"
#include "tracer/task/process.h"
#include "tracer/task/vm.h"

static bool find_caller(struct thread *thread, struct thread_position *out)
{
	const struct registers *registers = thread_registers(thread);

	out->sp = registers ? call_return_sp(registers) : 0;
	return registers && call_return_address(registers, &thread->memory, &out->pc);
}

static const char *refusal(const struct hit *hit)
{
	struct thread_position caller;

	if (hit->override.is_at_syscall)
		return inferior_syscall_is_safe(hit->thread) ? NULL
							     : "the program filters its system "
							       "calls, and could be killed for one "
							       "that is skipped";
	if (!hit->override.function)
		return "it works only at the entry probe of a system call that has yet to run, or "
		       "at the pid provider's entry probe of a function that is really called";
	if (hit->thread->process->vm->sandbox.has_shadow_stack)
		return "the program has a shadow stack, so only a function itself can return";
	return find_caller(hit->thread, &caller) ? NULL : "the return address cannot be read";
}

bool override_request(struct hit *hit, uint64_t result)
{
	const char *reason = refusal(hit);

	if (reason) {
		notice(hit->probes->notices, "override() has no effect: %s", reason);
		return false;
	}
	if (hit->override.is_at_syscall)
		syscalls_override(hit->thread, (int64_t)result);
	hit->override.skipped = hit->override.function;
	hit->override.result = result;
	return true;
}

/* Any one exit has the triggers of all the function's return probes, or of none. */
static void fire_returns(struct hit *hit, const struct function_shape *shape)
{
	bool has_fired = false;

	hit->firing.frame = tail_calls_frame(hit->thread);
	hit->argument = NULL;
	hit->values[0] = 0;
	hit->values[1] = hit->override.result;
	for (size_t i = 0; i < shape->exits.count && !has_fired; i++) {
		const struct site *exit = site_at(thread_space(hit->thread),
						  shape->exits.items[i] + hit->site->module->bias);

		for (size_t j = 0; exit && j < site_triggers(exit)->count; j++) {
			struct trigger trigger = site_triggers(exit)->items[j];

			if (trigger.kind->order == ORDER_EXIT && trigger.data == shape) {
				hit_fire(hit, trigger.probe);
				has_fired = true;
			}
		}
	}
}

void override_return(struct hit *hit)
{
	struct thread *thread = hit->thread;
	struct thread_position caller;

	if (!find_caller(thread, &caller))
		return;
	call_set_result(thread_edit_registers(thread), hit->override.result);
	fire_returns(hit, hit->override.skipped);
	registers_set_sp(&thread->registers, caller.sp);
	registers_set_pc(&thread->registers, caller.pc);

	/* In one request: a tracer that died between two would leave the stack out of step. */
	thread_flush_registers(thread);
}
