/*
 * Each thread has its own self-> variables, with keys and without.
 *
 * target: workers --threads 4 --calls 500
 * expect: 2000 0
 */
self int calls, seen[int64_t];

pid$target:a.out:work:entry
{
	@agree = sum(self->calls == arg0 && self->seen[arg0 - 1] == arg0);
	@differ = sum(self->calls != arg0);
	self->seen[arg0 - 1] = 0;
	self->seen[arg0] = ++self->calls;
}
END { printa("%@d %@d\n", @agree, @differ); }
