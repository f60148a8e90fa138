/*
 * Each SQL statement of each of your PostgreSQL backends, present and future, with its time.
 *
 *	udtrace -s postgresql.d
 */
#pragma D option quiet
#pragma D option strsize=1k

postgresql*:::query-start { self->start = timestamp; }

postgresql*:::query-done /self->start/
{
	printf("%7d %9d us  %s\n", pid, (timestamp - self->start) / 1000, copyinstr(arg0));
	self->start = 0;
}

postgresql*:::transaction-commit, postgresql*:::transaction-abort { @[probename] = count(); }
