/*
 * The keys and the address of a compound assignment are computed once.
 *
 * expect: 2 15 6
 * expect: 0 2 8
 */
int cells[4];

BEGIN
{
	i = 0;
	table[0] = 10;
	table[i++] += 5;
	cells[i++] |= 6;
	printf("%d %d %d\n", i, table[0], cells[1]);
	printf("%d %d %d\n", fresh++, ++fresh, sizeof (fresh));
	exit(0);
}
