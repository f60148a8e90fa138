#!/usr/bin/env -S udtrace -s
/*
 * The time that threads wait for pthread mutexes and reader-writer locks, by lock and by stack.
 *
 * Usage: locks.d {-c COMMAND | -p PID}
 *
 * A lock that is a global variable goes by its name, any other by its address. The probes slow
 * each lock operation, which can make more threads meet than would otherwise.
 */
#pragma D option quiet

plockstat$target:::mutex-block, plockstat$target:::rw-block { self->began = timestamp; }

plockstat$target:::mutex-blocked, plockstat$target:::rw-blocked /self->began/
{
	this->waited = timestamp - self->began;
	@waited[uaddr(arg0)] = sum(this->waited);
	@longest[uaddr(arg0)] = max(this->waited);
	@waits[uaddr(arg0)] = count();
	@by_stack[uaddr(arg0), jstack(16)] = sum(this->waited);
	self->began = 0;
}

END
{
	trunc(@by_stack, 10);
	normalize(@by_stack, 1000);
	normalize(@waited, 1000);
	normalize(@longest, 1000);
	printa("%@d us waiting for %A%-4k\n", @by_stack);
	printf("%12s %12s %8s %s\n", "WAITED_US", "LONGEST_US", "WAITS", "LOCK");
	printa("%@12d %@12d %@8d %A\n", @waited, @longest, @waits);
}
