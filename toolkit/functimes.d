#!/usr/bin/env -S udtrace -s
/*
 * The calls and the elapsed time of each of a program's own functions, with the costliest last.
 *
 * Usage: functimes.d {-c COMMAND | -p PID} [FUNCTION]
 *
 * FUNCTION is a glob. TOTAL_US is the time from entry to return, in which recursion counts once.
 * SELF_US leaves out the other functions listed, but not libraries or waiting. Neither counts the
 * time that the probes take, apart from the stop of one that stays a trap.
 */
#pragma D option quiet
#pragma D option defaultargs
#pragma D option strsize=1k

/* Each thread has a stack of the calls in progress, whose top is at `depth`. */
self int depth;
self string name[int];
self uint64_t began[int], total_before[int];

self uint64_t now, total[string];

/* An exception or longjmp() skips returns, so a call is found again by its stack pointer. */
self int depth_of[string, uintptr_t];
self int shadowed[int];

/* The shortest time between two probes, up to 1 us, is taken for what each costs besides. */
self uint64_t departed, least_gap;

/* The thread's own clock, `self->now`, stands still while a probe fires. */
pid$target:a.out:$$1:entry, pid$target:a.out:$$1:return
{
	this->gap = timestamp - self->departed;
	if (!self->least_gap || this->gap < self->least_gap)
		self->least_gap = this->gap < 1000 ? this->gap : 1000;
	this->ran = this->gap - self->least_gap;
	self->now += this->ran;
	if (self->depth)
		@self[self->name[self->depth]] = sum(this->ran);
}

pid$target:a.out:$$1:entry
{
	@calls[probefunc] = count();
	self->name[++self->depth] = probefunc;
	self->total_before[self->depth] = self->total[probefunc];
	self->shadowed[self->depth] = self->depth_of[probefunc, uregs[R_SP]];
	self->depth_of[probefunc, uregs[R_SP]] = self->depth;
	self->began[self->depth] = self->now;
}

/* After a tail call the return fires in the caller, when the return address has been popped. */
pid$target:a.out:$$1:return
{
	this->sp = self->depth_of[probefunc, uregs[R_SP]] ? uregs[R_SP] : uregs[R_SP] - 8;
	this->depth = self->depth_of[probefunc, this->sp];
}

/* This call's time replaces that of the function's calls inside it. */
pid$target:a.out:$$1:return /this->depth/
{
	this->total = self->total_before[this->depth] + self->now - self->began[this->depth];
	@total[probefunc] = sum(this->total - self->total[probefunc]);
	self->total[probefunc] = this->total;
	self->depth_of[probefunc, this->sp] = self->shadowed[this->depth];
	self->depth = this->depth - 1;
}

/* Each clause reads the clock afresh, so this comes after all that the others have done. */
pid$target:a.out:$$1:entry, pid$target:a.out:$$1:return
{
	self->departed = timestamp;
}

END
{
	normalize(@self, 1000);
	normalize(@total, 1000);
	printf("%12s %12s %10s %s\n", "SELF_US", "TOTAL_US", "CALLS", "FUNCTION");
	printa("%@12d %@12d %@10d %s\n", @self, @total, @calls);
}
