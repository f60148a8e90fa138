/*
 * An inline is evaluated at each use, each argument once, and sees no names from where it is used.
 *
 * expect: 1 4 102 65
 */
int base;
inline int next = ++base;
inline long square[long n] = n * n;
inline int plus_base[int n] = n + base;
inline int shadowing[int base] = plus_base[base];
inline string format = "%d %d %d %d\n";
inline char cut = 0x141;

BEGIN
{
	printf(format, next, square[next], shadowing[100], cut);
	exit(0);
}
