/*
 * unwind_judge TID STEPS: moves a thread of a stopped process on by STEPS instructions, prints its
 * stack pointer and then its stack according to libunwind-ptrace, and leaves it stopped there.
 */
// build: gcc -O2 -g -lunwind-ptrace -lunwind-generic
#include <err.h>
#include <libunwind-ptrace.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

enum { MOST_FRAMES = 1000 };

/* Returns the signal that the thread is about to receive, or 0 if the stop is ptrace's own. */
static int await_stop(pid_t tid)
{
	int status;

	if (waitpid(tid, &status, __WALL) != tid || !WIFSTOPPED(status))
		errx(1, "thread %d did not stop", tid);
	return status >> 16 || WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status);
}

static void step(pid_t tid)
{
	long signal = 0;

	do {
		if (ptrace(PTRACE_SINGLESTEP, tid, 0, signal) < 0)
			err(1, "cannot step");
		signal = await_stop(tid);
	} while (signal);
}

/* Without call frame information, as in the PLT of aarch64, libunwind can only guess. */
static bool has_frame_information(unw_addr_space_t space, void *thread, unw_cursor_t *cursor)
{
	unw_proc_info_t function;
	unw_word_t pc;

	return unw_get_reg(cursor, UNW_REG_IP, &pc) == 0 &&
	       unw_get_proc_info_by_ip(space, pc, &function, thread) == 0;
}

static void print_register(unw_cursor_t *cursor, int number)
{
	unw_word_t value;

	if (unw_get_reg(cursor, number, &value) < 0)
		errx(1, "libunwind cannot read register %d", number);
	printf("%#jx\n", (uintmax_t)value);
}

static void print_stack(unw_cursor_t *cursor)
{
	int more = 1;

	print_register(cursor, UNW_REG_SP);
	for (int count = 0; more > 0 && count < MOST_FRAMES; count++) {
		print_register(cursor, UNW_REG_IP);
		more = unw_step(cursor);
	}
	if (more != 0)
		errx(1, "libunwind did not reach the outermost frame: %d", more);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: unwind_judge TID STEPS");

	pid_t tid = atoi(argv[1]);
	if (ptrace(PTRACE_SEIZE, tid, 0, 0) < 0)
		err(1, "cannot attach to %d", tid);
	await_stop(tid);
	for (int left = atoi(argv[2]); left > 1; left--)
		step(tid);

	unw_addr_space_t space = unw_create_addr_space(&_UPT_accessors, 0);
	void *thread = _UPT_create(tid);
	unw_cursor_t cursor;
	do {
		step(tid);
		if (!space || !thread || unw_init_remote(&cursor, space, thread) < 0)
			errx(1, "libunwind cannot start");
	} while (!has_frame_information(space, thread, &cursor));
	print_stack(&cursor);

	/* No SIGCONT has ended the group-stop, so the kernel returns the thread to it. */
	if (ptrace(PTRACE_DETACH, tid, 0, 0) < 0)
		err(1, "cannot detach");
	return 0;
}
