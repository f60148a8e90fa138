/*
 * A tracer that dies leaves traps in its targets, and the next hit kills them. So every signal
 * that would end us is caught and turned into a request, which the tracer honours at a safe point:
 *
 *	SIGINT, SIGTERM    end the run in good order; a later one gives up on the output
 *	SIGTSTP, SIGTTIN   suspend it
 *	any other          ends the run without output, after which we die of that signal
 *
 * TIMERS_SIGNAL and CPU_LIMIT_SIGNAL are the tracer's own, and ask for nothing.
 *
 * A crash or fatal() cannot wait for a safe point. It releases some memory that was set aside, in
 * case the lack of it is the cause, and has the tracer restore its targets from wherever it was.
 */
#include "cmd/signals.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cmd/console.h"
#include "cmd/invocation.h"
#include "tracer/os/timers.h"
#include "tracer/run/tracer.h"

enum { RESERVE_SIZE = 8 << 20, CRASH_STACK_SIZE = 256 << 10, DUPLICATE_NS = 500 * NS_PER_MS };

enum role { KILLS, INTERRUPTS, SUSPENDS, CRASHES, FAILS_A_WRITE, IS_LEFT_ALONE };

static const enum role roles[NSIG] = {
	[SIGINT] = INTERRUPTS,     [SIGTERM] = INTERRUPTS,     [SIGTSTP] = SUSPENDS,
	[SIGTTIN] = SUSPENDS,      [SIGSEGV] = CRASHES,        [SIGBUS] = CRASHES,
	[SIGILL] = CRASHES,        [SIGFPE] = CRASHES,         [SIGTRAP] = CRASHES,
	[SIGSYS] = CRASHES,        [SIGABRT] = CRASHES,        [SIGPIPE] = FAILS_A_WRITE,
	[SIGXFSZ] = FAILS_A_WRITE, [SIGCHLD] = IS_LEFT_ALONE,  [SIGCONT] = IS_LEFT_ALONE,
	[SIGURG] = IS_LEFT_ALONE,  [SIGWINCH] = IS_LEFT_ALONE, [SIGTTOU] = IS_LEFT_ALONE,
};

static struct {
	pid_t self;
	struct console *console;
	sigset_t blocked_at_start, ignored_at_start;
	void *volatile reserve;
	struct tracer *volatile tracer;
	volatile sig_atomic_t impatient, outlives_interrupts, interrupted, killed_by;

	/* The last signal that ended a run in good order. */
	int stopped_by;
	uint64_t stopped_at_ns;
} state;

static void abandon_targets(void)
{
	struct tracer *tracer = state.tracer;

	/* A child that has yet to exec has our handlers, but the targets are not its own. */
	if (!tracer || getpid() != state.self)
		return;
	state.tracer = NULL;
	munmap(state.reserve, RESERVE_SIZE);
	tracer_abandon(tracer);
}

/* Returns only if the signal stops us, once we are continued. */
static void take_default_action(int number)
{
	struct sigaction ours;
	sigset_t set;

	sigaction(number, &(struct sigaction){ .sa_handler = SIG_DFL }, &ours);
	sigemptyset(&set);
	sigaddset(&set, number);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	raise(number);
	sigaction(number, &ours, NULL);
}

static void ask_tracer_to_stop(int number)
{
	if (roles[number] != INTERRUPTS || (number == SIGTERM && state.outlives_interrupts))
		state.killed_by = number;
	if (state.killed_by || state.interrupted)
		state.console->output.abandoned = state.console->messages.abandoned = true;
	state.interrupted = true;
	state.stopped_by = number;
	state.stopped_at_ns = clock_now_ns(CLOCK_MONOTONIC);
	tracer_request_stop(state.tracer);
}

/* timeout(1) and service managers signal a process and then its group, so we get it twice. */
static bool is_duplicate(int number)
{
	return number == state.stopped_by &&
	       clock_now_ns(CLOCK_MONOTONIC) - state.stopped_at_ns < DUPLICATE_NS;
}

static void respond(int number, const siginfo_t *info)
{
	bool is_our_doing = info->si_code > 0 || info->si_pid == getpid();
	bool can_wait = state.tracer && !state.impatient && getpid() == state.self;
	enum role role = roles[number];

	if ((role == FAILS_A_WRITE && is_our_doing) || (role == INTERRUPTS && is_duplicate(number)))
		return;
	if (number == SIGINT && state.outlives_interrupts && !can_wait)
		return;
	if (role == SUSPENDS && can_wait) {
		tracer_request_suspend(state.tracer);
	} else if (role == SUSPENDS) {
		take_default_action(number);
	} else if (can_wait && !(role == CRASHES && is_our_doing)) {
		ask_tracer_to_stop(number);
	} else {
		abandon_targets();
		take_default_action(number);
	}
}

static void on_signal(int number, siginfo_t *info, UNUSED void *context)
{
	int saved = errno;

	if (number != TIMERS_SIGNAL)
		respond(number, info);
	else if (state.tracer)
		tracer_on_timer_signal(state.tracer);
	errno = saved;
}

static void take_over(int number)
{
	struct sigaction action = { .sa_sigaction = on_signal,
				    .sa_flags = SA_SIGINFO | SA_ONSTACK };
	struct sigaction inherited;

	if (sigaction(number, NULL, &inherited) < 0)
		return; /* the C library keeps it for itself */

	bool ignored = inherited.sa_handler == SIG_IGN;
	if (ignored)
		sigaddset(&state.ignored_at_start, number);
	sigfillset(&action.sa_mask);
	if (number == TIMERS_SIGNAL || roles[number] == CRASHES ||
	    (roles[number] != IS_LEFT_ALONE && !ignored))
		sigaction(number, &action, NULL);
}

void signals_init(struct console *console)
{
	static char crash_stack[CRASH_STACK_SIZE];
	sigset_t blocked;

	state.self = getpid();
	state.console = console;
	state.reserve = mmap(NULL, RESERVE_SIZE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	sigaltstack(&(stack_t){ .ss_sp = crash_stack, .ss_size = sizeof crash_stack }, NULL);
	for (int number = 1; number < NSIG; number++)
		take_over(number);

	/* While SIGCHLD is ignored, the kernel discards the statuses of our children. */
	signal(SIGCHLD, SIG_DFL);

	/* While SIGTTOU is blocked, a write to the terminal from the background just succeeds. */
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGTTOU);
	sigprocmask(SIG_SETMASK, &blocked, &state.blocked_at_start);
}

void signals_pass_to_command(struct command *command)
{
	command->blocked = state.blocked_at_start;
	command->ignored = state.ignored_at_start;
}

void signals_guard(struct tracer *tracer)
{
	state.interrupted = false;
	if (tracer)
		state.stopped_by = 0;
	state.console->output.abandoned = state.console->messages.abandoned = state.killed_by;
	state.tracer = tracer;
}

void signals_set_impatient(bool impatient)
{
	state.impatient = impatient;
}

void signals_outlive_interrupts(void)
{
	state.outlives_interrupts = true;
}

void signals_die_if_killed(void)
{
	if (state.killed_by)
		take_default_action(state.killed_by);
}

void signals_die_of(int number)
{
	if (!sigismember(&state.ignored_at_start, number))
		take_default_action(number);
}

/*
 * Allocates nothing, and restores the targets before it writes the message, since that might block.
 */
void fatal(const char *format, ...)
{
	va_list arguments;

	abandon_targets();
	fprintf(stderr, "%s: ", state.console->log.program_name);
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	_exit(STATUS_FAILURE);
}
