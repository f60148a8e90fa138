/* Wait statuses become stops, and stops move a thread between its states. */
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "tests/unit/support/unit.h"
#include "tracer/task/thread_state.h"

#define EVENT(event, signal) ((event) << 16 | W_STOPCODE(signal))

static const struct {
	int wait_status;
	enum stop_kind kind;
	int signal;
	bool is_group_stop;
} stops[] = {
	{ W_STOPCODE(SIGTRAP), STOP_SIGNAL, SIGTRAP, false },
	{ W_STOPCODE(SIGSTOP), STOP_SIGNAL, SIGSTOP, false },
	{ W_STOPCODE(SIGTRAP | 0x80), STOP_SYSCALL, 0, false },
	{ EVENT(PTRACE_EVENT_STOP, SIGTRAP), STOP_INTERRUPT, 0, false },
	{ EVENT(PTRACE_EVENT_STOP, SIGTSTP), STOP_INTERRUPT, 0, true },
	{ EVENT(PTRACE_EVENT_CLONE, SIGTRAP), STOP_CLONE, 0, false },
	{ EVENT(PTRACE_EVENT_FORK, SIGTRAP), STOP_CLONE, 0, false },
	{ EVENT(PTRACE_EVENT_VFORK, SIGTRAP), STOP_VFORK, 0, false },
	{ EVENT(PTRACE_EVENT_VFORK_DONE, SIGTRAP), STOP_VFORK_DONE, 0, false },
	{ EVENT(PTRACE_EVENT_EXEC, SIGTRAP), STOP_EXEC, 0, false },
	{ EVENT(PTRACE_EVENT_SECCOMP, SIGTRAP), STOP_SECCOMP, 0, false },
	{ EVENT(PTRACE_EVENT_EXIT, SIGTRAP), STOP_EXIT, 0, false },
	{ W_EXITCODE(0, 0), STOP_DEATH, 0, false },
	{ W_EXITCODE(0, SIGTRAP), STOP_DEATH, 0, false },
};

static void each_wait_status_has_its_kind(UNUSED void **state)
{
	for (size_t i = 0; i < COUNT_OF(stops); i++) {
		struct stop stop = stop_decode(stops[i].wait_status);

		assert_int_equal(stop.kind, stops[i].kind);
		assert_int_equal(stop.signal, stops[i].signal);
		assert_int_equal(stop.is_group_stop, stops[i].is_group_stop);
	}
}

static void a_death_keeps_its_status_and_an_event_its_code(UNUSED void **state)
{
	assert_int_equal(WEXITSTATUS(stop_decode(W_EXITCODE(3, 0)).exit_status), 3);
	assert_int_equal(stop_decode(EVENT(PTRACE_EVENT_FORK, SIGTRAP)).si_code,
			 SIGTRAP | PTRACE_EVENT_FORK << 8);
}

static void dispatch(struct thread_status *status, int wait_status)
{
	status_on_wait_event(status, stop_decode(wait_status));
	status_on_turn(status);
	status_on_dispatch(status);
}

static void a_thread_goes_round_its_states(UNUSED void **state)
{
	static const struct {
		void (*arrow)(struct thread_status *status);
		enum thread_state leads_to;
	} path[] = {
		{ status_on_hold, THREAD_QUEUED }, /* its event must be handled first */
		{ status_on_turn, THREAD_STOPPED },   { status_on_put_off, THREAD_QUEUED },
		{ status_on_turn, THREAD_STOPPED },   { status_on_hold, THREAD_HELD },
		{ status_on_unhold, THREAD_STOPPED }, { status_on_resume, THREAD_RUNNING },
		{ status_on_unhold, THREAD_RUNNING },
	};
	struct thread_status status = { 0 };

	assert_int_equal(status.state, THREAD_RUNNING);
	status_on_wait_event(&status, stop_decode(EVENT(PTRACE_EVENT_STOP, SIGTRAP)));
	for (size_t i = 0; i < COUNT_OF(path); i++) {
		path[i].arrow(&status);
		assert_int_equal(status.state, path[i].leads_to);
	}
	assert_int_equal(status.stop_count, 1);
}

static void a_held_thread_that_is_killed_has_its_death_handled(UNUSED void **state)
{
	struct thread_status status = { .state = THREAD_HELD };

	status_on_wait_event(&status, stop_decode(W_EXITCODE(0, SIGKILL)));
	status_on_unhold(&status);
	assert_int_equal(status.state, THREAD_QUEUED);
	assert_int_equal(status.stop.kind, STOP_DEATH);
}

static void a_group_stop_lasts_until_an_interrupt_stop_shows_its_end(UNUSED void **state)
{
	struct thread_status status = { 0 };

	dispatch(&status, EVENT(PTRACE_EVENT_STOP, SIGSTOP));
	dispatch(&status, W_STOPCODE(SIGTRAP | 0x80)); /* as in an inferior call */
	assert_true(status.is_group_stopped);
	dispatch(&status, EVENT(PTRACE_EVENT_STOP, SIGTRAP));
	assert_false(status.is_group_stopped);
}

static void a_block_lasts_until_the_next_event_is_dispatched(UNUSED void **state)
{
	struct thread_status status = { 0 };

	dispatch(&status, EVENT(PTRACE_EVENT_VFORK, SIGTRAP));
	status_on_stuck(&status); /* it is not running */
	assert_int_equal(status.block, BLOCK_VFORK);

	status_on_resume(&status);
	status_on_stuck(&status);
	status_on_wait_event(&status, stop_decode(EVENT(PTRACE_EVENT_VFORK_DONE, SIGTRAP)));
	assert_int_equal(status.block, BLOCK_STUCK);

	status_on_turn(&status);
	status_on_dispatch(&status);
	assert_int_equal(status.block, BLOCK_NONE);
}

static void only_exec_brings_an_exiting_thread_back_to_life(UNUSED void **state)
{
	struct thread_status status = { 0 };

	status_on_birth(&status);
	status_on_exit(&status);
	status_on_start(&status);
	assert_int_equal(status.life, LIFE_EXITING);

	status_on_exec(&status, stop_decode(EVENT(PTRACE_EVENT_EXEC, SIGTRAP)));
	assert_int_equal(status.life, LIFE_LIVE);
	assert_int_equal(status.state, THREAD_STOPPED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_wait_status_has_its_kind),
		cmocka_unit_test(a_death_keeps_its_status_and_an_event_its_code),
		cmocka_unit_test(a_thread_goes_round_its_states),
		cmocka_unit_test(a_held_thread_that_is_killed_has_its_death_handled),
		cmocka_unit_test(a_group_stop_lasts_until_an_interrupt_stop_shows_its_end),
		cmocka_unit_test(a_block_lasts_until_the_next_event_is_dispatched),
		cmocka_unit_test(only_exec_brings_an_exiting_thread_back_to_life),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
