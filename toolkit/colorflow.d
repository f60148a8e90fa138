#!/usr/bin/env -S udtrace -s
/*
 * Every call at every layer, as one graph: script, program, libraries and system calls.
 *
 * Usage: colorflow.d {-c COMMAND | -p PID} [--under FUNCTION] [--depth N] [-x color=always]
 *
 * On a terminal each layer has its colour; -x color=always keeps it for `less -R`. There are a
 * great many calls, so narrow them with --under and --depth.
 */
#pragma D option quiet
#pragma D option flowtime
#pragma D option zdefs
#pragma D option optional

pid$target:::entry, pid$target:::return { printf("%s\n", probemod); }

syscall:::entry { printf("\n"); }
syscall:::return { printf("= %s\n", errno ? errname(errno) : lltostr(arg0)); }

php$target:::function-* { printf("%s\n", basename(copyinstr(arg1))); }
python$target:::function-* { printf("%s\n", basename(copyinstr(arg0))); }
ruby$target:::*method-entry, ruby$target:::*method-return
{
	printf("%s\n", basename(copyinstr(arg2)));
}

tcl$target:::cmd-entry, tcl$target:::cmd-return { printf("Tcl\n"); }
