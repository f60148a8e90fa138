/*
 * A script written for a system that lacks a built-in constant, type or extension may define its
 * own.
 *
 * expect: 8
 * expect: 1 4 77 5
 */
typedef char uid_t;
inline int O_RDWR = 77;

BEGIN
{
	cmdline = 5;
	ustackid = strquote = 3;
	u8 = ustackid;
	printf("%d\n", (u8 + 1) * (u8)0x102);
	printf("%d %d %d %d\n", sizeof (uid_t), sizeof (uid), O_RDWR, cmdline);
	exit(0);
}
