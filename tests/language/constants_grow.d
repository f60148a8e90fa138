/*
 * Arithmetic on int constants goes on in 64 bits where it would overflow, and so does 1 << n for a
 * long n.
 *
 * expect: 5000000000 1099511627776 705032704
 */
BEGIN
{
	bit = 40L;
	five = 5;
	printf("%d %d %d\n", 5 * 1000000000, 1 << bit, five * 1000000000);
	exit(0);
}
