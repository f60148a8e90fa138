/*
 * One clause is checked anew for each signature of the probes that it matches.
 *
 * target: echo hello
 * order: any
 * expect: followed
 * expect: close 4
 * expect: write 4
 */
syscall::close:entry, syscall::write:entry
{
	@sizes[probefunc] = max(sizeof (args[0]));
}

syscall::write:entry
{
	printf("%s", stringof(args[1]) < "i" ? "followed\n" : "");
}

END
{
	printa("%s %@d\n", @sizes);
}
