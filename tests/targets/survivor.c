/*
 * Does one job for each line of input, and answers "intact" or the first thing that went wrong.
 * Every job also checks the thread's mask and the actions. The argument says what is done with
 * SIGTRAP: "default", "ignores" or "catches". Threads that block all signals sleep beside it.
 */
// build: gcc -O2 -g -pthread -D_GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define _SDT_HAS_SEMAPHORES 1 /* NOLINT(*reserved-identifier,cert-dcl*) */
#include <sys/epoll.h>
#include <sys/sdt.h>

#define KEEP __attribute__((noipa))
#define CHECK(holds) ((holds) ? (void)0 : (void)(harm = harm ?: #holds))

enum { CHILD_STATUS = 42, QUEUED = 3, CROWD = 150, FOR_EVER_MS = 3600 * 1000 };

__attribute__((section(".probes"))) volatile unsigned short survivor_tick_semaphore;

static const char *_Atomic harm;
static void (*sigtrap_handler)(int) = SIG_DFL;
static volatile sig_atomic_t traps, queued;
static sem_t asked, answered;
static pthread_t blocker;
static int poller;
static pid_t blocker_id;
static _Atomic int counted;

KEEP long work(long n)
{
	return 3 * n + 1;
}

KEEP double scale(double x, long n)
{
	return x * (double)n + 0.5;
}

static void compute(void)
{
	for (long i = 0; i < 2; i++)
		CHECK(work(i) == 3 * i + 1 && scale(2, i) == 2 * (double)i + 0.5);
	if (survivor_tick_semaphore)
		STAP_PROBE(survivor, tick);
}

static int blocks_sigtrap(void)
{
	sigset_t mask;

	pthread_sigmask(SIG_BLOCK, NULL, &mask);
	return sigismember(&mask, SIGTRAP);
}

static void on_trap(int number)
{
	traps += work(1) == 4 && blocks_sigtrap();
}

static void on_queued(int number, siginfo_t *info, void *context)
{
	CHECK(work(2) == 7 && blocks_sigtrap());
	CHECK(info->si_value.sival_int == queued++);
}

static void on_other(int number)
{
	CHECK(work(3) == 10);
}

static void check_actions(void)
{
	struct sigaction action;

	CHECK(!sigaction(SIGTRAP, NULL, &action) && action.sa_handler == sigtrap_handler);
	CHECK(!sigaction(SIGSEGV, NULL, &action) && action.sa_handler == SIG_DFL);
	CHECK(!sigaction(SIGRTMIN, NULL, &action) && action.sa_sigaction == on_queued &&
	      sigismember(&action.sa_mask, SIGTRAP));
	CHECK(!blocks_sigtrap());
}

/* --- The other threads --- */

static void *serve(void *unused)
{
	static char room[64 << 10];
	sigset_t one;

	blocker_id = gettid();
	sigaltstack(&(stack_t){ .ss_sp = room, .ss_size = sizeof room }, NULL);
	sigemptyset(&one);
	sigaddset(&one, SIGRTMIN);
	pthread_sigmask(SIG_UNBLOCK, &one, NULL);
	for (;;) {
		while (sem_wait(&asked) < 0)
			CHECK(queued > 0);
		for (compute(); queued % QUEUED;)
			CHECK(work(4) == 13);
		CHECK(blocks_sigtrap());
		sem_post(&answered);
	}
}

static void *sleep_in_poll(void *unused)
{
	poll(NULL, 0, FOR_EVER_MS);
	CHECK(!"poll() sleeps on");
	return NULL;
}

static void *sleep_in_sigwait(void *unused)
{
	sigset_t all;

	sigfillset(&all);
	sigdelset(&all, SIGCHLD);
	sigdelset(&all, SIGCONT);
	for (siginfo_t info;;) {
		int number = sigwaitinfo(&all, &info);

		if (number == SIGTRAP && info.si_code == SI_USER && info.si_pid == getpid())
			traps++;
		else if (number > 0 || errno != EINTR) /* that comes of any stop */
			break;
	}
	CHECK(!"sigwaitinfo() gets no signal");
	return NULL;
}

