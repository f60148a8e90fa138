#include "tracer/task/thread.h"

#include <string.h>
#include <sys/ptrace.h>

#include "arch/rescue.h"
#include "tracer/os/memory.h"
#include "tracer/os/ptrace.h"
#include "tracer/os/registers.h"
#include "tracer/os/task_stat.h"
#include "tracer/task/displaced_call.h"
#include "tracer/task/filter.h"
#include "tracer/task/journal.h"
#include "tracer/task/process.h"
#include "tracer/task/settings.h"
#include "tracer/task/stop.h"
#include "tracer/task/syscall/call.h"
#include "tracer/task/syscall/recovery.h"
#include "tracer/task/syscall/timeouts.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread_state.h"
#include "tracer/task/vm.h"
#include "tracer/task/wakeup.h"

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
	const struct vm *vm = thread->process->vm;
	const uint8_t *original = vm->operations->code_under_trap(vm, address);

	if (!read_own_memory(context, address, bytes, size))
		return false;
	if (original)
		memcpy(bytes, original, LESSER(size, arch.trap_size));
	return true;
}

struct thread *thread_create(struct tasks *tasks, pid_t tid)
{
	struct thread *thread = xcalloc(1, tasks->callbacks->thread_size());

	*thread = (struct thread){
		.tasks = tasks,
		.tid = tid,
		.memory = { read_own_memory, write_own_memory, thread },
		.code = { read_own_code, NULL, thread },
	};
	map_put(&tasks->threads, tid, thread);
	return thread;
}

void thread_join_process(struct thread *thread, struct process *process)
{
	thread->process = process;
	vector_push(&process->threads, thread);
}

void thread_destroy(struct thread *thread)
{
	struct tasks *tasks = thread->tasks;

	tasks->callbacks->on_destroy(thread);
	note_remove(thread);
	settings_forget(thread);
	if (thread->process)
		vector_remove_value(&thread->process->threads, thread);
	if (tasks->queue.exclusive_thread == thread)
		wait_end_exclusive(tasks);
	timeout_forget(thread);
	map_remove(&tasks->threads, thread->tid);
	vector_deinit(&thread->signals.forwarded);
	vector_deinit(&thread->signals.children);
	vector_deinit(&thread->signals.interrupted_hits);
	free(thread);
}

/* Of its settings, exec keeps only the mask. */
void thread_after_exec(struct thread *thread, struct stop stop)
{
	uint64_t has_note = thread_setting(thread, CHANGE_MASK);

	settings_forget(thread);
	map_remove(&thread->tasks->threads, thread->tid);
	thread->tid = thread->process->pid;
	map_put(&thread->tasks->threads, thread->tid, thread);
	thread_record_setting(thread, CHANGE_MASK, has_note);

	status_on_exec(&thread->status, stop);
	thread->register_cache.state = REGISTERS_UNREAD;
	thread->signals.interrupted_hits.count = thread->signals.open_handlers = 0;
}

const struct registers *thread_registers(struct thread *thread)
{
	struct register_cache *cache = &thread->register_cache;

	if (cache->state == REGISTERS_UNREAD) {
		if (!registers_fetch(thread->tid, &thread->registers))
			return NULL;
		cache->state = REGISTERS_READ;
		cache->stored = thread->registers;
		JOURNAL_REQUEST(thread, registers_fetch_request, "its pc is %#jx",
				(uintmax_t)registers_pc(&thread->registers));
	}
	return &thread->registers;
}

