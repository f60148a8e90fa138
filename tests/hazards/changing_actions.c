// what: a program changes actions and masks in the ways that their virtual copies find hardest
// build: gcc -O2 -pthread -D_GNU_SOURCE
// attached: yes
// trace: pid$target:a.out:leaf:entry { @ = count(); } END { printa("%@d\n", @); }
// expect: 6
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <ucontext.h>
#include <unistd.h>

static atomic_int done, handled, was_blocked;

__attribute__((noipa)) void leaf(const char *what, int holds)
{
	printf("%s: %d\n", what, holds);
}

static void count(int number)
{
	handled++;
}

static int blocks_sigtrap(void)
{
	sigset_t mask;

	pthread_sigmask(SIG_BLOCK, NULL, &mask);
	return sigismember(&mask, SIGTRAP);
}

static void change_mask(int how, int first, int second)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, first);
	sigaddset(&set, second);
	pthread_sigmask(how, &set, NULL);
}

static void *send_always(void *unused)
{
	while (!done)
		raise(SIGWINCH);
	return NULL;
}

static void toggle_during_deliveries(void)
{
	pthread_t sender;

	pthread_create(&sender, NULL, send_always, NULL);
	for (int i = 0; i < 100; i++) {
		sysv_signal(SIGWINCH, count);
		signal(SIGWINCH, i % 2 ? SIG_DFL : count);
		signal(SIGWINCH, SIG_IGN);
	}
	done = 1;
	leaf("survives", pthread_join(sender, NULL) == 0);
}

static void reset_by_delivery(void)
{
	struct sigaction action;

	sysv_signal(SIGUSR1, count);
	raise(SIGUSR1);
	sigaction(SIGUSR1, NULL, &action);
	leaf("reset", action.sa_handler == SIG_DFL && !(action.sa_flags & SA_SIGINFO));
}

/* At some depth, there is no stack yet below the call's. */
static void set_at_new_depths(void)
{
	handled = 0;
	for (int i = 0; i < 64; i++) {
		*(volatile char *)alloca(i == 0 ? 1 << 20 : 64) = 0;
		signal(SIGUSR2, count);
	}
	raise(SIGUSR2);
	leaf("deep", handled);
}

static void look_at_mask(int number)
{
	was_blocked = blocks_sigtrap();
}

static void suspend_with_another_mask(void)
{
	sigset_t none;

	sigemptyset(&none);
	signal(SIGUSR1, look_at_mask);
	change_mask(SIG_BLOCK, SIGTRAP, SIGUSR1);
	raise(SIGUSR1);
	sigsuspend(&none);
	leaf("suspended", !was_blocked && blocks_sigtrap());
	change_mask(SIG_UNBLOCK, SIGTRAP, SIGUSR1);
}

static void block_all_but_sigtrap(int number, siginfo_t *info, void *context)
{
	*(unsigned long *)&((ucontext_t *)context)->uc_sigmask = ~(1UL << (SIGTRAP - 1));
}

static void edit_mask_in_frame(void)
{
	sigset_t before;

	pthread_sigmask(SIG_BLOCK, NULL, &before);
	sigaction(SIGUSR1,
		  &(struct sigaction){ .sa_sigaction = block_all_but_sigtrap,
				       .sa_flags = SA_SIGINFO },
		  NULL);
	raise(SIGUSR1);
	leaf("edited", !blocks_sigtrap());
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void *await_signal(void *unused)
{
	done = 0;
	while (!handled)
		usleep(1000);
	return NULL;
}

static void send_sigtrap_to_process(void)
{
	pthread_t taker;

	handled = 0;
	signal(SIGTRAP, count);
	pthread_create(&taker, NULL, await_signal, NULL);
	change_mask(SIG_BLOCK, SIGTRAP, SIGTRAP);
	while (done) /* a new thread blocks all at first */
		usleep(1000);
	kill(getpid(), SIGTRAP);
	pthread_join(taker, NULL);
	leaf("taken", handled);
}

int main(void)
{
	toggle_during_deliveries();
	reset_by_delivery();
	set_at_new_depths();
	suspend_with_another_mask();
	edit_mask_in_frame();
	send_sigtrap_to_process();
}