/* The signal is one that is ignored. */
static void nap_through_signal(void)
{
	struct sigevent signal = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGURG };
	struct epoll_event event;
	timer_t timer;

	CHECK(!timer_create(CLOCK_MONOTONIC, &signal, &timer));
	timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 2000000 }, NULL);
	CHECK(epoll_wait(poller, &event, 1, 8) == 0);
	timer_delete(timer);
}

static void *sleep_in_epoll(void *unused)
{
	struct epoll_event event;

	epoll_wait(poller, &event, 1, FOR_EVER_MS);
	CHECK(!"epoll_wait() sleeps on");
	return NULL;
}

static void *compute_once(void *unused)
{
	compute();
	CHECK(!blocks_sigtrap());
	return NULL;
}

static void *wait_for_leave(void *leave)
{
	while (sem_wait(leave) < 0)
		continue;
	return NULL;
}

/* --- Jobs --- */

static void ask_blocker(void)
{
	sem_post(&asked);
	sem_wait(&answered);
}

static void get_hot(void)
{
	for (long i = 0; i < 300; i++)
		CHECK(work(i) == 3 * i + 1);
}

static void flood(void)
{
	for (long i = 0; i < 100000; i++)
		CHECK(work(i) == 3 * i + 1);
}

static void keep_sigtrap_pending(void)
{
	sigset_t set;

	traps = 0;
	sigemptyset(&set);
	sigaddset(&set, SIGTRAP);
	pthread_sigmask(SIG_BLOCK, &set, NULL);
	raise(SIGTRAP);
	compute();
	CHECK(traps == 0 && !sigpending(&set) && sigismember(&set, SIGTRAP));
	pthread_sigmask(SIG_UNBLOCK, &set, NULL);
	CHECK(traps == 1);
}

static void change_masks(void)
{
	sigset_t set;

	sigfillset(&set);
	pthread_sigmask(SIG_SETMASK, &set, &set);
	CHECK(work(5) == 16 && blocks_sigtrap() && !sigismember(&set, SIGTRAP));
	pthread_sigmask(SIG_SETMASK, &set, &set);
	CHECK(sigismember(&set, SIGTRAP));
}

static void change_actions(void)
{
	struct sigaction action = { .sa_handler = on_other, .sa_flags = (int)SA_RESETHAND };

	sigfillset(&action.sa_mask);
	CHECK(!sigaction(SIGUSR1, &action, &action) && action.sa_handler == SIG_DFL);
	raise(SIGUSR1);
	CHECK(signal(SIGUSR1, SIG_DFL) == SIG_DFL);
}

static void send_signals(void)
{
	queued = 0;
	pthread_sigqueue(blocker, SIGRTMIN, (union sigval){ .sival_int = 0 });
	while (queued == 0)
		usleep(100);
	sem_post(&asked);
	for (int i = 1; i < QUEUED; i++) {
		usleep(300); /* so that it finds the thread at a probe */
		pthread_sigqueue(blocker, SIGRTMIN, (union sigval){ .sival_int = i });
	}
	sem_wait(&answered);
	CHECK(queued == QUEUED);
}

static void raise_sigtrap(void)
{
	traps = 0;
	if (sigtrap_handler != SIG_DFL)
		raise(SIGTRAP);
	CHECK(traps == (sigtrap_handler == on_trap));
}

/* Given a thread's ID, kill() sends to the process, and tries that thread first. */
static void send_sigtrap_by_way_of_blocker(void)
{
	traps = 0;
	kill(blocker_id, SIGTRAP);
	while (traps == 0)
		usleep(100);
}

static void on_counted(int number)
{
	counted++;
}

static void *signal_the_process(void *unused)
{
	kill(gettid(), SIGRTMIN + 1);
	return NULL;
}

