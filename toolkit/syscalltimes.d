#!/usr/bin/env -S udtrace -s
/*
 * The time spent in each system call, with the costliest last.
 *
 * Usage: syscalltimes.d {-c COMMAND | -p PID | --name NAME | --all}
 *
 * A call with much elapsed time and little CPU time was waiting. Only calls that return count.
 */
#pragma D option quiet
#pragma D option follow

syscall:::entry
{
	self->cpu_began = vtimestamp;
	self->began = timestamp;
}

syscall:::return /self->began/
{
	@elapsed[probefunc] = sum(timestamp - self->began);
	@cpu[probefunc] = sum(vtimestamp - self->cpu_began);
	@longest[probefunc] = max(timestamp - self->began);
	@calls[probefunc] = count();
	self->began = self->cpu_began = 0;
}

END
{
	normalize(@elapsed, 1000);
	normalize(@cpu, 1000);
	normalize(@longest, 1000);
	printf("%-24s %12s %12s %12s %10s\n", "CALL", "ELAPSED_US", "CPU_US", "LONGEST_US",
	    "COUNT");
	printa("%-24s %@12d %@12d %@12d %@10d\n", @elapsed, @cpu, @longest, @calls);
}
