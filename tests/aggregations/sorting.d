/*
 * The sort options, over two aggregations that do not have all the same keys.
 *
 * expect: a3:0,5 c1:1,9 b2:2,0
 * expect: b2:2,0 a3:0,5 c1:1,9
 * expect: a3:0,5 b2:2,0 c1:1,9
 * expect: c1:1,9 b2:2,0 a3:0,5
 * expect: a3:0,5 b2:2,0 c1:1,9
 */
BEGIN
{
	@first["c", 1] = sum(1);
	@first["b", 2] = sum(2);
	@second["c", 1] = sum(9);
	@second["a", 3] = sum(5);

	printa("%s%d:%@d,%@d ", @first, @second);
	printf("\n");
	setopt("aggsortpos", "1");
	printa("%s%d:%@d,%@d ", @first, @second);
	printf("\n");
	setopt("aggsortkey");
	printa("%s%d:%@d,%@d ", @first, @second);
	printf("\n");
	setopt("aggsortkeypos", "1");
	printa("%s%d:%@d,%@d ", @first, @second);
	printf("\n");
	setopt("aggsortrev");
	printa("%s%d:%@d,%@d ", @first, @second);
	exit(0);
}
