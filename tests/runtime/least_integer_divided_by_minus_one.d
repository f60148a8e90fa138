/*
 * The division that traps in hardware wraps around.
 *
 * expect: -9223372036854775808 0
 */
BEGIN
{
	least = 1LL << 63;
	divisor = -1;
	printf("%d %d\n", least / divisor, least % divisor);
	exit(0);
}
