/*
 * strchr(), strrchr() and strstr() give the tail or NULL; index() and rindex() a position or -1.
 *
 * expect: /local/bin /bin local/bin /usr/local/bin
 * expect: 1 1 0
 * expect: 1 3 -1 1 6
 * expect: 3 1 -1 6 0
 */
BEGIN
{
	path = "/usr/local/bin";
	printf("%s %s %s %s\n", strchr(substr(path, 1), '/'), strrchr(path, '/'),
	       strstr(path, "loc"), strstr(path, ""));
	printf("%d %d %d\n", strchr(path, '?') == NULL, strstr("a", "ab") == NULL,
	       strstr(path, "?") == "");
	printf("%d %d %d %d %d\n", index("banana", "an"), index("banana", "an", 2),
	       index("banana", "x"), index("banana", "an", -9), index("banana", "", 99));
	printf("%d %d %d %d %d\n", rindex("banana", "an"), rindex("banana", "an", 2),
	       rindex("banana", "b", -1), rindex("banana", ""), rindex("banana", "", -1));
	exit(0);
}
