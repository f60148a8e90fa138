/*
 * Arithmetic on int goes on in 64 bits, and is cut at a store or a cast. Unsigned arithmetic wraps.
 *
 * expect: 5000000000 1099511627776 5000000000 -5000000000 5
 * expect: 705032704 705032704 5000000000 705032704 1
 * expect: fffffffa 12a05f200 1
 * expect: 5000000000
 * expect: (int)5000000000,
 * expect: 5000000000 5000000000
 */
int narrow;
long wide;

BEGIN
{
	bit = 40L;
	five = 5;
	printf("%d %d %d %d %d\n", 5 * 1000000000, 1 << bit, five * 1000000000,
	       five ? -five * 1000000000 : 0, five * 1000000000 / 1000000000);
	narrow = wide = five * 1000000000;
	printf("%d %d %d %d %d\n", narrow, (int)(five * 1000000000), wide, five * 1000000000u,
	       five * 1000000000 > 2147483647);
	printf("%x %x %d\n", ~five, five * 1000000000, five * 1000000000 == wide);
	trace(five * 1000000000);
	printf("\n");
	print(five * 1000000000);
	printf("\n");
	@[five * 1000000000] = sum(five * 1000000000);
	exit(0);
}
