#!/usr/bin/env -S udtrace -s
/*
 * Where the CPU time goes: the stacks that are running most often, with the hottest last.
 *
 * Usage: hotstacks.d {-c COMMAND | -p PID | --name NAME} [-x wallclock] [COUNT]
 *
 * COUNT is how many to show; by default, all. With -x wallclock, waiting threads are sampled too.
 * With -x oformat=flamegraph -o FILE.svg, the stacks become a picture.
 */
#pragma D option quiet
#pragma D option follow
#pragma D option defaultargs

/* A prime rate, so as not to fall in step with a timer of the program's. */
profile-997 { @samples[execname, jstack()] = count(); }

END /$1/ { trunc(@samples, $1); }
END { printa("\n%@d samples in %s%-4k", @samples); }
