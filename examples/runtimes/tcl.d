/*
 * Tcl procedures with their first argument and their result, from the script's first call of
 * tcl::dtrace on. Tcl must have been built with --enable-dtrace.
 *
 *	udtrace -s tcl.d -c 'tclsh8.6 words.tcl'
 */
#pragma D option quiet

self int begun, depth;

tcl$target:::tcl-probe { self->begun = 1; }

tcl$target:::proc-args /self->begun/
{
	printf("%*s%s %s\n", 2 * self->depth++, "", copyinstr(arg0), arg1 ? copyinstr(arg1) : "");
}

tcl$target:::proc-result /self->depth/
{
	printf("%*s= %s\n", 2 * self->depth--, "", copyinstr(arg2));
}
