/* What becomes of a call that a stop has interrupted, in a thread that is only its registers. */
#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/user.h>

#include "tests/unit/support/unit.h"
#include "tracer/task/process.h"
#include "tracer/task/syscall/restart.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/vm.h"

enum { ERESTARTSYS = 512, ERESTARTNOHAND = 514 };

struct fixture {
	struct tasks tasks;
	struct vm vm;
	struct process process;
	struct thread thread;
};

static void ignore(UNUSED struct tasks *tasks, UNUSED const struct occurrence *occurrence)
{
}

static const struct task_callbacks callbacks = { .observe = ignore };

static bool read_syscall_instruction(UNUSED void *context, UNUSED uint64_t address, void *bytes,
				     size_t size)
{
	memcpy(bytes, arch.syscall, size);
	return true;
}

/* The thread is at an interrupt stop, on its way out of a call with this result. */
static struct thread *stop_in(struct fixture *fixture, long number, int timeout_ms, long result)
{
	struct user_regs_struct registers = {
		.orig_rax = number, .rax = result, .r10 = timeout_ms, .rip = 0x1002, .cs = 0x33
	};

	*fixture = (struct fixture){
		.tasks.callbacks = &callbacks,
		.process = { .tasks = &fixture->tasks, .vm = &fixture->vm },
		.thread = { .tasks = &fixture->tasks,
			    .process = &fixture->process,
			    .status = { .state = THREAD_STOPPED, .stop.kind = STOP_INTERRUPT },
			    .register_cache.state = REGISTERS_READ,
			    .code.read = read_syscall_instruction },
	};
	memcpy(&fixture->thread.registers, &registers, sizeof registers);
	return &fixture->thread;
}

static long result_of(const struct thread *thread)
{
	return (long)call_result(&thread->registers);
}

static void a_call_that_would_fail_is_run_again(UNUSED void **state)
{
	struct fixture fixture;
	struct thread *thread = stop_in(&fixture, SYS_epoll_wait, -1, -EINTR);

	restart_interrupted_call(thread);
	assert_int_equal(result_of(thread), -ERESTARTNOHAND);
	assert_true(thread->call.watched);
}

static void a_signal_takes_the_restart_back(UNUSED void **state)
{
	struct fixture fixture;
	struct thread *thread = stop_in(&fixture, SYS_epoll_wait, -1, -EINTR);

	restart_interrupted_call(thread);
	restart_withdraw(thread);
	assert_int_equal(result_of(thread), -EINTR);
}

static void job_control_makes_it_fail_as_it_would_untraced(UNUSED void **state)
{
	struct fixture fixture;
	struct thread *thread = stop_in(&fixture, SYS_epoll_wait, -1, -EINTR);

	thread->status.is_group_stopped = true;
	restart_interrupted_call(thread);
	assert_int_equal(result_of(thread), -EINTR);
}

static void a_call_whose_time_is_up_ends_as_a_timeout(UNUSED void **state)
{
	struct fixture fixture;
	struct thread *thread = stop_in(&fixture, SYS_epoll_wait, INT32_MAX, -EINTR);

	restart_interrupted_call(thread);
	assert_int_equal(fixture.tasks.timers.alarms.count, 1);

	struct alarm *alarm = vector_pop(&fixture.tasks.timers.alarms);
	alarm->ring(alarm);
	restart_interrupted_call(thread);
	assert_int_equal(result_of(thread), 0);
	assert_int_equal(thread->call.phase, CALL_NONE);
	vector_deinit(&fixture.tasks.timers.alarms);
}

static void a_call_that_the_kernel_restarts_is_left_alone(UNUSED void **state)
{
	struct fixture fixture;
	struct thread *thread = stop_in(&fixture, SYS_wait4, 0, -ERESTARTSYS);

	restart_interrupted_call(thread);
	assert_int_equal(thread->register_cache.state, REGISTERS_READ);
	assert_int_equal(thread->call.phase, CALL_INTERRUPTED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_call_that_would_fail_is_run_again),
		cmocka_unit_test(a_signal_takes_the_restart_back),
		cmocka_unit_test(job_control_makes_it_fail_as_it_would_untraced),
		cmocka_unit_test(a_call_whose_time_is_up_ends_as_a_timeout),
		cmocka_unit_test(a_call_that_the_kernel_restarts_is_left_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
