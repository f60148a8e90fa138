/*
 * The resolver is given a system call instruction as its return address, so the call ends at a
 * system call stop and no trap has to be planted for it. Probes that it passes do not fire.
 */
#include "tracer/engine/resolver_call.h"

#include "tracer/engine/jump/jump.h"
#include "tracer/engine/trap/displace.h"
#include "tracer/engine/trap/trap.h"
#include "tracer/os/ptrace.h"
#include "tracer/space/rescue.h"
#include "tracer/space/site.h"
#include "tracer/task/inferior.h"
#include "tracer/task/signals.h"
#include "tracer/task/stop.h"
#include "tracer/task/thread.h"

/* Deals with a signal that stops the thread during the call. False if the resolver has faulted. */
static bool pass_signal_stop(struct thread *thread)
{
	siginfo_t info;
	uint64_t mask;

	if (!thread_get_signal_info(thread, &info) || !thread_get_signal_mask(thread, &mask))
		return false;
	if (!signal_is_fault(&info)) {
		thread_set_signal_mask(thread, mask | signal_bit(info.si_signo));
		thread->resume.signal = info.si_signo;
		return true;
	}

	struct site *site = info.si_signo == SIGTRAP ? trap_behind(thread) : NULL;
	if (!site)
		return false;
	thread_set_pc(thread, site->address);
	displace(thread, site);
	return thread_is_stopped(thread);
}

/* PTRACE_SYSEMU stops at a system call and then skips it, unseen by any seccomp filter. */
static uint64_t run_call(struct thread *thread, uint64_t syscall_address)
{
	while (inferior_advance(thread, PTRACE_SYSEMU, false) &&
	       !thread_is_at_interrupt_stop(thread)) {
		if (thread->status.stop.kind == STOP_SYSCALL)
			return thread_position(thread).pc == syscall_address + arch.syscall_size
				       ? call_result_at_syscall_entry(&thread->registers)
				       : 0;
		if (!pass_signal_stop(thread))
			break;
	}
	return 0;
}

uint64_t resolver_call(struct thread *thread, uint64_t resolver)
{
	uint64_t result = 0;
	struct inferior_call call;

	rescue_map(thread); /* for the vector registers, should the tracer die meanwhile */
	if (!inferior_function_begin(&call, thread))
		return 0;
	jump_mute(thread, true);
	if (call_prepare_resolver(thread_edit_registers(thread), &thread->memory, resolver,
				  call.return_address))
		result = run_call(thread, call.syscall_address);
	jump_mute(thread, false);
	inferior_call_end(&call);
	return result;
}
