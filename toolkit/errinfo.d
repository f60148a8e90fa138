#!/usr/bin/env -S udtrace -s
/*
 * The system calls that fail, counted by program, call and error.
 *
 * Usage: errinfo.d {-c COMMAND | -p PID | --name NAME | --all}
 */
#pragma D option quiet
#pragma D option follow

/* From here on, codes are the kernel's own, and the program never sees them. */
inline int FIRST_RESTART_CODE = 512;

syscall:::return /errno && errno < FIRST_RESTART_CODE/
{
	@failures[execname, probefunc, errname(errno)] = count();
}

END
{
	printf("%-15s %-24s %-16s %8s\n", "COMMAND", "CALL", "ERROR", "COUNT");
	printa("%-15s %-24s %-16s %@8d\n", @failures);
}
