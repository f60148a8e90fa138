/*
 * basename(), dirname() and cleanpath() at their edges.
 *
 * expect: c b / . a
 * expect: /a/b a / / . .
 * expect: /a/c / . ../../b a <>
 */
BEGIN
{
	printf("%s %s %s %s %s\n", basename("/a/b/c"), basename("a/b//"), basename("//"), basename(""),
	       basename("a"));
	printf("%s %s %s %s %s %s\n", dirname("/a/b/c"), dirname("a//b/"), dirname("/a"), dirname("/"),
	       dirname("a"), dirname(""));
	printf("%s %s %s %s %s <%s>\n", cleanpath("/a/./b/..//c/"), cleanpath("/../.."),
	       cleanpath("a/.."), cleanpath("../a/../../b"), cleanpath("./a/."), cleanpath(""));
	exit(0);
}
