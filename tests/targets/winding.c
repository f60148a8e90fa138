/*
 * winding [thread]: prints the ID of its first or of a second thread, which stops the process and
 * then goes through frames of many shapes for ever. So do its handlers of SIGUSR1 and, on an
 * alternate stack, of SIGUSR2. It takes no lock, so a signal may come at any instruction.
 */
// build: gcc -O2 -g -pthread -fPIE -pie
// variant: winding-clang clang -O2 -g -pthread -fPIE -pie
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

static volatile int total;

/* It has no frame on some paths, and keeps many registers on others. */
KEEP int branch(int depth)
{
	if (depth < 2)
		return total;

	int first = total, second = total, third = total;
	return (branch(depth - 1) ^ first) * (branch(depth - 2) ^ second) / (third | 1) % 100;
}

KEEP int tail_call(int depth)
{
	total = depth;
	return branch(depth);
}

KEEP int variable_frame(int depth)
{
	volatile char *room = alloca(100 + 16 * depth);

	room[0] = (char)tail_call(depth);
	return room[0];
}

KEEP int aligned_frame(int depth)
{
	_Alignas(128) volatile char room[9000];

	room[0] = (char)variable_frame(depth);
	return room[0];
}

KEEP int compare(const void *left, const void *right)
{
	total = aligned_frame(3);
	return *(const int *)left - *(const int *)right;
}

KEEP void through_libc(void)
{
	int numbers[] = { 3, 1, 4, 2 };
	char text[32];

	qsort(numbers, sizeof numbers / sizeof *numbers, sizeof *numbers, compare);
	total = snprintf(text, sizeof text, "%d %s", numbers[0], "first");
}

KEEP void on_signal(int number)
{
	through_libc();
	total = number;
}

static void *wind(void *unused)
{
	static char alternate[1 << 20];
	struct sigaction action = { .sa_handler = on_signal };

	sigaltstack(&(stack_t){ .ss_sp = alternate, .ss_size = sizeof alternate }, NULL);
	sigaction(SIGUSR1, &action, NULL);
	action.sa_flags = SA_ONSTACK;
	sigaction(SIGUSR2, &action, NULL);

	dprintf(STDOUT_FILENO, "%ld\n", syscall(SYS_gettid));
	(void)raise(SIGSTOP);
	for (;;)
		through_libc();
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	(void)argv;
	if (argc == 1)
		wind(NULL);
	return pthread_create(&thread, NULL, wind, NULL) || pthread_join(thread, NULL);
}