/* The tracer passes the signal on to the first thread. */
static void count_signal_to_the_process(void)
{
	pthread_t thread;

	counted = 0;
	signal(SIGRTMIN + 1, on_counted);
	CHECK(!pthread_create(&thread, NULL, signal_the_process, NULL) &&
	      !pthread_join(thread, NULL));
	CHECK(counted == 1);
	signal(SIGRTMIN + 1, SIG_DFL);
}

/* The script raises a signal at this call, and no probe or hook follows it. */
static void take_signal_at_probe(void)
{
	char status[4096] = "";
	int fd = open("/proc/thread-self/status", O_RDONLY);

	CHECK(scale(2, 77) == 154.5);
	CHECK(read(fd, status, sizeof status - 1) > 0 &&
	      strstr(status, "SigBlk:\t0000000000000000"));
	close(fd);
}

static void start_thread(void)
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, compute_once, NULL) && !pthread_join(thread, NULL));
}

static int ends_with(pid_t child, int expected)
{
	int status;

	return waitpid(child, &status, 0) == child && WIFEXITED(status) &&
	       WEXITSTATUS(status) == expected;
}

static void fork_child(void)
{
	pid_t child = fork();

	if (child == 0) {
		compute();
		check_actions();
		_exit(harm ? 1 : CHILD_STATUS);
	}
	CHECK(ends_with(child, CHILD_STATUS));
}

static void spawn_child(void)
{
	pid_t child = -1;

	CHECK(!posix_spawn(&child, "/bin/true", NULL, NULL, (char *[]){ "true", NULL }, environ));
	CHECK(ends_with(child, 0));
}

/* A child that shares the stack must not return from the function that makes the call. */
__attribute__((always_inline)) static inline long clone3(struct clone_args *arguments)
{
#ifdef __x86_64__
	long result = SYS_clone3;

	__asm__ volatile("syscall"
			 : "+a"(result)
			 : "D"(arguments), "S"(sizeof *arguments)
			 : "rcx", "r11", "memory");
#else
	register long result __asm__("x0") = (long)arguments,
			     size __asm__("x1") = sizeof *arguments;
	register long number __asm__("x8") = SYS_clone3;

	__asm__ volatile("svc 0" : "+r"(result), "+r"(number) : "r"(size) : "memory");
#endif
	return result;
}

KEEP static void be_child_without_handlers(void)
{
	struct sigaction action;

	compute();
	CHECK(!sigaction(SIGRTMIN, NULL, &action) && action.sa_handler == SIG_DFL);
	CHECK(!sigaction(SIGTRAP, NULL, &action) &&
	      action.sa_handler == (sigtrap_handler == SIG_IGN ? SIG_IGN : SIG_DFL));
	_exit(harm ? 1 : CHILD_STATUS);
}

/* Containers may refuse clone3(), and libc then does without it too. */
static void clone_without_handlers(unsigned long flags)
{
	long child =
		clone3(&(struct clone_args){ flags | CLONE_CLEAR_SIGHAND, .exit_signal = SIGCHLD });

	if (child == 0)
		be_child_without_handlers();
	CHECK(child == -ENOSYS || ends_with((pid_t)child, CHILD_STATUS));
}

static void fork_without_handlers(void)
{
	clone_without_handlers(0);
}

static void vfork_without_handlers(void)
{
	clone_without_handlers(CLONE_VM | CLONE_VFORK);
}

