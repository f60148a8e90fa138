/*
 * An operand is an integer, a name or a string, by its looks; $$ makes it a string. Descriptions
 * take operands too.
 *
 * flags: -x defaultargs -- -0x10 word 'two words' BEGIN
 * expect: -15 9 word two words 1
 * expect: 0 []
 */
dtrace:::$4
{
	word = 9;
	printf("%d %d %s %s %d\n", $1 + 1, $2, $$2, $3, $pid == pid);
	printf("%d [%s]\n", $5, $$6);
	exit(0);
}
