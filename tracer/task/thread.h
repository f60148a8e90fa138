/*
 * tracer/task/thread.h: one thread under ptrace.
 *
 * An interrupt stop is the one that PTRACE_INTERRUPT brings. No signal is being delivered there, no
 * system call is half done and no trap is pending, so the thread can be moved, borrowed or let go.
 */
#pragma once

#include <signal.h>

#include "arch/arch.h"
#include "base/vector.h"
#include "tracer/os/timers.h"
#include "tracer/probe/narrow.h"
#include "tracer/probe/virtual_time.h"
#include "tracer/space/memory_call.h"
#include "tracer/task/sigtrap.h"
#include "tracer/task/syscall/call.h"
#include "tracer/task/syscall/recovery.h"

struct process;
struct tracer;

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
};

/* The top of a thread's stack as it was when the kernel took a sample. */
struct saved_stack {
	uint64_t address;
	const uint8_t *bytes;
	size_t size;
};

struct thread {
	struct tracer *tracer;
	struct process *process; /* NULL if it has stopped before its parent told us of it */
	pid_t tid;

	bool running;    /* resumed, and not heard from since */
	bool has_report; /* a wait status awaits handling */
	int report;
	uint64_t stop_count, trap_count;
	struct virtual_clock virtual_clock;

	bool at_interrupt_stop;
	bool wants_interrupt_stop; /* before it runs another instruction of its own */
	bool parked;
	bool group_stopped; /* by SIGSTOP or the like */
	bool newborn;       /* until its first interrupt stop */
	bool in_vfork;      /* it sleeps in the kernel, where no interrupt reaches it */
	bool stuck;         /* likewise, for some other reason: a file server that hangs, say */
	bool is_stepping;   /* see inferior_step_until_asleep() */
	bool exiting;
	int signal_to_pass; /* when it is resumed */

	struct registers registers, fetched_registers;
	bool registers_known, registers_changed;
	struct memory_access memory;
	struct saved_stack saved_stack; /* empty, except while that sample fires */
	struct memory_access code;      /* reads an instruction as it is without its trap */

	struct syscall_state call;
	bool entries_are_seen; /* it was last resumed to stop at system calls */
	struct recovery recovery;
	struct range continuation;  /* see continuation.c */
	uint64_t ignored_signal_ns; /* when one last came; see attach_order.c */
	struct delivery delivery;
	VECTOR(siginfo_t) forwarded; /* see signal_routing.c */
	VECTOR(pid_t) children;      /* likewise */
	bool blocks_sigtrap;
	unsigned open_handlers; /* whose return no hook will show; see signals.c */

	/* From the hook on a call such as mmap() until that call has ended; see remap.c. */
	bool is_remapping, remaps_code;
	struct memory_call remapping;

	struct thread_position
		looped_to; /* a function's start that it reaches by a jump from inside */
	struct thread_position
		fired_at; /* a site that it reaches again after its probes have fired */
	VECTOR(struct thread_position)
	interrupted_hits;     /* such sites, while a signal handler runs */
	uint64_t unwinder_sp; /* while an exception is about to land */

	struct narrowing narrowing;
	struct session_thread *variables; /* self->, made at its first firing */
	struct thread_buffer *buffer;     /* see tracer/engine/jump/ */
	uint64_t anchor; /* what the jump engine has put into one of its registers, or 0 */
	int last_errno;
};

struct thread *thread_create(struct tracer *tracer, pid_t tid);
void thread_join_process(struct thread *thread, struct process *process);
void thread_destroy(struct thread *thread);

/* The thread takes over the ID of another, as exec makes it do. */
void thread_rename(struct thread *thread, pid_t tid);

/* Of a stopped thread; NULL if it has been killed. Changes reach it when it is resumed. */
const struct registers *thread_registers(struct thread *thread);
struct registers *thread_edit_registers(struct thread *thread);
struct thread_position thread_position(struct thread *thread);
void thread_set_pc(struct thread *thread, uint64_t pc);

/* As memory_copy_in(), but any saved stack takes the place of the present one. */
size_t thread_copy_in(const struct thread *thread, uint64_t address, void *bytes, size_t size);

uint64_t signal_bit(int signal);
bool thread_get_signal_mask(const struct thread *thread, uint64_t *mask);
void thread_set_signal_mask(const struct thread *thread, uint64_t mask);
bool thread_get_signal_info(const struct thread *thread, siginfo_t *info);
unsigned long thread_event_message(const struct thread *thread);

/* Whether it is stopped with no report waiting, so that whoever is at work may move it. */
bool thread_is_stopped(const struct thread *thread);

/* Asks for an interrupt stop, whether the thread is running or not. */
void thread_interrupt(struct thread *thread);

/* Lets it go on as its state demands: to the next system call, to an interrupt stop, or freely. */
void thread_resume(struct thread *thread);

/* Lets it go on by this very ptrace request. */
void thread_continue(struct thread *thread, int request);

/* False if it has been killed, and so is still ours to wait for. */
bool thread_detach(struct thread *thread);

static inline bool position_equal(struct thread_position a, struct thread_position b)
{
	return a.pc == b.pc && a.sp == b.sp;
}
