/*
 * The global variables lie in one sparse file in memory, which a child keeps through a fork:
 *
 *	| struct globals_page | variables without keys | the table of elements |
 *
 * One lock covers them all, so a firing that uses them is as atomic as it is at a trap.
 *
 * The tracer must never wait for a lock whose holder is waiting for the tracer, and it cannot see
 * to one thread while it is at work on another. So it takes the lock before it handles any wait
 * event, and releases it when it looks for the next. If the holder has stopped, that event is
 * handled first, which takes it out of the agent. If it has died, the lock is free.
 */
#include "tracer/engine/jump/globals.h"

#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "dlang/catalog.h"
#include "dlang/compile/program.h"
#include "dlang/options.h"
#include "dlang/runtime/bytes.h"
#include "dlang/runtime/table.h"
#include "dlang/session_shared.h"
#include "tracer/engine/jump/internal.h"
#include "tracer/engine/jump/memfd.h"
#include "tracer/os/procfs.h"
#include "tracer/os/ptrace.h"
#include "tracer/os/task_stat.h"
#include "tracer/probe/probes.h"
#include "tracer/task/process.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/wait.h"
#include "tracer/task/world.h"

enum { VARIABLES_OFFSET = 4096, ELEMENTS_OFFSET = VARIABLES_OFFSET + CATALOG_SCOPE_LIMIT };
enum { SPIN_NS = 20 * 1000, PATIENCE_NS = 250 * NS_PER_MS };

/* --- Sharing --- */

/* The pages that nobody uses cost nothing, but a program may search all that it has mapped. */
static uint64_t length_in_target(const struct globals_mapping *mapping, size_t elements_size)
{
	return align_up(ELEMENTS_OFFSET + (mapping->has_elements ? elements_size : 0),
			VARIABLES_OFFSET);
}

static bool make_file(struct jump_engine *engine, struct thread *caller, uint64_t *address)
{
	struct globals *globals = &engine->engines->globals;
	size_t elements_size = session_room_for_global_elements(engine->probes->session);
	uint64_t size = ELEMENTS_OFFSET + elements_size;

	if (size > memfd_size_limit())
		return false;
	globals->fd = memfd_make(caller, size, length_in_target(&engine->globals, elements_size),
				 CHANGE_GLOBALS, address);
	if (globals->fd < 0)
		return false;

	uint8_t *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, globals->fd, 0);
	if (bytes == MAP_FAILED) {
		close(globals->fd);
		return false;
	}
	globals->page = (struct globals_page *)bytes;
	globals->variables =
		(struct area){ bytes + VARIABLES_OFFSET, CATALOG_SCOPE_LIMIT, area_cannot_enlarge };
	globals->elements =
		(struct area){ bytes + ELEMENTS_OFFSET, elements_size, area_cannot_enlarge };
	session_share_globals(engine->probes->session, &globals->variables, &globals->elements);
	return true;
}

static bool are_all_of_user(const struct tasks *tasks, uid_t user)
{
	struct task_status status;

	/* Root may come to trace others later, whose clauses would use the same variables. */
	if (user != geteuid() && (tasks->open_ended || tasks->options->destructive))
		return false;
	VECTOR_EACH(process, &tasks->processes)
		if (procfs_status((*process)->pid, &status) &&
		    (status.uid != user || status.euid != user))
			return false;
	return true;
}

static const char *map_file(struct jump_engine *engine, struct thread *caller)
{
	static const char no_memory[] = "the global variables cannot be shared with the process";
	struct globals *globals = &engine->engines->globals;
	struct task_status status;
	uint64_t address = 0;

	if (!procfs_status(caller->tid, &status))
		return no_memory;
	if (!globals->page)
		globals->user = status.uid;
	if (!are_all_of_user(engine->probes->tasks, globals->user))
		return "global variables are not shared among the processes of several users";
	if (globals->page ? !memfd_join(caller, globals->fd,
					length_in_target(&engine->globals, globals->elements.size),
					CHANGE_GLOBALS, &address)
			  : !make_file(engine, caller, &address))
		return no_memory;
	engine->globals.address = address;
	engine->needs_more_hooks = true;
	return NULL;
}

void globals_give(struct jump_engine *engine, struct thread *caller)
{
	const struct catalog *catalog = program_catalog(engine->probes->program);
	struct globals_mapping *mapping = &engine->globals;

	if (mapping->address || mapping->refusal)
		return;
	mapping->has_elements = catalog_has_elements(catalog, SCOPE_GLOBAL) || catalog->speculates;
	if (catalog_lets_values_reach_outside(catalog))
		mapping->refusal = "a global variable that the process could overwrite may reach "
				   "system() or freopen()";
	else if (mapping->has_elements || catalog->scope_sizes[SCOPE_GLOBAL] > 0)
		mapping->refusal = map_file(engine, caller);
}

void globals_publish(const struct jump_engine *engine, struct plan_program *program)
{
	const struct catalog *catalog = program_catalog(engine->probes->program);
	uint8_t *bytes = (uint8_t *)(uintptr_t)engine->globals.address;

	if (!bytes)
		return;
	program->globals_page = (struct globals_page *)bytes;
	program->globals.bytes = bytes + VARIABLES_OFFSET;
	program->globals.size = CATALOG_SCOPE_LIMIT;
	program->global_words = LESSER(catalog->scope_sizes[SCOPE_GLOBAL] / WORD, COPIED_WORDS);
	program->global_elements.bytes = bytes + ELEMENTS_OFFSET;
	if (engine->globals.has_elements)
		program->global_elements.size = engine->engines->globals.elements.size;
}

