/* The cost is measured on a child that does nothing but stop. */
#include "tracer/os/stop_cost.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "arch/arch.h"
#include "tracer/os/registers.h"
#include "tracer/os/task_stat.h"

enum { SAMPLES = 101, TRAPS = SAMPLES + 1 };

static _Noreturn void run_traps(void)
{
	size_t size = TRAPS * arch.trap_size;
	char *code = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (code != MAP_FAILED) {
		for (size_t i = 0; i < TRAPS; i++)
			memcpy(code + i * arch.trap_size, arch.trap, arch.trap_size);
		__builtin___clear_cache(code, code + size);
		if (mprotect(code, size, PROT_READ | PROT_EXEC) == 0)
			((void (*)(void))code)();
	}
	_exit(0);
}

static _Noreturn void keep_stopping(int request)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	if (ptrace(PTRACE_TRACEME, 0, 0, 0) < 0)
		_exit(0);
	if (request == PTRACE_CONT)
		run_traps();
	kill(getpid(), SIGSTOP);
	for (size_t i = 0; i < SAMPLES; i++)
		getppid();
	_exit(0);
}

/* Fetching registers waits until the child is off its CPU, when its CPU time is up to date. */
static bool await_stop(pid_t child)
{
	struct registers registers;
	int status = 0;

	return TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && WIFSTOPPED(status) &&
	       registers_fetch(child, &registers);
}

static int compare_durations(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The cost of a trap (PTRACE_CONT) or of a syscall-stop (PTRACE_SYSCALL); 0 on failure. */
static uint64_t measure_stop_ns(int request)
{
	uint64_t durations[SAMPLES] = { 0 };
	pid_t child = fork();

	if (child == 0)
		keep_stopping(request);

	bool is_stopped = child > 0 && await_stop(child);
	for (size_t i = 0; is_stopped && i < SAMPLES; i++) {
		uint64_t before_ns = task_cpu_time_ns(child);

		ptrace(request, child, 0, 0);
		is_stopped = await_stop(child);
		durations[i] = is_stopped ? task_cpu_time_ns(child) - before_ns : 0;
	}
	if (is_stopped) {
		kill(child, SIGKILL);
		await_stop(child);
	}
	qsort(durations, SAMPLES, sizeof *durations, compare_durations);
	return durations[SAMPLES / 4]; /* rather too little than too much */
}

struct stop_costs stop_costs_measure(void)
{
	return (struct stop_costs){ measure_stop_ns(PTRACE_CONT), measure_stop_ns(PTRACE_SYSCALL) };
}
