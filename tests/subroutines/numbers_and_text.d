/*
 * lltostr() and strtoll() in several bases; a base that is none faults.
 *
 * expect: 0 -9223372036854775808 0xff 017 101 z
 * expect: -42 255 255 5 12 0
 * stderr: illegal operation
 */
BEGIN
{
	printf("%s %s %s %s %s %s\n", lltostr(0), lltostr(1LL << 63), lltostr(255, 16), lltostr(15, 8),
	       lltostr(5, 2), lltostr(35, 36));
	printf("%d %d %d %d %d %d\n", strtoll(" -42"), strtoll("ff", 16), strtoll("0xFF", 16),
	       strtoll("101", 2), strtoll("+12px"), strtoll(""));
}
BEGIN { trace(lltostr(1, 1)); }
BEGIN { exit(0); }
