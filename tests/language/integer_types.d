/*
 * Narrow operands are promoted to int. Casts and stores cut and extend as in C.
 *
 * expect: 400 400 -32768 1
 * expect: 0 1 65535
 * expect: 4 8 4 8
 * expect: 97 6162 8 10
 */
unsigned char small;
short medium;
bool flag;

BEGIN
{
	small = 200;
	medium = 0x18000;
	flag = 256;
	printf("%d %d %d %d\n", small + small, small + 200, medium, flag);
	printf("%d %d %u\n", -1 < 1u, -1L < 1u, (unsigned short)-1);
	printf("%d %d %d %d\n", sizeof (1), sizeof (4294967295), sizeof (0xffffffff), sizeof (1ll));
	printf("%d %x %d %d\n", 'a', 'ab', 010, '\n');
	exit(0);
}
