/*
 * Only a thread itself can change its signal mask, so each one that the tracer has changed must
 * enter the handler. Most run into a trap at once. The others are woken by a signal, in a way
 * that does not show:
 *
 *	running   by a timer on its CPU clock, whose signal never cuts a system call short;
 *	asleep    directly, if /proc shows it in a call that the handler can start again.
 *
 * One that stays in any other call is left alone, with SIGTRAP unblocked.
 */
#include <linux/futex.h>
#include <sys/socket.h>
#include <time.h>

#include "base/clock.h"
#include "tracer/os/own_proc.h"
#include "tracer/space/rescue/internal.h"

enum {
	PATIENCE_NS = 2 * NS_PER_SECOND,
	PATIENCE_FOR_SLEEPERS_NS = 100 * NS_PER_MS,
	LONGEST_WAY_TO_A_HANDLER_NS = NS_PER_MS, /* in CPU time */
};

union wakeup wakeup_by(int signal)
{
	return (union wakeup){ .signal = signal, .code = SI_QUEUE, .magic = WAKEUP_MAGIC };
}

/* As pthread_getcpuclockid() makes it. */
static clockid_t cpu_clock_of(int tid)
{
	return (clockid_t)(~(unsigned)tid << 3 | 6);
}

/* What follows a key in /proc's status. */
static const char *field(const char *status, const char key[8])
{
	while (*status && !bytes_match(status, key, 8))
		status++;
	return *status ? status + 8 : status;
}

static uint64_t signals_in(const char *status, const char key[8])
{
	const char *digits = field(status, key);

	return take_number(&digits, 16);
}

/* In another PID namespace's /proc, our IDs would name other threads. */
static bool proc_is_ours(void)
{
	char link[PATH_SIZE];
	long size = SYSCALL(readlinkat, 0, PROC_SELF, link, sizeof link - 1);
	const char *digits = link;

	link[GREATER(size, 0)] = '\0';
	return (long)take_number(&digits, 10) == SYSCALL(getpid, 0);
}

/* --- Gathering --- */

/* Whether the call has done nothing for as long as it sleeps. */
static bool can_start_again(const struct syscall_request *call, uint64_t pc)
{
	switch (call->number) {
	case SYS_recvfrom:
		return !(call->arguments[3] & MSG_WAITALL);
	case SYS_recvmsg:
		return !(call->arguments[2] & MSG_WAITALL);
#ifdef SYS_poll
	case SYS_poll:
	case SYS_select:
	case SYS_pause:
	case SYS_epoll_wait:
#endif
	case SYS_read:
	case SYS_readv:
	case SYS_futex:
	case SYS_ppoll:
	case SYS_pselect6:
	case SYS_epoll_pwait:
	case SYS_nanosleep:
	case SYS_clock_nanosleep:
	case SYS_restart_syscall:
	case SYS_rt_sigsuspend:
	case SYS_rt_sigtimedwait:
	case SYS_wait4:
	case SYS_waitid:
	case SYS_accept:
	case SYS_accept4:
	case SYS_flock:
	case SYS_fcntl:
	case SYS_msgrcv:
	case SYS_semop:
	case SYS_semtimedop:
	case SYS_mq_timedreceive:
		return true;
	default:
		return pc == rescue_header.after_call;
	}
}

