/*
 * && and || stop early; ^^ evaluates both sides; each gives 0 or 1.
 *
 * expect: 0 1
 * expect: 0 0 1
 * expect: 1 3
 */
BEGIN
{
	zero = calls = 0;
	printf("%d %d\n", zero && ++calls, !zero || ++calls);
	printf("%d %d %d\n", calls, 7 ^^ ++calls, zero ^^ ++calls);
	printf("%d %d\n", calls && 9, (calls++, calls));
	exit(0);
}
