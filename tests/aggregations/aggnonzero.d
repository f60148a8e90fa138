/*
 * A row stays if any of its columns, or any of its buckets, is not 0.
 *
 * expect: owed -2 0
 * expect: half 0 1
 * expect: moved
 */
#pragma D option quiet
#pragma D option aggnonzero

BEGIN
{
	@a["settled"] = sum(5);
	@a["settled"] = sum(-5);
	@b["settled"] = sum(0);
	@a["half"] = sum(0);
	@b["half"] = sum(1);
	@a["owed"] = sum(-2);
	printa("%s %@d %@d\n", @a, @b);

	@q["settled"] = quantize(1, 0);
	@q["moved"] = quantize(1, -1);
	@q["moved"] = quantize(2, 1);
	printa("%s\n", @q);

	@never_printed = sum(0);
	exit(0);
}
