/*
 * A thread's life is told once, and a process ends with its last thread, still known by name.
 *
 * target: lives threads
 * order: any
 * expect: lwp-create by main: another thread of this process
 * expect: lwp-start 0
 * expect: lwp-exit 0
 * expect: lwp-exit 1
 * expect: exit lives 1
 */
proc:::lwp-create /tid == pid && args[0]->pr_lwpid != tid && args[1]->pr_pid == pid/
{
	printf("lwp-create by main: another thread of this process\n");
}
proc:::lwp-start, proc:::lwp-exit { printf("%s %d\n", probename, tid == pid); }
proc:::create, proc:::start { printf("%s\n", probename); }
proc:::exit { printf("exit %s %d\n", execname, args[0] == CLD_EXITED); }
