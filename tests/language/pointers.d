/*
 * Pointer arithmetic counts in elements, in arrays and in scratch memory alike.
 *
 * expect: 11 33 2 1
 * expect: -5 8
 */
short values[5];

BEGIN
{
	p = &values[1];
	*p++ = 11;
	p[1] = 33;
	printf("%d %d %d %d\n", values[1], *(values + 3), p - values, p > values);
	q = (long *)alloca(16);
	*(q + 1) = -5;
	printf("%d %d\n", q[1], (char *)(q + 1) - (char *)q);
	exit(0);
}
