/*
 * An argument or a key is what it was before a later one assigned to it.
 *
 * expect: one two
 * expect: two three 1
 */
BEGIN
{
	last = "one";
	printf("%s %s\n", last, last = "two");
	@steps[last, last = "three"] = count();
	printa("%s %s %@d\n", @steps);
	exit(0);
}
