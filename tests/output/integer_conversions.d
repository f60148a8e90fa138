/*
 * Integers print by their own size and signedness, with C's flags.
 *
 * exact: "-1 255 ff 4294967295 18446744073709551615\n"
 * exact: "[   42] [42   ] [00042] [+42] [ 42] [0x2a] [052] [2A] [00042]\n"
 * exact: "[  42] [42  ] [0042] [              2a] 2a 0x2a 100%\n" "\n"
 */
BEGIN
{
	printf("%d %u %x %i %d\n", (int8_t)-1, (int8_t)-1, (int8_t)-1, -1U, -1ULL);
	printf("[%5d] [%-5d] [%05d] [%+d] [% d] [%#x] [%#o] [%X] [%.5d]\n", 42, 42, 42, 42, 42, 42, 42,
	       42, 42);
	printf("[%*d] [%*d] [%.*d] [%?x] %p %a 100%%\n", 4, 42, -4, 42, 4, 42, 42, (void *)42, 42);
	exit(0);
}
