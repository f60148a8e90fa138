/*
 * A negative start counts from the end, and a negative count leaves that many off it.
 *
 * expect: <cdef> <cd> <ef> <bcd> <a> <> <> <> <abcdef>
 */
BEGIN
{
	s = "abcdef";
	printf("<%s> <%s> <%s> <%s> ", substr(s, 2), substr(s, 2, 2), substr(s, -2), substr(s, 1, -2));
	printf("<%s> <%s> <%s> <%s> ", substr(s, -8, 3), substr(s, 6), substr(s, 4, -3), substr(s, 1, 0));
	printf("<%s>\n", substr(s, -99));
	exit(0);
}
