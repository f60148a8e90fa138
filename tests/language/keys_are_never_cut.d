/*
 * A key that was first an int still tells 64-bit values apart. A declared key is converted to its
 * type.
 *
 * expect: 10 20 30
 * expect: 1 1
 * expect: 4294967297 2
 */
int declared[char];

BEGIN
{
	table[1] = 10;
	table[0x100000001] = 20;
	declared[0x101] = 30;
	printf("%d %d %d\n", table[1], table[0x100000001], declared[1]);
	@sums[1] = sum(1);
	@sums[0x100000001] = sum(2);
	exit(0);
}
