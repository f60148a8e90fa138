/*
 * The division that traps in hardware wraps around, and a remainder has the dividend's sign.
 *
 * expect: -9223372036854775808 0
 * expect: -1 1 -1
 */
BEGIN
{
	least = 1LL << 63;
	one = 1;
	printf("%d %d\n", least / -one, least % -one);
	printf("%d %d %d\n", -7 % (one + 1), 7 % -(one + 1), -7 % -2);
	exit(0);
}
