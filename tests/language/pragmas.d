/*
 * An option holds for the whole run wherever its pragma stands. Pragmas for other tools are
 * ignored.
 *
 * expect: 12
 */
#pragma ident "for another tool"
#pragma D depends_on provider dtrace
#pragma D attributes Evolving/Evolving/Common text
#pragma D binding "1.6" text
string text;

BEGIN
{
	text = "abc";
	printf("%d\n", sizeof (text));
#pragma D option strsize=12 /* inside a clause */
	exit(0);
}
