#!/usr/bin/env -S udtrace -s
/*
 * Each statement that a PostgreSQL server runs, with its time: simple, prepared and failed ones.
 *
 * Usage: pgtimes.d -p PID [MILLISECONDS]
 *
 * PID is the server's, from the first line of postmaster.pid, or one backend's. With MILLISECONDS,
 * quicker statements are left to the totals at the end.
 */
#pragma D option quiet
#pragma D option follow
#pragma D option defaultargs
#pragma D option strsize=16k

/*
 * query-start and query-done miss prepared statements, and a failure skips the latter. But a
 * backend reports its status as each message begins: the statement's text, or NULL once it is idle.
 * A statement may yet fail when it is committed, so it is printed only at the report after its end.
 */
self string text;
self uint64_t began, ended;
self int is_running, has_failed;

BEGIN { printf("%7s %10s %-6s %s\n", "PID", "TIME_US", "RESULT", "STATEMENT"); }

postgresql$target:::query-start, postgresql$target:::query-execute-start { self->is_running = 1; }

postgresql$target:::query-done, postgresql$target:::query-execute-done /self->began/
{
	self->ended = timestamp;
}

postgresql$target:::transaction-commit /self->ended/ { self->ended = timestamp; }

/* A backend recovers from every error by this call. A fatal one ends the process instead. */
pid$target:a.out:AbortCurrentTransaction:entry, proc:::exit
/self->began && (probename == "entry" || self->is_running)/
{
	self->ended = timestamp;
	self->has_failed = 1;
}

postgresql$target:::statement-status, proc:::exit /self->ended/
{
	this->us = (self->ended - self->began) / 1000;
	this->result = self->has_failed ? "failed" : "ok";
	@total[this->result, self->text] = sum(this->us);
	@longest[this->result, self->text] = max(this->us);
	@runs[this->result, self->text] = count();
	if (this->us >= $1 * 1000)
		printf("%7d %10d %-6s %s\n", pid, this->us, this->result, self->text);
	self->began = self->ended = self->has_failed = self->is_running = 0;
}

/* Parse, Bind and Execute each report the same text, and count as one. */
postgresql$target:::statement-status
{
	this->text = arg0 ? strquote(copyinstr(arg0)) : "";
	if (!self->began || this->text != self->text)
		self->began = arg0 ? timestamp : 0;
	self->text = this->text;
}

END
{
	printf("\n%12s %12s %8s %-6s %s\n", "TOTAL_US", "LONGEST_US", "RUNS", "RESULT",
	    "STATEMENT");
	printa("%@12d %@12d %@8d %-6s %s\n", @total, @longest, @runs);
}
