/*
 * Each function that gives one number, over values that several threads contribute.
 *
 * target: workers --threads 3 --calls 10
 * expect: 30 -15 -5 4 0 2
 */
pid$target:a.out:work:entry
{
	@count = count();
	@sum = sum(arg0 - 5);
	@min = min(arg0 - 5);
	@max = max(arg0 - 5);
	@avg = avg(arg0 - 5);
	@stddev = stddev(arg0 - 5);
}
END { printa("%@d %@d %@d %@d %@d %@d\n", @count, @sum, @min, @max, @avg, @stddev); }
