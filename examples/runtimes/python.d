/*
 * The calls and the CPU time of each Python function in one file.
 *
 *	udtrace -s python.d -c '/usr/bin/python3 anagrams.py' anagrams.py
 */
#pragma D option quiet

self int depth;

python$target:::function-entry /basename(copyinstr(arg0)) == $$1/
{
	self->start[++self->depth] = vtimestamp;
}

python$target:::function-return /self->depth && basename(copyinstr(arg0)) == $$1/
{
	@calls[copyinstr(arg1)] = count();
	@time[copyinstr(arg1)] = sum((vtimestamp - self->start[self->depth]) / 1000);
	self->start[self->depth--] = 0;
}

END { printa("%-20s %@6d calls %@8d us\n", @calls, @time); }
