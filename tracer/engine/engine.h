/*
 * tracer/engine/engine.h: how a site fires. The layers above do not see which engine is at work.
 *
 * There are two. trap/ always works: the thread stops at a trap, and the tracer runs the site's
 * triggers. jump/ replaces hot traps with jumps to an agent inside the target, which runs the same
 * clauses with no stop; whatever it cannot do, it leaves to trap/. Above this interface, no thread
 * is ever seen inside the code of either.
 *
 * The engines_...() calls are defined in jump/engines.c and jump/globals.c. The engine_...() calls
 * are in engine.c, or in jump/jump.c where traps have no part in them. Two more headers here are
 * for the layers above: syscall_hook.h and resolver_call.h.
 */
#pragma once

#include <signal.h>

#include "base/common.h"

struct engines;
struct locks;
struct module;
struct occurrence;
struct probe;
struct probes;
struct routine;
struct site;
struct space;
struct thread;

/* The sizes of a space, a site and a thread, with all that the engines add to them. */
size_t engine_space_size(void);
size_t engine_site_size(void);
size_t engine_thread_size(void);

/* --- The run --- */

/* Puts the tracer's own hooks into a stopped thread's process, if it will have them. */
typedef bool engine_hook_installer(struct thread *thread);

struct engines *engines_create(struct probes *probes, engine_hook_installer *install_hooks);
void engines_destroy(struct engines *engines);

/* Once there is a session, and before BEGIN. */
void engines_begin(struct engines *engines);

/* Between wait events: answers threads that wait for the tracer, and turns traps into jumps. */
void engines_step(struct engines *engines);

/* Takes in the records and deltas of thread buffers. Call it as often as output is flushed. */
void engines_do_chores(struct engines *engines);

/*
 * Clauses in the targets share the global variables with the tracer, which has to have them to
 * itself when it handles a wait event or fires a probe. Taking them gives the thread that has
 * stopped with them, if any: handle its event, and take them again.
 */
struct thread *engines_take_globals(struct engines *engines);
void engines_release_globals(struct engines *engines);

/* For struct probe_callbacks. */
void engines_before_firing(struct engines *engines, struct thread *thread);
void engines_after_firing(struct engines *engines);

/* For -x stats, when all processes have been let go. */
void engines_report(struct engines *engines);

/* --- Stops: each is true if the stop was an engine's doing, and has been dealt with --- */

bool engine_take_signal(struct thread *thread, siginfo_t *info);
bool engine_take_interrupt_stop(struct thread *thread);
bool engine_take_syscall_stop(struct thread *thread, uint64_t sp);

/* Whenever a stop has been handled, before the thread goes on. */
void engine_after_stop(struct thread *thread);

/* --- Threads --- */

void engine_observe(const struct occurrence *occurrence);

/* At a newborn's first stop; when it exits or has run exec; just before it is detached. */
void engine_start_thread(struct thread *thread);
void engine_end_thread(struct thread *thread);
void engine_before_detach(struct thread *thread);

/* Whether clauses can run in the thread while the tracer sees no stop. */
bool engine_fires_inside(const struct thread *thread);

/* What a stopped thread is doing with locks, be it noted at traps or at jumps. */
struct locks *engine_thread_locks(struct thread *thread);

/* --- Address spaces --- */

/* For struct space_callbacks. */
void engine_init_space(struct engines *engines, struct space *space);
void engine_fork_space(struct space *child, const struct space *original);
void engine_forget_space(struct space *space);
void engine_forget_module(struct space *space, const struct module *module);
void engine_note_site(struct space *space, struct site *site);

/* While its process still runs: reads from the files what making its jumps will need. */
void engine_survey_ahead(struct space *space);

/* Before the first trap goes into the thread's space. The thread makes inferior calls. */
void engine_prepare_space(struct thread *thread);

/* After the descriptions have been tried on new modules. */
void engine_note_modules(struct space *space);
void engine_note_layout(struct space *space);

/* Takes out every patch and lowers every semaphore. No thread of the space may be running. */
void engine_restore_code(struct space *space);

/* After that: moves held threads out of slots, and has `caller`, if any, unmap our memory. */
void engine_unmap(struct space *space, struct thread *caller);

/* For --explain: whether a site is a jump or will become one. jump/promote.c works it out. */
struct jump_prospect {
	const char *refusal;  /* why the site stays a trap; if NULL, the rest is set */
	struct range covered; /* the code that its jump replaces */
	unsigned hits_to_go;  /* 0 if it is a jump already */
};

struct jump_prospect engine_jump_prospect(struct space *space, struct site *site);

/* Likewise, where one clause of a probe runs once its site is a jump. A system call has no site. */
struct clause_prospect {
	const char *obstacle; /* what keeps it in the tracer; or NULL */
	bool is_divided;      /* that is only its body */
};

struct clause_prospect engine_clause_prospect(struct space *space, struct site *site,
					      const struct probe *probe,
					      const struct routine *routine);

/* If the thread has logged system calls, fires their probes, up to the entry of one that sleeps. */
void engine_catch_up(struct thread *thread);
