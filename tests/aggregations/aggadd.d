/*
 * Rows are aggregated into those with the same keys, and their own table keeps them.
 *
 * expect: b=5,0 a=7,3 c=14,7
 */
BEGIN
{
	@to["a"] = sum(1);
	@to["b"] = sum(5);
	@from["a"] = sum(3);
	@from["c"] = sum(7);
	aggadd(@to, @from);
	aggadd(@to, @from);
	printa("%s=%@d,%@d ", @to, @from);
	exit(0);
}
