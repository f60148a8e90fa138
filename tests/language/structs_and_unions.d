/*
 * Records nest, copy by value, lend anonymous members and serve as keys.
 *
 * expect: 7 8 4
 * expect: 24 16 32
 * expect: 9 0
 */
typedef struct point {
	char tag;
	long x;
	union {
		int whole;
		unsigned char bytes[4];
	};
} point_t;

struct line {
	point_t ends[2];
} line;

BEGIN
{
	line.ends[1].x = 7;
	line.ends[1].whole = 0x01020304;
	copy = line.ends[1];
	line.ends[1].x++;
	printf("%d %d %d\n", copy.x, line.ends[1].x, copy.bytes[0]);
	printf("%d %d %d\n", sizeof (point_t), offsetof(point_t, whole),
	       offsetof(struct line, ends[1].x));
	seen[copy] = 9;
	printf("%d %d\n", seen[copy], seen[line.ends[1]]);
	exit(0);
}
