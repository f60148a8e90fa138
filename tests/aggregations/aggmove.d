/*
 * Rows are aggregated into those with the same keys, and their own table is left empty.
 *
 * expect: a=2 b=5 c=7
 */
BEGIN
{
	@to["a"] = avg(1);
	@to["b"] = avg(5);
	@from["a"] = avg(3);
	@from["c"] = avg(7);
	aggmove(@to, @from);
	aggmove(@to, @from);
	printa("%s=%@d ", @to);
	exit(0);
}
