/*
 * Setting a timer for each job would cost as much as most jobs do. So a job starts the timer only
 * if no tick is due. A tick during a job starts it again, and one between jobs does not.
 */
#include "base/cpu_limit.h"

#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <time.h>

#include "base/alloc.h"
#include "base/clock.h"

/* A pause of the whole machine can pass for CPU time, but however long it is, it makes one tick. */
enum { TICK_NS = 10 * NS_PER_MS, MOST_TICKS = 5 };

static timer_t timer;
static sigjmp_buf way_out;
static volatile sig_atomic_t ticks_left, tick_is_due;

void cpu_limit_abandon(void)
{
	siglongjmp(way_out, 1);
}

static void ask_for_tick(void)
{
	tick_is_due = true;
	timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = TICK_NS }, NULL);
}

static void on_tick(UNUSED int signal)
{
	tick_is_due = false;
	if (ticks_left == 0)
		return;
	if (--ticks_left == 0)
		cpu_limit_abandon();
	ask_for_tick();
}

static void create_timer_once(void)
{
	static bool exists;
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = CPU_LIMIT_SIGNAL };
	struct sigaction action = { .sa_handler = on_tick, .sa_flags = SA_NODEFER | SA_RESTART };

	if (!exists && (sigaction(CPU_LIMIT_SIGNAL, &action, NULL) < 0 ||
			timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) < 0))
		fatal("cannot create a timer (see ulimit -i): %s", strerror(errno));
	exists = true;
}

bool cpu_limit_run(void (*job)(void *context), void *context)
{
	create_timer_once();
	if (sigsetjmp(way_out, false) != 0) {
		ticks_left = 0;
		return false;
	}
	ticks_left = MOST_TICKS;
	if (!tick_is_due)
		ask_for_tick();
	job(context);
	ticks_left = 0;
	return true;
}
