/* watched JOB...: touches its variables in the ways that the jobs name. `serve` reads more jobs. */
// build: gcc -O2 -g -pthread -D_GNU_SOURCE
// lib: -O2 -g
#include <dlfcn.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "intact.h"

#ifdef LIB

int plugin_state;

void plugin_run(void)
{
	*(volatile int *)&plugin_state = 7;
}

#else

enum { THREADS = 3, ROUNDS = 40 };

volatile long balance, beside;
volatile int small;
volatile unsigned large;
volatile char byte;
volatile struct {
	long first, second;
} pair;
volatile long table[40];
static volatile long *volatile handed_over;
static volatile int traps_caught;

INTACT void set(volatile long *place, long value)
{
	*place = value;
}
INTACT long get(volatile long *place)
{
	return *place;
}
INTACT void found(volatile void *place, size_t size)
{
	__asm__ volatile("");
}
INTACT void lost(volatile void *place)
{
	__asm__ volatile("");
}

/* By an exclusive load and store where the CPU has them. */
INTACT void increment(void)
{
#ifdef __aarch64__
	long value;
	int failed;

	__asm__ volatile("1: ldaxr %0, [%2]; add %0, %0, 1; stlxr %w1, %0, [%2]; cbnz %w1, 1b"
			 : "=&r"(value), "=&r"(failed)
			 : "r"(&balance)
			 : "memory");
#else
	__atomic_add_fetch(&balance, 1, __ATOMIC_SEQ_CST);
#endif
}

static void in_threads(int count, void *(*job)(void *), void (*meanwhile)(void))
{
	pthread_t threads[THREADS];

	for (int i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, job, NULL);
	if (meanwhile)
		meanwhile();
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static void plain(void)
{
	set(&balance, 5);
	set(&beside, get(&balance));
	set(&balance, 5);
	set(&balance, -1);
}

static void sizes(void)
{
	static volatile int calls;

	small = -2;
	large = 4000000000;
	byte = 'x';
	pair.second = 2;
	pair.first = 1;
	calls++;
	optind = 9;
}

static void *count_up(void *unused)
{
	for (int i = 0; i < ROUNDS; i++) {
		increment();
		getppid();
	}
	return NULL;
}

static void threads(void)
{
	in_threads(THREADS, count_up, NULL);
}

static void heap(void)
{
	char *block = calloc(1, 32);

	found(block + 4, 8);
	*(volatile int *)(block + 8) = 1;
	*(volatile int *)(block + 12) = 2;
	lost(block + 4);
	*(volatile int *)(block + 8) = 3;
}

static void *spin_then_write(void *unused)
{
	beside = 1;
	while (!handed_over)
		continue;
	set(handed_over, 8);
	return NULL;
}

static void hand_over(void)
{
	long *block = calloc(1, sizeof *block);

	while (!beside)
		continue;
	found(block, sizeof *block);
	handed_over = block;
}

static void spinner(void)
{
	in_threads(1, spin_then_write, hand_over);
}

static void many(void)
{
	for (int i = 0; i < 20; i++)
		found(&table[i], sizeof *table);
	set(&table[0], 1);
}

static void shared(void)
{
	long *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	found(page, sizeof *page);
	if (fork() == 0) {
		*page = 1;
		_exit(0);
	}
	wait(NULL);
	set(page, 2);
}

static int channel[2];

static void send_numbers(void)
{
	write(channel[1], (long[]){ 41 }, sizeof(long));
}

static void *receive(void *unused)
{
	read(channel[0], (void *)&balance, sizeof balance);
	return NULL;
}

static void kernel(void)
{
	pipe(channel);
	in_threads(1, receive, send_numbers);
	set(&balance, 42);
	send_numbers();
	readv(channel[0], &(struct iovec){ (void *)&balance, sizeof balance }, 1);
}

static void *await_small(void *unused)
{
	syscall(SYS_futex, &small, FUTEX_WAIT, 0, NULL);
	return NULL;
}

static void *keep_calling(void *unused)
{
	while (small < ROUNDS)
		getppid();
	return NULL;
}

static void scatter_numbers(void)
{
	usleep(50000);
	for (int i = 1; i <= ROUNDS; i++) {
		write(channel[1], &i, sizeof i);
		readv(channel[0], &(struct iovec){ (void *)&small, sizeof small }, 1);
	}
	syscall(SYS_futex, &small, FUTEX_WAKE, 1);
}

static void scatter(void)
{
	pipe(channel);
	in_threads(1, await_small, scatter_numbers);
	small = 0;
	in_threads(1, keep_calling, scatter_numbers);
}

static void on_sigtrap(int signal)
{
	traps_caught++;
}

static void mask_sigtrap(int how)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGTRAP);
	sigprocmask(how, &set, &set);
	printf("blocked %d, caught %d\n", sigismember(&set, SIGTRAP), traps_caught);
}

static void blocking(void)
{
	signal(SIGTRAP, on_sigtrap);
	mask_sigtrap(SIG_BLOCK);
	set(&balance, 1);
	mask_sigtrap(SIG_UNBLOCK);
	raise(SIGTRAP);
	signal(SIGTRAP, SIG_IGN);
	set(&balance, 2);
	raise(SIGTRAP);
	printf("ignored %d, caught %d\n", signal(SIGTRAP, SIG_DFL) == SIG_IGN, traps_caught);
}

static void pending(void)
{
	signal(SIGTRAP, on_sigtrap);
	mask_sigtrap(SIG_BLOCK);
	raise(SIGTRAP);
	set(&balance, 3);
	mask_sigtrap(SIG_UNBLOCK);
	mask_sigtrap(SIG_UNBLOCK);
}

static void child(void)
{
	int status;

	set(&balance, 1);
	if (fork() == 0) {
		set(&balance, 2);
		execl("/proc/self/exe", "watched", "plain", NULL);
		_exit(1);
	}
	wait(&status);
	printf("child: %d\n", status);
	set(&balance, 3);
}

static void plugin(void)
{
	for (int i = 0; i < 6; i++) {
		void *library = dlopen("libwatched.so", RTLD_NOW);

		((void (*)(void))dlsym(library, "plugin_run"))();
		dlclose(library);
	}
}

static void run(const char *name);

static void serve(void)
{
	char name[32];

	puts("ready");
	while (scanf("%31s", name) == 1) {
		run(name);
		printf("done: %ld\n", balance);
	}
}

static void run(const char *name)
{
#define JOB(job)                                                                                   \
	if (strcmp(name, #job) == 0)                                                               \
	job()
	JOB(plain);
	JOB(sizes);
	JOB(threads);
	JOB(heap);
	JOB(spinner);
	JOB(many);
	JOB(shared);
	JOB(kernel);
	JOB(scatter);
	JOB(blocking);
	JOB(pending);
	JOB(child);
	JOB(plugin);
	JOB(serve);
	JOB(increment);
}

int main(int argc, char **argv)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	for (int i = 1; i < argc; i++)
		run(argv[i]);
	return 0;
}

#endif
