/*
 * Bit-fields lie where C puts them, keep their sign and leave their neighbours alone.
 *
 * expect: 5
 * expect: -1 6 -2 3fffffffff837
 */
union {
	struct {
		int low : 3;
		unsigned middle : 7;
		long high : 40;
	};
	uint64_t bits;
} word;

BEGIN
{
	word.low = 7;
	word.high = -2;
	printf("%d\n", word.middle = 0x85);
	word.middle += 1;
	printf("%d %d %d %x\n", word.low, word.middle, word.high, word.bits);
	exit(0);
}
