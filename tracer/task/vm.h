/*
 * tracer/task/vm.h: the memory that some processes run in, as clone(2) means it by CLONE_VM.
 *
 * Threads and vfork children share one; a forked child gets a copy; exec makes a new one. Each is
 * the first member of a struct space, which knows what is mapped in it.
 */
#pragma once

#include "base/vector.h"
#include "tracer/task/notes.h"
#include "tracer/task/sandbox.h"
#include "tracer/task/slots.h"
#include "tracer/task/undo.h"
#include "tracer/task/watches.h"

struct error;
struct mappings;
struct process;
struct thread;
struct vm;

/* What only the layer above knows. */
struct vm_operations {
	/* The bytes that a trap of ours has replaced at an address, or NULL if there is no trap. */
	const uint8_t *(*code_under_trap)(const struct vm *vm, uint64_t address);

	/* The address of some system call instruction that has no patch, or 0. */
	uint64_t (*find_syscall_instruction)(struct vm *vm);

	/* Executable memory near the pc that no code uses, with room for a return path; or 0. */
	uint64_t (*find_padding)(const struct vm *vm, uint64_t pc);
	bool (*is_in_libc)(const struct vm *vm, uint64_t address);
	void (*destroy)(struct vm *vm);
};

struct vm {
	const struct vm_operations *operations;
	VECTOR(struct process *) processes;
	bool is_open;           /* if not, its memory is closed to us or left alone */
	int memory_fd;          /* negative if it has none; see vm_memory.c */
	uint64_t entry_address; /* where exec started it */

	bool takes_traps;     /* it has been made ready for them */
	bool hooks_see_calls; /* each probed system call has a hook, so threads need not stop */
	struct undo_log undo;
	struct sandbox sandbox;
	struct slots slots;
	struct rescue_place rescue;
	struct watches watches;
};

/* Moves a process into a VM, with its settings. The last process to leave one destroys it. */
void vm_join(struct vm *vm, struct process *process);
void vm_leave(struct process *process);

/* Opens the memory of a process, and of any that share its VM. */
struct error *vm_open(struct process *process);

/* For vm_operations.destroy. */
void vm_deinit(struct vm *vm);

/* Any of its threads that has not exited, or NULL. */
struct thread *vm_live_thread(const struct vm *vm);

/* One that is stopped, and so can make an inferior call; or NULL. */
struct thread *vm_stopped_thread(const struct vm *vm);

/* False if the memory has gone. */
bool vm_mappings(const struct vm *vm, struct mappings *out);

/* Whether the pc or the sp of any thread is in the range, or cannot be known. */
bool vm_may_use(const struct vm *vm, struct range range);

bool vm_has_trap(const struct vm *vm, uint64_t address);

/* vm_memory.c: these ignore page protections. */
bool vm_read(const struct vm *vm, uint64_t address, void *bytes, size_t size);
bool vm_write(const struct vm *vm, uint64_t address, const void *bytes, size_t size);

/* Writes back what the tracer has changed. If it cannot, the run ends with an error. */
bool vm_write_back(const struct vm *vm, uint64_t address, const void *bytes, size_t size);

/* Whether its last process has exited or run exec, which we may not have heard of yet. */
bool vm_is_gone(const struct vm *vm);
