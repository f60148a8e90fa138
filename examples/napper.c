/* Means to nap for a minute, save its work and report. Signals get in the way, for the course. */
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <unistd.h>

static void on_signal(int number)
{
	(void)number;
}

static void nap(void)
{
	struct itimerval often = { .it_value.tv_usec = 50000, .it_interval.tv_sec = 1 };

	setitimer(ITIMER_REAL, &often, NULL);
	sleep(60);
	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
}

static void save(void)
{
	sigset_t interrupt;

	sigemptyset(&interrupt);
	sigaddset(&interrupt, SIGINT);
	sigprocmask(SIG_BLOCK, &interrupt, NULL);
	kill(getpid(), SIGINT); /* as if the user had pressed Ctrl-C just now */
	puts("saved");
	sigprocmask(SIG_UNBLOCK, &interrupt, NULL);
}

static void report(void)
{
	int ends[2];

	if (pipe(ends) < 0)
		return;
	close(ends[0]);
	if (write(ends[1], "rested\n", 7) < 0)
		perror("cannot report");
}

int main(void)
{
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_signal }, NULL);
	sigaction(SIGINT, &(struct sigaction){ .sa_handler = on_signal }, NULL);
	nap();
	save();
	report();
	puts("goodbye");
	return 0;
}
