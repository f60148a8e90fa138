#include "tracer/providers/sample_calls.h"

#include <sys/ptrace.h>

#include "tracer/os/preemption.h"
#include "tracer/providers/sample_subject.h"
#include "tracer/task/syscall/call.h"

uint64_t calls_take_back_borrowed(struct subject *subject, const struct preemptor *preemptor,
				  bool may_have_lent)
{
	uint64_t total_ns = preemptor_borrowed_ns(preemptor);
	uint64_t lent_ns = may_have_lent ? total_ns - subject->borrowed_ns : 0;

	subject->borrowed_ns = total_ns;
	ledger_charge_unseen(&subject->account, lent_ns);
	return lent_ns;
}

uint64_t calls_time(struct subject *subject, const struct thread *thread,
		    const struct preemptor *preemptor, bool is_chosen)
{
	struct __ptrace_syscall_info stop;

	/* The times are complete once the thread is off its CPU, which this request waits for. */
	syscalls_read_stop(thread, &stop);

	struct scheduler_times entry = subject->entry, now = scheduling_times(&subject->files);
	bool ends_call = stop.op == PTRACE_SYSCALL_INFO_EXIT && entry.cpu_ns;
	bool has_kept_cpu = ends_call && now.turns == entry.turns + 1;
	uint64_t lent_ns = calls_take_back_borrowed(subject, preemptor, has_kept_cpu && is_chosen);

	subject->entry = stop.op == PTRACE_SYSCALL_INFO_ENTRY ? now : (struct scheduler_times){ 0 };
	if (!ends_call)
		return 0;
	ledger_charge(&subject->account, now.cpu_ns);
	return GREATER(now.cpu_ns, entry.cpu_ns) - entry.cpu_ns + lent_ns;
}
