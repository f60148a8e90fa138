/* lives SCENE: makes threads and processes, runs programs and sends signals, in a known order. */
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void *nothing(void *unused)
{
	return unused;
}

__attribute__((noipa)) void on_signal(int number)
{
	(void)number;
}

static void threads(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, nothing, NULL);
	pthread_join(thread, NULL);
}

static void children(void)
{
	if (fork() == 0) {
		execl("/no/such", "such", (char *)NULL);
		execl("/bin/true", "true", (char *)NULL);
	}
	wait(NULL);
	if (fork() == 0)
		(void)raise(SIGKILL);
	wait(NULL);
}

static void signals(void)
{
	sigset_t second;
	int number = 0;

	(void)signal(SIGUSR1, on_signal);
	kill(getpid(), 0);
	kill(getpid(), SIGUSR1);

	sigemptyset(&second);
	sigaddset(&second, SIGUSR2);
	sigprocmask(SIG_BLOCK, &second, NULL);
	(void)raise(SIGUSR2);
	sigwait(&second, &number);

	setpgid(0, 0);
	kill(0, SIGURG);
	(void)raise(SIGTERM);
}

int main(int argc, char **argv)
{
	const char *const names[] = { "threads", "children", "signals" };
	void (*const scenes[])(void) = { threads, children, signals };

	for (int i = 0; i < 3; i++)
		if (argc == 2 && strcmp(argv[1], names[i]) == 0)
			scenes[i]();
	return 0;
}
