/*
 * Strings, characters, their escaped forms and times.
 *
 * env: TZ=UTC
 * exact: "[  abc] [abc  ] [ab] [abc] A \\n a\\t\\\"\\001\\0\n"
 * exact: "2001 Sep  9 01:46:40|Sun, 09 Sep 2001 01:46:40 UTC\n" "\n"
 */
BEGIN
{
	printf("[%5s] [%-5s] [%.2s] [%.0s] %c %C %S\n", "abc", "abc", "abc", "abc", 'A', '\n',
	       "a\t\"\001");
	printf("%Y|%T\n", 1000000000000000000, 1000000000000000000);
	exit(0);
}
