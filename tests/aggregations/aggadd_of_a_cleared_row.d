/*
 * A row that has been cleared holds no value, so it lowers no minimum and raises no maximum.
 *
 * expect: 5 -5
 */
BEGIN
{
	@least = min(5);
	@greatest = max(-5);
	@low = min(9);
	@high = max(-9);
	clear(@low);
	clear(@high);
	aggadd(@least, @low);
	aggmove(@greatest, @high);
	printa("%@d %@d\n", @least, @greatest);
	trunc(@low);
	exit(0);
}
