/*
 * Branches nest, need no braces, and may hold actions that could not follow each other.
 *
 * expect: one
 * expect: two
 * expect: many
 */
BEGIN, BEGIN, BEGIN
{
	if (++n == 1) {
		printf("one\n");
	} else if (n == 2)
		printf("two\n");
	else {
		if (n > 5)
			printf("never\n");
		printf("many\n") // the last semicolon is optional
	}
}

BEGIN
{
	if (n)
		exit(0);
	else
		commit(1);
}
