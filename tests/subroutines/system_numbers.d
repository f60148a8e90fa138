/*
 * errname(), the halves of a device number, rand() and progenyof().
 *
 * expect: ENOENT ENOTRECOVERABLE 0 -7 9999
 * expect: 305421534 1737075696
 * expect: 1 1 1 0
 */
BEGIN
{
	printf("%s %s %s %s %s\n", errname(ENOENT), errname(131), errname(0), errname(-7), errname(9999));
	printf("%d %d\n", getmajor(0x123456789abcdef0), getminor(0x123456789abcdef0));
	printf("%d %d %d %d\n", rand() != rand() || rand() != rand(), progenyof(pid), progenyof(ppid),
	       progenyof(-5));
	exit(0);
}
