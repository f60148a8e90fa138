/*
 * The first thread to enter the handler undoes all, while any others that enter it wait. The order
 * keeps SIGTRAP caught and unblocked for as long as any thread can meet a trap.
 */
#include <linux/futex.h>
#include <time.h>

#include "base/clock.h"
#include "tracer/os/own_proc.h"
#include "tracer/space/rescue/internal.h"
#include "tracer/space/shared_file.h"

enum { PATIENCE_FOR_ANOTHER_PROCESS_SECONDS = 10, PATIENCE_FOR_PARENT_NS = 100 * NS_PER_MS };

static bool is_wrapped(int signal, struct signal_action *action)
{
	return SYSCALL(rt_sigaction, signal, NULL, action, sizeof action->mask) == 0 &&
	       action->handler == rescue_header.handler;
}

/* Not on the alternate stack, since the thread may go on sleeping in this handler. */
static void catch_wake_signal(struct rescue_tables *tables)
{
	struct signal_action action;

	if (!is_wrapped(WAKE_SIGNAL, &action))
		tables->actions[WAKE_SIGNAL] = action;
	action = (struct signal_action){ rescue_header.handler,
					 SA_SIGINFO | SA_RESTART | ACTION_HAS_RESTORER,
					 rescue_header.restorer, OWN_ACTIONS_MASK };
	set_action(WAKE_SIGNAL, &action);
}

/*
 * A wrapper with our own restorer stands for no handler. If the tables have one all the same, it is
 * the parent's, and CLONE_CLEAR_SIGHAND has taken it from this child.
 */
static void give_back_action(struct rescue_tables *tables, int signal,
			     const struct signal_action *wrapper)
{
	bool is_cleared = wrapper->restorer == rescue_header.restorer &&
			  tables->actions[signal].handler > HANDLER_IGNORE &&
			  (signal != WAKE_SIGNAL || is_vfork_child(tables));

	set_action(signal, is_cleared ? &(struct signal_action){ 0 } : &tables->actions[signal]);
}

static void give_back_actions(struct rescue_tables *tables, bool ours_too)
{
	struct signal_action action;

	for (int signal = 1; signal <= LAST_SIGNAL; signal++)
		if ((ours_too || (!signal_may_be_ours(signal) && signal != WAKE_SIGNAL)) &&
		    is_wrapped(signal, &action))
			give_back_action(tables, signal, &action);
}

static bool close_if_ours(UNUSED struct rescue_tables *tables, int fd)
{
	char path[PATH_SIZE], link[sizeof SHARED_FILE_PATH - 1];

	make_path(path, PROC_OWN_DESCRIPTORS, fd, "");
	if (SYSCALL(readlinkat, 0, path, link, sizeof link) == sizeof link &&
	    bytes_match(link, SHARED_FILE_PATH, sizeof link))
		SYSCALL(close, fd);
	return true;
}

/*
 * Once the hooks are out, a thread that has never entered the handler changes its mask unseen. So
 * the mask that is noted for it is forgotten.
 */
static void forget_masks_of_absent_threads(struct rescue_tables *tables)
{
	for (size_t i = 0; i < tables->note_count; i++) {
		struct thread_note *note = &tables->notes[i];

		if (!__atomic_load_n(&note->has_arrived, __ATOMIC_ACQUIRE) && !note->wake_signal) {
			note->blocks_sigtrap = false;
			note->frame.mask_address = 0;
		}
	}
}

static void replay(struct rescue_tables *tables)
{
	bool has_all = true;

	if (!is_vfork_child(tables)) {
		catch_wake_signal(tables);
		has_all = threads_gather(tables);

		/*
		 * One that is already past the hook of fork() would copy code that is half
		 * restored.
		 */
		threads_await_quiet(tables);
	}
	code_restore(tables);
	give_back_actions(tables, false);
	if (tables->has_open_file)
		each_number_in(PROC_OWN_DESCRIPTORS, tables, close_if_ours);

	/* If in doubt the handler stays, and passes the program's own signals on. */
	bool is_quiet = threads_await_quiet(tables) && has_all;
	give_back_actions(tables, is_quiet);

	/* A vfork child has seen no thread of its parent. */
	code_release(tables, is_quiet && !is_vfork_child(tables));
	if (!threads_wake_vfork_parent(tables))
		forget_masks_of_absent_threads(tables);
	tables->is_complete = is_quiet;
}

/* A lock in another's name is a vfork child's, or has come with a fork and will never be freed. */
static void lock(struct rescue_tables *tables, int32_t pid)
{
	uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);

	for (;;) {
		int32_t holder = __atomic_load_n(&tables->lock, __ATOMIC_ACQUIRE);

		if (holder == pid)
			SYSCALL(futex, &tables->lock, FUTEX_WAIT_PRIVATE, pid, NULL);
		else if (holder && (clock_ns(CLOCK_MONOTONIC) - start_ns) / NS_PER_SECOND <
					   PATIENCE_FOR_ANOTHER_PROCESS_SECONDS)
			sleep_briefly();
		else if (__atomic_compare_exchange_n(&tables->lock, &holder, pid, false,
						     __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
			return;
	}
}

/* Any thread of the parent can do it better, since it can gather the others. */
static void give_way_to_parent(struct rescue_tables *tables)
{
	uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);

	while (is_vfork_child(tables) && !__atomic_load_n(&tables->lock, __ATOMIC_ACQUIRE) &&
	       !__atomic_load_n(&tables->rescued, __ATOMIC_ACQUIRE) &&
	       clock_ns(CLOCK_MONOTONIC) - start_ns < PATIENCE_FOR_PARENT_NS)
		sleep_briefly();
}

void replay_once(struct rescue_tables *tables)
{
	int32_t pid = (int32_t)SYSCALL(getpid, 0);

	give_way_to_parent(tables);
	lock(tables, pid);
	if (tables->rescued != pid)
		replay(tables);
	tables->rescued = pid;
	__atomic_store_n(&tables->lock, 0, __ATOMIC_RELEASE);
	SYSCALL(futex, &tables->lock, FUTEX_WAKE_PRIVATE, INT32_MAX);
}
