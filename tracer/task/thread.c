/*
 * A stopped thread can still be killed at any moment, and every ptrace request then fails. That is
 * no error: its death will be reported, so failures are only passed on as "no answer".
 */
#include "tracer/task/thread.h"

#include <string.h>
#include <sys/ptrace.h>

#include "tracer/engine/jump/jump.h"
#include "tracer/os/memory.h"
#include "tracer/run/core.h"
#include "tracer/space/site.h"
#include "tracer/task/filter.h"
#include "tracer/task/process.h"

size_t thread_copy_in(const struct thread *thread, uint64_t address, void *bytes, size_t size)
{
	const struct saved_stack *saved = &thread->saved_stack;
	size_t count = memory_copy_in(thread->tid, address, bytes, size);
	uint64_t start = GREATER(address, saved->address);
	uint64_t end = LESSER(address + count, saved->address + saved->size);

	if (start < end)
		memcpy((char *)bytes + (start - address), saved->bytes + (start - saved->address),
		       end - start);
	return count;
}

static bool read_own_memory(void *context, uint64_t address, void *bytes, size_t size)
{
	const struct thread *thread = context;

	JOURNAL(thread, "process_vm_readv(%d, %#jx, %zu)\tread its memory", thread->tid,
		(uintmax_t)address, size);
	return thread_copy_in(thread, address, bytes, size) == size;
}

static bool write_own_memory(void *context, uint64_t address, const void *bytes, size_t size)
{
	const struct thread *thread = context;

	JOURNAL(thread, "process_vm_writev(%d, %#jx, %zu)\twrite its memory", thread->tid,
		(uintmax_t)address, size);
	return memory_copy_out(thread->tid, address, bytes, size) == size;
}

static bool read_own_code(void *context, uint64_t address, void *bytes, size_t size)
{
	const struct thread *thread = context;
	const struct site *site = site_at(thread->process->space, address);

	if (!read_own_memory(context, address, bytes, size))
		return false;
	if (site)
		memcpy(bytes, site->original, LESSER(size, arch.trap_size));
	return true;
}

struct thread *thread_create(struct tracer *tracer, pid_t tid)
{
	struct thread *thread = xmalloc(sizeof *thread);

	*thread = (struct thread){
		.tracer = tracer,
		.tid = tid,
		.running = true,
		.memory = { read_own_memory, write_own_memory, thread },
		.code = { read_own_code, NULL, thread },
	};
	map_put(&tracer->threads, tid, thread);
	return thread;
}

void thread_join_process(struct thread *thread, struct process *process)
{
	thread->process = process;
	vector_push(&process->threads, thread);
}

void thread_destroy(struct thread *thread)
{
	struct tracer *tracer = thread->tracer;

	jump_end_thread(thread);
	if (thread->process)
		vector_remove_value(&thread->process->threads, thread);
	if (thread->variables && tracer->session)
		session_remove_thread(tracer->session, thread->variables);
	if (tracer->exclusive_thread == thread)
		tracer->exclusive_thread = NULL;
	timeout_forget(thread);
	map_remove(&tracer->threads, thread->tid);
	vector_deinit(&thread->forwarded);
	vector_deinit(&thread->children);
	vector_deinit(&thread->interrupted_hits);
	vector_deinit(&thread->narrowing.frames);
	free(thread);
}

void thread_rename(struct thread *thread, pid_t tid)
{
	map_remove(&thread->tracer->threads, thread->tid);
	thread->tid = tid;
	map_put(&thread->tracer->threads, tid, thread);
}

const struct registers *thread_registers(struct thread *thread)
{
	if (!thread->registers_known) {
		thread->registers_known = registers_fetch(thread->tid, &thread->registers);
		thread->fetched_registers = thread->registers;
		JOURNAL(thread, "ptrace(%s, %d)\tits pc is %#jx", arch.fetch_request, thread->tid,
			(uintmax_t)registers_pc(&thread->registers));
	}
	return thread->registers_known ? &thread->registers : NULL;
}

struct registers *thread_edit_registers(struct thread *thread)
{
	thread->registers_changed = thread_registers(thread) != NULL;
	return thread->registers_changed ? &thread->registers : NULL;
}

struct thread_position thread_position(struct thread *thread)
{
	const struct registers *registers = thread_registers(thread);

	if (!registers)
		return (struct thread_position){ 0 };
	return (struct thread_position){ registers_pc(registers), registers_sp(registers) };
}

