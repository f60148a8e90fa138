/* tracer/task/thread.h: one thread under ptrace. */
#pragma once

#include <signal.h>

#include "arch/arch.h"
#include "base/clock.h"
#include "base/vector.h"
#include "tracer/os/timers.h"
#include "tracer/task/notes.h"
#include "tracer/task/sigtrap.h"
#include "tracer/task/syscall/call.h"
#include "tracer/task/syscall/recovery.h"
#include "tracer/task/thread_state.h"
#include "tracer/task/watchpoints.h"

struct process;
struct tasks;

/* Where a thread stands, precisely enough to tell when it comes back there. */
struct thread_position {
	uint64_t pc, sp;
};

/* A signal on its way in, from its delivery stop to the interrupt stop that follows. */
struct delivery {
	int signal; /* 0 if there is none */
	siginfo_t info;
	struct thread_position interrupted; /* as a handler sees it */
	uint64_t slot_pc;                   /* where the thread really stood */
	bool already_fired; /* the instruction there has yet to run, but its probes have */

	/* In a guarded process; see virtual_signals.c. */
	struct signal_action action;
	bool has_mask_of_call;
};

/* The top of a thread's stack as it was when the kernel took a sample. */
struct saved_stack {
	uint64_t address;
	const uint8_t *bytes;
	size_t size;
};

/* They are fetched at most once for each stop, and only those that have changed are stored. */
struct register_cache {
	enum { REGISTERS_UNREAD, REGISTERS_READ, REGISTERS_CHANGED } state;
	struct registers stored; /* what the thread really has */
};

/* What those who have handled a stop ask of thread_resume(). */
struct resume_request {
	bool wants_interrupt_stop; /* before it runs another instruction of its own */
	int signal;                /* to be delivered, or 0 */
};

/* What is known of the thread's signals, and what is under way with them. */
struct signal_state {
	bool blocks_sigtrap; /* see sigtrap.c */
	bool has_wakeup;     /* see wakeup.h */
	struct delivery delivery;
	unsigned open_handlers;      /* whose return no hook will show; see signals.c */
	VECTOR(siginfo_t) forwarded; /* to it, and yet to arrive; see signal_routing.c */
	VECTOR(pid_t) children;      /* whose SIGCHLD is addressed to it */
	uint64_t last_ignored_ns;    /* when an ignored one last came; see ignored_signals.c */

	/* Traps whose probes have fired, and to which a running handler will return. */
	VECTOR(struct thread_position) interrupted_hits;
};

struct thread {
	struct tasks *tasks;
	struct process *process; /* NULL if it has stopped before its parent told us of it */
	pid_t tid;

	struct thread_status status;
	struct resume_request resume;
	int unreaped_status;   /* of the present stop, or 0; see wait.c */
	bool entries_are_seen; /* it was last resumed to stop at system calls */
	bool is_stepping;      /* see inferior_step_until_asleep() */

	struct registers registers; /* valid once thread_registers() has returned them */
	struct register_cache register_cache;
	struct memory_access memory;
	struct memory_access code;      /* reads an instruction as it is without its trap */
	struct saved_stack saved_stack; /* empty, except while that sample fires */

	struct syscall_state call;
	struct recovery recovery;
	struct range continuation; /* see continuation.c */
	struct signal_state signals;
	struct noted_thread noted;
	struct thread_watchpoints watchpoints;

	/* A trap that the thread will reach again, although its probes have fired. */
	struct thread_position fired_at;
};

struct thread *thread_create(struct tasks *tasks, pid_t tid);
void thread_join_process(struct thread *thread, struct process *process);
void thread_destroy(struct thread *thread);

/* The thread is at this exec stop, with a new program and the ID of its process. */
void thread_after_exec(struct thread *thread, struct stop stop);

/* Of a stopped thread; NULL if it has been killed. Changes reach it when it is resumed. */
const struct registers *thread_registers(struct thread *thread);
struct registers *thread_edit_registers(struct thread *thread);
struct thread_position thread_position(struct thread *thread);
void thread_set_pc(struct thread *thread, uint64_t pc);

/* Makes the changes reach it now, and all by one request. */
void thread_flush_registers(struct thread *thread);

/* Gives it other registers than those that the tracer shows and edits, until the next flush. */
void thread_store_registers(struct thread *thread, const struct registers *registers);

/* As memory_copy_in(), but any saved stack takes the place of the present one. */
size_t thread_copy_in(const struct thread *thread, uint64_t address, void *bytes, size_t size);

bool thread_get_signal_mask(const struct thread *thread, uint64_t *mask);
void thread_set_signal_mask(const struct thread *thread, uint64_t mask);
bool thread_get_signal_info(const struct thread *thread, siginfo_t *info);

/* Whether it is STOPPED or HELD, so that whoever is at work may move it. */
static inline bool thread_is_stopped(const struct thread *thread)
{
	return thread->status.state == THREAD_STOPPED || thread->status.state == THREAD_HELD;
}

static inline bool thread_is_at_interrupt_stop(const struct thread *thread)
{
	return thread_is_stopped(thread) && thread->status.stop.kind == STOP_INTERRUPT;
}

static inline bool thread_is_running(const struct thread *thread)
{
	return thread->status.state == THREAD_RUNNING;
}

static inline bool thread_is_queued(const struct thread *thread)
{
	return thread->status.state == THREAD_QUEUED;
}

static inline bool thread_is_held(const struct thread *thread)
{
	return thread->status.state == THREAD_HELD;
}

static inline bool thread_is_exiting(const struct thread *thread)
{
	return thread->status.life == LIFE_EXITING;
}

/* Whether it is in vfork or stuck, and so runs no code before its next stop. */
static inline bool thread_is_blocked(const struct thread *thread)
{
	return thread->status.block != BLOCK_NONE;
}

/* False if it has been killed since its stop for an event. */
bool thread_is_still_at_its_stop(const struct thread *thread);

/* For a thread that is slow to stop: marks it as stuck if it is in uninterruptible sleep. */
void thread_check_if_stuck(struct thread *thread);

/* Asks for an interrupt stop, whether the thread is running or not. */
void thread_interrupt(struct thread *thread);

/* Lets it go on as its state demands: to the next system call, to an interrupt stop, or freely. */
void thread_resume(struct thread *thread);

/* At the entry and at the exit, whatever else it is doing. */
bool thread_stops_at_every_call(const struct thread *thread);

/* Lets it go on by this very ptrace request. */
void thread_continue(struct thread *thread, int request);

/* Undoes its settings first. False if it has been killed, and so is still ours to wait for. */
bool thread_detach(struct thread *thread);

static inline bool position_equal(struct thread_position a, struct thread_position b)
{
	return a.pc == b.pc && a.sp == b.sp;
}
