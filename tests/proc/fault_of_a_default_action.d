/*
 * A signal that kills has its siginfo_t too, even when the stack has no room for one.
 *
 * target: sh -c 'ulimit -c 0; ulimit -s 64; f() { f; }; f'
 * expect: 11 11 by the kernel, near the stack
 */
proc:::signal-handle
{
	printf("%d %d by %s, %s the stack\n", args[0], args[1]->si_signo,
	    args[1]->si_code > 0 ? "the kernel" : "a process",
	    (uintptr_t)args[1]->si_addr + 65536 - uregs[R_SP] < 131072 ? "near" : "far from");
}
