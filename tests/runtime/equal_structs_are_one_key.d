/*
 * What a string member held earlier is no part of its struct.
 *
 * expect: 1 1 1
 */
struct name { string text; char brief[8]; } a, b;

BEGIN
{
	a.text = "a longer text";
	a.brief = "longer";
	a.text = b.text = a.brief = b.brief = "x";
	seen[a] = 1;
	a.text = "";
	b.text = NULL;
	printf("%d %d ", a.text == "", b.text == NULL);
	b.text = "x";
	trace(seen[b]);
	exit(0);
}