void globals_deinit(struct globals *globals)
{
	if (!globals->page)
		return;
	munmap(globals->page, ELEMENTS_OFFSET + globals->elements.size);
	close(globals->fd);
}

/* --- Firings in the tracer --- */

static size_t copied_size(const struct engines *engines)
{
	const struct catalog *catalog = program_catalog(engines->probes->program);

	return LESSER(catalog->scope_sizes[SCOPE_GLOBAL], sizeof engines->globals.copied);
}

void globals_before_firing(struct engines *engines)
{
	struct globals *globals = &engines->globals;

	if (globals->page)
		memcpy(globals->copied, globals->variables.bytes, copied_size(engines));
}

void globals_after_firing(struct engines *engines)
{
	struct globals *globals = &engines->globals;

	if (!globals->page)
		return;
	if (memcmp(globals->copied, globals->variables.bytes, copied_size(engines)) != 0)
		globals->page->version++;
	table_spread(&globals->elements);
}

/* --- The lock --- */

static struct globals_page *page_of(const struct thread *thread)
{
	return engine_thread(thread)->buffer->engine->engines->globals.page;
}

void globals_take_from(const struct thread *thread)
{
	struct globals_page *page = page_of(thread);
	uint32_t tid = thread->tid;

	if (page)
		__atomic_compare_exchange_n(&page->lock.holder, &tid, 0, false, __ATOMIC_SEQ_CST,
					    __ATOMIC_SEQ_CST);
}

bool globals_watch_syscall(const struct space *space, long number)
{
	return number == SYS_exit_group && jump_engine_of(space) &&
	       jump_engine_of(space)->globals.address;
}

/* None has the lock now, and none gets to take it. */
void globals_before_syscall(struct thread *thread, long number)
{
	if (globals_watch_syscall(thread_space(thread), number) &&
	    thread->process->threads.count > 1)
		run_exclusively(thread);
}

void globals_cut_sleep_short(struct engines *engines)
{
	if (engines->globals.page)
		__atomic_add_fetch(&engines->globals.page->turn, 1, __ATOMIC_SEQ_CST);
}

/* A lock in the name of a thread that cannot be holding it is freed. */
static struct thread *find_holder(const struct engines *engines)
{
	uint32_t *word = &engines->globals.page->lock.holder;
	uint32_t tid = __atomic_load_n(word, __ATOMIC_SEQ_CST);
	struct thread *thread = tid ? map_get(&engines->probes->tasks->threads, tid) : NULL;

	if (thread && thread->process && engine_thread(thread)->buffer &&
	    !thread_is_exiting(thread) && (thread_is_running(thread) || jump_is_in_engine(thread)))
		return thread;
	__atomic_store_n(word, 0, __ATOMIC_SEQ_CST);
	return NULL;
}

/* One that hangs in the kernel has been interrupted, and so runs no code before its next stop. */
static bool need_not_wait(struct thread *holder, void *page)
{
	thread_check_if_stuck(holder);
	return (pid_t)READ_ONCE(((struct globals_page *)page)->lock.holder) != holder->tid ||
	       thread_is_blocked(holder) || holder->tasks->stop_requested;
}

/* False if the holder has not stopped, and may yet release the lock by itself. */
static bool await_stop(struct thread *holder, uint64_t waited_ns)
{
	if (collect_serve(engine_thread(holder)->buffer) == REQUEST_BAIL_OUT)
		ptrace_interrupt(holder->tid);
	else if (waited_ns >= PATIENCE_NS)
		thread_interrupt(holder);
	else if (task_stat(holder->tid, STAT_STATE) != 't')
		return false;
	wait_for_thread(holder, need_not_wait, page_of(holder));
	return true;
}

struct thread *engines_take_globals(struct engines *engines)
{
	struct globals *globals = &engines->globals;

	if (!globals->page)
		return NULL;
	globals->is_wanted = true;
	__atomic_store_n(&globals->page->lock.is_wanted, true, __ATOMIC_SEQ_CST);

	uint64_t start_ns = clock_now_ns(CLOCK_MONOTONIC);
	struct thread *holder;
	while ((holder = find_holder(engines)) && thread_is_running(holder) &&
	       !thread_is_blocked(holder)) {
		uint64_t waited_ns = clock_now_ns(CLOCK_MONOTONIC) - start_ns;

		if (waited_ns < SPIN_NS)
			continue;
		if (await_stop(holder, waited_ns)) {
			holder = find_holder(engines);
			break;
		}
		sched_yield();
	}
	return holder && thread_is_queued(holder) ? holder : NULL;
}

void engines_release_globals(struct engines *engines)
{
	struct globals_page *page = engines->globals.page;

	if (!engines->globals.is_wanted)
		return;
	engines->globals.is_wanted = false;
	__atomic_store_n(&page->lock.is_wanted, false, __ATOMIC_SEQ_CST);
	if (__atomic_exchange_n(&page->has_sleepers, false, __ATOMIC_SEQ_CST)) {
		globals_cut_sleep_short(engines);
		syscall(SYS_futex, &page->turn, FUTEX_WAKE, 1);
	}
}
