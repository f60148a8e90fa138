/*
 * tracer/space/space.h: an address space, with all that the tracer has put into it.
 *
 * Threads and vfork children share one; a forked child gets a copy; exec makes a new one.
 */
#pragma once

#include <sys/types.h>

#include "base/map.h"
#include "base/vector.h"
#include "tracer/space/copies.h"
#include "tracer/space/memory_call.h"
#include "tracer/space/site.h"
#include "tracer/space/slots.h"
#include "tracer/task/sandbox.h"

struct error;
struct mappings;
struct process;
struct thread;
struct tracer;

/* An image as one address space maps it. */
struct module {
	struct image *image;
	uint64_t bias; /* address in the process, less address as linked */
	struct range range;
	bool is_executable, is_interpreter, is_vdso;
	bool relocated; /* its code is ready to be called */
	bool matched;   /* the descriptions have been tried on it */
	bool hooked;    /* the tracer's own traps stand in it */
	struct site_list sites;
	struct map implementations;     /* what the resolvers of its IFUNCs have chosen */
	struct address_list semaphores; /* those that its probes need */
	size_t raised_count;            /* of those, from the first on */
};

struct space {
	struct tracer *tracer;
	VECTOR(struct process *) processes;
	bool is_open;        /* it stands for the memory of its processes; see space_vacate() */
	bool is_provisional; /* its process ran while it was surveyed, or it is yet to be */
	int memory_fd;       /* negative if it has none; see vm_access.c */
	char *started_as;    /* the base name that exec was given: php, where the file is php8.2 */

	uint64_t entry_address;       /* where exec started it */
	uint64_t interpreter_address; /* somewhere in the dynamic linker; 0 if there is none */
	uint64_t heap_start;
	const char *added_variable; /* NAME=VALUE, if we have put one into its environment */

	VECTOR(struct module *) modules;
	bool libraries_mapped; /* the dynamic linker has loaded those that the program starts with
				*/

	bool ifuncs_are_known; /* see ifunc_resolve_ahead() */

	struct map sites; /* by address */
	struct site_list unplanted;
	struct slots slots;
	struct copies copies;
	struct sandbox sandbox;
	struct memory_call claimed; /* by the program's latest call, so we map nothing there */
	bool prepared;              /* it is ready for traps */
	bool has_had_threads;
	bool has_stale_jumps;     /* of an earlier tracer that was killed */
	uint64_t syscall_address; /* of an instruction that injected calls borrow */

	bool restored; /* all has been taken out again */

	struct tail_calls *tail_calls;
	struct engine *engine; /* see tracer/engine/jump/ */
};

/* These make the space and move the process into it. */
struct error *space_open(struct process *process);
struct error *space_fork(struct process *child, const struct space *original);
void space_share(struct process *process, struct space *space);

/* Moves the process to an empty space, which stands for one that is no longer ours. */
void space_vacate(struct process *process);

/* Makes the empty space of a process, and of any that share it, stand for its memory. */
struct error *space_open_memory(struct process *process);

/* The last process to leave destroys it. */
void space_leave(struct process *process);

/* Any thread of the space that has not exited, or NULL. */
struct thread *space_live_thread(const struct space *space);

/* A thread of the space that is free to be borrowed, or NULL. */
struct thread *space_thread_in_hand(const struct space *space);

/* False if the space has gone. */
bool space_mappings(const struct space *space, struct mappings *out);

/*
 * Brings the list of modules up to date with /proc. The sites of those that have gone are
 * forgotten. The thread is a stopped one of the space.
 */
void space_scan(struct thread *thread);

/* The same by any live thread, for a process that need not be held. */
void space_scan_process(struct process *process, pid_t tid);

/* Frees a module that is no longer mapped, and writes nothing. */
void space_drop_module(struct space *space, struct module *module);

struct module *space_module_at(const struct space *space, uint64_t address);
struct module *space_executable(const struct space *space);

/* From its first instruction to its last, in the process. */
struct range module_code(const struct module *module);

/* What its file has for some addresses in the process, or NULL. */
const uint8_t *module_file_bytes(const struct module *module, uint64_t address, size_t size);

/* The function or variable of that name, by its address as linked; or 0. */
uint64_t module_linked_address(const struct module *module, const char *name);

/* The address in the process of a module's symbol, or 0. */
uint64_t module_symbol_address(const struct module *module, const char *name);

/* Has 1 added to the USDT semaphore at an address in the process, once, until the tracer leaves. */
void module_need_semaphore(struct module *module, uint64_t address);

/* Does that, when the module's traps are planted. */
void space_raise_semaphores(const struct space *space, struct module *module);

/* Takes out every jump and trap, and lowers every semaphore. No thread of the space may be running.
 */
void space_restore(struct space *space);
