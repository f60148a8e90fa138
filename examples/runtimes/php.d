/*
 * PHP's calls as a tree, with the exceptions and the writes that they lead to.
 *
 *	udtrace -s php.d -c 'php orders.php'
 */
#pragma D option quiet

self int depth;

php$target:::function-entry
{
	printf("%*s%s() at line %d\n", 2 * self->depth++, "", copyinstr(arg0), arg2);
}

php$target:::function-return /self->depth/ { self->depth--; }

php$target:::exception-thrown /arg0/
{
	printf("%*sthrows %s\n", 2 * self->depth, "", copyinstr(arg0));
}

syscall::write:entry { printf("%*swrite of %d bytes\n", 2 * self->depth, "", arg2); }
