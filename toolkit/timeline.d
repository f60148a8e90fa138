#!/usr/bin/env -S udtrace -s
/*
 * The processes under a command, such as a build, as a timeline for Perfetto (ui.perfetto.dev).
 *
 * Usage: timeline.d -o FILE.json {-c COMMAND | -p PID}
 *
 * Each process is a slice, in the first lane that is free, so a stretch with few busy lanes is one
 * in which the build waited. No system call is probed: between execs the targets run at full speed.
 */
#pragma D option quiet
#pragma D option follow
#pragma D option oformat=perfetto
#pragma D option strsize=128k

/* A record's first value names the slice, and the others are its remarks. */
proc:::start, proc:::exec-success { trace(cmdline); }

proc:::exit
{
	trace(cmdline);
	printf("parent %d, %d ms on a CPU%s", ppid,
	    curpsinfo->pr_time.tv_sec * 1000 + curpsinfo->pr_time.tv_nsec / 1000000,
	    args[0] == CLD_EXITED ? "" : ", killed by a signal");
}
