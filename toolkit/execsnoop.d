#!/usr/bin/env -S udtrace -s
/*
 * Each program that is started, with its arguments.
 *
 * Usage: execsnoop.d {-c COMMAND | -p PID | --name NAME | --all}
 *
 * No system call is probed, so between two execs the targets run at full speed.
 */
#pragma D option quiet
#pragma D option follow
#pragma D option strsize=128k

BEGIN
{
	origin = timestamp;
	printf("%8s %7s %7s %s\n", "TIME_MS", "PID", "PPID", "COMMAND");
}

proc:::exec-success
{
	printf("%8d %7d %7d %s\n", (timestamp - origin) / 1000000, pid, ppid, cmdline);
}
