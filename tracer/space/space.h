/*
 * tracer/space/space.h: an address space: what is mapped in it, and what the tracer has changed.
 *
 * A struct space is a struct vm with more to it, and the layers above add more in the same way.
 */
#pragma once

#include <sys/types.h>

#include "tracer/image/image.h"
#include "tracer/space/copies.h"
#include "tracer/space/memory_call.h"
#include "tracer/space/mirror.h"
#include "tracer/space/module.h"
#include "tracer/space/rescue.h"
#include "tracer/space/shared_file.h"
#include "tracer/task/process.h"
#include "tracer/task/thread.h"
#include "tracer/task/vm.h"

struct mapping;
struct space;

/* What this layer tells those above it, and asks of them. */
struct space_callbacks {
	/* How much to allocate for each, with zeroed room after it for the layers above. */
	size_t (*space_size)(void);
	size_t (*site_size)(void);

	void (*on_create)(struct space *space);
	void (*on_fork)(struct space *child, const struct space *original);
	void (*on_destroy)(struct space *space); /* its modules are gone */

	/* The module is no longer mapped, and its sites are about to be freed. */
	void (*on_unload)(struct space *space, const struct module *module);

	/* Memory of ours has been mapped, other than by the engines. */
	void (*on_layout_change)(struct space *space);

	/* The site is new, has another use, or has been planted anew. */
	void (*on_site_change)(struct space *space, struct site *site);
};

/* What all spaces share. */
struct spaces {
	const struct space_callbacks *callbacks;
	struct tasks *tasks;
	struct notices *notices;
	struct images images;
	bool patches_code; /* some description may need traps, now or later */
	size_t unfollowed_children;
};

struct space {
	struct vm vm;
	struct spaces *spaces;
	bool is_provisional; /* its process ran while it was surveyed, or it is yet to be */

	/* What is mapped. */
	VECTOR(struct module *) modules;
	char *started_as; /* the base name that exec was given: php, where the file is php8.2 */
	uint64_t interpreter_address; /* somewhere in the dynamic linker; 0 if there is none */
	uint64_t heap_start;
	bool libraries_mapped;      /* those that the program starts with have been loaded */
	uint64_t syscall_address;   /* of the instruction that inferior calls last used */
	struct memory_call claimed; /* by the program's latest call, so we map nothing there */

	/* What has been changed. The undo log itself is the VM's. */
	struct log_mirror mirror;
	struct map sites; /* by address */
	struct site_list unplanted;
	struct copies copies;
	bool has_stale_jumps; /* of a tracer that was killed, and had left no rescue */
	bool restored;        /* all has been taken out again */
};

void spaces_init(struct spaces *spaces, struct tasks *tasks,
		 const struct space_callbacks *callbacks);

static inline struct space *process_space(const struct process *process)
{
	return CONTAINER_OF(process->vm, struct space, vm);
}

static inline struct space *thread_space(const struct thread *thread)
{
	return process_space(thread->process);
}

/* Moves the process to a new space that is empty and not open. */
void space_create(struct spaces *spaces, struct process *process);

/* The same for a process whose old space is gone (exec), or is no longer ours to change. */
void space_vacate(struct process *process);

/* Moves a new process to a copy of its parent's space. */
struct error *space_fork(struct process *child, const struct space *original);

/*
 * Brings the list of modules up to date with /proc. The sites of those that have gone are
 * forgotten. The thread is a stopped one of the space.
 */
void space_scan(struct thread *thread);

/* The same through any live thread, for a process that need not be stopped. */
void space_scan_process(struct process *process, pid_t tid);

/* Frees a module that is no longer mapped, and writes nothing. */
void space_drop_module(struct space *space, struct module *module);

struct module *space_module_at(const struct space *space, uint64_t address);
struct module *space_executable(const struct space *space);

/* Whether it maps thread buffers, be they ours or those of a tracer that was killed. */
bool mapping_is_thread_buffer(const struct mapping *mapping);
