/*
 * tracer/task/notes.h: keeping the rescue told of each thread of a guarded process.
 *
 * The rule is to write the note first and change the thread second, and the reverse on the way
 * back. For a process that is not guarded, these do nothing but what they say of the thread.
 */
#pragma once

#include "base/vector.h"
#include "tracer/task/rescue_tables.h"

struct process;
struct thread;
struct vm;

/* Where the rescue is in an address space. Zeroed, there is none. */
struct rescue_place {
	struct rescue_header header;
	uint64_t address;
	size_t note_capacity;
	VECTOR(struct thread *) noted; /* by the index of their notes; NULL for a free one */
};

/* The tracer's side of one thread's note. */
struct noted_thread {
	struct thread_note note;
	size_t number; /* 1 + its index in the tables; 0 until it needs one */
	unsigned checkpoint_depth;
};

/* Writes a member of struct rescue_tables, if the space has them. */
#define RESCUE_TELL(vm, member, pointer)                                                           \
	rescue_write(vm, offsetof(struct rescue_tables, member), pointer, sizeof *(pointer))
void rescue_write(const struct vm *vm, size_t offset, const void *bytes, size_t size);

/* After any change to thread->noted.note, or to whether the thread blocks SIGTRAP. */
void note_write(struct thread *thread);
void note_remove(struct thread *thread);

/* Around a clone() with these flags, for a child that may have to do without a note. */
void note_begin_clone(struct thread *thread, uint64_t flags);
void note_end_clone(struct thread *thread);

/*
 * For a thread at a signal stop, an interrupt stop or the exit of a call. If the tracer dies before
 * the checkpoint is cleared, the thread enters the rescue before it runs any of the program's code,
 * and afterwards goes on with its present registers and that mask. Checkpoints nest, and a thread
 * that has one runs nothing but inferior calls.
 */
void thread_set_checkpoint(struct thread *thread, uint64_t own_mask);
void thread_clear_checkpoint(struct thread *thread);

/*
 * The first half of setting one, in a guarded thread: gives the registers that the caller is to
 * store.
 */
struct registers thread_prepare_checkpoint(struct thread *thread, uint64_t own_mask);

/* The same for each thread that is at an interrupt stop. */
void process_set_checkpoints(const struct process *process);
void process_clear_checkpoints(const struct process *process);

/* Changes to registers wait for the resumption. This is for those that a next step relies on. */
void vm_flush_registers(const struct vm *vm);

/* Blocks more signals in a thread that is to run its own code, until the second is called. */
bool thread_hold_signals(struct thread *thread, uint64_t signals);
void thread_release_signals(struct thread *thread);

/* At a signal stop: takes the signal from the kernel, to be delivered at a later one. */
void thread_hold_delivery(struct thread *thread, const siginfo_t *info);

/* At a signal stop, before a copy of the signal is sent to another thread. */
void thread_begin_forwarding(struct thread *thread, int signal, struct thread *recipient);

/* After either: the signal has been delivered or disposed of. */
void thread_end_held_delivery(struct thread *thread);