static bool kernel_keeps_time_left(const struct syscall_request *call)
{
	switch (call->number) {
#ifdef SYS_poll
	case SYS_poll:
		return (int)call->arguments[2] > 0;
#endif
	case SYS_futex:
		return (call->arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT && call->arguments[3];
	case SYS_clock_nanosleep:
		return !(call->arguments[1] & TIMER_ABSTIME);
	default:
		return call->number == SYS_nanosleep || call->number == SYS_restart_syscall;
	}
}

/* A signal that reaches the sleeper's handler, and that its call would not take as data; or 0. */
static int choose_wake_signal(struct rescue_tables *tables, int tid,
			      const struct syscall_request *call)
{
	const char *status = read_thread_file(tables, tid, "/status");
	uint64_t blocked = status ? signals_in(status, "SigBlk:\t") : UINT64_MAX;

	if (call->number == SYS_rt_sigtimedwait)
		blocked |= *(const uint64_t *)(uintptr_t)call->arguments[0];
	if (!(blocked & signal_bit(WAKE_SIGNAL)))
		return WAKE_SIGNAL;
	return blocked & signal_bit(SIGTRAP) || call->number == SYS_read ? 0 : SIGTRAP;
}

/*
 * Gives the pc, or 0 if it is in no call. The line has the number, the arguments, the sp and the
 * pc.
 */
static uint64_t read_sleep(struct rescue_tables *tables, int tid, struct syscall_request *call)
{
	const char *line = proc_is_ours() ? read_thread_file(tables, tid, "/syscall") : NULL;

	if (!line || *line < '0' || *line > '9')
		return 0;
	call->number = (long)take_number(&line, 10);
	for (size_t i = 0; i < ARCH_SYSCALL_ARGUMENTS; i++)
		call->arguments[i] = take_number(&line, 16);
	take_number(&line, 16);
	return take_number(&line, 16);
}

static void wake(struct rescue_tables *tables, struct thread_note *note,
		 struct syscall_request *call)
{
	union wakeup wakeup = wakeup_by(choose_wake_signal(tables, note->tid, call));

	/* Once more, so that the thread has the least time to go on to another call. */
	wakeup.pc = read_sleep(tables, note->tid, call);
	if (!wakeup.signal || !wakeup.pc || !can_start_again(call, wakeup.pc))
		return;
	wakeup.syscall_number = (int32_t)call->number;
	wakeup.first_argument = call->arguments[0];
	wakeup.has_time_left = kernel_keeps_time_left(call);
	__atomic_store_n(&note->wake_signal, wakeup.signal, __ATOMIC_SEQ_CST);
	SYSCALL(rt_tgsigqueueinfo, SYSCALL(getpid, 0), note->tid, wakeup.signal, &wakeup);
}

static void set_timer(struct thread_note *note)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
				  .sigev_signo = SIGTRAP,
				  .sigev_value.sival_int = WAKEUP_MAGIC,
				  ._sigev_un._tid = note->tid };
	struct itimerspec at_once = { .it_value.tv_nsec = 1 };

	note->has_timer = SYSCALL(timer_create, cpu_clock_of(note->tid), &event, &note->timer) == 0;
	if (note->has_timer)
		SYSCALL(timer_settime, note->timer, 0, &at_once, NULL);
}

static bool is_absent(const struct thread_note *note)
{
	return note->tid && !__atomic_load_n(&note->has_arrived, __ATOMIC_ACQUIRE) &&
	       SYSCALL(tgkill, SYSCALL(getpid, 0), note->tid, 0) == 0;
}

static bool is_owed_something(const struct thread_note *note)
{
	return note->blocks_sigtrap || note->frame.mask_address || note->has_own_mask ||
	       note->held_signal.si_signo || note->has_checkpoint;
}

/* Gives how long the thread is worth waiting for. */
static uint64_t call_in(struct rescue_tables *tables, struct thread_note *note)
{
	struct syscall_request call;

	if (!(is_owed_something(note) || note->call.pc) || !is_absent(note))
		return 0;
	if (note->wake_signal)
		return PATIENCE_NS;

	uint64_t pc = read_sleep(tables, note->tid, &call);
	bool is_displaced = pc == rescue_header.after_call;
	if (pc && !is_displaced && !is_owed_something(note)) {
		note->call.pc = 0;
		return 0;
	}
	if (pc && can_start_again(&call, pc))
		wake(tables, note, &call);
	else if (!pc && !note->has_timer)
		set_timer(note);
	return pc && !note->has_checkpoint && !note->wake_signal ? PATIENCE_FOR_SLEEPERS_NS
								 : PATIENCE_NS;
}

