/*
 * Enumerators are int constants, and declarators read as in C.
 *
 * expect: 1 48 8 8
 */
enum colour { RED, GREEN = RED + 5, BLUE, };
typedef int row_t[BLUE];
typedef row_t *(*maker_t)(int, ...);
extern int ignored(const char *);
row_t rows[2];

BEGIN
{
	shade = (enum colour)6;
	printf("%d %d %d %d\n", shade == BLUE, sizeof (rows), sizeof (maker_t), sizeof (int (*)[3]));
	exit(0);
}
