/*
 * Waits in epoll_pwait without ever being asleep for long, until its input ends. Then it prints how
 * many of those calls ended wrongly, or hangs if one has slept through its signal.
 *
 * Usage: restless stirred      each waiter is woken for nothing, and has to wait for the CPU
 *        restless signalled    each call is ended by a handler, on the alternate stack or not
 */
// build: gcc -O2 -g -pthread -D_GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { WAITERS = 4, ALTERNATE_STACK_SIZE = 1 << 16 };

static atomic_int wrong, started, ending;
static _Thread_local volatile int handled;
static int bell;

static void use_alternate_stack(void)
{
	stack_t stack = { .ss_sp = malloc(ALTERNATE_STACK_SIZE), .ss_size = ALTERNATE_STACK_SIZE };

	sigaltstack(&stack, NULL);
}

static void *wait_stirred(void *wants_stack)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };
	int poller = epoll_create1(0);

	if (wants_stack)
		use_alternate_stack();
	epoll_ctl(poller, EPOLL_CTL_ADD, bell, &event);
	pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){ 0 });
	for (started++; !ending;)
		wrong += epoll_pwait(poller, &event, 1, -1, NULL) != 1;
	return NULL;
}

static void *stir(void *unused)
{
	eventfd_t value;

	while (eventfd_write(bell, 1) == 0 && eventfd_read(bell, &value) == 0)
		continue;
	return unused;
}

static void on_signal(int number)
{
	handled++;
}

static void *wait_signalled(void *wants_stack)
{
	struct epoll_event event;
	int poller = epoll_create1(0);
	sigset_t own, none;

	if (wants_stack)
		use_alternate_stack();
	sigemptyset(&none);
	sigemptyset(&own);
	sigaddset(&own, SIGUSR1);
	pthread_sigmask(SIG_BLOCK, &own, NULL);
	for (started++; !ending; handled = 0) {
		raise(SIGUSR1);
		wrong += epoll_pwait(poller, &event, 1, -1, &none) != -1 || errno != EINTR ||
			 handled != 1;
	}
	return NULL;
}

static void keep_to_one_cpu(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	sched_setaffinity(0, sizeof cpus, &cpus);
}

int main(int argc, char **argv)
{
	int is_stirred = argc > 1 && strcmp(argv[1], "stirred") == 0;
	pthread_t waiters[WAITERS], stirrer;

	keep_to_one_cpu();
	bell = eventfd(0, 0);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_ONSTACK },
		  NULL);
	for (int i = 0; i < WAITERS; i++)
		pthread_create(&waiters[i], NULL, is_stirred ? wait_stirred : wait_signalled,
			       i % 2 ? waiters : NULL);
	while (started < WAITERS)
		usleep(1000);
	if (is_stirred)
		pthread_create(&stirrer, NULL, stir, NULL);
	dprintf(1, "ready\n");
	while (getchar() != EOF)
		continue;
	ending = 1;
	for (int i = 0; i < WAITERS; i++)
		pthread_join(waiters[i], NULL);
	dprintf(1, "%d wrong\n", wrong);
}
