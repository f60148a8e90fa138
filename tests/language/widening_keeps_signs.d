/*
 * An undeclared variable or a key holds both the negative and the unsigned values that it is given,
 * in either order. One that begins signed takes a difference of unsigned values as signed.
 *
 * expect: -2 -1 -3 -1 -1
 * expect: 4000000000 -1 -1 200
 * expect: 18446744073709551614 1 4
 * expect: -1 4000000000
 */
BEGIN
{
	left = 0, folded = 0, late = 0, narrow = 0, none = 0;
	left = strlen("abc") - 5;
	folded = 1 ? sizeof (int) - 6 + 1 : 0;
	late = timestamp;
	late = strlen("ab") - 5;
	narrow = (uint32_t)1 - (uint32_t)2;
	none = timestamp;
	none = -1;
	printf("%d %d %d %d %d\n", left, folded, late, narrow, none < 0 ? none : 0);

	rising = -1;
	rising = (uint32_t)4000000000;
	falling = (uint32_t)1;
	falling = -1;
	small = (uint8_t)1;
	small = (int8_t)-1;
	byte = (int8_t)-1;
	byte = (uint8_t)200;
	printf("%d %d %d %d\n", rising, falling, small, byte);

	size = strlen("abc") - 5;
	total = (uint32_t)2;
	total += -1;
	bits = -1;
	bits = 0xdeadbeef;
	printf("%d %d %d\n", size, total, sizeof (bits));

	@[(uint32_t)4000000000] = count();
	@[-1] = count();
	printa("%d ", @);
	exit(0);
}
