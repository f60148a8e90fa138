/*
 * Strings compare by content, copy on assignment, index as characters and can be NULL.
 *
 * expect: apple 1 1 e ar
 * expect: 1 0
 * expect: abc whole 3 256
 * expect: AB"\q
 */
struct named {
	char code[4];
	string text;
} item;

BEGIN
{
	a = "apple";
	b = a;
	a = "pear";
	printf("%s %d %d %c %s\n", b, b < a, b == "apple", a[1], a + 2);
	printf("%d %d\n", strchr(a, 'z') == NULL, "" == NULL);
	item.code = "abcdef";
	item.text = "whole";
	printf("%s %s %d %d\n", item.code, item.text, sizeof ("hi"), sizeof (a));
	printf("%s\n", "\x41\102\"\q");
	exit(0);
}
