/*
 * ways ROUNDS WAY...: in each round, calls leaf() through frames of the kinds that are named. Every
 * run makes the same stacks, with the same addresses where no file has the code.
 */
// arch: x86_64
// variant: ways-clang clang -O2 -g -pthread
// variant: libway1.so gcc -O2 -shared -fPIC -DLIBRARY=first -DROOM=8
// variant: libway2.so gcc -O2 -shared -fPIC -DLIBRARY=second -DROOM=104
// variant: libway3.so gcc -O2 -shared -fPIC -DLIBRARY=PyEval_EvalCode -DROOM=8
#define KEEP __attribute__((noinline))

#ifdef LIBRARY
KEEP void LIBRARY(void (*call)(void))
{
	volatile char room[ROOM];

	room[0] = 1;
	call();
	room[0]++;
}

void enter(void (*call)(void))
{
	LIBRARY(call);
}
#else
#define _GNU_SOURCE
#include <alloca.h>
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

static volatile int calls;
static int round_number;

KEEP void leaf(void)
{
	calls++;
}

void without_rules(void (*call)(void));
void counted_from_rbx(void (*call)(void));
void with_frame_pointer(void (*call)(void), unsigned long frame_pointer);
void with_return_address(void (*call)(void), unsigned long address);

__asm__(".macro function name; .type \\name, @function; \\name:\n.endm\n"
	"function without_rules\n"
	"	push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret\n"
	"	.size without_rules, . - without_rules\n"
	"function counted_from_rbx\n"
	"	.cfi_startproc; push %rbx; mov %rsp, %rbx; .cfi_def_cfa rbx, 16; .cfi_offset rbx, "
	"-16\n"
	"	sub $32, %rsp; call *%rdi; mov %rbx, %rsp; pop %rbx; ret; .cfi_endproc\n"
	"function with_frame_pointer\n"
	"	.cfi_startproc; push %rbp; .cfi_def_cfa rbp, 16; .cfi_offset rbp, -16\n"
	"	mov %rsi, %rbp; call *%rdi; pop %rbp; ret; .cfi_endproc\n"
	"function with_return_address\n"
	"	.cfi_startproc; push %rbp; push %rsi; push %rsi; xor %ebp, %ebp; call *%rdi\n"
	"	pop %rsi; pop %rsi; pop %rbp; ret; .cfi_endproc\n");

static KEEP void descend(int depth)
{
	if (depth > 0)
		descend(depth - 1);
	else
		leaf();
	calls++;
}

static void deep(void)
{
	descend(round_number % 4 * 200);
}

static KEEP void variable_frame(void)
{
	volatile char *room = alloca(round_number % 3 * 5000 + 1);

	room[0] = 1;
	leaf();
	calls += room[0];
}

/* gcc finds the CFA of such a frame by a load. */
static void realigned(void)
{
	_Alignas(128) volatile char aligned[64];
	volatile char *room = alloca(round_number % 3 + 1);

	aligned[0] = room[0] = 1;
	variable_frame();
	calls += aligned[0] + room[0];
}

static void on_signal(int number)
{
	if (number == SIGUSR1)
		(void)raise(SIGUSR2);
	realigned();
	calls++;
}

static void signals(void)
{
	static char alternate[1 << 17];

	sigaltstack(&(stack_t){ .ss_sp = alternate, .ss_size = sizeof alternate }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal }, NULL);
	sigaction(SIGUSR2, &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_ONSTACK },
		  NULL);
	(void)raise(SIGUSR1);
}

static void coroutine(void)
{
	static char stack[1 << 16];
	ucontext_t own, other;

	getcontext(&other);
	other.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof stack };
	other.uc_mcontext.gregs[REG_RBP] = 0;
	other.uc_link = &own;
	makecontext(&other, realigned, 0);
	swapcontext(&own, &other);
}

static void assembly(void)
{
	without_rules(variable_frame);
}

static void generated(void)
{
	static void *code;

	if (!code) {
		code = mmap((void *)0x7000000, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
		memcpy(code, (void *)without_rules, 16);
	}
	((__typeof__(&without_rules))code)(leaf);
}

static void unusual(void)
{
	counted_from_rbx(leaf);
}

static void corrupt(void)
{
	static unsigned long circle[2];

	circle[0] = (unsigned long)circle;
	circle[1] = (unsigned long)with_frame_pointer + 6;
	with_frame_pointer(leaf, (unsigned long)circle);
	with_frame_pointer(leaf, 0x1000);
	with_frame_pointer(leaf, -8UL);
	with_return_address(leaf, 0);
	with_return_address(leaf, -1UL);
}

static void *point_below(void *main_stack)
{
	with_frame_pointer(leaf, (unsigned long)main_stack - (4 << 20));
	return NULL;
}

/* A load from there would make the main stack grow. */
static void wild(void)
{
	char *main_stack = __builtin_frame_address(0);
	char *page = main_stack - (4 << 20) - (unsigned long)main_stack % 4096;
	pthread_t thread;

	pthread_create(&thread, NULL, point_below, main_stack);
	pthread_join(thread, NULL);
	if (msync(page, 1, MS_ASYNC) == 0)
		abort();
}

static void call_through(const char *name)
{
	void *library = dlopen(name, RTLD_NOW);

	for (int i = 0; i < 5; i++)
		((void (*)(void (*)(void)))dlsym(library, "enter"))(leaf);
	dlclose(library);
}

/* The second takes the addresses of the first, but has other rules there. */
static void libraries(void)
{
	call_through(round_number % 2 ? "libway2.so" : "libway1.so");
}

/* This one looks like an interpreter. */
static void runtime(void)
{
	leaf();
	if (round_number == 2)
		call_through("libway3.so");
}

static void children(void)
{
	if (fork() == 0) {
		realigned();
		realigned();
		_exit(0);
	}
	wait(NULL);
	realigned();
}

static void *without_signals(void *unused)
{
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	realigned();
	deep();
	corrupt();
	return unused;
}

static void threads(void)
{
	pthread_t both[2];

	for (int i = 0; i < 2; i++)
		pthread_create(&both[i], NULL, without_signals, NULL);
	for (int i = 0; i < 2; i++)
		pthread_join(both[i], NULL);
}

/* Each number has a stack of its own. */
static KEEP void spell(int number)
{
	if (number == 0) {
		leaf();
	} else if (number % 2) {
		spell(number / 2);
		calls += 2;
	} else {
		spell(number / 2);
		calls *= 3;
	}
	__asm__ volatile("");
}

static void varied(void)
{
	spell(round_number / 2);
}

#define WAY(name)                                                                                  \
	{                                                                                          \
#name, name                                                                        \
	}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*go)(void);
	} ways[] = { WAY(deep),      WAY(realigned), WAY(signals), WAY(coroutine), WAY(assembly),
		     WAY(generated), WAY(unusual),   WAY(corrupt), WAY(libraries), WAY(runtime),
		     WAY(children),  WAY(threads),   WAY(varied),  WAY(wild) };

	for (round_number = 0; round_number < atoi(argv[1]); round_number++)
		for (int i = 2; i < argc; i++)
			for (size_t k = 0; k < sizeof ways / sizeof *ways; k++)
				if (strcmp(argv[i], ways[k].name) == 0)
					ways[k].go();
	return puts("done") < 0;
}
#endif