struct registers *thread_edit_registers(struct thread *thread)
{
	if (!thread_registers(thread))
		return NULL;
	thread->register_cache.state = REGISTERS_CHANGED;
	return &thread->registers;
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

/* Such a stop's signal is still delivered if the tracer dies before it resumes the thread. */
static bool is_at_trap(const struct thread *thread)
{
	return thread->status.stop.signal == SIGTRAP && !thread->resume.signal;
}

void thread_store_registers(struct thread *thread, const struct registers *registers)
{
	struct registers next = *registers;

	if (thread->process && thread->process->is_guarded && is_at_trap(thread))
		registers_mark_trap_passed(&next);

	const char *request =
		registers_store_changes(thread->tid, &next, &thread->register_cache.stored);
	JOURNAL_REQUEST(thread, request, "its pc will be %#jx", (uintmax_t)registers_pc(&next));
	thread->register_cache.stored = next;
	thread->register_cache.state = REGISTERS_CHANGED;
}

void thread_flush_registers(struct thread *thread)
{
	if (thread->register_cache.state == REGISTERS_CHANGED) {
		thread_store_registers(thread, &thread->registers);
		thread->register_cache.state = REGISTERS_READ;
	}
}

static void prepare_to_go_on(struct thread *thread)
{
	thread_flush_registers(thread);
	thread->register_cache.state = REGISTERS_UNREAD;
	thread->unreaped_status = 0;
}

bool thread_get_signal_mask(const struct thread *thread, uint64_t *mask)
{
	JOURNAL_REQUEST(thread, "PTRACE_GETSIGMASK", "which signals does it block?");
	return ptrace_get_signal_mask(thread->tid, mask);
}

void thread_set_signal_mask(const struct thread *thread, uint64_t mask)
{
	JOURNAL_REQUEST(thread, "PTRACE_SETSIGMASK", "now these: %#jx", (uintmax_t)mask);
	ptrace_set_signal_mask(thread->tid, mask);
}

bool thread_get_signal_info(const struct thread *thread, siginfo_t *info)
{
	JOURNAL_REQUEST(thread, "PTRACE_GETSIGINFO", "was that a trap, or sent by somebody?");
	return ptrace_get_signal_info(thread->tid, info);
}

void thread_check_if_stuck(struct thread *thread)
{
	if (thread_is_running(thread) && thread->status.block != BLOCK_STUCK &&
	    task_stat(thread->tid, STAT_STATE) == 'D')
		status_on_stuck(&thread->status);
}

void thread_interrupt(struct thread *thread)
{
	thread->resume.wants_interrupt_stop = !thread_is_held(thread);
	if (thread_is_running(thread)) {
		recovery_before_interrupt(thread);
		wakeup_send_if_unrestartable(thread);
		ptrace_interrupt(thread->tid);
	}
}

void thread_continue(struct thread *thread, int request)
{
	if (!thread_is_stopped(thread))
		return;
	prepare_to_go_on(thread);
	JOURNAL(thread, "ptrace(%s, %d, %d)\tlet it go on, with %s signal",
		ptrace_request_name(request), thread->tid, thread->resume.signal,
		thread->resume.signal ? "that" : "no");
	ptrace_resume(thread->tid, request, thread->resume.signal);
	thread->resume.signal = 0;
	status_on_resume(&thread->status);
}

bool thread_stops_at_every_call(const struct thread *thread)
{
	bool wants_calls = arch.forgets_syscalls ||
			   (thread->tasks->traces_syscalls && process_is_traced(thread->process) &&
			    !thread->process->vm->hooks_see_calls);

	return wants_calls && !filter_suffices(thread);
}

static bool stops_at_syscalls(const struct thread *thread)
{
	return thread->call.watched || thread->signals.open_handlers > 0 ||
	       thread_stops_at_every_call(thread);
}

void thread_resume(struct thread *thread)
{
	if (thread->status.state != THREAD_STOPPED)
		return;
	if (process_is_being_held(thread->process)) {
		thread->resume.wants_interrupt_stop = !thread_is_at_interrupt_stop(thread);
		if (thread_is_at_interrupt_stop(thread)) {
			status_on_hold(&thread->status);
			return;
		}
	}

	/* The thread stays stopped, as job control wants, but we hear of SIGCONT. */
	if (thread_is_at_interrupt_stop(thread) && thread->status.is_group_stopped) {
		thread_continue(thread, PTRACE_LISTEN);
		return;
	}

	watches_arm(thread);
	displaced_call_begin(thread);

	/* Any stop satisfies PTRACE_INTERRUPT, so it is repeated until an interrupt stop comes. */
	if (thread->resume.wants_interrupt_stop) {
		wakeup_send_if_unrestartable(thread);
		ptrace_interrupt(thread->tid);
	}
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
	settings_replay_all(thread);
	prepare_to_go_on(thread);
	status_on_resume(&thread->status);
	return ptrace_detach(thread->tid);
}

/* A thread that is killed leaves its stop for that of its exit, where ptrace answers as before. */
bool thread_is_still_at_its_stop(const struct thread *thread)
{
	siginfo_t info;

	return thread_get_signal_info(thread, &info) && info.si_code == thread->status.stop.si_code;
}
