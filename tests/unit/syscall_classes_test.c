/* The table of what each system call does when its thread has to stop. */
#include <seccomp.h>
#include <sys/syscall.h>

#include "base/alloc.h"
#include "tests/unit/support/unit.h"
#include "tracer/task/syscall/classes.h"

enum { CALL_NUMBERS = 512 };

static void every_call_with_a_name_has_a_class(UNUSED void **state)
{
	int named = 0;

	for (int number = 0; number < CALL_NUMBERS; number++) {
		AUTO_FREE char *name = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, number);

		named += name != NULL;
		if (name && syscall_class_of(number) == SYSCALL_UNCLASSIFIED)
			fail_msg("%s has no place in tracer/task/syscall/classes.c", name);
	}
	assert_true(named > 250);
}

static void each_class_is_told_apart(UNUSED void **state)
{
	assert_int_equal(syscall_class_of(SYS_getpid), SYSCALL_NOT_BLOCKING);
	assert_int_equal(syscall_class_of(SYS_wait4), SYSCALL_RESTARTABLE);
	assert_int_equal(syscall_class_of(SYS_epoll_pwait), SYSCALL_TIMED);
	assert_int_equal(syscall_class_of(SYS_recvmmsg), SYSCALL_PARTIAL);
	assert_int_equal(syscall_class_of(CALL_NUMBERS - 1), SYSCALL_UNCLASSIFIED);
}
int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_call_with_a_name_has_a_class),
		cmocka_unit_test(each_class_is_told_apart),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