/* No memory can be mapped while they are there. */
static void start_a_crowd(void)
{
	static char stacks[CROWD][256 << 10];
	pthread_t threads[CROWD];
	pthread_attr_t attributes;
	struct rlimit limit;
	sigset_t all, own;
	sem_t leave;

	sem_init(&leave, 0, 0);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &own);
	pthread_attr_init(&attributes);
	getrlimit(RLIMIT_AS, &limit);
	setrlimit(RLIMIT_AS, &(struct rlimit){ 0, limit.rlim_max });
	for (int i = 0; i < CROWD; i++) {
		pthread_attr_setstack(&attributes, stacks[i], sizeof stacks[i]);
		CHECK(!pthread_create(&threads[i], &attributes, wait_for_leave, &leave));
	}
	setrlimit(RLIMIT_AS, &limit);
	for (int i = 0; i < CROWD; i++)
		sem_post(&leave);
	for (int i = 0; i < CROWD; i++)
		pthread_join(threads[i], NULL);
	pthread_sigmask(SIG_SETMASK, &own, NULL);
}

/* By generated code, which has no hook. It is x86-64's: seccomp(), and a return. */
static void filter_calls_unseen(void)
{
	static const char code[] = "\xb8\x3d\x01\x00\x00\x0f\x05\xc3";
	struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
	void *page = mmap(NULL, sizeof code, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	long (*call)(long, long, void *) = memcpy(page, code, sizeof code);

	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	CHECK(!call(SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
		    &(struct sock_fprog){ 1, &allow }));
}

static void load_library(void)
{
	void *library = dlopen("libsoak.so", RTLD_NOW);
	long (*plugin)(long) = library ? dlsym(library, "plugin") : NULL;

	CHECK(plugin && plugin(2) == 6 && !dlclose(library));
}

static void check_semaphore(void)
{
	CHECK(survivor_tick_semaphore == 0);
}

static const struct {
	const char *name;
	void (*run)(void);
} jobs[] = {
	{ "compute\n", compute },
	{ "blocker\n", ask_blocker },
	{ "nap\n", nap_through_signal },
	{ "hot\n", get_hot },
	{ "masks\n", change_masks },
	{ "actions\n", change_actions },
	{ "signals\n", send_signals },
	{ "sigtrap\n", raise_sigtrap },
	{ "thread\n", start_thread },
	{ "fork\n", fork_child },
	{ "spawn\n", spawn_child },
	{ "dlopen\n", load_library },
	{ "look\n", check_actions },
	{ "semaphore\n", check_semaphore },
	{ "flood\n", flood },
	{ "pending\n", keep_sigtrap_pending },
	{ "forward\n", count_signal_to_the_process },
	{ "stray\n", send_sigtrap_by_way_of_blocker },
	{ "held\n", take_signal_at_probe },
	{ "bare fork\n", fork_without_handlers },
	{ "bare vfork\n", vfork_without_handlers },
	{ "crowd\n", start_a_crowd },
	{ "filter\n", filter_calls_unseen },
};

int main(int argc, char **argv)
{
	struct sigaction action = { .sa_sigaction = on_queued,
				    .sa_flags = SA_SIGINFO | SA_ONSTACK };
	pthread_t sleeper;
	sigset_t none;
	char line[16];

	if (argc > 1 && strcmp(argv[1], "default") != 0)
		sigtrap_handler = strcmp(argv[1], "ignores") == 0 ? SIG_IGN : on_trap;
	signal(SIGTRAP, sigtrap_handler);
	sigfillset(&action.sa_mask);
	sigaction(SIGRTMIN, &action, NULL);

	poller = epoll_create1(EPOLL_CLOEXEC);
	pthread_sigmask(SIG_SETMASK, &action.sa_mask, &none);
	pthread_create(&blocker, NULL, serve, NULL);
	pthread_create(&sleeper, NULL, sleep_in_poll, NULL);
	pthread_create(&sleeper, NULL, sleep_in_epoll, NULL);
	pthread_create(&sleeper, NULL, sleep_in_sigwait, NULL);
	pthread_sigmask(SIG_SETMASK, &none, NULL);
	ask_blocker();

	setlinebuf(stdout);
	puts("ready");
	while (fgets(line, sizeof line, stdin)) {
		for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++)
			if (strcmp(line, jobs[i].name) == 0)
				jobs[i].run();
		puts(harm ? harm : "intact");
	}
	_exit(0);
}
