/*
 * No key is lost when a thread's deltas fill up many times over.
 *
 * target: workers --threads 2 --calls 10000
 * expect: 9999 19998
 */
pid$target:a.out:work:entry
{
	@sums[arg0, "a key long enough to fill a table soon"] = sum(arg0);
}
END { trunc(@sums, 1); printa("%d %@d\n", @sums); }