void thread_set_pc(struct thread *thread, uint64_t pc)
{
	if (thread_position(thread).pc != pc && thread_edit_registers(thread))
		registers_set_pc(&thread->registers, pc);
}

static void write_back_registers(struct thread *thread)
{
	if (thread->registers_changed) {
		const char *request = registers_store_changes(thread->tid, &thread->registers,
							      &thread->fetched_registers);

		JOURNAL(thread, "ptrace(%s, %d)\tits pc will be %#jx", request, thread->tid,
			(uintmax_t)registers_pc(&thread->registers));
	}
	thread->registers_known = thread->registers_changed = false;
}

uint64_t signal_bit(int signal)
{
	return UINT64_C(1) << (signal - 1);
}

bool thread_get_signal_mask(const struct thread *thread, uint64_t *mask)
{
	JOURNAL(thread, "ptrace(PTRACE_GETSIGMASK, %d)\twhich signals does it block?", thread->tid);
	return ptrace(PTRACE_GETSIGMASK, thread->tid, sizeof *mask, mask) == 0;
}

void thread_set_signal_mask(const struct thread *thread, uint64_t mask)
{
	JOURNAL(thread, "ptrace(PTRACE_SETSIGMASK, %d)\tnow these: %#jx", thread->tid,
		(uintmax_t)mask);
	ptrace(PTRACE_SETSIGMASK, thread->tid, sizeof mask, &mask);
}

bool thread_get_signal_info(const struct thread *thread, siginfo_t *info)
{
	JOURNAL(thread, "ptrace(PTRACE_GETSIGINFO, %d)\twas that a trap, or sent by somebody?",
		thread->tid);
	return ptrace(PTRACE_GETSIGINFO, thread->tid, 0, info) == 0;
}

unsigned long thread_event_message(const struct thread *thread)
{
	unsigned long message = 0;

	ptrace(PTRACE_GETEVENTMSG, thread->tid, 0, &message);
	return message;
}

bool thread_is_stopped(const struct thread *thread)
{
	return !thread->running && !thread->has_report;
}

void thread_interrupt(struct thread *thread)
{
	thread->wants_interrupt_stop = !thread->parked;
	if (thread->running) {
		recovery_before_interrupt(thread);
		ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0);
	}
}

void thread_continue(struct thread *thread, int request)
{
	if (!thread_is_stopped(thread))
		return;
	write_back_registers(thread);
	JOURNAL(thread, "ptrace(%s, %d, %d)\tlet it go on, with %s signal",
		journal_request_name(request), thread->tid, thread->signal_to_pass,
		thread->signal_to_pass ? "that" : "no");
	ptrace(request, thread->tid, 0, (long)thread->signal_to_pass);
	thread->signal_to_pass = 0;
	thread->running = true;
	thread->at_interrupt_stop = false;
}

static bool stops_at_syscalls(const struct thread *thread)
{
	bool wants_calls = arch.forgets_syscalls ||
			   (thread->tracer->traces_syscalls && process_is_traced(thread->process));

	return thread->call.watched || thread->open_handlers > 0 ||
	       (wants_calls && !filter_suffices(thread));
}

void thread_resume(struct thread *thread)
{
	enum process_course course = thread->process->course;

	if (!thread_is_stopped(thread) || thread->parked)
		return;
	if (course == COURSE_STOPPING || course == COURSE_LEAVING) {
		thread->parked = thread->at_interrupt_stop;
		thread->wants_interrupt_stop = !thread->parked;
		if (thread->parked)
			return;
	}

	/* The thread stays stopped, as job control wants, but we hear of SIGCONT. */
	if (thread->at_interrupt_stop && thread->group_stopped) {
		thread_continue(thread, PTRACE_LISTEN);
		return;
	}

	/* Any stop at all satisfies an interrupt, so it is asked for again until the quiet one. */
	if (thread->wants_interrupt_stop)
		ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0);
	thread->entries_are_seen = stops_at_syscalls(thread);
	if (thread->entries_are_seen) {
		thread_continue(thread, PTRACE_SYSCALL);
	} else {
		thread->call.phase = CALL_NONE;
		thread_continue(thread, PTRACE_CONT);
	}
}

bool thread_detach(struct thread *thread)
{
	jump_before_detach(thread);
	write_back_registers(thread);
	thread->parked = false;
	thread->running = true;
	return ptrace(PTRACE_DETACH, thread->tid, 0, 0) == 0;
}
