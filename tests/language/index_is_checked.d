/*
 * An index outside a declared array faults, and so does a struct read through NULL.
 *
 * stderr: index out of bounds \(3\)
 * expect: 1 0
 * expect: 0 1
 */
struct pair {
	int a, b;
} pairs[3];

BEGIN { i = 3; pairs[i].a = 1; }
BEGIN { pairs[0] = *(struct pair *)0; }
BEGIN { exit(0); }
ERROR { printf("%d %d\n", arg4 == DTRACEFLT_BADINDEX, arg4 == DTRACEFLT_BADADDR); }