bool threads_gather(struct rescue_tables *tables)
{
	uint64_t start_ns = clock_ns(CLOCK_MONOTONIC), patience_ns;
	bool needs_handler = false;

	do {
		patience_ns = 0;
		for (size_t i = 0; i < tables->note_count; i++) {
			uint64_t worth_ns = call_in(tables, &tables->notes[i]);

			patience_ns = GREATER(patience_ns, worth_ns);
		}
		sleep_briefly();
	} while (clock_ns(CLOCK_MONOTONIC) - start_ns < patience_ns);

	for (size_t i = 0; i < tables->note_count; i++) {
		const struct thread_note *note = &tables->notes[i];

		if (note->has_timer)
			SYSCALL(timer_delete, note->timer);
		needs_handler |= (note->call.pc || note->has_checkpoint) && is_absent(note);
	}
	return !needs_handler;
}

/* --- Parents --- */

struct thread_note *note_of_maker(struct rescue_tables *tables)
{
	long parent = SYSCALL(gettid, 0) == SYSCALL(getpid, 0) ? SYSCALL(getppid, 0) : 0;

	for (size_t i = 0; parent && i < tables->note_count; i++)
		if (tables->notes[i].tid && tables->notes[i].forks_as == parent)
			return &tables->notes[i];
	return NULL;
}

bool is_vfork_child(struct rescue_tables *tables)
{
	const struct thread_note *maker = note_of_maker(tables);

	return maker && maker->shares_memory;
}

/* The child takes out the very traps that would have brought the parent's threads in. */
bool threads_wake_vfork_parent(struct rescue_tables *tables)
{
	const struct thread_note *maker = note_of_maker(tables);
	union wakeup wakeup = wakeup_by(SIGTRAP);

	return is_vfork_child(tables) && tables->rescued != maker->forks_as &&
	       SYSCALL(rt_tgsigqueueinfo, maker->forks_as, maker->tid, SIGTRAP, &wakeup) == 0;
}

/* --- Waiting for signals that are on their way --- */

static bool is_in_handler(const struct rescue_tables *tables, int tid)
{
	for (size_t i = 0; i < tables->note_count; i++)
		if (tables->notes[i].tid == tid && tables->notes[i].has_arrived)
			return true;
	return tid == SYSCALL(gettid, 0);
}

/* A thread that has run a trap does not sleep, nor run for long, before its signal is pending. */
static bool await_quiet(struct rescue_tables *tables, int tid)
{
	uint64_t faults = signal_bit(SIGSEGV) | signal_bit(SIGBUS);
	uint64_t start_ns = clock_ns(CLOCK_MONOTONIC), first_cpu_ns = clock_ns(cpu_clock_of(tid));

	for (; clock_ns(CLOCK_MONOTONIC) - start_ns < PATIENCE_NS; sleep_briefly()) {
		bool has_run =
			clock_ns(cpu_clock_of(tid)) - first_cpu_ns > LONGEST_WAY_TO_A_HANDLER_NS;
		const char *status = read_thread_file(tables, tid, "/status");

		if (!status)
			return SYSCALL(tgkill, SYSCALL(getpid, 0), tid, 0) < 0;

		char state = *field(status, "\nState:\t");
		uint64_t coming = signal_bit(SIGTRAP) | signal_bit(WAKE_SIGNAL) |
				  (faults & ~signals_in(status, "SigBlk:\t"));
		if (is_in_handler(tables, tid) || state == 'Z' ||
		    ((has_run || state == 'S' || state == 'D') &&
		     !(signals_in(status, "SigPnd:\t") & coming)))
			return true;
	}
	return false;
}

bool threads_await_quiet(struct rescue_tables *tables)
{
	return proc_is_ours() && each_number_in(PROC_OWN_THREADS, tables, await_quiet);
}
